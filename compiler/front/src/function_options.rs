//! The options that a flag sets for every function, and the attribute or pragma `optimize` for
//! some.

use vouch_ir::{
    Definition, FloatEnvironment, Function, Global, Inlining, Linkage, Module, Protector,
};

/// The most that `-falign-functions` may ask for, as in gcc.
const MAX_FUNCTION_ALIGNMENT: u32 = 1 << 16;

/// gcc's, which makes no address that can be mapped.
const PATTERN: u8 = 0xfe;

/// Those of gcc's per-function options that change meaning and that we lack. Each stands for all
/// that begin so.
const UNSUPPORTED: [&str; 16] = [
    "exceptions",
    "harden-",
    "live-patching",
    "no-plt",
    "non-call-exceptions",
    "pack-struct",
    "patchable-function-entry",
    "short-enums",
    "short-wchar",
    "signaling-nans",
    "single-precision-constant",
    "stack-check",
    "stack-reuse=n",
    "trapv",
    "trivial-auto-var-init",
    "zero-call-used-regs",
];

/// The options of one function. The default is gcc's when it optimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionOptions {
    /// `optimize("O0")`: see [`vouch_ir::Codegen::unoptimised`].
    pub unoptimised: bool,
    /// `-fwrapv`: signed addition, subtraction and multiplication wrap.
    pub wrapv: bool,
    /// `-fno-omit-frame-pointer`
    pub frame_pointer: bool,
    /// `-fno-optimize-sibling-calls`
    pub no_tail_calls: bool,
    /// `-fno-jump-tables`
    pub no_jump_tables: bool,
    /// `-fno-delete-null-pointer-checks`
    pub null_is_valid: bool,
    /// `-fno-strict-aliasing`. vouch never relies on the types of accesses, so this only changes
    /// the promises that are recorded.
    pub no_strict_aliasing: bool,
    /// Only what is declared `inline` may be inlined.
    pub inlines_only_on_request: bool,
    /// `-falign-functions=`, as a power of two in bytes.
    pub align: Option<u32>,
    /// `-fno-trapping-math`: nothing reads the floating-point flags.
    pub no_trapping_math: bool,
    /// The program may read the floating-point flags and set the rounding mode.
    pub accesses_float_environment: bool,
    /// `-fno-math-errno`: `sqrt` need not set `errno`.
    pub no_math_errno: bool,
    /// `-ffinite-math-only`. It only defines a macro: arithmetic stays that of IEEE 754.
    pub finite_math_only: bool,
    /// `-ffast-math`. By itself it only defines a macro.
    pub fast_math: bool,
    /// `-fstack-protector` in one of its strengths.
    pub stack_protector: Protector,
    /// One of those flags, or `-fstack-protector-explicit`: the attribute `stack_protect` counts.
    pub protects_on_request: bool,
    /// `-fstack-clash-protection`
    pub probes_stack: bool,
    /// `-ftrivial-auto-var-init=`: the byte that fills a local with no initialiser.
    pub initial_byte: Option<u8>,
}

impl FunctionOptions {
    /// Applies `-fNAME`. False if it is none of these options.
    #[must_use]
    pub fn set(&mut self, name: &str) -> bool {
        let stem = name.strip_prefix("no-").unwrap_or(name);
        let is_on = stem == name;
        match stem {
            "wrapv" => self.wrapv = is_on,
            "strict-overflow" => self.wrapv = !is_on,
            "omit-frame-pointer" => self.frame_pointer = !is_on,
            "optimize-sibling-calls" => self.no_tail_calls = !is_on,
            "jump-tables" => self.no_jump_tables = !is_on,
            "delete-null-pointer-checks" => self.null_is_valid = !is_on,
            "strict-aliasing" => self.no_strict_aliasing = !is_on,
            "inline-functions" | "inline-small-functions" | "inline-functions-called-once" => {
                self.inlines_only_on_request = !is_on;
            }
            "trapping-math" => self.no_trapping_math = !is_on,
            "unsafe-math-optimizations" => self.no_trapping_math = is_on,
            "rounding-math" => self.accesses_float_environment = is_on,
            "math-errno" => self.no_math_errno = !is_on,
            "finite-math-only" => self.finite_math_only = is_on,
            "fast-math" => self.set_fast_math(is_on),
            "align-functions" => self.align = None,
            "stack-protector" if !is_on => self.protect(None),
            "stack-protector" => self.protect(Some(Protector::Buffers)),
            "stack-protector-strong" if is_on => self.protect(Some(Protector::Strong)),
            "stack-protector-all" if is_on => self.protect(Some(Protector::All)),
            "stack-protector-explicit" if is_on => self.protect(Some(Protector::Off)),
            "stack-clash-protection" => self.probes_stack = is_on,
            "trivial-auto-var-init=uninitialized" if is_on => self.initial_byte = None,
            "trivial-auto-var-init=zero" if is_on => self.initial_byte = Some(0),
            "trivial-auto-var-init=pattern" if is_on => self.initial_byte = Some(PATTERN),
            _ => {
                return name
                    .strip_prefix("align-functions=")
                    .is_some_and(|value| self.set_alignment(value));
            }
        }
        true
    }

