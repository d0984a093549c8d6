//! Pointers that lie close together, and the addresses and the constant bytes of named objects.

use crate::case::Case;
use crate::fixture::names;
use vouch_kernel::{Build, Kind, MEMORY, Object, Pointer, TAG_BITS, Term};

impl Case<'_, '_, '_, '_> {
    pub fn writable_object(&mut self) -> Object {
        let index = self.dice.pick(&[0, 0, 1, 2, 2, 3, 4]);
        names().writable[index]
    }

    pub fn any_tag(&mut self) -> Term {
        let object = self.writable_object();
        self.tag_like(object)
    }

    /// The object's tag, tag 0, or a symbol that is one of the two.
    fn tag_like(&mut self, object: Object) -> Term {
        let tags = [self.tag(object), self.any_object()];
        if !self.dice.chance(15) {
            return self.dice.pick(&tags);
        }
        let symbol = self.fresh(TAG_BITS);
        for position in 0..self.valuations.len() {
            let tag = self.dice.pick(&tags);
            let value = self.witness(tag);
            self.valuations[position].bind(symbol, value);
        }
        symbol
    }

    /// One to three pointers to about the same place, which their terms need not show. The facts
    /// may say how far apart they are.
    pub fn anchors(&mut self) -> Vec<Pointer> {
        let object = self.writable_object();
        let base = self.base(object);
        let usual_tag = self.tag_like(object);
        let mut anchors: Vec<Pointer> = Vec::new();
        for _ in 0..self.dice.within(1..=3) {
            let distance = self.dice.below(9) as u64;
            let address = match self.dice.below(4) {
                0 => base,
                1 => {
                    let index = self.symbol_near(8, distance);
                    self.confine(index);
                    let index = self.any_extension(index, 64);
                    self.add(base, index)
                }
                _ => {
                    let value = self.witness(base) + distance;
                    self.symbol_near(64, value)
                }
            };
            let tag = if self.dice.chance(25) {
                self.any_tag()
            } else {
                usual_tag
            };
            if let Some(other) = self.dice.pick_any(&anchors) {
                self.relate_addresses(address, other.address);
            }
            anchors.push(Pointer { tag, address });
        }
        anchors
    }

    pub fn relate_addresses(&mut self, a: Term, b: Term) {
        match self.dice.below(4) {
            0 => {}
            1 => {
                let order = self.tight_comparison(a, b);
                self.settle(order);
            }
            _ => {
                let (a, b) = self.dice.pick(&[(a, b), (b, a)]);
                let gap = self.sub(a, b);
                self.confine(gap);
            }
        }
    }

    /// A pointer a few bytes from one of the anchors.
    pub fn near(&mut self, anchors: &[Pointer]) -> Pointer {
        let anchor = self.dice.pick(anchors);
        let offset = self.dice.pick(&[0, 0, 0, 1, 2, 3, 4, 4, 7, 8, -1, -4]);
        self.advance(anchor, offset)
    }

    /// A pointer into a constant object or just outside it, at an offset that may be a symbol.
    pub fn constant_pointer(&mut self) -> Pointer {
        let table = names().tables[0];
        let offset = self.dice.below(23) as u64;
        let offset = match self.dice.chance(25) {
            true => self.symbol_near(64, offset.wrapping_sub(1)),
            false => self.constant(64, offset.wrapping_sub(1)),
        };
        let base = self.base(table);
        Pointer {
            tag: self.tag(table),
            address: self.add(base, offset),
        }
    }
}

/// Comparisons of addresses at the ends of objects, and loads of constant data.
pub fn objects(case: &mut Case) {
    let names = names();
    let objects = [&names.writable[..], &names.others, &names.tables].concat();
    for _ in case.rounds(6) {
        let [a, b] = [(); 2].map(|()| {
            let object = case.dice.pick(&objects);
            let size = case.objects().size(object) as i64;
            let offset = case.dice.pick(&[0, 0, 0, size, size, size - 1, -1, 1]);
            let base = case.base(object);
            case.offset(base, offset)
        });
        let null = case.constant(64, 0);
        case.eq(a, null);
        let are_equal = case.eq(a, b);
        case.ask_about(are_equal);
        let power = case.dice.within(1..=3) as u8;
        case.apply(Kind::Aligned(power), 1, &[a]);
    }
    let memory = case.fresh(MEMORY);
    for _ in case.rounds(3) {
        let mut from = case.constant_pointer();
        if case.dice.chance(15) {
            let tags = [case.any_tag(), case.tag(names.tables[1])];
            from.tag = case.dice.pick(&tags);
        }
        let bytes = case.dice.pick(&[1, 2, 4, 8]);
        let value = case.load(memory, from, bytes);
        let tag = case.load_tag(memory, from);
        let read = case.dice.pick(&[value, tag]);
        if case.dice.chance(25) {
            case.lower(read);
        }
        let bound = case.bound(read);
        case.ask_about(bound);
    }
}
