//! `--scaling`: how the time, the memory and the code grow when a program is ten times as large in one direction.

use crate::compilers::Compiler;
use crate::figures::{Figure, Figures, code, cost};
use crate::session::Session;
use crate::shapes::{SHAPES, Shape};
use crate::table::Table;
use crate::{Completion, print, say};
use anyhow::{Context, Result};

const COMPILERS: [&str; 4] = ["vouchcc-O0", "vouchcc-O2", "proved-O0", "proved-O2"];
const TABLES: [(&str, Figure); 3] = [
    ("CPU ms", Figure::CpuMilliseconds),
    ("peak KiB", Figure::PeakKibibytes),
    ("bytes of code", Figure::CodeBytes),
];

pub fn run(session: &Session) -> Result<Completion> {
    let mut completion = Completion::Complete;
    for name in COMPILERS {
        let compiler = Compiler::named(name, session)?;
        let mut rows = Vec::new();
        for shape in SHAPES {
            say(format_args!("{name} on {}", shape.name));
            let at = |factor| measure(session, &compiler, shape, factor);
            match at(1).and_then(|usual| Ok([at(10)?, usual])) {
                Ok(sizes) => rows.push((shape.name, sizes)),
                Err(error) => {
                    say(format_args!("{error:#}"));
                    completion = Completion::Partial;
                }
            }
        }
        print(format_args!("# {name}\n\n"))?;
        for (title, figure) in TABLES {
            let mut table = Table::new(title, &["ten-times", "usual"]);
            for (shape, sizes) in &rows {
                let values = sizes.iter().map(|figures| figures[&figure]);
                table.add_row(shape.to_string(), values.collect());
            }
            print(table)?;
        }
    }
    Ok(completion)
}

fn measure(
    session: &Session,
    compiler: &Compiler,
    shape: &Shape,
    factor: usize,
) -> Result<Figures> {
    let file = format!("{}-{factor}.c", shape.name);
    let source = session.empty_folder("shape")?.join(&file);
    std::fs::write(&source, shape.source(factor))?;
    let mut cost = cost::measure(session, compiler, &source).context(file)?;
    let bytes = code::code_bytes(&cost.object)?;
    cost.figures.insert(Figure::CodeBytes, bytes);
    Ok(cost.figures)
}
