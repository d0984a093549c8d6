//! Points-to and escape analysis: which named object each pointer is derived from, and which slots
//! only this function's known pointers can reach. The function is in SSA form.
//!
//! A pointer keeps its object through copies, phis, selects and offsets. Each variable starts with
//! no object, and moves up to one object or to "anything" until nothing changes. A pointer that is
//! loaded, returned by a call or made from an integer may point to anything that has escaped.
//!
//! A slot escapes if a pointer to it is used for anything but accessing memory, deriving another
//! pointer to the same slot, or testing two such pointers for equality.

use super::DefUse;
use fixedbitset::FixedBitSet;
use vouch_ir::{
    Cond, Data, Definition, EntityRef, Function, Global, Globals, Inst, Linkage, Op, Operand,
    SecondaryMap, Slot, Symbol, Type, Var,
};

/// A named object. Two different ones never share a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryObject {
    Slot(Slot),
    Global(Symbol),
}

/// The lattice of what a pointer may point to.
#[derive(Clone, Copy, PartialEq)]
enum Pointee {
    Nothing,
    Only(MemoryObject),
    Anything,
}

impl Pointee {
    /// The least upper bound.
    fn or(self, other: Pointee) -> Pointee {
        match (self, other) {
            (Pointee::Nothing, pointee) | (pointee, Pointee::Nothing) => pointee,
            _ if self == other => self,
            _ => Pointee::Anything,
        }
    }
}

pub struct PointsTo<'a> {
    globals: &'a Globals,
    pointees: SecondaryMap<Var, Pointee>,
    escaped: FixedBitSet,
    /// The slots that have lifetime markers.
    marked: FixedBitSet,
}

impl<'a> PointsTo<'a> {
    pub fn new(function: &Function, globals: &'a Globals) -> Self {
        let [escaped, marked] = [(); 2].map(|()| FixedBitSet::with_capacity(function.slots.len()));
        let mut points_to = PointsTo {
            globals,
            pointees: SecondaryMap::with_default(Pointee::Anything),
            escaped,
            marked,
        };
        points_to.propagate(function);
        points_to.find_escapes(function);
        points_to
    }

    /// The only object that the pointer may access.
    pub fn of(&self, pointer: Operand) -> Option<MemoryObject> {
        if let Pointee::Only(object) = self.pointee(pointer) {
            Some(object)
        } else {
            None
        }
    }

    /// Whether it is a slot that never escapes.
    pub fn is_private(&self, object: MemoryObject) -> bool {
        matches!(object, MemoryObject::Slot(slot) if !self.escaped.contains(slot.index()))
    }

    /// Whether it is constant data that the linker cannot replace.
    pub fn is_constant(&self, object: MemoryObject) -> bool {
        matches!(object, MemoryObject::Global(symbol) if self.globals.is_final(symbol)
            && matches!(self.globals.symbols[symbol].definition, Definition::Data(Data { constant: true, .. })))
    }

    pub fn align(&self, function: &Function, object: MemoryObject) -> u32 {
        match object {
            MemoryObject::Slot(slot) => function.slots[slot].align.into(),
            MemoryObject::Global(symbol) => self.globals.align(symbol),
        }
    }

    /// The size of an object that is live throughout the function.
    pub fn size_if_always_live(&self, function: &Function, object: MemoryObject) -> Option<u64> {
        match object {
            MemoryObject::Slot(slot) => {
                (!self.marked.contains(slot.index())).then(|| function.slots[slot].size)
            }
            MemoryObject::Global(symbol) => match self.globals.symbols[symbol].definition {
                Definition::Data(Data { size, .. }) | Definition::ExternalData { size, .. } => {
                    Some(size)
                }
                _ => None,
            },
        }
    }

    fn pointee(&self, pointer: Operand) -> Pointee {
        match pointer {
            Operand::Var(var) => self.pointees[var],
            Operand::Slot(slot, _) => Pointee::Only(MemoryObject::Slot(slot)),
            Operand::Global(symbol, _) => match &self.globals.symbols[symbol] {
                Global {
                    linkage: Linkage::Weak,
                    ..
                }
                | Global {
                    definition: Definition::Alias(_),
                    ..
                } => Pointee::Anything,
                _ => Pointee::Only(MemoryObject::Global(symbol)),
            },
            Operand::Const(..) => Pointee::Anything,
            Operand::Block(_) => Pointee::Nothing,
        }
    }

    fn propagate(&mut self, function: &Function) {
        let mut changed = Vec::new();
        let derived = || {
            function
                .insts()
                .filter_map(|inst| derivation(function, inst))
        };
        for (result, _) in derived() {
            self.pointees[result] = Pointee::Nothing;
        }
        let mut is_unsettled = false;
        for (result, origins) in derived() {
            self.pointees[result] = origins.iter().fold(Pointee::Nothing, |all, &origin| {
                all.or(self.pointee(origin))
            });
            is_unsettled |= origins.iter().any(|&origin| {
                origin.as_var().is_some() && self.pointee(origin) == Pointee::Nothing
            });
            changed.push(result);
        }
        if !is_unsettled {
            return;
        }
        let def_use = DefUse::new(function);
        while let Some(var) = changed.pop() {
            for used in def_use.uses(var) {
                let inst = used.site.inst(function);
                let is_test = inst.op == Op::Select && used.position == 0;
                let Some((result, _)) = derivation(function, &inst).filter(|_| !is_test) else {
                    continue;
                };
                let pointee = self.pointees[result].or(self.pointees[var]);
                if std::mem::replace(&mut self.pointees[result], pointee) != pointee {
                    changed.push(result);
                }
            }
        }
    }

    fn find_escapes(&mut self, function: &Function) {
        if function.slots.is_empty() {
            return;
        }
        if function.has_second_returns() {
            self.escaped.insert_range(..);
        }
        for inst in function.insts() {
            let args = function.args(inst);
            for (position, &arg) in args.iter().enumerate() {
                let Some(object @ MemoryObject::Slot(slot)) = self.of(arg) else {
                    continue;
                };
                let is_kept = match (inst.op, position) {
                    (op, _) if op.is_event() => false,
                    (Op::Load(_) | Op::Store(_) | Op::MemSet { .. }, 0) => true,
                    (Op::MemCopy { .. }, _) => true,
                    (Op::LifetimeStart | Op::LifetimeEnd, _) => {
                        self.marked.insert(slot.index());
                        true
                    }
                    (Op::Copy | Op::Phi | Op::PtrAdd, _) | (Op::Select, 1..) => {
                        self.of(function.results(inst)[0].into()) == Some(object)
                    }
                    // A test against null, or of order, can tell where the slot lies.
                    (Op::Compare(Cond::Eq | Cond::Ne), _) => {
                        self.of(args[1 - position]) == Some(object)
                    }
                    _ => false,
                };
                if !is_kept {
                    self.escaped.insert(slot.index());
                }
            }
        }
    }
}

/// If the instruction derives a pointer from others: its result, and those others.
fn derivation<'f>(function: &'f Function, inst: &Inst) -> Option<(Var, &'f [Operand])> {
    let origins = match inst.op {
        Op::Copy | Op::Phi => function.args(inst),
        Op::PtrAdd => &function.args(inst)[..1],
        Op::Select => &function.args(inst)[1..],
        _ => return None,
    };
    let result = function.results(inst)[0];
    (function.vars[result].ty == Type::Ptr).then_some((result, origins))
}