    fn protect(&mut self, protector: Option<Protector>) {
        self.stack_protector = protector.unwrap_or_default();
        self.protects_on_request = protector.is_some();
    }

    /// Applies `-ffast-math` or `-fno-fast-math`, with the options that it implies.
    pub fn set_fast_math(&mut self, is_on: bool) {
        self.fast_math = is_on;
        self.no_trapping_math = is_on;
        self.no_math_errno = is_on;
        self.finite_math_only = is_on;
        self.accesses_float_environment &= !is_on;
    }

    /// `N[:M[:N2[:M2]]]`, where all but the first only allow less padding.
    fn set_alignment(&mut self, value: &str) -> bool {
        let numbers: Result<Vec<u32>, _> = value.split(':').map(str::parse).collect();
        let Ok(&[bytes @ ..=MAX_FUNCTION_ALIGNMENT, ..]) = numbers.as_deref() else {
            return false;
        };
        self.align = (bytes > 1).then(|| bytes.next_power_of_two());
        true
    }

    /// Applies an operand of `optimize`: a level, or a flag with or without its `-f`. False if it
    /// is not supported.
    #[must_use]
    pub(crate) fn optimize(&mut self, word: &str) -> bool {
        let name = word
            .strip_prefix("-f")
            .or(word.strip_prefix('-'))
            .unwrap_or(word);
        let level = name
            .strip_prefix('O')
            .or(name.parse::<u32>().is_ok().then_some(name));
        match (level, name) {
            // Whoever switches these off wants stores or calls to stay as written.
            (Some("0" | "g"), _) | (_, "no-dse" | "no-tree-dse" | "no-inline") => {
                self.unoptimised = true
            }
            (Some(level), _) => {
                self.unoptimised = false;
                if level == "fast" {
                    self.set_fast_math(true);
                }
            }
            _ => return self.set(name) || !UNSUPPORTED.iter().any(|start| name.starts_with(start)),
        }
        true
    }

    /// Adds what the options ask to what the function has.
    pub fn apply_to(self, function: &mut Function) {
        let codegen = &mut function.codegen;
        codegen.unoptimised |= self.unoptimised;
        codegen.frame_pointer |= self.frame_pointer;
        codegen.no_tail_calls |= self.no_tail_calls;
        codegen.no_jump_tables |= self.no_jump_tables;
        codegen.null_is_valid |= self.null_is_valid;
        codegen.probes_stack |= self.probes_stack;
        codegen.stack_protector = codegen.stack_protector.max(self.stack_protector);
        if self.accesses_float_environment {
            codegen.float_environment = FloatEnvironment::Accessed;
        } else if self.no_trapping_math && codegen.float_environment == FloatEnvironment::Trapping {
            codegen.float_environment = FloatEnvironment::Ignored;
        }
        function.align = function.align.max(self.align);
        if self.inlines_only_on_request && function.inlining == Inlining::Default {
            function.inlining = Inlining::Never;
        }
    }
}

/// Declares what a canary takes, if a function may come to have one. A pass cannot add a symbol.
pub fn declare_protector(module: &mut Module) {
    let is_protected = |function: &Function| function.codegen.stack_protector != Protector::Off;
    if !module.functions.iter().any(is_protected) {
        return;
    }
    let guard = (
        Protector::GUARD,
        Definition::ExternalData { size: 8, align: 8 },
    );
    for (name, definition) in [guard, (Protector::FAILURE, Definition::ExternalFunction)] {
        let globals = &mut module.globals;
        match globals.find(name) {
            // No pass may take it for unused before the checks that name it are there.
            Some(own) => {
                globals.symbols[own].used |= globals.symbols[own].linkage == Linkage::Internal
            }
            None => {
                _ = globals
                    .symbols
                    .push(Global::new(name, definition, Linkage::External))
            }
        }
    }
}
