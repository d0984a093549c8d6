//! The options of a translation, most of which stand for one of gcc's flags.

use crate::{FunctionOptions, WarningRule};
use std::path::PathBuf;
use vouch_ir::{Definition, Globals, IsaExtensions, TlsModel, Visibility};

/// How to translate a file. The default is `-std=gnu17 -fPIE`, with only our own headers.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-iquote`: searched for `"..."` only, after the including file's folder.
    pub quote_dirs: Vec<PathBuf>,
    /// `-I`
    pub include_dirs: Vec<PathBuf>,
    /// `-isystem`: searched before our own headers. Warnings in system headers are not shown.
    pub system_dirs: Vec<PathBuf>,
    /// Searched after our own headers: the sysroot's first, then the host's, then those of
    /// `-idirafter`. If the first is missing, none is searched.
    pub libc_dirs: Vec<PathBuf>,
    /// `-nostdinc`: leave out our own headers.
    pub no_builtin_headers: bool,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// `-include`
    pub forced_includes: Vec<PathBuf>,
    /// `-std=`: the version of C.
    pub standard: Standard,
    /// `-std=cNN` rather than `-std=gnuNN`.
    pub strict: bool,
    /// `-trigraphs`, which `strict` implies.
    pub trigraphs: bool,
    /// Defines `__OPTIMIZE__`.
    pub optimize: bool,
    /// Defines `__OPTIMIZE_SIZE__`.
    pub optimize_size: bool,
    /// `-fPIC`, `-fPIE` or `-fno-pie`.
    pub position: Position,
    /// `-ftls-model=`, for data that asks for none.
    pub tls_model: TlsModel,
    /// `-fno-plt`
    pub no_plt: bool,
    /// `-fwhole-program`: only `main` is exported, and what asks to be.
    pub whole_program: bool,
    /// `-march=`: the optional parts of the instruction set.
    pub extensions: IsaExtensions,
    /// All that `-march=` names or implies, for their macros.
    pub isa_versions: IsaVersions,
    /// `-mabi=lp64`
    pub soft_float_abi: bool,
    /// `--param=ssp-buffer-size=`: the shortest array of characters that `-fstack-protector` guards.
    pub protected_buffer_size: Option<u64>,
    /// `-fexceptions`: the stack may be unwound through any call.
    pub exceptions: bool,
    /// `-g`: fill in [`vouch_ir::Module::debug`], and say where each function keeps its variables.
    pub describes_variables: bool,
    /// `-mno-strict-align`
    pub misaligned_access: bool,
    /// The options that an attribute or a pragma can change for one function.
    pub function: FunctionOptions,
    /// `-fsigned-char`. Plain `char` is unsigned on RISC-V.
    pub signed_char: bool,
    /// `-fcommon`
    pub common: bool,
    /// `-fgnu89-inline`
    pub gnu89_inline: bool,
    /// `-ffreestanding`
    pub freestanding: bool,
    /// `-fno-builtin`: a call to `memcpy` stays a call, and library functions have no known types.
    pub no_builtin: bool,
    /// `-fvisibility=`, for definitions that ask for none.
    pub visibility: Option<Visibility>,
    /// Keep the main file's static functions even if nothing refers to them.
    pub keep_static_functions: bool,
    /// Fill in [`vouch_ir::Module::declared`].
    pub describe_types: bool,
    /// Give the IR the file and line where its source is spelt, whatever `#line` says. Messages
    /// and `__LINE__` still obey it.
    pub physical_locations: bool,
    /// Say in the code what the source [promises](vouch_ir::Promise), for comparing it with a
    /// rewrite.
    pub records_promises: bool,
    /// Keep in memory, where a debugger or assembly may look for them, each local and all that is
    /// static, at file scope and not `inline`.
    pub keeps_variables: bool,
    /// `-w` or `-Werror`.
    pub warnings: Warnings,
    /// The flags that name a warning, in order.
    pub warning_rules: Vec<WarningRule>,
    /// `-fmacro-prefix-map=OLD=NEW`, in order.
    pub macro_prefixes: Vec<(String, String)>,
    /// The source is assembly to be preprocessed.
    pub assembler: bool,
    /// The source is the output of `-E`, so nothing is predefined.
    pub preprocessed: bool,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`, which are in UTC.
    pub timestamp: u64,
}

/// The name of each extension of an ISA, with its major and minor version. The default is RV64GC's.
#[derive(Clone, Debug)]
pub struct IsaVersions(pub Vec<(String, (u32, u32))>);

impl Default for IsaVersions {
    fn default() -> IsaVersions {
        let names = ["i", "m", "a", "f", "d", "c", "zicsr", "zifencei"].map(String::from);
        let minors = [1, 0, 1, 2, 2, 0, 0, 0];
        IsaVersions(
            names
                .into_iter()
                .zip(minors.map(|minor| (2, minor)))
                .collect(),
        )
    }
}

/// What the code may be linked into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Position {
    /// `-fno-pie`: an executable at a fixed address.
    Fixed,
    /// `-fPIE`: any executable.
    #[default]
    Executable,
    /// `-fPIC`: a shared library too.
    Library,
}

/// A macro that the command line defines or undefines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=BODY` or `NAME(a)=BODY`.
    Define(String),
    /// What follows `-U`.
    Undefine(String),
}

