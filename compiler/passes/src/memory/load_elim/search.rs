//! Walks back from a load to the accesses that know its value.
//!
//! Across an edge the address is phi-translated: a phi of the block is replaced by its input on
//! that edge. So a load of `a[i]` finds the store to `a[i + 1]` in the previous iteration.

use crate::analysis::UseDef;
use crate::analysis::alias::{Affine, Aliases, Location, Overlap};
use vouch_ir::cfg::{Cfg, Lists};
use vouch_ir::{Block, EntityRef, Function, Globals, Inst, Op, Operand, Type, Var};

/// How many edges and accesses one load looks at, which keeps the pass linear.
const BUDGET: usize = 160;

/// A value in which the load's bytes lie at this offset.
#[derive(Clone, Copy, PartialEq)]
pub struct AvailableValue {
    pub value: Operand,
    pub offset: i64,
}

/// A block at whose end the load's value is known.
#[derive(Clone, Copy)]
pub struct PathBlock {
    pub block: Block,
    /// The load's address in the terms of this block.
    pub address: Affine,
    /// Its own access that knows the value. With none, the value passes through from its
    /// predecessors.
    pub available: Option<AvailableValue>,
}

/// What a run of instructions does to the bytes that are wanted.
pub enum Scan {
    Found(AvailableValue),
    Clobbered,
    Untouched,
}

pub struct DependenceSearch<'a> {
    pub cfg: &'a Cfg,
    pub aliases: Aliases<'a>,
    /// The events and the instructions that name memory, as they were before the pass.
    pub accesses: &'a Lists<Block, Inst>,
    use_def: UseDef,
    old_vars: usize,
    pub path_blocks: Vec<PathBlock>,
    /// Where a block is in `path_blocks`, if it is there.
    positions: Vec<usize>,
    /// Whether some write supplies the value, or lies between such an access and the load.
    pub has_passed_writes: bool,
    budget: usize,
    ty: Type,
}

/// Whether the search must look at the instruction: it is an event, or touches memory.
pub fn is_access(inst: &Inst) -> bool {
    inst.op.is_event()
        || matches!(
            inst.op,
            Op::Load(_)
                | Op::Store(_)
                | Op::MemCopy { .. }
                | Op::MemSet { .. }
                | Op::LifetimeStart
                | Op::LifetimeEnd
        )
}

impl<'a> DependenceSearch<'a> {
    pub fn new(
        function: &Function,
        cfg: &'a Cfg,
        accesses: &'a Lists<Block, Inst>,
        globals: &'a Globals,
    ) -> Self {
        DependenceSearch {
            cfg,
            aliases: Aliases::new(function, cfg, globals),
            accesses,
            use_def: UseDef::new(function),
            old_vars: function.vars.len(),
            path_blocks: Vec::new(),
            positions: vec![0; function.blocks.len()],
            has_passed_writes: false,
            budget: 0,
            ty: Type::I8,
        }
    }

    /// Begins on a load of this type.
    pub fn start(&mut self, ty: Type) {
        self.ty = ty;
        self.budget = BUDGET;
        self.has_passed_writes = false;
        self.path_blocks.clear();
    }

    pub fn position(&self, block: Block) -> Option<usize> {
        Some(self.positions[block.index()]).filter(|&at| {
            self.path_blocks
                .get(at)
                .is_some_and(|visited| visited.block == block)
        })
    }

    pub fn push(&mut self, visited: PathBlock) {
        self.positions[visited.block.index()] = self.path_blocks.len();
        self.path_blocks.push(visited);
    }

    /// Whether the value existed before the pass, so that its definition is on record.
    pub fn knows(&self, value: Operand) -> bool {
        value.as_var().is_none_or(|var| var.index() < self.old_vars)
    }

    /// The load's pointer, unless its own block computes that.
    pub fn pointer_before(
        &self,
        function: &Function,
        load: &Inst,
        block: Block,
    ) -> Option<Operand> {
        let pointer = function.args(load)[0];
        (self.use_def.block(pointer) != Some(block)).then_some(pointer)
    }

