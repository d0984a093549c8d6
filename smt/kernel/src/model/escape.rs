//! Which slots have their address taken and yet stay out of everyone else's reach.
//!
//! Pointers that are copied, offset or chosen from each other, or tested for equality with each other, form a class. A slot
//! is confined if it is the only source of its class, and the class is used for nothing else but to access memory.
//!
//! Nothing that the function does then depends on where the slot lies, so it can be taken to lie where no other pointer
//! leads. That is why a test against null, or of order, counts as an escape: on a pointer that has been moved far enough,
//! either tells the slot's address.

use vouch_ir::{Cond, EntityRef, Function, Op, Operand, Slot, Type, Var};

/// The confined slots of one function.
pub struct Confinement {
    /// For each variable, the only slot that it can point into.
    targets: Vec<Option<Slot>>,
    is_confined: Vec<bool>,
}

/// Union-find over the variables, then the slots, then one member that stands for the outside world.
struct Classes {
    parents: Vec<usize>,
    first_slot: usize,
}

impl Classes {
    fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// The later root wins, so a class's root is the outside if it is in it, or else a slot if one is.
    fn join(&mut self, a: usize, b: usize) {
        let a = self.root(a);
        let b = self.root(b);
        let outside = self.outside();
        if a != b && a.min(b) >= self.first_slot {
            self.parents[a] = outside;
            self.parents[b] = outside;
        } else {
            self.parents[a.min(b)] = a.max(b);
        }
    }

    fn outside(&self) -> usize {
        self.parents.len() - 1
    }

    fn member(&self, operand: Operand) -> usize {
        match operand {
            Operand::Var(var) => var.index(),
            Operand::Slot(slot, _) => self.first_slot + slot.index(),
            _ => self.outside(),
        }
    }
}

impl Confinement {
    /// No slot is confined.
    pub fn nothing() -> Confinement {
        Confinement {
            targets: Vec::new(),
            is_confined: Vec::new(),
        }
    }

    /// Only for generic code, whose pointers have a type of their own.
    pub fn new(function: &Function) -> Confinement {
        let first_slot = function.vars.len();
        let mut classes = Classes {
            parents: (0..=first_slot + function.slots.len()).collect(),
            first_slot,
        };
        let outside = classes.outside();
        function
            .params
            .iter()
            .for_each(|param| classes.join(param.index(), outside));
        for inst in function.insts() {
            let args = function.args(inst);
            let results = function.results(inst);
            for (position, &arg) in args
                .iter()
                .enumerate()
                .filter(|&(_, &arg)| function.type_of(arg) == Some(Type::Ptr))
            {
                let destination = match (inst.op, position) {
                    _ if inst.op.is_event() => outside,
                    (Op::Load(_) | Op::Store(_) | Op::MemSet { .. } | Op::Promise(_), 0)
                    | (Op::MemCopy { .. } | Op::LifetimeStart | Op::LifetimeEnd, _) => continue,
                    (Op::Copy | Op::Phi | Op::PtrAdd, _) | (Op::Select, 1..) => results[0].index(),
                    (Op::Compare(Cond::Eq | Cond::Ne), _) => classes.member(args[1 - position]),
                    (Op::ParallelCopy, _) => results[position].index(),
                    _ => outside,
                };
                classes.join(classes.member(arg), destination);
            }
            if !matches!(
                inst.op,
                Op::Copy | Op::Phi | Op::PtrAdd | Op::Select | Op::ParallelCopy
            ) {
                results
                    .iter()
                    .for_each(|result| classes.join(result.index(), outside));
            }
        }
        let mut target = |member: usize| {
            Some(classes.root(member))
                .filter(|&root| root != outside)?
                .checked_sub(first_slot)
        };
        Confinement {
            targets: (0..first_slot)
                .map(|var| target(var).map(Slot::new))
                .collect(),
            is_confined: (first_slot..outside)
                .map(|slot| target(slot).is_some())
                .collect(),
        }
    }

    /// A slot that the function does not have is out of reach too.
    pub fn confines(&self, slot: Slot) -> bool {
        !self.targets.is_empty()
            && self
                .is_confined
                .get(slot.index())
                .is_none_or(|&is_confined| is_confined)
    }

    /// The confined slot that the variable points into.
    pub fn target(&self, var: Var) -> Option<Slot> {
        self.targets.get(var.index()).copied().flatten()
    }
}