/// A version of C. Later ones compare greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    /// ISO C90.
    C89,
    /// ISO C99.
    C99,
    /// ISO C11.
    C11,
    /// ISO C17.
    #[default]
    C17,
    /// As much of it as the other standards have as extensions.
    C2x,
}

/// What becomes of warnings, unless a [`WarningRule`] names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    /// `-w`: none is shown, whatever the rules say.
    Off,
    /// They are shown.
    #[default]
    On,
    /// `-Werror`.
    AsErrors,
}

impl Options {
    /// Applies `-std=NAME`. False if there is no such standard.
    #[must_use]
    pub fn set_standard(&mut self, name: &str) -> bool {
        self.standard = match name {
            "c89" | "c90" | "gnu89" | "gnu90" | "iso9899:1990" | "iso9899:199409" => Standard::C89,
            "c99" | "c9x" | "gnu99" | "gnu9x" | "iso9899:1999" => Standard::C99,
            "c11" | "c1x" | "gnu11" | "gnu1x" | "iso9899:2011" => Standard::C11,
            "c17" | "c18" | "gnu17" | "gnu18" | "iso9899:2017" | "iso9899:2018" => Standard::C17,
            "c2x" | "gnu2x" => Standard::C2x,
            _ => return false,
        };
        self.strict = !name.starts_with("gnu");
        true
    }

    /// Adds what the options ask to what a module's symbols have.
    pub fn apply_to(&self, globals: &mut Globals) {
        globals.pic |= self.position == Position::Library;
        globals.fixed_address |= self.position == Position::Fixed && !globals.pic;
        globals.misaligned_access |= self.misaligned_access;
        let extensions = &mut globals.extensions;
        extensions.compressed = self.extensions.compressed;
        extensions.float &= self.extensions.float;
        extensions.zba |= self.extensions.zba;
        extensions.zbb |= self.extensions.zbb;
        extensions.zbs |= self.extensions.zbs;
        globals.soft_float_abi |= self.soft_float_abi;
        for global in globals.symbols.values_mut() {
            global.no_plt |= self.no_plt
                && matches!(
                    global.definition,
                    Definition::Function | Definition::ExternalFunction
                );
        }
    }

    /// What `__FILE__` calls a file. The last prefix that matches is replaced.
    pub(crate) fn macro_file_name(&self, name: &str) -> String {
        let replaced =
            |(old, new): &(String, String)| Some(new.clone() + name.strip_prefix(old.as_str())?);
        self.macro_prefixes
            .iter()
            .rev()
            .find_map(replaced)
            .unwrap_or_else(|| name.into())
    }

    /// Whether a function with a standard name may be taken for the library's.
    pub(crate) fn knows_library(&self) -> bool {
        !self.freestanding && !self.no_builtin
    }

    /// Whether `inline` and `extern inline` have their meanings from before C99.
    pub(crate) fn has_gnu89_inline(&self) -> bool {
        self.gnu89_inline || self.standard == Standard::C89
    }
}
