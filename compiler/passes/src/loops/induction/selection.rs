//! Chooses which derived induction variables get phis of their own.
//!
//! Variables that differ by a small constant form a family, and can share one phi. Each choice of
//! families is priced by the instructions that one iteration would run, and a greedy search finds a
//! cheap one.

use super::forms::{LinearForm, LinearForms};
use crate::analysis::SimpleLoop;
use crate::analysis::induction::{InductionVariable, Polynomial};
use crate::loops::editor::LoopEditor;
use crate::loops::exit_test::{can_take_over, only_controls_exit};
use rustc_hash::FxHashMap;
use vouch_ir::{Block, Function, Inst, Op, Operand, Type, UnaryOp, Var};

/// The cost of one instruction that runs in every iteration. It is large so that fractions can be
/// counted.
const INSTRUCTION: u32 = 64;
/// A new variable takes an addition in every iteration, and its share of the code before the loop.
const VARIABLE: u32 = INSTRUCTION + INSTRUCTION / 8;
/// How many families are considered.
const MAX_CANDIDATES: usize = 24;
/// How many there are registers for.
const MAX_VARIABLES: usize = 12;
/// The same, in a loop with calls or inner loops.
const MAX_LONG_LIVED_VARIABLES: usize = 4;

/// An instruction whose result is linear in the induction variables.
pub struct DerivedVariable {
    pub result: Var,
    pub form: LinearForm,
    inst: Inst,
    /// The cost of one instruction in its block.
    weight: u32,
    /// How many of its reads are by other derived variables.
    linear_reads: u32,
    /// How many are as the address of a load or a store.
    address_reads: u32,
    pub family: Option<usize>,
}

/// Values that the loop needs and that are constant distances apart.
pub struct Family {
    pub ty: Type,
    pub base: Option<Operand>,
    /// What its variable would hold.
    pub sum: Polynomial,
    pub step: Polynomial,
    pub is_chosen: bool,
}

pub struct Selection {
    /// Each after those that it reads.
    pub values: Vec<DerivedVariable>,
    pub families: Vec<Family>,
    places: FxHashMap<Var, usize>,
}

impl Selection {
    pub fn new(editor: &LoopEditor, shape: SimpleLoop, ivs: &[InductionVariable]) -> Selection {
        let mut selection = Selection {
            values: Vec::new(),
            families: Vec::new(),
            places: FxHashMap::default(),
        };
        let mut forms = LinearForms::new(editor.view(shape), ivs);
        let has_calls = selection.gather(editor, shape, &mut forms);
        selection.group(editor, &forms, ivs);
        let is_crowded = has_calls || editor.graph.forest.has_inner_loops(shape.id);
        selection.choose(
            editor,
            ivs,
            if is_crowded {
                MAX_LONG_LIVED_VARIABLES
            } else {
                MAX_VARIABLES
            },
        );
        selection
    }

    fn place(&self, operand: Operand) -> Option<usize> {
        self.places.get(&operand.as_var()?).copied()
    }

    /// Finds the derived variables. Returns whether the loop makes calls.
    fn gather(&mut self, editor: &LoopEditor, shape: SimpleLoop, forms: &mut LinearForms) -> bool {
        let function = &*editor.function;
        let graph = editor.graph;
        let mut has_calls = false;
        let mut weights = FxHashMap::<Block, u32>::default();
        for &block in graph.forest.own_blocks(shape.id) {
            let share = |from: &Block| match weights.get(from) {
                Some(weight) => weight / graph.cfg.successors(*from).len() as u32,
                None => INSTRUCTION / 2,
            };
            let weight = match graph.dominators.dominates(block, shape.latch) {
                true => INSTRUCTION,
                false => graph
                    .cfg
                    .predecessors(block)
                    .iter()
                    .map(share)
                    .sum::<u32>()
                    .min(INSTRUCTION),
            };
            weights.insert(block, weight);
            for &inst in &function.blocks[block].insts {
                has_calls |= matches!(inst.op, Op::Call(_));
                let args = function.args(&inst);
                if let Some(form) = forms.learn(&inst).filter(|form| forms.varies(form)) {
                    for &arg in args {
                        if let Some(place) = self.place(arg) {
                            self.values[place].linear_reads += 1;
                        }
                    }
                    let result = function.results(&inst)[0];
                    self.places.insert(result, self.values.len());
                    self.values.push(DerivedVariable {
                        result,
                        form,
                        inst,
                        weight,
                        linear_reads: 0,
                        address_reads: 0,
                        family: None,
                    });
                } else if let (Op::Load(_) | Op::Store(_), Some(place)) =
                    (inst.op, args.first().and_then(|&arg| self.place(arg)))
                {
                    self.values[place].address_reads += 1;
                }
            }
        }
        has_calls
    }

