//! The instructions of an executable, as `objdump` lists them.

use std::collections::BTreeMap;
use std::path::Path;
use vouch_driver::{Error, Tool};
use vouch_process::Limits;

const OBJDUMP: Tool = Tool {
    program: "riscv64-linux-gnu-objdump",
    ..Tool::LD
};

/// One instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// Where it lies in the file.
    pub offset: usize,
    /// Two or four bytes.
    pub length: usize,
    /// `objdump` gives a compressed instruction the name of its long form.
    pub mnemonic: String,
    /// Without any that depends on where things lie.
    pub operands: Vec<String>,
    /// Whether its immediate does so.
    pub is_relative: bool,
}

/// The instructions of each function, by its name. There are none if the file is no executable.
pub fn functions(executable: &Path) -> Result<BTreeMap<String, Vec<Instruction>>, Error> {
    let mut command = OBJDUMP.command()?;
    command
        .args(["--disassemble", "--file-offsets", "--section=.text"])
        .arg(executable);
    let folder = executable.parent().unwrap_or(executable);
    let listing = vouch_process::run(&mut command, folder, Limits::TOOL)?.stdout;
    Ok(parse(&String::from_utf8_lossy(&listing)))
}

fn parse(listing: &str) -> BTreeMap<String, Vec<Instruction>> {
    let mut functions: BTreeMap<String, Vec<Instruction>> = BTreeMap::new();
    let mut current = None;
    for line in listing.lines() {
        if let Some(heading) = heading(line) {
            current = Some(heading);
        } else if let Some((name, bias)) = current {
            // Padding comes and goes as code moves.
            let instruction = instruction(line, bias)
                .filter(|it| !["nop", "unimp"].contains(&it.mnemonic.as_str()));
            functions
                .entry(name.into())
                .or_default()
                .extend(instruction);
        }
    }
    functions
}

/// Of `0000000000010614 <main> (File Offset: 0x614):`, the name, and what an address exceeds its offset by.
fn heading(line: &str) -> Option<(&str, usize)> {
    let (address, rest) = line.split_once(" <")?;
    let (name, offset) = rest.strip_suffix("):")?.split_once("> (File Offset: 0x")?;
    Some((
        name,
        hexadecimal(address)?.wrapping_sub(hexadecimal(offset)?),
    ))
}

/// Reads the address, the encoding, the mnemonic and the operands, which tabs part.
fn instruction(line: &str, bias: usize) -> Option<Instruction> {
    let mut fields = line.split('\t').map(str::trim);
    let address = hexadecimal(fields.next()?.strip_suffix(':')?)?;
    let length = fields.next()?.len() / 2;
    let mnemonic = fields.next()?;
    let text = fields.next().unwrap_or_default();
    let is_relative = text.contains('<') || text.contains("gp") || mnemonic == "auipc";
    let written = text.split(' ').next()?.split([',', '(', ')']);
    let mut operands: Vec<String> = written
        .filter(|it| !it.is_empty())
        .map(Into::into)
        .collect();
    if text.contains('<') && !text.contains('#') {
        // The target of a jump, in digits that may spell a register.
        operands.pop();
    }
    operands.retain(|operand| !is_relative || !is_number(operand));
    Some(Instruction {
        offset: address.wrapping_sub(bias),
        length,
        mnemonic: mnemonic.into(),
        operands,
        is_relative,
    })
}

fn hexadecimal(digits: &str) -> Option<usize> {
    usize::from_str_radix(digits, 16).ok()
}

pub fn is_number(operand: &str) -> bool {
    operand.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_depends_on_addresses_is_left_out() {
        let listing = "0000000000010614 <main> (File Offset: 0x614):
   10614:\t9f478783          \tlb\ta5,-1548(a5) # 12008 <c> (File Offset: 0x1008)
   10618:\t0001                \tnop
   1061a:\tc781                \tbeqz\ta5,a4 <main+0xe> (File Offset: 0xa4)
   1061c:\t4037d79b          \tsraw\ta5,a5,0x3";
        let show = |it: &Instruction| {
            format!(
                "{:x} {} {} {}",
                it.offset,
                it.length,
                it.mnemonic,
                it.operands.join(" ")
            )
        };
        let shown = Vec::from_iter(parse(listing)["main"].iter().map(show));
        assert_eq!(
            shown,
            ["614 4 lb a5 a5", "61a 2 beqz a5", "61c 4 sraw a5 a5 0x3"]
        );
    }
}
