//! Drops the instructions that write a dead place, and joins two instructions that pass a value in
//! a register which then dies.

use crate::target::symbol::Addressing;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Function, Globals, Home, Inst, Op, Operand, OperandIndex, RegSet, SecondaryMap, Type,
    Var,
};

pub fn run(function: &mut Function, cfg: &Cfg, globals: &Globals) {
    let live_out = liveness(function, cfg);
    let mut is_read = SecondaryMap::<Var, bool>::new();
    for var in function
        .insts()
        .flat_map(|inst| function.args(inst))
        .filter_map(|arg| arg.as_var())
    {
        is_read[var] = true;
    }
    for &block in cfg.reverse_postorder() {
        let mut pending = std::mem::take(&mut function.blocks[block].insts);
        let mut live = live_out[block];
        let mut kept = Vec::with_capacity(pending.len());
        while let Some(inst) = pending.pop() {
            let is_dead = |&var: &Var| match var.reg() {
                Some(reg) => !live.contains(reg),
                None => function.vars[var].home == Home::Spill && !is_read[var],
            };
            if matches!(inst.op, Op::Copy | Op::Rv(_))
                && !function.is_pinned(&inst)
                && function.results(&inst).iter().all(is_dead)
            {
                continue;
            }
            match pending
                .last()
                .and_then(|first| joined(function, globals, first, &inst, live))
            {
                Some(both) => *pending.last_mut().expect("it was just seen") = both,
                None => {
                    live = live
                        .minus(written(function, &inst))
                        .union(read(function, &inst));
                    kept.push(inst);
                }
            }
        }
        kept.reverse();
        function.blocks[block].insts = kept;
    }
}

/// One instruction that does the work of the two, when `live` is what is live after them.
fn joined(
    function: &mut Function,
    globals: &Globals,
    first: &Inst,
    second: &Inst,
    live: RegSet,
) -> Option<Inst> {
    let (&[carrier], &[used, ref rest @ ..]) = (function.results(first), function.args(second))
    else {
        return None;
    };
    let survives = live
        .minus(written(function, second))
        .contains(carrier.reg()?);
    if used != carrier.into() || survives || rest.contains(&used) {
        return None;
    }
    match (first.op, second.op, function.args(first)) {
        (Op::Rv(_) | Op::RvLoad { .. } | Op::Copy, Op::Copy, _) => {
            let result = function.results(second)[0].reg()?;
            function.pool.results_mut(first)[0] = result.var();
            function.pool.record_origin(first, second);
            Some(*first)
        }
        (Op::Copy, Op::RvLoad { .. } | Op::RvStore { .. }, &[Operand::Global(symbol, offset)])
            if Addressing::of(globals, symbol) == Addressing::Direct =>
        {
            let displacement = rest[0].as_signed()?;
            let address = [
                Operand::Global(symbol, offset + displacement),
                Operand::int(Type::I64, 0),
            ];
            function.pool.args_mut(second)[..2].copy_from_slice(&address);
            if displacement != 0 {
                function.pool.set_label(second, OperandIndex::Arg(0), None);
            }
            function.pool.record_origin(second, first);
            Some(*second)
        }
        _ => None,
    }
}

fn read(function: &Function, inst: &Inst) -> RegSet {
    function
        .args(inst)
        .iter()
        .filter_map(|arg| arg.as_var()?.reg())
        .collect()
}

fn written(function: &Function, inst: &Inst) -> RegSet {
    function
        .results(inst)
        .iter()
        .filter_map(|var| var.reg())
        .collect()
}

/// The registers that are live as each block ends. A block's set grows at most once for each
/// register.
fn liveness(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, RegSet> {
    let mut summaries = SecondaryMap::<Block, (RegSet, RegSet)>::new();
    for &block in cfg.reverse_postorder() {
        summaries[block] = function.blocks[block].insts.iter().fold(
            Default::default(),
            |(needs, writes), inst| {
                (
                    read(function, inst).minus(writes).union(needs),
                    written(function, inst).union(writes),
                )
            },
        );
    }
    let mut live_in = SecondaryMap::<Block, RegSet>::new();
    let mut live_out = SecondaryMap::<Block, RegSet>::new();
    let mut pending = cfg.reverse_postorder().to_vec();
    while let Some(block) = pending.pop() {
        let (needs, writes) = summaries[block];
        let live = live_out[block].minus(writes).union(needs);
        if std::mem::replace(&mut live_in[block], live) != live {
            for &from in cfg.predecessors(block) {
                live_out[from] = live_out[from].union(live);
                pending.push(from);
            }
        }
    }
    live_out
}
