//! Lifetime markers for temporaries, and for the locals of a block that a jump may enter in the
//! middle.
//!
//! Any other local gets its markers at its declaration and at the exits of its cleanup scope. A
//! jump into a block may skip a declaration, so there the markers go on each edge that enters or
//! leaves the block, once the function's CFG is complete.

use super::Lowerer;
use crate::tree::{LEAST_SHARED_BYTES, LocalId, Stmt};
use vouch_ir::{Block, Inst, Op, Operand, SecondaryMap};

#[derive(Default)]
pub struct Lifetimes<'a> {
    /// The marked temporaries of the full expressions being lowered, as slots.
    pub temporaries: Vec<Operand>,
    /// Parents come first.
    scopes: Vec<Scope<'a>>,
    current: Option<usize>,
    /// The innermost scope that each block lies in.
    homes: SecondaryMap<Block, Option<usize>>,
}

struct Scope<'a> {
    parent: Option<usize>,
    locals: &'a [LocalId],
}

impl Lifetimes<'_> {
    /// Puts a block in the scope that is being lowered.
    pub fn place(&mut self, block: Block) {
        if self.current.is_some() {
            self.homes[block] = self.current;
        }
    }
}

impl<'a> Lowerer<'a> {
    pub fn begin_temporary(&mut self, slot: Operand, size: u64) {
        if size >= LEAST_SHARED_BYTES {
            self.emit(Op::LifetimeStart, &[], &[slot]);
            self.lifetimes.temporaries.push(slot);
        }
    }

    /// Ends all the temporaries but the first `kept`.
    pub fn end_temporaries(&mut self, kept: usize) {
        for slot in self.lifetimes.temporaries.split_off(kept) {
            if self.current.is_some() {
                self.emit(Op::LifetimeEnd, &[], &[slot]);
            }
        }
    }

    /// The same for a condition, which has ended its block.
    pub fn end_temporaries_in(&mut self, kept: usize, targets: [Block; 2]) {
        for slot in self.lifetimes.temporaries.split_off(kept) {
            for target in targets {
                let end = self
                    .function
                    .pool
                    .inst(Op::LifetimeEnd, &[], &[slot], self.last_loc);
                self.function.blocks[target].insts.insert(0, end);
            }
        }
    }

    pub fn scope(&mut self, locals: &'a [LocalId], stmts: &'a [Stmt]) {
        let parent = self.lifetimes.current.replace(self.lifetimes.scopes.len());
        self.lifetimes.scopes.push(Scope { parent, locals });
        let first = self.new_block();
        self.enter(first);
        self.statements(stmts);
        self.lifetimes.current = parent;
        let next = self.new_block();
        self.enter(next);
    }

    /// Puts markers on each edge that enters or leaves a scope.
    pub fn mark_scopes(&mut self) {
        if self.lifetimes.scopes.is_empty() {
            return;
        }
        // A computed goto passes through a block outside every scope, even when it stays within
        // one.
        for label in self
            .body
            .address_labels
            .iter()
            .filter_map(|label| self.labels.get(label))
        {
            let mut home = self.lifetimes.homes[*label];
            while let Some(index) = home {
                self.lifetimes.scopes[index].locals = &[];
                home = self.lifetimes.scopes[index].parent;
            }
        }
        for block in std::mem::take(&mut self.function.layout) {
            self.function.layout.push(block);
            let Some(terminator) = self.function.blocks[block].insts.last().cloned() else {
                continue;
            };
            for position in 0..self.function.args(&terminator).len() {
                let Operand::Block(target) = self.function.args(&terminator)[position] else {
                    continue;
                };
                let mut insts = self.markers_between(block, target, &terminator);
                if !insts.is_empty() {
                    insts.push(self.function.pool.inst(
                        Op::Jump,
                        &[],
                        &[target.into()],
                        terminator.loc,
                    ));
                    let edge = self.function.add_block();
                    self.function.blocks[edge].insts = insts;
                    let terminator = self.function.blocks[block]
                        .insts
                        .last_mut()
                        .expect("it was there just now");
                    self.function.pool.args_mut(terminator)[position] = edge.into();
                }
            }
        }
    }

    fn markers_between(&mut self, from: Block, to: Block, jump: &Inst) -> Vec<Inst> {
        let mut left = self.lifetimes.homes[from];
        let mut entered = self.lifetimes.homes[to];
        let mut markers = Vec::new();
        while let Some(index) = left.max(entered).filter(|_| left != entered) {
            let Scope { parent, locals } = self.lifetimes.scopes[index];
            let (side, op) = if left > entered {
                (&mut left, Op::LifetimeEnd)
            } else {
                (&mut entered, Op::LifetimeStart)
            };
            *side = parent;
            for address in locals.iter().filter_map(|local| self.locals.get(local)) {
                markers.push(self.function.pool.inst(op, &[], &[address.base], jump.loc));
            }
        }
        markers.sort_by_key(|marker| marker.op == Op::LifetimeStart);
        markers
    }
}
