//! A table of one figure. The first column is vouch's, and each other comes with vouch's ratio to it.

use std::fmt;

pub struct Table {
    title: String,
    columns: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    /// One for each column.
    values: Vec<u64>,
}

impl Row {
    /// A time may round to zero, which says nothing about a ratio.
    fn ratio(&self, column: usize) -> f64 {
        if self.values[0] == 0 || self.values[column] == 0 {
            return 1.0;
        }
        self.values[0] as f64 / self.values[column] as f64
    }
}

impl Table {
    pub fn new(title: &str, columns: &[&str]) -> Table {
        Table {
            title: title.to_owned(),
            columns: columns.iter().map(|&column| column.to_owned()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn add_row(&mut self, name: String, values: Vec<u64>) {
        assert_eq!(values.len(), self.columns.len());
        self.rows.push(Row { name, values });
    }

    fn geometric_mean(&self, column: usize) -> f64 {
        let logarithms = self.rows.iter().map(|row| row.ratio(column).ln());
        (logarithms.sum::<f64>() / self.rows.len() as f64).exp()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let others = 1..self.columns.len();
        write!(f, "{:<20} {:>12}", self.title, self.columns[0])?;
        for column in others.clone() {
            write!(f, " {:>12} {:>6}", self.columns[column], "ratio")?;
        }
        writeln!(f)?;
        for row in &self.rows {
            write!(f, "{:<20} {:>12}", row.name, row.values[0])?;
            for column in others.clone() {
                write!(f, " {:>12} {:>6.3}", row.values[column], row.ratio(column))?;
            }
            writeln!(f)?;
        }
        if self.rows.is_empty() {
            return Ok(());
        }
        write!(f, "{:<20} {:>12}", "geometric mean", "")?;
        for column in others {
            write!(f, " {:>12} {:>6.3}", "", self.geometric_mean(column))?;
        }
        writeln!(f, "\n")
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    #[test]
    fn the_mean_is_geometric_and_a_zero_counts_as_a_tie() {
        let mut table = Table::new("time", &["ours", "theirs"]);
        table.add_row("slow".into(), vec![80, 5]);
        table.add_row("quick".into(), vec![1, 2]);
        table.add_row("instant".into(), vec![3, 0]);
        let expected = "\
time                         ours       theirs  ratio
slow                           80            5 16.000
quick                           1            2  0.500
instant                         3            0  1.000
geometric mean                                  2.000

";
        assert_eq!(table.to_string(), expected);
    }
}
