//! The kernel against callers that cheat: rules that lie, and searches that cut corners.

mod lying_rules;
mod wrong_audits;
mod wrong_searches;
mod wrong_twins;

use vouch_ir::cfg::Lists;
use vouch_ir::{Module, text};
use vouch_kernel::{
    Advice, Assertion, Cell, Cutset, Edge, Effort, Failure, Invariant, Model, Options, Proof,
    Proved, Refinement, Rules,
};

/// Two functions of `%x` and `%y`, with these bodies.
fn versions(bodies: [&str; 2]) -> [Module; 2] {
    bodies.map(|body| {
        let head = r#"vouch_ir 1
extern function @call
data @g size 4 align 4
data @h size 4 align 4
data @table size 4 align 4 constant = [0: "\x01\x02\x03\x04"]
function @f(i64 %x, i64 %y) -> i64 ssa"#;
        let (slots, body) = body
            .split_once('\n')
            .filter(|it| it.0.starts_with("slot "))
            .unwrap_or(("", body));
        text::parse_module(format!("{head} {{\n{slots}\nentry:\n{body}\n}}\n").as_bytes())
            .unwrap_or_else(|error| panic!("{error} in\n{body}"))
    })
}

/// Gives `search` the model of the two versions, and cutsets in which every block ends a step.
fn with_model<T>(
    bodies: [&str; 2],
    is_audited: bool,
    search: impl for<'a> FnOnce(&'a Model<'a>, [&'a Cutset; 2]) -> T,
) -> T {
    let [old, new] = versions(bodies);
    let options = Options {
        is_audited,
        ..Options::default()
    };
    let functions = [&old.functions[0], &new.functions[0]];
    let refinement = Refinement::new(&old.globals, functions, &options).unwrap();
    let model = Model::new(&refinement).unwrap();
    let cutsets = functions.map(|function| {
        let blocks = function.blocks.len();
        let parameters = |&block| {
            function
                .params
                .iter()
                .map(move |&var| (block, Cell::of(var)))
        };
        let live: Vec<_> = function.layout.iter().flat_map(parameters).collect();
        Cutset {
            is_cut: vec![true; blocks],
            rank: (0..blocks as u32).collect(),
            live: Lists::new(blocks, &live),
        }
    });
    search(&model, cutsets.each_ref())
}

/// The cell of `%x`.
fn cell_of_x(model: &Model) -> Cell {
    Cell::of(model.functions[0].params[0])
}

/// The assertion that the state is as on this edge.
fn assertion_of(edge: &Edge) -> Assertion {
    Assertion {
        state: edge.state().clone(),
        symbols: Vec::new(),
        conjuncts: Vec::new(),
    }
}

/// Declares an invariant where the edge leads, and closes the edge with it.
fn enter(proof: &mut Proof<impl Rules>, edge: &Edge, assertion: Assertion) -> Invariant {
    let mut invariant = proof.declare(edge.points(), assertion).unwrap();
    assert!(proof.close(edge, &mut invariant).is_ok());
    invariant
}

fn advice(movers: [bool; 2]) -> Advice<'static> {
    Advice {
        movers,
        are_paired: &|_| true,
        effort: Effort::AllQueries,
    }
}

/// Ends the proof, and has Z3 check the whole of each lemma.
fn conclude(proof: &mut Proof<impl Rules>) -> Result<Proved, Failure> {
    proof.finish()?.conclude()
}
