//! Holds the code in a file against the records in it.

use crate::callees::Callees;
use crate::functions::{self, Function};
use crate::outline::Outline;
use crate::{Account, Entry, FORMAT, Record, SECTION, hash};
use object::elf::{ET_REL, STB_LOCAL, STB_WEAK};
use object::read::archive::ArchiveFile;
use serde::Serialize;
use std::collections::HashMap;
use std::path::Path;
use vouch_decode::elf::Elf;

/// What one object, member of an archive, executable or shared library holds.
#[derive(Debug, Default)]
pub struct Inspected {
    /// Its name in the archive, if it is in one.
    pub member: Option<String>,
    /// In the order of their places.
    pub functions: Vec<Listed>,
    /// What is amiss with the file as a whole, in words.
    pub problems: Vec<String>,
}

/// A function, or some other stretch of code.
#[derive(Debug)]
pub struct Listed {
    /// Its symbol's, or else its place.
    pub name: String,
    /// Whether it is proved, and if not, why.
    pub standing: Standing,
    /// What the record says of it, and whether that build was audited.
    pub recorded: Option<(Account, bool)>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// A record says so, and its hash is this code's.
    Proved,
    /// `--allow-unknown` let it through.
    Waived,
    /// A record lists it, but it cannot be found or told from another.
    Unconfirmed,
    /// A record lists it, but the code or the object's data is no longer what that describes.
    Changed,
    /// No record lists it.
    Unrecorded,
}

/// What the file holds: one result, or one for each member of an archive. The error says why it
/// cannot be read.
pub fn inspect(path: &Path) -> Result<Vec<Inspected>, String> {
    let bytes = std::fs::read(path).map_err(|cause| cause.to_string())?;
    if !bytes.starts_with(&object::archive::MAGIC)
        && !bytes.starts_with(&object::archive::THIN_MAGIC)
    {
        return Ok(vec![inspect_elf(&Elf::parse(&bytes)?)]);
    }
    let unreadable = |error: object::Error| format!("it is not a well-formed archive: {error}");
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&*bytes).map_err(unreadable)?.members() {
        let member = member.map_err(unreadable)?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let contents = if member.is_thin() {
            let read = std::fs::read(path.with_file_name(&name));
            read.map_err(|cause| format!("its member {name}: {cause}"))?
                .into()
        } else {
            std::borrow::Cow::from(member.data(&*bytes).map_err(unreadable)?)
        };
        let inspected = Elf::parse(&contents).map(|elf| inspect_elf(&elf));
        members.push(Inspected {
            member: Some(name),
            ..inspected.unwrap_or_else(|problem| Inspected {
                problems: vec![problem],
                ..Inspected::default()
            })
        });
    }
    Ok(members)
}

fn read_records(elf: &Elf, problems: &mut Vec<String>) -> Vec<Record> {
    let sections = elf
        .sections
        .iter()
        .filter(|it| it.name == SECTION.as_bytes());
    let lines = sections.flat_map(|section| section.bytes.split(|&byte| byte == b'\n'));
    let mut records = Vec::new();
    for line in lines.filter(|line| !line.is_empty()) {
        match serde_json::from_slice::<Record>(line) {
            Ok(record) if record.format == FORMAT => records.push(record),
            _ => problems.push("a record in it is damaged, or is of a later vouch".into()),
        }
    }
    problems.dedup();
    records
}

fn inspect_elf(elf: &Elf) -> Inspected {
    let mut problems = Vec::new();
    let records = read_records(elf, &mut problems);
    if records.iter().any(|record| !record.data_proved) {
        problems.push("some of its data is not proved, and was waived".into());
    }
    if elf.sections.is_empty() {
        problems.push("it has no table of sections, so its functions cannot be found".into());
    }
    let code = functions::find(elf);
    let mut functions = if elf.symbols.is_empty() && !records.is_empty() {
        problems.push("it has been stripped of its symbols, so its functions cannot be found; inspect it before that".into());
        let each = records
            .iter()
            .flat_map(|record| record.functions.iter().map(move |it| (record, it)));
        each.map(|it| Listed {
            standing: Standing::Unconfirmed,
            ..listed(it)
        })
        .collect()
    } else {
        list_functions(elf, &code, &records)
    };
    // A linker moves the data, and a partial link adds to it.
    if let [record] = &records[..]
        && elf.kind == ET_REL
        && functions::code_bytes(elf) <= record.code_bytes
        && hash::of_data(elf, &code) != record.data
    {
        problems.push("its data or its symbols have been changed since it was proved".into());
        for function in &mut functions {
            function.standing = function.standing.max(Standing::Changed);
        }
    }
    Inspected {
        member: None,
        functions,
        problems,
    }
}

/// An entry, with the record that it is in.
type Recorded<'r> = (&'r Record, &'r Entry);

fn listed((record, Entry { name, account, .. }): Recorded) -> Listed {
    Listed {
        name: name.clone(),
        standing: if account.waived {
            Standing::Waived
        } else {
            Standing::Proved
        },
        recorded: Some((account.clone(), record.audited)),
    }
}

