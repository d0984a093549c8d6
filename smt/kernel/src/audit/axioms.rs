//! What is true of the operators that SMT-LIB leaves uninterpreted, as instances for the terms of one lemma.

use crate::term::{Build, Kind, Object, Pointer, Term, Verbatim, lies_in_its_object};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// So many bytes of constant data are spelt out for one read.
const LARGEST_TABLE: u64 = 1024;

/// How many of the axioms a question is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Axioms {
    /// Every such operator may be any function.
    #[default]
    None,
    /// Those about constant data at known places, permissions, alignments and floats.
    Operators,
    /// Also where objects may lie, and what is copied from constant data.
    Layout,
    /// Also the whole of each constant table that is read at an unknown place.
    All,
}

pub struct Scope<'s> {
    pub axioms: Axioms,
    pub opaque: &'s FxHashSet<Term>,
    pub conclusion: Term,
    /// Only then do alignments have their meaning. Other proofs must hold of a program that misaligns an access.
    pub is_about_alignment: bool,
    /// An address that no other term mentions, of this question or of any other.
    pub failing_byte: Term,
}

/// Conditions that hold for every real input, about the subterms of `roots` that are not opaque.
pub fn about(terms: &mut Verbatim, roots: &[Term], scope: &Scope) -> Vec<Term> {
    let is_opaque = |term: Term| scope.opaque.contains(&term);
    let visible = terms.subterms_above(roots, is_opaque);
    let asks_permission = matches!(terms.kind(scope.conclusion), Kind::Accessible { .. });
    let mut axioms = Vec::new();
    for &term in visible.iter().filter(|&&term| !is_opaque(term)) {
        let node = terms.node(term);
        match node.kind {
            Kind::Load | Kind::LoadTag => constant_contents(terms, term, scope, &mut axioms),
            Kind::Copy { .. } if scope.axioms >= Axioms::Layout => {
                constant_contents(terms, term, scope, &mut axioms)
            }
            Kind::Accessible { .. } if asks_permission => {
                axioms.push(permission(terms, term, scope))
            }
            Kind::Accessible { .. } => {
                let is_at_home = lies_in_its_object(terms, term);
                axioms.push(terms.implies(term, is_at_home));
            }
            Kind::Aligned(_) if scope.is_about_alignment => {
                axioms.extend(terms.as_alignment(term).map(|bits| terms.eq(term, bits)))
            }
            Kind::Float { op, .. } | Kind::FloatRun { op, .. } => {
                if let Some(value) = terms.float_value(node, terms.objects) {
                    let value = terms.constant(node.width(), value);
                    axioms.push(terms.eq(term, value));
                }
                if op.is_commutative() {
                    let mut args = node.padded_args();
                    args.swap(0, 1);
                    let swapped =
                        terms.verbatim(node.kind, node.width(), &args[..node.args().len()]);
                    axioms.push(terms.eq(term, swapped));
                }
            }
            _ => {}
        }
    }
    let mentioned = terms.subterms_above(&[roots, &axioms].concat(), is_opaque);
    let objects: Vec<Object> = mentioned
        .into_iter()
        .filter(|&term| !is_opaque(term))
        .filter_map(|term| terms.object_of_base(term))
        .collect();
    for &object in objects.iter().filter(|_| scope.is_about_alignment) {
        axioms.extend(alignment(terms, object));
    }
    if scope.axioms >= Axioms::Layout {
        layout(terms, &objects, &mut axioms);
    }
    axioms
}

/// Whether the term loads or copies constant data that is too large to spell out. Then Z3 may find a model that is none.
pub fn reads_unspelt_data(terms: &Verbatim, term: Term) -> bool {
    constant_read(terms, term).is_some_and(|(object, from, length)| {
        spelt_offsets(terms, object, from, length, Axioms::All).is_none()
    })
}

/// The constant object that a load or a copy reads, from where, and how many bytes if that is known.
fn constant_read(terms: &Verbatim, term: Term) -> Option<(Object, Pointer, Option<u64>)> {
    let node = terms.node(term);
    let (read, length) = match node.kind {
        Kind::Load => (term, Some((node.width() / 8).into())),
        Kind::LoadTag => (term, Some(1)),
        Kind::Copy { .. } => {
            let [origin, length] = terms.unpair(node.args()[2]);
            (origin, terms.value(length))
        }
        _ => return None,
    };
    let from = terms.pointer(terms.node(read).args()[1]);
    Some((constant_object(terms, read)?, from, length))
}

/// The offsets in the object that a read may cover, unless there are too many.
fn spelt_offsets(
    terms: &Verbatim,
    object: Object,
    from: Pointer,
    length: Option<u64>,
    axioms: Axioms,
) -> Option<Range<u64>> {
    let exact = length.and_then(|length| {
        let (same, start) = terms.containing_object(from.address, length)?;
        (same == object).then_some(start..start + length)
    });
    let whole = (axioms == Axioms::All).then(|| 0..terms.objects.size(object));
    let offsets = exact.or(whole)?;
    (offsets.end - offsets.start <= LARGEST_TABLE).then_some(offsets)
}

/// The constant object that a load, or the origin of a copy, reads by its tag.
pub fn constant_object(terms: &impl Build, read: Term) -> Option<Object> {
    let from = terms.pointer(terms.node(read).args()[1]);
    terms
        .object_of_tag(from.tag)
        .filter(|&object| terms.objects().is_constant(object))
}

