use vouch_ir::{Function, Globals, Stage, Witness};

pub fn run(function: &mut Function, _globals: &Globals) -> Witness {
    function.stage = Stage::Selected;
    Witness::default()
}