    fn spend(&mut self) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        Some(())
    }

    /// Looks through the accesses from the last. Every event ends the search, since a value that
    /// lives across a call costs more than a load.
    pub fn scan(&mut self, function: &Function, accesses: &[Inst], address: Affine) -> Scan {
        let wanted = self.aliases.at(address, Some(self.ty.bytes().into()));
        for inst in accesses.iter().rev() {
            if inst.op.is_event() || self.spend().is_none() {
                return Scan::Clobbered;
            }
            if let Some(written) = self.aliases.written(function, inst) {
                self.has_passed_writes = true;
                match self.aliases.overlap(&wanted, &written) {
                    Overlap::None => {}
                    Overlap::Known(start, length)
                        if start <= 0 && start + length >= self.ty.bytes().into() =>
                    {
                        return self
                            .stored(function, inst, -start)
                            .map_or(Scan::Clobbered, Scan::Found);
                    }
                    Overlap::Known(..) | Overlap::Unknown => return Scan::Clobbered,
                }
            } else if let Some(available) = self.loaded(function, inst, &wanted) {
                return Scan::Found(available);
            }
        }
        Scan::Untouched
    }

    /// What a write that covers the load supplies. The upper part of a variable is refused, since
    /// extracting it costs more than the load.
    fn stored(&self, function: &Function, write: &Inst, offset: i64) -> Option<AvailableValue> {
        match (write.op, *function.args(write).get(1)?) {
            (Op::Store(_), value) if function.type_of(value) == Some(self.ty) => {
                Some(AvailableValue { value, offset })
            }
            (_, value) if self.ty == Type::F128 || function.type_of(value) == Some(Type::F128) => {
                None
            }
            (Op::Store(_), Operand::Slot(..) | Operand::Global(..)) if self.ty.bytes() < 8 => None,
            (Op::Store(_), value) if offset == 0 || value.as_signed().is_some() => {
                Some(AvailableValue { value, offset })
            }
            (Op::MemSet { .. }, Operand::Const(_, byte)) => Some(AvailableValue {
                value: Operand::Const(Type::I64, u64::from_le_bytes([byte as u8; 8])),
                offset: 0,
            }),
            _ => None,
        }
    }

    /// What an earlier load of the same bytes supplies. An integer cannot stand for a pointer,
    /// because it has lost the pointer's object.
    fn loaded(
        &self,
        function: &Function,
        inst: &Inst,
        wanted: &Location,
    ) -> Option<AvailableValue> {
        let result = *function.results(inst).first()?;
        let is_usable = self.ty != Type::Ptr || function.vars[result].ty == Type::Ptr;
        (is_usable && self.aliases.read(function, inst)? == *wanted).then_some(AvailableValue {
            value: result.into(),
            offset: 0,
        })
    }

    /// The address at the start of `block`, as it is at the end of `predecessor`.
    pub fn phi_translate(
        &self,
        function: &Function,
        address: Affine,
        predecessor: Block,
        block: Block,
    ) -> Option<Affine> {
        let incoming = |var: Option<Var>| match var
            .and_then(|var| self.use_def.definition(var.into()))
        {
            Some((home, inst)) if home == block => {
                let value = (inst.op == Op::Phi).then(|| function.phi_input(inst, predecessor))?;
                Some(Some(self.aliases.affine(function, value)))
            }
            _ => Some(None),
        };
        let base = incoming(address.base?.as_var())?.unwrap_or(Affine {
            base: address.base,
            index: None,
            offset: 0,
        });
        let rest = match (incoming(address.index.map(|index| index.0))?, address.index) {
            (Some(index), Some((_, scale))) => index.times(scale),
            _ => Affine {
                base: None,
                offset: 0,
                ..address
            },
        };
        base.plus(rest)?.plus(Affine {
            base: None,
            index: None,
            offset: address.offset,
        })
    }

    /// Adds the blocks that bring the value along this edge into the load's block. If any path
    /// lacks the value, it adds none and returns false.
    pub fn follow(
        &mut self,
        function: &Function,
        address: Affine,
        predecessor: Block,
        home: Block,
    ) -> bool {
        let known = self.path_blocks.len();
        let is_found = self
            .follow_all(function, address, predecessor, home)
            .is_some();
        if !is_found {
            self.path_blocks.truncate(known);
        }
        is_found
    }

    fn follow_all(
        &mut self,
        function: &Function,
        address: Affine,
        predecessor: Block,
        home: Block,
    ) -> Option<()> {
        let mut next = self.path_blocks.len();
        self.cross(function, address, predecessor, home)?;
        while let Some(&PathBlock {
            block,
            address,
            available,
        }) = self.path_blocks.get(next)
        {
            next += 1;
            if available.is_none() {
                if block == home || block == function.entry() {
                    return None;
                }
                let cfg = self.cfg;
                cfg.predecessors(block)
                    .iter()
                    .try_for_each(|&from| self.cross(function, address, from, block))?;
            }
        }
        Some(())
    }

    fn cross(
        &mut self,
        function: &Function,
        address: Affine,
        predecessor: Block,
        block: Block,
    ) -> Option<()> {
        self.spend()
            .filter(|()| self.cfg.is_reachable(predecessor))?;
        let address = self.phi_translate(function, address, predecessor, block)?;
        if let Some(at) = self.position(predecessor) {
            return (self.path_blocks[at].address == address).then_some(());
        }
        let accesses = self.accesses;
        let available = match self.scan(function, &accesses[predecessor], address) {
            Scan::Found(available) => Some(available),
            Scan::Untouched => None,
            Scan::Clobbered => return None,
        };
        self.push(PathBlock {
            block: predecessor,
            address,
            available,
        });
        Some(())
    }
}
