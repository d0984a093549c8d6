//! The module whose objects the terms name, and a place for each of them.

use std::sync::LazyLock;
use vouch_generate::Dice;
use vouch_ir::{Module, Slot, Symbol, text};
use vouch_kernel::{Build, Object};

const GLOBALS: &str = r#"vouch_ir 1
data @first size 16 align 4
data @second size 12 align 4
data @table size 20 align 4 constant = [0: "\x01\x82\x03\xf4\x05"], [8: @second+4], [17: "\x77"]
extern data @empty size 0
extern data @optional size 4 weak
extern function @use
alias @same = @first
data @text size 20 align 4 constant = [0: "other bytes"]
"#;

/// The slots escape, so that they are objects in memory. The last two are never live together.
const GENERIC: &str = "function @f() ssa {
  slot $always size 16 align 4
  slot $early size 8 align 4
  slot $late size 8 align 4
entry:
  lifetime_start $early
  call @use(ptr $always, ptr $early)
  lifetime_end $early
  lifetime_start $late
  call @use(ptr $late)
  lifetime_end $late
  return
}
";

/// Machine code, whose memory keeps no tags.
const SELECTED: &str = "function @f() selected ssa {
  slot $always size 16 align 4
  slot $early size 8 align 4
  slot $late size 8 align 4
entry:
  return
}
";

/// The tag of whatever lies outside the named objects. It is even, as no slot's is.
pub const HEAP: u64 = 1000;

/// The objects of the module that have a part of their own to play.
pub struct Names {
    /// Two globals and a slot that is always live, then two slots that share a place.
    pub writable: [Object; 5],
    /// Constant objects.
    pub tables: [Object; 2],
    /// An object of no size, a weak one, a function, and an alias.
    pub others: [Object; 4],
}

pub fn names() -> Names {
    let global = |index| Object::Global(Symbol::from_u32(index));
    let slot = |index| Object::Slot(Slot::from_u32(index));
    Names {
        writable: [global(0), global(1), slot(0), slot(1), slot(2)],
        tables: [2, 7].map(global),
        others: [3, 4, 5, 6].map(global),
    }
}

/// The globals, and these functions.
pub fn parse(functions: &str) -> Module {
    text::parse_module(format!("{GLOBALS}{functions}").as_bytes())
        .unwrap_or_else(|error| panic!("{error} in\n{functions}"))
}

/// A module of one function.
pub fn module(dice: &mut Dice) -> &'static Module {
    static MODULES: LazyLock<[Module; 3]> = LazyLock::new(|| {
        let mut modules = [GENERIC, SELECTED, GENERIC].map(parse);
        modules[2].functions[0].codegen.null_is_valid = true;
        modules
    });
    &MODULES[dice.weighted(&[(5, 0), (2, 1), (1, 2)])]
}

/// Where one object lies.
#[derive(Clone, Copy)]
pub struct Placement {
    pub object: Object,
    pub tag: u64,
    pub base: u64,
    pub size: u64,
}

/// Places the objects as closely as the rules must allow for: each just past the last, and no
/// better aligned than it has to be.
pub fn layout(terms: &mut impl Build, dice: &mut Dice) -> Vec<Placement> {
    /// No write comes near it.
    const CONSTANT_DATA: u64 = 0x7000_0004;
    let Names {
        writable: [first, second, always, early, late],
        tables: [table, text],
        others: [empty, optional, function, _],
    } = names();
    let has_slots = !terms.objects().slots.is_empty();
    let mut order = vec![second, empty, always, early, function];
    order.rotate_left(dice.below(5));
    order.insert(0, first);
    let mut next = match terms.objects().null_is_valid {
        true => 0,
        false => dice.pick(&[0x1004, 0x1008, (1 << 32) - 20, (1 << 63) - 20]),
    };
    let mut bases = vec![
        (table, CONSTANT_DATA),
        (text, CONSTANT_DATA + 20),
        (optional, dice.pick(&[0, next])),
    ];
    for object in order {
        if !has_slots && matches!(object, Object::Slot(_)) {
            continue;
        }
        next = next.next_multiple_of(terms.objects().align(object).max(1));
        bases.push((object, next));
        bases.extend((object == early).then_some((late, next)));
        next += terms.objects().size(object) + u64::from(object == function);
    }
    let place = |(object, base)| {
        let tag = terms.tag(object);
        Placement {
            object,
            tag: terms.value(tag).expect("an object's tag is a constant"),
            base,
            size: terms.objects().size(object),
        }
    };
    bases.into_iter().map(place).collect()
}
