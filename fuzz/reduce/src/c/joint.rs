//! Reduces the files of a program together, so that they go on agreeing on their types and prototypes.
//!
//! The files are joined into one, in which what they share stands once, and that is edited. Each candidate is
//! split again: a file keeps its own definitions, and only declares the others'.

use super::syntax::declared;
use super::{Extent, Program, print, tidy};
use crate::search::Search;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_diff::{Bundle, Part};
use vouch_driver::{Settings, Source};
use vouch_finding::Finding;
use vouch_front::ast::{Declaration, ExternalItem, InitDeclarator, Storage, TranslationUnit};
use vouch_front::{Name, Span};
use vouch_prove::Error;

/// The files that a joined program came from.
struct Origins {
    /// With no text.
    parts: Vec<Part>,
    /// The position of the file that defines each external name.
    owners: FxHashMap<String, usize>,
}

/// Says whether the search's best still fails once it is joined and split, and so could be reduced.
pub(crate) fn reduce_jointly(
    search: &mut Search,
    settings: &Settings,
    runs: bool,
    finding: &Finding,
) -> Result<bool, Error> {
    let program = vouch_diff::Program::of(&Source::of_c("", search.best.clone()))?;
    let Some((joined, origins)) = join(&program, settings) else {
        return Ok(false);
    };
    let split = |text: &[u8]| origins.split(text, settings).unwrap_or_default();
    if !search.offer(split(&joined))? {
        return Ok(false);
    }
    let source = Source::of_c("joined.c", joined.clone());
    search.within_part(joined, &split, |search| {
        super::reduce(search, &source, settings, Extent::Joined { runs }, finding)
    })?;
    Ok(true)
}

fn join(whole: &vouch_diff::Program, settings: &Settings) -> Option<(Vec<u8>, Origins)> {
    let mut joined = Vec::new();
    let mut earlier = FxHashSet::default();
    let mut origins = Origins {
        parts: Vec::new(),
        owners: FxHashMap::default(),
    };
    for (index, file) in whole.units.iter().enumerate() {
        let Program { unit, names, .. } = Program::read(&file.source, settings)?;
        let mut texts = Vec::new();
        for item in unit.items {
            let exported = exports(&item).into_iter();
            origins
                .owners
                .extend(exported.map(|name| (names.text(name).into(), index)));
            texts.push(print::print(&TranslationUnit { items: vec![item] }, &names));
        }
        joined.extend(
            texts
                .iter()
                .filter(|&text| !earlier.contains(text))
                .flatten(),
        );
        earlier.extend(texts);
        origins.parts.push(Part {
            name: file.source.path.file_name()?.to_string_lossy().into(),
            text: Vec::new(),
            by_reference: file.by_reference,
        });
    }
    Some((joined, origins))
}

/// The external names that the item defines.
fn exports(item: &ExternalItem) -> Vec<Name> {
    match item {
        ExternalItem::Function(function) if function.specifiers.storage.is_none() => {
            Vec::from_iter(declared(&function.declarator))
        }
        ExternalItem::Declaration(declaration) if declaration.specifiers.storage.is_none() => {
            let declarators = declaration.declarators.iter().map(|it| &it.declarator);
            let objects = declarators.filter(|it| it.parameters().is_none());
            objects.filter_map(declared).collect()
        }
        _ => Vec::new(),
    }
}

impl Origins {
    fn split(&self, text: &[u8], settings: &Settings) -> Option<Vec<u8>> {
        let joined = Program::parse(text, settings)?;
        let part = |(index, part): (usize, &Part)| {
            let mut program = joined.clone();
            let is_anothers = |name: &Name| {
                let owner = self.owners.get(joined.names.text(*name));
                owner.copied().unwrap_or_default() != index
            };
            let is_anothers_main =
                |name: &Name| is_anothers(name) && joined.names.text(*name) == "main";
            program
                .unit
                .items
                .retain(|item| !exports(item).iter().any(is_anothers_main));
            let items = program.unit.items.iter_mut();
            items
                .filter(|item| exports(item).iter().any(is_anothers))
                .for_each(only_declare);
            tidy::tidy(&mut program);
            Part {
                text: program.print(),
                ..part.clone()
            }
        };
        Some(Bundle(self.parts.iter().enumerate().map(part).collect()).text())
    }
}

fn only_declare(item: &mut ExternalItem) {
    match item {
        ExternalItem::Function(function) => {
            let prototype = InitDeclarator {
                declarator: function.declarator.clone(),
                asm_label: None,
                attributes: Vec::new(),
                initializer: None,
            };
            *item = ExternalItem::Declaration(Declaration {
                specifiers: function.specifiers.clone(),
                declarators: vec![prototype],
                span: Span::default(),
            });
        }
        ExternalItem::Declaration(declaration) => {
            declaration.specifiers.storage = Some(Storage::Extern);
            for object in &mut declaration.declarators {
                object.initializer = None;
            }
        }
        _ => {}
    }
}