    /// Puts those that something other than a derived variable reads into families.
    fn group(&mut self, editor: &LoopEditor, forms: &LinearForms, ivs: &[InductionVariable]) {
        let is_step = |value: &DerivedVariable| ivs.iter().any(|iv| iv.next == value.result);
        let mut needed: Vec<&mut DerivedVariable> = (self.values.iter_mut())
            .filter(|value| editor.reads[value.result] > value.linear_reads && !is_step(value))
            .collect();
        // The first member of a family needs no offset, and an address can add its offset at no
        // cost, so other values come first. Among addresses the one that is furthest on comes
        // first: a member exactly one step ahead would be merged with the step, which would then
        // have to run earlier.
        needed.sort_by_cached_key(|value| {
            let direction = forms.step(&value.form).as_constant().map_or(0, i64::signum);
            value
                .is_only_address(editor)
                .then(|| value.form.sum.constant_part().wrapping_mul(-direction))
        });
        for value in needed {
            let ty = editor.type_of(value.result.into());
            let LinearForm { base, sum, .. } = &value.form;
            let is_near = |family: &Family| {
                (family.ty, family.base) == (ty, *base)
                    && sum.minus(&family.sum).as_constant().is_some_and(|apart| {
                        apart.unsigned_abs() <= editor.target.max_immediate as u64
                    })
            };
            value.family = self.families.iter().position(is_near);
            if value.family.is_none() && self.families.len() < MAX_CANDIDATES {
                let step = forms.step(&value.form);
                value.family = Some(self.families.len());
                self.families.push(Family {
                    ty,
                    base: *base,
                    sum: sum.clone(),
                    step,
                    is_chosen: true,
                });
            }
        }
    }

    /// Starts with every family, and drops the least useful for as long as that lowers the cost.
    /// Adding them one at a time would not work: they share instructions, and a basic variable dies
    /// only once all that derive from it are reduced.
    fn choose(&mut self, editor: &LoopEditor, ivs: &[InductionVariable], most: usize) {
        let mut cost = self.cost(editor, ivs);
        let candidates = self.families.len();
        for count in (1..=candidates).rev() {
            let without = |index: usize| {
                std::mem::replace(&mut self.families[index].is_chosen, false).then(|| {
                    let cost = self.cost(editor, ivs);
                    self.families[index].is_chosen = true;
                    (cost, index)
                })
            };
            match (0..candidates).filter_map(without).min() {
                Some((lower, index)) if lower <= cost || count > most => {
                    cost = lower;
                    self.families[index].is_chosen = false;
                }
                _ => break,
            }
        }
        let chosen: Vec<bool> = self
            .families
            .iter_mut()
            .map(|family| std::mem::take(&mut family.is_chosen))
            .collect();
        if cost < self.cost(editor, ivs) {
            for (family, is_chosen) in self.families.iter_mut().zip(chosen) {
                family.is_chosen = is_chosen;
            }
        }
    }

    pub fn chosen_family(&self, value: &DerivedVariable) -> Option<&Family> {
        value
            .family
            .map(|index| &self.families[index])
            .filter(|family| family.is_chosen)
    }

    /// What one iteration would cost with the families that are now chosen.
    fn cost(&self, editor: &LoopEditor, ivs: &[InductionVariable]) -> u32 {
        let chosen = || self.families.iter().filter(|family| family.is_chosen);
        let mut total = VARIABLE * chosen().count() as u32;
        let mut lost_reads = FxHashMap::<Var, u32>::default();
        for value in self.values.iter().rev() {
            let reads =
                editor.reads[value.result] - lost_reads.get(&value.result).copied().unwrap_or(0);
            let is_free_offset = reads == value.address_reads;
            match self.chosen_family(value) {
                Some(family) if family.sum != value.form.sum && !is_free_offset => {
                    total += value.weight;
                }
                None if reads > 0 => {
                    total += value.cost(editor.function, is_free_offset);
                    continue;
                }
                _ => {}
            }
            let args = editor
                .function
                .args(&value.inst)
                .iter()
                .filter_map(|arg| arg.as_var());
            for var in args {
                *lost_reads.entry(var).or_default() += 1;
            }
        }
        let goes = |iv: &&InductionVariable| {
            let lost = [iv.phi, iv.next]
                .iter()
                .filter_map(|var| lost_reads.get(var))
                .sum::<u32>();
            let strides = chosen().map(|family| (family.ty, family.step.as_constant()));
            let pointers = ivs.iter().filter(|other| other.ty == Type::Ptr);
            let mut strides =
                strides.chain(pointers.map(|other| (other.ty, other.constant_step())));
            let mut is_replaced =
                || strides.any(|(ty, stride)| stride.is_some_and(|it| can_take_over(iv, ty, it)));
            editor.reads[iv.phi] + editor.reads[iv.next] - lost == 2
                || (only_controls_exit(editor, iv, lost as usize) && is_replaced())
        };
        total.saturating_sub(
            INSTRUCTION
                * ivs
                    .iter()
                    .filter(|iv| iv.ty != Type::Ptr)
                    .filter(goes)
                    .count() as u32,
        )
    }
}

impl DerivedVariable {
    fn is_only_address(&self, editor: &LoopEditor) -> bool {
        editor.reads[self.result] == self.linear_reads + self.address_reads
    }

    fn cost(&self, function: &Function, is_free_offset: bool) -> u32 {
        match (self.inst.op, function.args(&self.inst)) {
            (
                Op::Copy
                | Op::Unary {
                    op: UnaryOp::Sext | UnaryOp::Trunc,
                    ..
                },
                _,
            ) => 0,
            (Op::PtrAdd, [_, Operand::Const(..)]) if is_free_offset => 0,
            // It is two shifts, of which one may merge with a scaling.
            (
                Op::Unary {
                    op: UnaryOp::Zext, ..
                },
                _,
            ) => self.weight * 3 / 2,
            // A fixed address takes a register too, or is built again.
            (Op::PtrAdd, [Operand::Slot(..) | Operand::Global(..), _]) => self.weight * 5 / 4,
            _ => self.weight,
        }
    }
}
