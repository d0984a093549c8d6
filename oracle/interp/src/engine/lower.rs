//! Lowers a function that passes the verifier to [`Bytecode`].
//!
//! Every operand becomes a cell, constants and addresses included, so that a step never has to ask
//! what kind of operand it has. An edge into a block with phis gets a stub of its own, which makes
//! the phis' moves in parallel and jumps to the block.

use super::{
    Address, Bytecode, CallSite, Callee, Cell, Convention, Effect, Label, Pure, RareInst, SlotUse,
    Step, SwitchTable, Value,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vouch_ir::{
    Access, Block, EntityRef, Function, Globals, Home, Inst, Loc, Op, Operand, Reg, RegSet,
    SecondaryMap, Signature, Slot, Stage, Symbol, Type, Var,
};

/// Whether each block starts with an [`Effect::Enter`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathRecording {
    Off,
    On,
}

/// Appends the function's constants to `constants`, which become the first cells.
pub fn lower<'m>(
    function: &'m Function,
    globals: &Globals,
    address_of: &dyn Fn(Symbol) -> Value,
    constants: &mut Vec<Value>,
    recording: PathRecording,
) -> Bytecode<'m> {
    let code = Bytecode {
        function,
        steps: Vec::new(),
        locs: Vec::new(),
        labels: vec![0; function.blocks.len()],
        cell_count: if function.stage >= Stage::Allocated {
            Reg::COUNT
        } else {
            0
        },
        convention: Convention::new(function.signature.clone()),
        params: Vec::new(),
        slots: Vec::new(),
        outgoing: Vec::new(),
    };

    let mut lowering = Lowering {
        code,
        function,
        misaligned_access: globals.misaligned_access,
        address_of,
        constants,
        vars: SecondaryMap::new(),
        operands: FxHashMap::default(),
        outgoing: FxHashMap::default(),
        slots: SecondaryMap::new(),
        edges: FxHashMap::default(),
    };
    lowering.code.params = function
        .params
        .iter()
        .map(|&param| lowering.var(param))
        .collect();
    for &block in &function.layout {
        lowering.collect_phis(block);
    }
    for &block in &function.layout {
        lowering.block(block, recording);
    }
    lowering.code
}

/// The moves that the phis of a block make on one edge.
struct Edge {
    label: Label,
    moves: Vec<(Cell, Cell)>,
}

struct Lowering<'m, 'a> {
    code: Bytecode<'m>,
    function: &'m Function,
    misaligned_access: bool,
    address_of: &'a dyn Fn(Symbol) -> Value,
    constants: &'a mut Vec<Value>,
    vars: SecondaryMap<Var, Option<Cell>>,
    /// The cell of each constant and address, so that equal ones share it.
    operands: FxHashMap<Operand, Cell>,
    /// The cell of each outgoing word, by its offset.
    outgoing: FxHashMap<u32, Cell>,
    /// Each slot's index in [`Bytecode::slots`].
    slots: SecondaryMap<Slot, Option<u32>>,
    edges: FxHashMap<(Block, Block), Edge>,
}

impl Lowering<'_, '_> {
    fn new_cell(&mut self, ty: Type) -> Cell {
        let cell = Cell(self.code.cell_count as u32);
        self.code.cell_count += if ty == Type::F128 { 2 } else { 1 };
        cell
    }

    fn var(&mut self, var: Var) -> Cell {
        if let Some(cell) = self.vars[var] {
            return cell;
        }
        let data = self.function.vars[var];
        let cell = match (var.reg(), data.home) {
            (Some(reg), _) if self.function.stage >= Stage::Allocated => Cell::of(reg),
            (_, Home::Outgoing(offset)) => {
                self.outgoing.get(&offset).copied().unwrap_or_else(|| {
                    let cell = self.new_cell(data.ty);
                    self.outgoing.insert(offset, cell);
                    self.code.outgoing.push(cell);
                    cell
                })
            }
            _ => self.new_cell(data.ty),
        };
        self.vars[var] = Some(cell);
        cell
    }

