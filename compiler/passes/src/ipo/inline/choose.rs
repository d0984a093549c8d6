//! The heuristics that choose which calls to inline. Sizes are estimates of machine instructions,
//! and include what a callee has itself inlined.

use super::cost::{BodyCost, Call, Hotness, cost, direct_calls, hotness_of_blocks};
use vouch_ir::{
    Block, Bodies, Context, Function, Globals, Goal, Inlining, Inst, Linkage, Op, Operand,
    SecondaryMap, Symbol,
};

/// How much one call may grow its caller, by what is known of the callee.
const GROWTH: u32 = 12;
const GROWTH_IF_LEAF: u32 = 24;
const GROWTH_IF_HINTED: u32 = 60;
const MORE_IN_A_LOOP: u32 = 40;
/// How much all the copies of a function that is not hinted may add together.
const GROWTH_OF_ALL_COPIES: u32 = 300;
const GROWTH_OF_ALL_LEAVES: u32 = 1500;
/// What a function spends on its frame.
const OVERHEAD: u32 = 4;
/// Past this size, a caller takes only the calls that do not make it grow.
const LARGE_CALLER: u32 = 3000;
/// Past this size, it takes none.
const LARGEST_CALLER: u32 = 100_000;
/// All the inlined copies together may add this much, plus `BUDGET_FACTOR` times the module's own
/// size. The limit holds even for `always_inline`.
const MIN_BUDGET: u64 = 200_000;
const BUDGET_FACTOR: u64 = 10;
/// A callee's slots stay on the stack for as long as its caller runs, which matters most in a
/// recursion.
const STACK_GROWTH: u64 = 1024;
/// A recursive function is inlined into itself for as long as it stays within this size.
const UNFOLDED_SIZE: u32 = 120;
const MAX_UNFOLDINGS: u32 = 3;

#[derive(Clone, Default)]
struct CallGraphNode {
    body: BodyCost,
    /// How many direct calls to it there are.
    calls: u32,
    /// How many references to it there are, calls included.
    mentions: u32,
    inlined_calls: u32,
    /// Nothing outside the module can refer to it.
    is_private: bool,
    is_decided: bool,
    /// It calls nothing but on its way to an error, so that a caller saves no register for a copy
    /// of it.
    is_leaf: bool,
    /// For each of its direct calls, whether it is inlined.
    inlines: Vec<bool>,
    /// How many levels of its calls to itself are inlined.
    unfoldings: u32,
}

pub struct Choices(SecondaryMap<Symbol, CallGraphNode>);

impl Choices {
    pub fn new(bodies: &Bodies, &Context { globals, goal, .. }: &Context) -> Choices {
        let mut nodes = SecondaryMap::<Symbol, CallGraphNode>::with_capacity(globals.symbols.len());
        for symbol in globals
            .symbols
            .values()
            .flat_map(|global| global.named_symbols())
        {
            nodes[symbol].mentions += 1;
        }
        for function in bodies.values().flatten() {
            for symbol in function.named_symbols() {
                nodes[symbol].mentions += 1;
            }
            for call in direct_calls(function, &function.layout) {
                nodes[call.callee].calls += 1;
            }
            let global = &globals.symbols[function.symbol];
            let node = &mut nodes[function.symbol];
            node.body = BodyCost::new(function);
            node.body.is_inlinable &= has_fixed_meaning(globals, function)
                && function.inlining != Inlining::Never
                && !function.codegen.unoptimised;
            node.is_private =
                global.linkage == Linkage::Internal && !global.used && global.section.is_none();
        }
        let mut budget = MIN_BUDGET
            + BUDGET_FACTOR
                * nodes
                    .values()
                    .map(|node| u64::from(node.body.size))
                    .sum::<u64>();
        let mut choices = Choices(nodes);
        for function in callees_first(bodies) {
            choices.decide(function, bodies, goal, &mut budget);
        }
        choices
    }

    pub fn inlined_in(&self, function: Symbol) -> &[bool] {
        &self.0[function].inlines
    }

    pub fn unfoldings(&self, function: Symbol) -> u32 {
        self.0[function].unfoldings
    }

    /// Whether every reference to it is inlined, so that expanding its own body would be wasted.
    pub fn is_fully_inlined(&self, function: Symbol) -> bool {
        let node = &self.0[function];
        node.is_private && node.mentions > 0 && node.inlined_calls == node.mentions
    }

