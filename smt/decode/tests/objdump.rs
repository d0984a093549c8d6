//! Wherever the decoder accepts an encoding, GNU objdump reads the same instruction.

use std::collections::BTreeSet;
use std::process::Command;
use vouch_decode::instruction::decode;

/// What each compressed instruction expands to, by the manual. A digit stands for that operand.
const EXPANSIONS: &str = "c.addi4spn addi 0 1 2; c.addi addi 0 0 1; c.addiw addiw 0 0 1; c.li addi 0 zero 1; \
    c.addi16sp addi 0 0 1; c.lui lui 0 1; c.srli srli 0 0 1; c.srai srai 0 0 1; c.andi andi 0 0 1; \
    c.slli slli 0 0 1; c.sub sub 0 0 1; c.xor xor 0 0 1; c.or or 0 0 1; c.and and 0 0 1; \
    c.subw subw 0 0 1; c.addw addw 0 0 1; c.add add 0 0 1; c.mv add 0 zero 1; c.j jal zero 0; \
    c.beqz beq 0 zero 1; c.bnez bne 0 zero 1; c.jr jalr zero +0 0; c.jalr jalr ra +0 0; c.ebreak ebreak; \
    c.nop addi zero zero +0; c.fld fld 0 1 2; c.lw lw 0 1 2; c.ld ld 0 1 2; c.fsd fsd 0 1 2; \
    c.sw sw 0 1 2; c.sd sd 0 1 2; c.fldsp fld 0 1 2; c.lwsp lw 0 1 2; c.ldsp ld 0 1 2; \
    c.fsdsp fsd 0 1 2; c.swsp sw 0 1 2; c.sdsp sd 0 1 2";

/// The mnemonic and the operands, with each number in decimal.
fn words(text: &str) -> Vec<String> {
    let text = text.split(['#', '<']).next().unwrap();
    let words = text.split([' ', '\t', ',', '(', ')']);
    let in_decimal = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => (u64::from_str_radix(digits, 16).unwrap() as i64).to_string(),
        None => word.trim_start_matches(".+").trim_start_matches('.').into(),
    };
    words.filter(|it| !it.is_empty()).map(in_decimal).collect()
}

/// objdump's words for the instruction at this address, as the decoder would have them.
fn respelt(text: &str, address: i64) -> Vec<String> {
    let mut words = words(text);
    let mut rows = EXPANSIONS.split(';').map(str::split_whitespace);
    if let Some(row) = rows.find_map(|mut row| (row.next()? == words[0]).then_some(row)) {
        let fill = |word: &str| match word.strip_prefix('+') {
            Some(number) => number.into(),
            None => word
                .parse()
                .map_or(word.into(), |at: usize| words[at + 1].clone()),
        };
        words = row.map(fill).collect();
    }
    if words[0] == "jal"
        || ["beq", "bne", "blt", "bge"]
            .iter()
            .any(|it| words[0].starts_with(it))
    {
        let target = text
            .split(" <")
            .next()
            .unwrap()
            .rsplit([',', '\t'])
            .next()
            .unwrap();
        let target = u64::from_str_radix(target.trim_start_matches("0x"), 16).unwrap() as i64;
        *words.last_mut().unwrap() = (target - address).to_string();
    }
    for (injection, name) in [
        ("fsgnj.", "fmv."),
        ("fsgnjn.", "fneg."),
        ("fsgnjx.", "fabs."),
    ] {
        if words[0].starts_with(injection) && words[2] == words[3] {
            words[0] = words[0].replace(injection, name);
            words.pop();
        }
    }
    words
}

/// Checks encodings that the decoder accepts, and gives their mnemonics.
fn compare(encodings: &[Vec<u8>]) -> BTreeSet<String> {
    // objdump takes its extensions from an object's attributes.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("code"), encodings.concat()).unwrap();
    let script = "riscv64-linux-gnu-as -march=rv64gc_zba_zbb_zbs -o a.o /dev/null &&
        riscv64-linux-gnu-objcopy --update-section .text=code a.o &&
        riscv64-linux-gnu-objdump -dz -M no-aliases --no-show-raw-insn a.o";
    let listing = Command::new("sh")
        .args(["-c", script])
        .current_dir(&folder)
        .output()
        .unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let lines = Vec::from_iter(listing.lines().filter_map(|line| line.split_once(":\t")));
    assert_eq!(lines.len(), encodings.len());
    let mut mnemonics = BTreeSet::new();
    for (bytes, (address, text)) in encodings.iter().zip(lines) {
        let address = i64::from_str_radix(address.trim(), 16).unwrap();
        let ours = words(&decode(bytes).unwrap().to_string());
        assert_eq!(ours, respelt(text, address), "{bytes:02x?} is {text}");
        mnemonics.insert(ours[0].clone());
    }
    mnemonics
}

#[test]
fn on_every_encoding_of_16_bits() {
    let halves = (0..=u16::MAX).filter(|half| half & 3 != 3);
    let mut accepted = Vec::from_iter(halves.map(|half| half.to_le_bytes().to_vec()));
    accepted.retain(|bytes| decode(bytes).is_some());
    // The other 2,803 are hints or are reserved.
    assert_eq!(accepted.len(), 46_349);
    assert_eq!(compare(&accepted).len(), 25);
}

#[test]
fn on_a_million_encodings_of_32_bits() {
    let mut rng = fastrand::Rng::with_seed(16);
    let mut draw = || {
        // Some instructions have fields that must be zero, or be the same as another.
        let mut word = rng.u32(..) | 3;
        for field in [0xf000_0000, 0x0e00_0000, 0x01c0_0000, 0x000f_ff80] {
            word &= if rng.u8(..4) == 0 { !field } else { u32::MAX };
        }
        word.to_le_bytes().to_vec()
    };
    let accepted = std::iter::repeat_with(&mut draw).filter(|bytes| decode(bytes).is_some());
    let mnemonics = compare(&Vec::from_iter(accepted.take(1_000_000)));
    // Each opcode of the IR in each of its forms, and each atomic with each ordering.
    assert_eq!(mnemonics.len(), 205, "{mnemonics:?}");
}