/// Constant data is never written, so a read through a constant object's tag gives its initialiser in every memory.
fn constant_contents(terms: &mut Verbatim, read: Term, scope: &Scope, axioms: &mut Vec<Term>) {
    let Some((object, from, length)) = constant_read(terms, read) else {
        return;
    };
    let node = terms.node(read);
    if matches!(node.kind, Kind::Load | Kind::LoadTag) {
        let unchanged = terms.verbatim(node.kind, node.width(), &[Term::CONSTANTS, node.args()[1]]);
        axioms.push(terms.eq(read, unchanged));
    }
    let offsets = spelt_offsets(terms, object, from, length, scope.axioms).unwrap_or_default();
    let start = Pointer {
        address: terms.base(object),
        ..from
    };
    for offset in offsets {
        let at = terms.advance(start, offset as i64);
        let (byte, tag) = terms.constant_byte(object, offset);
        let (read, expected) = match node.kind {
            Kind::LoadTag => (terms.load_tag(Term::CONSTANTS, at), tag),
            _ => (terms.load(Term::CONSTANTS, at, 1), byte),
        };
        axioms.push(terms.eq(read, expected));
    }
}

/// An access is defined just if an access to each of its bytes is; what may be written may be read; and so may all of an
/// object that is always live. The byte that is spoken of is the one at which the conclusion fails, if it does.
fn permission(terms: &mut Verbatim, access: Term, scope: &Scope) -> Term {
    let Kind::Accessible { writes } = terms.kind(access) else {
        return Term::TRUE;
    };
    let [epoch, pointer, length] = terms.node(access).padded_args();
    let pointer = terms.pointer(pointer);
    let address = scope.failing_byte;
    // In machine code a tag only says where an address plainly lies, and does not restrict it.
    let tag = if terms.objects.stores_tags {
        pointer.tag
    } else {
        terms.any_object()
    };
    let one = terms.constant(64, 1);
    let [may_read, may_write] =
        [false, true].map(|writes| terms.accessible(writes, epoch, Pointer { tag, address }, one));
    let offset = terms.sub(address, pointer.address);
    let is_accessed = terms.less(Kind::Ult, offset, length);
    if access != scope.conclusion {
        let is_permitted = if writes {
            terms.and(may_read, may_write)
        } else {
            may_read
        };
        let applies = terms.and(access, is_accessed);
        return terms.implies(applies, is_permitted);
    }
    let mut is_permitted = if writes { may_write } else { may_read };
    let object = terms.object_of_tag(pointer.tag);
    let is_in_object = object.map_or(Term::FALSE, |object| is_inside(terms, address, object));
    if tag != pointer.tag {
        is_permitted = terms.and(is_permitted, is_in_object);
    }
    if !writes && object.is_some_and(|object| terms.objects.is_always_live(object)) {
        is_permitted = terms.or(is_permitted, is_in_object);
    }
    let is_harmless = terms.implies(is_accessed, is_permitted);
    terms.implies(is_harmless, access)
}

/// How many addresses are the object's own. A function has at least one.
fn extent(terms: &Verbatim, object: Object) -> u64 {
    let is_code = terms.objects.is_function(object) && terms.objects.is_distinct(object);
    terms.objects.size(object).max(is_code.into())
}

fn is_inside(terms: &mut Verbatim, address: Term, object: Object) -> Term {
    let base = terms.base(object);
    let offset = terms.sub(address, base);
    let size = terms.objects.size(object);
    let size = terms.constant(64, size);
    terms.less(Kind::Ult, offset, size)
}

/// The address of an object is a multiple of its alignment.
fn alignment(terms: &mut Verbatim, object: Object) -> Option<Term> {
    let power = terms
        .objects
        .align(object)
        .checked_ilog2()
        .filter(|&power| power > 0)?;
    let base = terms.base(object);
    let low = terms.truncate(base, power);
    let is_misaligned = terms.is_non_zero(low);
    Some(terms.not(is_misaligned))
}

/// Named objects do not wrap round the address space or lie at 0, and do not overlap. But two slots may be given one place,
/// unless they are live together.
fn layout(terms: &mut Verbatim, objects: &[Object], axioms: &mut Vec<Term>) {
    let known = terms.objects;
    for (index, &object) in objects.iter().enumerate() {
        let base = terms.base(object);
        if !known.is_distinct(object) {
            continue;
        }
        let is_slot = matches!(object, Object::Slot(_));
        if is_slot || !known.null_is_valid {
            axioms.push(terms.does_not_wrap(object));
            axioms.push(terms.is_non_zero(base));
        }
        for &other in &objects[..index] {
            let may_share = is_slot
                && matches!(other, Object::Slot(_))
                && !known.is_always_live(object)
                && !known.is_always_live(other);
            if may_share || extent(terms, object) == 0 || extent(terms, other) == 0 {
                continue;
            }
            for (first, second) in [(object, other), (other, object)] {
                let [start, next] = [first, second].map(|it| terms.base(it));
                let gap = terms.sub(next, start);
                let size = extent(terms, first);
                let size = terms.constant(64, size);
                axioms.push(terms.less_or_equal(Kind::Ult, size, gap));
            }
        }
    }
}