    fn slot(&mut self, slot: Slot) -> u32 {
        *self.slots[slot].get_or_insert_with(|| {
            let name = self.function.slots[slot]
                .name
                .map(|name| &*self.function.names[name].text);
            // IR text keeps the index that the name was printed with.
            let is_return_value = name.is_some_and(|name| name.starts_with("return value"));
            self.code.slots.push(SlotUse {
                slot,
                has_markers: false,
                is_return_value,
                addresses: Vec::new(),
            });
            self.code.slots.len() as u32 - 1
        })
    }

    fn operand(&mut self, operand: Operand) -> Cell {
        if let Operand::Var(var) = operand {
            return self.var(var);
        }
        if let Some(&cell) = self.operands.get(&operand) {
            return cell;
        }
        let cell = match operand {
            Operand::Slot(slot, offset) => {
                let cell = self.new_cell(Type::Ptr);
                let index = self.slot(slot);
                self.code.slots[index as usize]
                    .addresses
                    .push((cell, offset));
                cell
            }
            Operand::Global(symbol, offset) => {
                self.constant((self.address_of)(symbol).offset(offset))
            }
            Operand::Const(_, bits) => self.constant(Value::new(bits)),
            Operand::Var(_) | Operand::Block(_) => unreachable!("a block is not a value"),
        };
        self.operands.insert(operand, cell);
        cell
    }

    fn constant(&mut self, value: Value) -> Cell {
        self.constants.push(value);
        Cell(Cell::CONSTANT | (self.constants.len() as u32 - 1))
    }

    fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand).unwrap_or(Type::I64)
    }

    fn moves(&mut self, to: Var, from: Operand) -> impl Iterator<Item = (Cell, Cell)> + use<> {
        let halves = if self.function.vars[to].ty == Type::F128 {
            2
        } else {
            1
        };
        let to = self.var(to);
        let from = self.operand(from);
        [(to, from), (to.high(), from.high())]
            .into_iter()
            .take(halves)
    }

    fn collect_phis(&mut self, block: Block) {
        let function = self.function;
        for phi in function.phis(block) {
            for (predecessor, value) in function.pool.phi_inputs(phi) {
                let moves = self.moves(function.results(phi)[0], value);
                let edge = self.edges.entry((predecessor, block)).or_insert_with(|| {
                    self.code.labels.push(0);
                    Edge {
                        label: self.code.labels.len() as Label - 1,
                        moves: Vec::new(),
                    }
                });
                edge.moves.extend(moves);
            }
        }
    }

    fn label(&self, from: Block, target: Operand) -> Label {
        let target = target.as_block().expect("the verifier checks targets");
        self.edges
            .get(&(from, target))
            .map_or(target.index() as Label, |edge| edge.label)
    }

    fn bind_label(&mut self, label: Label) {
        self.code.labels[label as usize] = self.code.steps.len() as u32;
    }

    /// Gives this location to the steps that have none yet.
    fn set_loc(&mut self, loc: Loc) {
        self.code.locs.resize(self.code.steps.len(), loc);
    }

    fn pure(&mut self, step: Pure) {
        self.code.steps.push(Step::Pure(step));
    }

    fn effect(&mut self, step: Effect) {
        self.code.steps.push(Step::Effect(step));
    }

    fn parallel(&mut self, moves: Vec<(Cell, Cell)>) {
        self.pure(if let [(to, from)] = moves[..] {
            Pure::Copy { to, from }
        } else {
            Pure::Moves(moves.into())
        });
    }

    fn block(&mut self, block: Block, recording: PathRecording) {
        let function = self.function;
        self.bind_label(block.index() as Label);
        if recording == PathRecording::On {
            self.effect(Effect::Enter(block));
        }
        for (index, inst) in function.blocks[block]
            .insts
            .iter()
            .enumerate()
            .filter(|(_, inst)| inst.op != Op::Phi)
        {
            self.clobber(inst);
            if inst.op.is_terminator() {
                self.terminator(block, inst)
            } else {
                self.inst(inst, function.is_tail_call(block, index))
            }
            self.set_loc(inst.loc);
        }
        for successor in function.successors(block) {
            if let Some(edge) = self.edges.remove(&(block, successor)) {
                self.bind_label(edge.label);
                self.parallel(edge.moves);
                self.pure(Pure::Jump(successor.index() as Label));
                self.set_loc(Loc::default());
            }
        }
    }

    /// Fills with garbage the registers that the instruction may overwrite. Only a call has
    /// operands among those, so for any other instruction this can come first.
    fn clobber(&mut self, inst: &Inst) {
        if self.function.stage >= Stage::Allocated
            && !matches!(inst.op, Op::Call(_) | Op::Helper(_))
        {
            let clobbers = self.function.clobbers(inst).without(Reg::SP);
            if clobbers != RegSet::EMPTY {
                self.pure(Pure::Clobber(clobbers));
            }
        }
    }

    fn terminator(&mut self, block: Block, inst: &Inst) {
        let args = self.function.args(inst);
        let label = |index: usize| self.label(block, args[index]);
        let step = match inst.op {
            Op::Jump => Pure::Jump(label(0)),
            Op::Branch => Pure::Branch {
                yes: label(1),
                no: label(2),
                condition: self.operand(args[0]),
            },
            Op::RvBranch(cond) => Pure::RvBranch {
                cond,
                yes: label(2),
                no: label(3),
                a: self.operand(args[0]),
                b: self.operand(args[1]),
            },
            Op::Switch => {
                let constant = |index: usize| match args[index] {
                    Operand::Const(_, bits) => bits,
                    _ => unreachable!("the verifier checks cases"),
                };
                let mut cases: Vec<_> = (2..args.len())
                    .step_by(2)
                    .map(|at| (constant(at), label(at + 1)))
                    .collect();
                cases.sort_unstable();
                let table = Box::new(SwitchTable {
                    cases,
                    default: Some(label(1)),
                });
                Pure::Switch {
                    value: self.operand(args[0]),
                    table,
                }
            }
            Op::JumpTable => {
                let cases = (0..).zip((1..args.len()).map(label)).collect();
                Pure::Switch {
                    value: self.operand(args[0]),
                    table: Box::new(SwitchTable {
                        cases,
                        default: None,
                    }),
                }
            }
            Op::Return => {
                let results = args.iter().map(|&arg| self.operand(arg)).collect();
                return self.effect(Effect::Return(results));
            }
            Op::Trap => return self.rare(inst),
            _ => Pure::Unreachable,
        };
        self.pure(step);
    }

    fn inst(&mut self, inst: &Inst, is_tail: bool) {
        let function = self.function;
        let results = function.results(inst);
        let args = function.args(inst);
        match inst.op {
            Op::Copy | Op::ParallelCopy => {
                let moves = results
                    .iter()
                    .zip(args)
                    .flat_map(|(&to, &from)| self.moves(to, from))
                    .collect();
                self.parallel(moves);
            }
            Op::Binary { .. }
            | Op::Unary { .. }
            | Op::Compare(_)
            | Op::PtrAdd
            | Op::Rv(_)
            | Op::JoinF128 => self.arithmetic(inst.op, results[0], args),
            Op::Select => self.select(results[0], args),
            Op::Load(access) => {
                for (ty, to, at) in self.halves(results[0].into(), args[0], access) {
                    self.effect(Effect::Load { ty, to, at });
                }
            }
            Op::Store(access) => {
                for (ty, value, at) in self.halves(args[1], args[0], access) {
                    self.effect(Effect::Store { ty, value, at });
                }
            }
            Op::RvLoad { op, volatile } => {
                let step = Effect::RvLoad {
                    op,
                    to: self.var(results[0]),
                    at: self.machine_address(args, op.ty(), volatile),
                };
                self.effect(step);
            }
            Op::RvStore { op, volatile } => {
                let value = self.operand(args[2]);
                let at = self.machine_address(args, op.ty(), volatile);
                self.effect(Effect::RvStore {
                    ty: op.ty(),
                    value,
                    at,
                });
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                let Operand::Slot(slot, _) = args[0] else {
                    unreachable!("the verifier checks markers")
                };
                let slot = self.slot(slot);
                self.code.slots[slot as usize].has_markers = true;
                self.effect(Effect::Lifetime {
                    slot,
                    starts: inst.op == Op::LifetimeStart,
                });
            }
            Op::Call(signature) => {
                let callee = Callee::Address(self.operand(args[0]));
                self.call(
                    callee,
                    function.signatures[signature].clone(),
                    results,
                    &args[1..],
                    is_tail,
                );
            }
            Op::Helper(helper) => self.call(
                Callee::Helper(helper),
                Arc::new(helper.signature()),
                results,
                args,
                false,
            ),
            Op::MemCopy { .. }
            | Op::MemSet { .. }
            | Op::VaStart
            | Op::Promise(_)
            | Op::Atomic { .. }
            | Op::Fence
            | Op::Asm(_)
            | Op::Stack(_) => self.rare(inst),
            Op::Part(_) => unreachable!("an expanded function is contracted first"),
            Op::Phi
            | Op::Jump
            | Op::Branch
            | Op::Switch
            | Op::RvBranch(_)
            | Op::JumpTable
            | Op::Return
            | Op::Trap
            | Op::Unreachable => unreachable!("`block` lowers these itself"),
        }
    }

    fn select(&mut self, result: Var, args: &[Operand]) {
        let to = self.var(result);
        let ty = self.function.vars[result].ty;
        let [condition, a, b] = [0, 1, 2].map(|index| self.operand(args[index]));
        let select = |to, a, b| Pure::Select {
            ty,
            to,
            condition,
            a,
            b,
        };
        self.pure(select(to, a, b));
        if ty == Type::F128 {
            self.pure(select(to.high(), a.high(), b.high()));
        }
    }

    fn arithmetic(&mut self, op: Op, result: Var, args: &[Operand]) {
        let from = self.type_of(args[0]);
        let ty = self.function.vars[result].ty;
        let to = self.var(result);
        let a = self.operand(args[0]);
        let b = self.operand(args[args.len() - 1]);
        self.pure(match op {
            Op::JoinF128 => Pure::Moves([(to, a), (to.high(), b)].into()),
            _ if from == Type::F128 || ty == Type::F128 => Pure::Wide {
                op,
                from,
                ty,
                to,
                a,
                b,
            },
            Op::Binary { op, strict } => Pure::Binary {
                op,
                strict,
                ty,
                to,
                a,
                b,
            },
            Op::Unary { op, strict } => Pure::Unary {
                op,
                strict,
                from,
                ty,
                to,
                a,
            },
            Op::Compare(cond) => Pure::Compare {
                cond,
                ty: from,
                to,
                a,
                b,
            },
            Op::Rv(op) => Pure::Rv { op, to, a, b },
            _ => Pure::PtrAdd {
                to,
                pointer: a,
                offset: b,
            },
        });
    }

    /// An `f128` moves as two words, the low one first, as it does in machine code.
    fn halves(
        &mut self,
        value: Operand,
        address: Operand,
        Access { align, volatile }: Access,
    ) -> Vec<(Type, Cell, Address)> {
        let cell = self.operand(value);
        let base = self.operand(address);
        let at = |offset| Address {
            base,
            offset,
            align: if offset == 0 { align } else { 1 },
            volatile,
        };
        match self.type_of(value) {
            Type::F128 => vec![(Type::I64, cell, at(0)), (Type::I64, cell.high(), at(8))],
            ty => vec![(ty, cell, at(0))],
        }
    }

    fn machine_address(&mut self, args: &[Operand], ty: Type, volatile: bool) -> Address {
        let align = if volatile || self.misaligned_access {
            1
        } else {
            ty.bytes() as u8
        };
        Address {
            base: self.operand(args[0]),
            offset: args[1].as_signed().unwrap_or(0) as i16,
            align,
            volatile,
        }
    }

    fn call(
        &mut self,
        callee: Callee,
        signature: Arc<Signature>,
        results: &[Var],
        args: &[Operand],
        is_tail: bool,
    ) {
        let args = args.iter().map(|&arg| self.operand(arg)).collect();
        let results = results.iter().map(|&result| self.var(result)).collect();
        self.effect(Effect::Call(Box::new(CallSite {
            is_tail,
            callee,
            convention: Convention::new(signature),
            args,
            results,
        })));
    }

    fn rare(&mut self, inst: &Inst) {
        let function = self.function;
        let mut typed = |operand: Operand| (self.operand(operand), self.type_of(operand));
        let results = function
            .results(inst)
            .iter()
            .map(|&result| typed(result.into()))
            .collect();
        let args = function.args(inst).iter().map(|&arg| typed(arg)).collect();
        self.effect(Effect::Rare(Box::new(RareInst {
            op: inst.op,
            results,
            args,
        })));
    }
}
