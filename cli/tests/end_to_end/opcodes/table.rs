//! Every opcode at every type, each wrapped as IR text from the words `%w0` to `%w3` to the words `%r0` and `%r1`.

use super::Target;
use strum::IntoEnumIterator;
use vouch_ir::{BinaryOp, Cond, Helper, RvCond, RvLoad, RvOp, RvStore, Type, UnaryOp};

const INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F32, Type::F64, Type::F128];

pub struct Operation {
    pub name: String,
    pub is_machine: bool,
    pub target: Target,
    /// What the words stand for. An `f128` takes two.
    pub operands: Vec<Type>,
    /// The validator computes it only on constants, and otherwise knows nothing of it.
    pub is_uninterpreted: bool,
    /// Lines, each ended by `;`. It may use the slot `$s`.
    pub body: String,
}

pub fn operations() -> Vec<Operation> {
    [
        arithmetic(),
        conversions(),
        other_generic(),
        machine(),
        machine_memory(),
        helpers(),
        on_soft_floats(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// `text` takes `%a0`, `%a1` and so on to `%x`.
fn generic(text: &str, operands: &[Type], result: Type, is_uninterpreted: bool) -> Operation {
    let mut body = String::new();
    let mut word = 0;
    for (index, &ty) in operands.iter().enumerate() {
        body += &match ty {
            Type::I64 => format!("%a{index}: i64 = copy %w{word};"),
            Type::Ptr => format!("%a{index}: ptr = inttoptr %w{word};"),
            Type::F32 => {
                format!("%n{index}: i32 = trunc %w{word}; %a{index}: f32 = bitcast %n{index};")
            }
            Type::F64 => format!("%a{index}: f64 = bitcast %w{word};"),
            Type::F128 => format!("%a{index}: f128 = joinf128 %w{word}, %w{};", word + 1),
            _ => format!("%a{index}: {ty} = trunc %w{word};"),
        };
        word += ty.bytes().div_ceil(8);
    }
    body += &format!("{};", text.replace("%x =", &format!("%x: {result} =")));
    body += match result {
        Type::I64 => "%r0: i64 = copy %x;",
        Type::Ptr => "%r0: i64 = ptrtoint %x;",
        Type::F32 => "%bits: i32 = bitcast %x; %r0: i64 = zext %bits;",
        Type::F64 => "%r0: i64 = bitcast %x;",
        Type::F128 => "%r0: i64 = lowhalf %x;",
        _ => "%r0: i64 = zext %x;",
    };
    body += if result == Type::F128 {
        "%r1: i64 = highhalf %x;"
    } else {
        "%r1: i64 = copy 0;"
    };
    let name = format!("`{text}` from {operands:?} to {result}");
    Operation {
        name,
        is_machine: false,
        target: Target::HardFloat,
        operands: operands.to_vec(),
        is_uninterpreted,
        body,
    }
}

fn flags(may_be_strict: bool) -> &'static [&'static str] {
    if may_be_strict {
        &["", " strict"]
    } else {
        &[""]
    }
}

fn arithmetic() -> Vec<Operation> {
    let mut all = Vec::new();
    for op in BinaryOp::iter() {
        for &ty in if op.is_float() { &FLOATS[..] } else { &INTS } {
            let texts = flags(op.may_be_strict())
                .iter()
                .map(|flag| format!("%x = {op}{flag} %a0, %a1"));
            all.extend(texts.map(|text| generic(&text, &[ty, ty], ty, op.is_float())));
        }
    }
    for cond in Cond::iter() {
        let types = Type::iter().filter(|ty| ty.is_float() == cond.is_float());
        all.extend(types.map(|ty| {
            generic(
                &format!("%x = {cond} %a0, %a1"),
                &[ty, ty],
                Type::I32,
                cond.is_float(),
            )
        }));
    }
    all
}

/// The verifier says which pairs of types each takes.
fn conversions() -> Vec<Operation> {
    use UnaryOp::*;
    let mut all = Vec::new();
    for (op, from) in UnaryOp::iter().flat_map(|op| Type::iter().map(move |from| (op, from))) {
        let is_uninterpreted = matches!(
            op,
            SIntToFloat | UIntToFloat | FloatToSInt | FloatToUInt | FloatResize | FSqrt
        );
        for flag in flags(matches!(op, FloatToSInt | FloatToUInt)) {
            let candidates = Type::iter().map(|to| {
                generic(
                    &format!("%x = {op}{flag} %a0"),
                    &[from],
                    to,
                    is_uninterpreted,
                )
            });
            all.extend(candidates.filter(|it| {
                vouch_ir::verify::module(&super::parse(it.target, &it.function("f", ""))).is_ok()
            }));
        }
    }
    assert!(UnaryOp::iter().all(|op| all.iter().any(|it| it.name.contains(&format!(" {op} ")))));
    all
}

fn other_generic() -> Vec<Operation> {
    use Type::*;
    let choice = |text: &str| {
        format!("{text}; yes:; %x = copy 1; jump done; no:; %x = copy 2; jump done; done:")
    };
    let mut all = vec![
        generic("%x = ptradd %a0, %a1", &[Ptr, I64], Ptr, false),
        generic("%x = joinf128 %a0, %a1", &[I64, I64], F128, false),
        generic(
            "store $s, %a0; memset $s+1, %a1, 5; %x = load $s",
            &[I64, I8],
            I64,
            false,
        ),
        generic(
            "store $s, %a0; store $s+8, %a1; memcopy $s+2, $s+9, 3; %x = load $s",
            &[I64, I64],
            I64,
            false,
        ),
    ];
    for ty in Type::iter() {
        all.push(generic("store $s, %a0; %x = load $s", &[ty], ty, false));
        if ty != F128 {
            all.push(generic(
                "store $s, %a0; store $s+8, %a1; %x = load align 1 $s+3",
                &[I64, I64],
                ty,
                false,
            ));
            all.push(generic(
                "store $s, %a0; store align 1 $s+1, %a1; %x = load $s",
                &[I64, ty],
                I64,
                false,
            ));
            all.push(generic(
                "%x = select %a0, %a1, %a2",
                &[I32, ty, ty],
                ty,
                false,
            ));
        }
        if !ty.is_float() {
            all.push(generic("%x = select %a0, 1, 2", &[ty], I32, false));
            all.push(generic(&choice("branch %a0, yes, no"), &[ty], I32, false));
        }
        if ty.is_int() {
            all.push(generic(
                &choice("switch %a0, no, [-1: yes], [1: yes], [127: yes]"),
                &[ty],
                I32,
                false,
            ));
        }
    }
    all
}

fn selected(
    name: impl ToString,
    operands: &[Type],
    is_uninterpreted: bool,
    body: &str,
) -> Operation {
    let body =
        format!("%f0: f64 = fmv.d.x %w0; %f1: f64 = fmv.d.x %w1; %r1: i64 = copy 0; {body};");
    Operation {
        name: name.to_string(),
        is_machine: true,
        target: Target::HardFloat,
        operands: operands.to_vec(),
        is_uninterpreted,
        body,
    }
}

fn giving(is_float: bool, text: &str) -> String {
    if is_float {
        format!("%x: f64 = {text}; %r0: i64 = fmv.x.d %x")
    } else {
        format!("%r0: i64 = {text}")
    }
}

fn machine() -> Vec<Operation> {
    let mut all = Vec::new();
    for op in RvOp::iter() {
        let name = op.to_string();
        let (result, classes) = op.types();
        let takes_floats = classes[0].is_float();
        let single = name.ends_with(".s") || op == RvOp::FmvXW;
        let operands = vec![
            if takes_floats && single {
                Type::F32
            } else {
                classes[0]
            };
            classes.len()
        ];
        let args = if takes_floats {
            ["%f0", "%f1"]
        } else {
            ["%w0", "%w1"]
        }[..classes.len()]
            .join(", ");
        let is_uninterpreted = name.starts_with('f')
            && !["fmv", "fneg", "fabs"]
                .iter()
                .any(|it| name.starts_with(it));
        if !op.info().needs_immediate {
            all.push(selected(
                op,
                &operands,
                is_uninterpreted,
                &giving(result.is_float(), &format!("{op} {args}")),
            ));
        }
        for immediate in op
            .immediates()
            .into_iter()
            .flat_map(|range| [*range.start(), *range.end()])
        {
            let text = format!("{op} %w0, {immediate}");
            all.push(selected(&text, &[Type::I64], false, &giving(false, &text)));
        }
    }
    let arms = "yes:; %r0: i64 = copy 1; jump done; no:; %r0: i64 = copy 2; jump done; done:";
    all.extend(RvCond::iter().map(|it| {
        selected(
            it,
            &[Type::I64; 2],
            false,
            &format!("{it} %w0, %w1, yes, no; {arms}"),
        )
    }));
    let table = format!("%i: i64 = and %w0, 3; jump_table %i, yes, no, no, yes; {arms}");
    all.push(selected("jump_table", &[Type::I64], false, &table));
    all
}

fn machine_memory() -> Vec<Operation> {
    let filled = |name: String, text: &str| {
        selected(
            name,
            &[Type::I64; 2],
            false,
            &format!("sd $s, 0, %w0; sd $s+8, 0, %w1; {text}"),
        )
    };
    let mut all = Vec::new();
    for at in [0, 7] {
        for op in RvLoad::iter() {
            all.push(filled(
                format!("{op} at {at}"),
                &giving(op.ty().is_float(), &format!("{op} $s+{at}, 0")),
            ));
        }
        for op in RvStore::iter() {
            let value = if op.ty().is_float() { "%f1" } else { "%w1" };
            all.push(filled(
                format!("{op} at {at}"),
                &format!("{op} $s+{at}, 0, {value}; %r0: i64 = ld $s, 0; %r1 = ld $s+8, 0"),
            ));
        }
    }
    all.push(filled(
        "memcpy".into(),
        "helper memcpy $s+2, $s+9, 3; %r0: i64 = ld $s, 0",
    ));
    all.push(filled(
        "memset".into(),
        "%byte: i64 = addw %w1, 0; helper memset $s+1, %byte, 5; %r0: i64 = ld $s, 0",
    ));
    all
}

/// Those that compute a value from their arguments alone.
fn helpers() -> Vec<Operation> {
    let pure = Helper::iter()
        .filter(|it| !matches!(it, Helper::MemCopy | Helper::MemSet | Helper::TlsAddress));
    let operation = |helper: Helper| {
        let signature = helper.signature();
        let routine = helper.routine();
        let is_soft = !helper.suits_abi(false);
        // A routine is named for the mode that it takes, and then for the one that it gives.
        let modes = [("sf", Type::F32), ("df", Type::F64), ("tf", Type::F128)];
        let taken = modes
            .into_iter()
            .filter_map(|(mode, ty)| Some((routine.rfind(mode)?, ty)))
            .min();
        let first = signature.params[0].ty;
        let ty = taken
            .filter(|_| !routine.starts_with("__float"))
            .map_or(first, |it| it.1);
        let count = signature.params.len();
        let operands = vec![ty; count / ty.bytes().div_ceil(8) as usize];
        let argument = |index: usize| match first {
            Type::F32 => format!("%a{index}: f64 = fmv.w.x %w{index};"),
            Type::F64 => format!("%a{index}: f64 = fmv.d.x %w{index};"),
            Type::I32 => format!("%a{index}: i64 = addw %w{index}, 0;"),
            _ => format!("%a{index}: i64 = copy %w{index};"),
        };
        let setup = String::from_iter((0..count).map(argument));
        let args = ["%a0", "%a1", "%a2", "%a3"][..count].join(", ");
        let call = match &signature.results[..] {
            [only] if is_soft && only.ty == Type::I32 => {
                format!("%x: i64 = helper {helper} {args}; %r0: i64 = addw %x, 0")
            }
            [only] => giving(only.ty.is_float(), &format!("helper {helper} {args}")),
            _ => format!("%r0: i64 = copy 0; %r0, %r1 = helper {helper} {args}"),
        };
        Operation {
            name: helper.to_string(),
            is_machine: true,
            target: if is_soft {
                Target::SoftFloat
            } else {
                Target::HardFloat
            },
            operands,
            is_uninterpreted: true,
            body: format!("%r1: i64 = copy 0; {setup}{call};"),
        }
    };
    pure.map(operation).collect()
}

/// The generic operations on floats, as a machine without F and D does them.
fn on_soft_floats() -> Vec<Operation> {
    let mut all = [arithmetic(), conversions()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    all.retain(|it| it.is_uninterpreted && !it.name.contains("sqrt"));
    for operation in &mut all {
        operation.target = Target::SoftFloat;
        operation.name += " in software";
    }
    all
}