/// Statics of several files may have one name, and a weak function may have given way to another. So
/// an entry vouches only for code that has its hash, and for no more functions than have an entry.
fn list_functions<'a>(
    elf: &Elf<'a>,
    functions: &[Function<'a>],
    records: &[Record],
) -> Vec<Listed> {
    let mut by_name = HashMap::<&[u8], Vec<Recorded>>::new();
    for record in records {
        for entry in &record.functions {
            by_name
                .entry(entry.name.as_bytes())
                .or_default()
                .push((record, entry));
        }
    }
    // A symbol with no size stands for all that follows it.
    let is_nameless = |it: &&Function| it.symbols.iter().all(|symbol| symbol.size == 0);
    let nameless = functions.iter().filter(is_nameless);
    let file = File {
        elf,
        by_name,
        callees: Callees::new(elf, functions),
        nameless: nameless.map(|it| Outline::of(elf, it)).collect(),
    };
    let matches = Vec::from_iter(functions.iter().map(|it| Candidates::of(&file, it)));
    let mut claimants = HashMap::<*const Entry, usize>::new();
    for &(_, entry) in matches.iter().flat_map(|it| &it.alike) {
        *claimants.entry(entry).or_default() += 1;
    }
    // If no entry of a function has more claimants than the function has entries, each such function
    // can be given an entry of its own.
    let has_own_entry = |Candidates { alike, .. }: &Candidates| {
        let mut entries = alike.iter().map(|&(_, entry)| std::ptr::from_ref(entry));
        entries.all(|entry| claimants[&entry] <= alike.len())
    };
    let list = |(function, candidates): (&Function, &Candidates)| {
        let worst = candidates
            .alike
            .iter()
            .map(|&it| listed(it))
            .max_by_key(|it| {
                let is_audited = it.recorded.as_ref().is_some_and(|recorded| recorded.1);
                (it.standing, !is_audited)
            });
        match worst {
            Some(listed) if candidates.is_certain && has_own_entry(candidates) => listed,
            Some(listed) => Listed {
                standing: Standing::Unconfirmed,
                ..listed
            },
            None => Listed {
                name: name_of(elf, function),
                standing: if candidates.is_named {
                    Standing::Changed
                } else {
                    Standing::Unrecorded
                },
                recorded: None,
            },
        }
    };
    functions.iter().zip(&matches).map(list).collect()
}

/// What the functions of one file are held against.
struct File<'r, 'a> {
    elf: &'r Elf<'a>,
    by_name: HashMap<&'r [u8], Vec<Recorded<'r>>>,
    callees: Callees<'r, 'a>,
    /// The code that no symbol describes, such as that of a weak function which has given way.
    nameless: Vec<Outline<'a>>,
}

/// The entries that might be a function's.
struct Candidates<'r> {
    /// Whether any has its name and binding.
    is_named: bool,
    /// Whether it is known not to have taken the place of a weak function that is like it.
    is_certain: bool,
    /// Those that have its hash too.
    alike: Vec<Recorded<'r>>,
}

impl<'r> Candidates<'r> {
    fn of<'a>(file: &File<'r, 'a>, function: &Function<'a>) -> Self {
        let File { elf, by_name, .. } = file;
        let mut named = Vec::new();
        for symbol in &function.symbols {
            // A linker makes a hidden symbol local.
            let is_bound_alike =
                |it: &&Recorded| symbol.binding == STB_LOCAL || symbol.binding.0 == it.1.binding;
            named.extend(
                by_name
                    .get(symbol.name)
                    .into_iter()
                    .flatten()
                    .filter(is_bound_alike),
            );
        }
        let is_named = !named.is_empty();
        if is_named && elf.kind == ET_REL {
            let exact = hash::of_code(elf, function);
            named.retain(|&(_, entry): &Recorded| entry.code == exact);
        } else if is_named {
            let outline = Outline::of(elf, function);
            let linked = outline.hash();
            named.retain(|(_, entry)| {
                entry.linked == linked && file.callees.agree(function, &outline, &entry.calls)
            });
        }
        let is_certain = named.iter().any(|(_, entry)| entry.binding != STB_WEAK.0) || {
            // A symbol that a linker has made local does not show whether it was weak.
            let is_weak = function.symbols.iter().any(|it| it.binding == STB_WEAK);
            let has_double = || {
                let outline = Outline::of(elf, function);
                !outline.is_exact() && file.nameless.iter().any(|it| it.contains(&outline))
            };
            !named.is_empty() && (is_weak || elf.kind == ET_REL) && !has_double()
        };
        Candidates {
            is_named,
            is_certain,
            alike: named,
        }
    }
}

fn name_of(elf: &Elf, function: &Function) -> String {
    let text = String::from_utf8_lossy;
    match function
        .symbols
        .iter()
        .min_by_key(|it| (it.binding == STB_LOCAL, it.name.len()))
    {
        Some(symbol) => text(symbol.name).into(),
        None => format!(
            "{}+{:#x}",
            text(elf.sections[function.section].name),
            function.range.start
        ),
    }
}
