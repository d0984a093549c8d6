//! `--scaling`: how the time to compile grows when a program is ten times as large in one direction.

use crate::compilers::Compiler;
use crate::figures::{Figure, cost};
use crate::session::Session;
use crate::shapes::{SHAPES, Shape};
use crate::table::Table;
use crate::{Completion, print, say};
use anyhow::{Context, Result};

pub fn run(session: &Session) -> Result<Completion> {
    let mut completion = Completion::Complete;
    for name in ["vouchcc-O0", "vouchcc-O2", "proved-O2"] {
        let compiler = Compiler::named(name, session)?;
        let mut table = Table::new(&format!("CPU ms, {name}"), &["ten-times", "usual"]);
        for shape in SHAPES {
            say(format_args!("{name} on {}", shape.name));
            let time = |factor| cpu_milliseconds(session, &compiler, shape, factor);
            match time(1).and_then(|usual| Ok(vec![time(10)?, usual])) {
                Ok(times) => table.add_row(shape.name.to_owned(), times),
                Err(error) => {
                    say(format_args!("{error:#}"));
                    completion = Completion::Partial;
                }
            }
        }
        print(table)?;
    }
    Ok(completion)
}

fn cpu_milliseconds(
    session: &Session,
    compiler: &Compiler,
    shape: &Shape,
    factor: usize,
) -> Result<u64> {
    let file = format!("{}-{factor}.c", shape.name);
    let source = session.empty_folder("shape")?.join(&file);
    std::fs::write(&source, shape.source(factor))?;
    let cost = cost::measure(session, compiler, &source).context(file)?;
    Ok(cost.figures[&Figure::CpuMilliseconds])
}
