//! How a user picks among the runs of a pass that appears several times in a pipeline.

use super::Pass;
use crate::Error;
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// All the runs of a pass, spelt `NAME`, or one of them, spelt `NAME:RUN`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Runs {
    /// The pass.
    pub pass: &'static Pass,
    /// Which of its runs in the pipeline, counting from 1, unless all are meant.
    pub number: Option<NonZeroUsize>,
}

impl From<&'static Pass> for Runs {
    fn from(pass: &'static Pass) -> Runs {
        Runs { pass, number: None }
    }
}

impl FromStr for Runs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Runs, Error> {
        let Some((name, number)) = text.split_once(':') else {
            return Pass::named(text).map(Runs::from);
        };
        let no_number = |_| Error::Usage(format!("a pass's runs count from 1, as in {name}:1"));
        Ok(Runs {
            pass: Pass::named(name)?,
            number: Some(number.parse().map_err(no_number)?),
        })
    }
}

impl fmt::Display for Runs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.number {
            Some(number) => write!(out, "{}:{number}", self.pass.name),
            None => out.write_str(self.pass.name),
        }
    }
}

/// Two runs that trade places, as `-fswap-passes=A:RUN,B:RUN` asks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swap(pub [Runs; 2]);

impl Swap {
    /// How its flag begins.
    pub const FLAG: &str = "-fswap-passes=";

    /// Reads what follows [`Swap::FLAG`].
    pub(crate) fn parse(text: &str) -> Result<Swap, Error> {
        let misspelt =
            || Error::Usage(format!("{} takes two runs, as in fold:1,dce:2", Swap::FLAG));
        let read = |text: &str| {
            let run: Runs = text.parse()?;
            run.number.ok_or_else(misspelt)?;
            if !run.pass.is_movable() {
                return Err(Error::Usage(format!(
                    "{} must keep its place among the passes",
                    run.pass.name
                )));
            }
            Ok(run)
        };
        let (first, second) = text.split_once(',').ok_or_else(misspelt)?;
        Ok(Swap([read(first)?, read(second)?]))
    }
}

impl fmt::Display for Swap {
    /// As a flag.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{},{}", Swap::FLAG, self.0[0], self.0[1])
    }
}