    fn decide(&mut self, caller: &Function, bodies: &Bodies, goal: Goal, budget: &mut u64) {
        let calls: Vec<Call> = direct_calls(caller, &caller.layout).collect();
        let mut inlines = vec![false; calls.len()];
        let own = &self.0[caller.symbol].body;
        let own_stack = own.stack_bytes;
        let takes_bodies = caller.is_ssa && !own.returns_twice && !caller.codegen.unoptimised;
        let fits = |call: &Call| {
            let Op::Call(signature) = caller.blocks[call.block].insts[call.index].op else {
                return false;
            };
            let is_alike = |callee: &Function| {
                callee.signature == caller.signatures[signature]
                    && caller.codegen.subsumes(callee.codegen)
            };
            takes_bodies
                && self.0[call.callee].body.is_inlinable
                && bodies[call.callee].as_ref().is_some_and(is_alike)
        };
        let mut candidates: Vec<usize> = (0..calls.len())
            .filter(|&index| fits(&calls[index]))
            .collect();
        // Small callees get their turn before the caller has grown.
        candidates.sort_by_key(|&index| self.0[calls[index].callee].body.size);
        let is_call = |inst: &Inst| matches!(inst.op, Op::Call(_));
        let hotness = if caller.insts().any(is_call) {
            hotness_of_blocks(caller)
        } else {
            SecondaryMap::new()
        };
        for &index in &candidates {
            let call = calls[index];
            let Some(callee) = bodies[call.callee]
                .as_ref()
                .filter(|_| self.0[call.callee].is_decided)
            else {
                continue;
            };
            let growth = self.growth(caller, call);
            let stack_bytes = self.0[call.callee].body.stack_bytes;
            let grown = &self.0[caller.symbol].body;
            let has_room = grown.size < LARGE_CALLER
                && grown.stack_bytes.saturating_add(stack_bytes)
                    <= own_stack.saturating_mul(2).saturating_add(STACK_GROWTH);
            let is_forced =
                callee.inlining == Inlining::Always || (growth == 0 && stack_bytes <= STACK_GROWTH);
            let whole = self.0[call.callee].body.size;
            let is_moved = self.0[call.callee].is_private && self.0[call.callee].mentions == 1;
            let copied = if is_moved { 0 } else { u64::from(whole) };
            if grown.size + whole < LARGEST_CALLER
                && copied <= *budget
                && (is_forced || (has_room && self.pays(callee, growth, hotness[call.block], goal)))
            {
                inlines[index] = true;
                *budget -= copied;
                self.0[call.callee].inlined_calls += 1;
                let grown = &mut self.0[caller.symbol].body;
                grown.size += growth.max(whole / 2).max(1);
                grown.stack_bytes = grown.stack_bytes.saturating_add(stack_bytes);
            }
        }
        let is_warm = |&block: &Block| hotness[block] != Hotness::Cold;
        let warm = caller
            .layout
            .iter()
            .copied()
            .filter(is_warm)
            .flat_map(|block| &caller.blocks[block].insts);
        let dissolves = |&(call, &inlines): &(&Call, &bool)| {
            inlines && is_warm(&call.block) && self.0[call.callee].is_leaf
        };
        let is_leaf = warm.filter(|inst| is_call(inst)).count()
            == calls.iter().zip(&inlines).filter(dissolves).count();
        candidates.retain(|&index| calls[index].callee == caller.symbol);
        for &index in &candidates {
            inlines[index] = true;
        }
        let node = &mut self.0[caller.symbol];
        if goal == Goal::Speed && !candidates.is_empty() && node.body.stack_bytes == 0 {
            node.unfoldings = unfoldings(node.body.size, candidates.len() as u32);
        }
        node.inlines = inlines;
        node.is_decided = true;
        node.is_leaf = is_leaf;
    }

    fn growth(&self, caller: &Function, call: Call) -> u32 {
        let inst = &caller.blocks[call.block].insts[call.index];
        let callee = &self.0[call.callee].body;
        let constants = caller.args(inst)[1..]
            .iter()
            .zip(&callee.savings)
            .filter(|(arg, _)| !matches!(arg, Operand::Var(_)));
        let folded = constants
            .map(|(_, saving)| saving)
            .sum::<u32>()
            .min(callee.size / 2);
        callee.size.saturating_sub(folded + cost(caller, inst))
    }

    fn pays(&self, callee: &Function, growth: u32, hotness: Hotness, goal: Goal) -> bool {
        let node = &self.0[callee.symbol];
        let all_copies = growth.saturating_mul(node.calls);
        if node.is_private && node.calls == node.mentions && all_copies <= node.body.size + OVERHEAD
        {
            return true;
        }
        let (each, all) = match (callee.inlining, node.is_leaf) {
            (Inlining::Hinted, _) => (GROWTH_IF_HINTED, u32::MAX),
            (_, true) => (GROWTH_IF_LEAF, GROWTH_OF_ALL_LEAVES),
            (_, false) => (GROWTH, GROWTH_OF_ALL_COPIES),
        };
        let allowed = each
            + if hotness == Hotness::InLoop {
                MORE_IN_A_LOOP
            } else {
                0
            };
        goal == Goal::Speed && hotness != Hotness::Cold && growth <= allowed && all_copies <= all
    }
}

/// Whether a call of the function is sure to behave as this body does, whatever the linker finds.
fn has_fixed_meaning(globals: &Globals, function: &Function) -> bool {
    let is_inline_definition = globals.symbols[function.symbol].linkage == Linkage::Inline;
    // An inline definition that calls its own name is a wrapper around the real one.
    globals.is_final(function.symbol)
        || (is_inline_definition && function.named_symbols().all(|it| it != function.symbol))
}

fn unfoldings(size: u32, recursive_calls: u32) -> u32 {
    let unfold = |&whole: &u32| Some(size.saturating_add(whole.saturating_mul(recursive_calls)));
    let sizes = std::iter::successors(Some(size), unfold)
        .skip(1)
        .take(MAX_UNFOLDINGS as usize);
    sizes.take_while(|&whole| whole <= UNFOLDED_SIZE).count() as u32
}

/// A postorder of the call graph. In a cycle, the function that the search reached first comes
/// last.
fn callees_first(bodies: &Bodies) -> Vec<&Function> {
    let mut order = Vec::new();
    let mut is_seen = SecondaryMap::<Symbol, bool>::new();
    let mut stack: Vec<(&Function, bool)> = bodies
        .values()
        .flatten()
        .map(|function| (function, false))
        .collect();
    while let Some((function, is_finished)) = stack.pop() {
        if is_finished {
            order.push(function);
        } else if !std::mem::replace(&mut is_seen[function.symbol], true) {
            stack.push((function, true));
            let callees = direct_calls(function, &function.layout)
                .filter_map(|call| bodies[call.callee].as_ref());
            stack.extend(callees.map(|callee| (callee, false)));
        }
    }
    order
}
