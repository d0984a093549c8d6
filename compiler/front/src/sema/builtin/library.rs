//! The library functions whose types gcc knows. They have `__builtin_` names, and get their real
//! types when implicitly declared.

use crate::Span;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, Global, GlobalId};
use crate::types::{IntKind, Prototype, Quals, Ty, TypeKind};
use vouch_ir::CallEffect;

/// The result, then the parameters: `v`oid, `i`nt, `l`ong, `L` long long, si`z`e_t, `p`ointer,
/// `P`ointer to const, `s`tring, const `S`tring, a `n`on-returning void, and `.` for more.
const FUNCTIONS: &[(&str, &str)] = &[
    ("n", "abort"),
    ("ni", "exit _exit _Exit"),
    (
        "ii",
        "abs putchar isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper",
    ),
    ("ii", "isxdigit tolower toupper"),
    ("ll", "labs imaxabs"),
    ("LL", "llabs"),
    ("pz", "malloc"),
    ("pzz", "calloc aligned_alloc"),
    ("ppz", "realloc"),
    ("vp", "free"),
    ("ppPz", "memcpy memmove mempcpy"),
    ("ppiz", "memset"),
    ("pPiz", "memchr"),
    ("iPPz", "memcmp bcmp"),
    ("vpz", "bzero"),
    ("vPpz", "bcopy"),
    ("zS", "strlen"),
    ("zSz", "strnlen"),
    ("zSS", "strspn strcspn"),
    ("iSS", "strcmp strcasecmp"),
    ("iSSz", "strncmp strncasecmp"),
    ("ssS", "strcpy stpcpy strcat"),
    ("ssSz", "strncpy stpncpy strncat"),
    ("sSi", "strchr strrchr index rindex"),
    ("sSS", "strstr strpbrk"),
    ("sS", "strdup"),
    ("sSz", "strndup"),
    ("iS", "puts"),
    ("iS.", "printf scanf"),
    ("ipS.", "fprintf fscanf"),
    ("isS.", "sprintf"),
    ("iSS.", "sscanf execl execlp execle"),
    ("iszS.", "snprintf"),
    ("iSp", "vprintf fputs"),
    ("ipSp", "vfprintf"),
    ("isSp", "vsprintf"),
    ("iszSp", "vsnprintf"),
    ("iip", "fputc putc"),
    ("zPzzp", "fwrite"),
    ("ppPzz", "__memcpy_chk __memmove_chk __mempcpy_chk"),
    ("ppizz", "__memset_chk"),
    ("ssSz", "__strcpy_chk __stpcpy_chk __strcat_chk"),
    ("ssSzz", "__strncpy_chk __stpncpy_chk __strncat_chk"),
    ("isizS.", "__sprintf_chk"),
    ("iszizS.", "__snprintf_chk"),
    ("isizSp", "__vsprintf_chk"),
    ("iszizSp", "__vsnprintf_chk"),
];

/// These also come with `f` and `l` after their names. `x` is their float type, `c` its complex
/// type, and `X` and `I` point to it and to `int`.
const MATHS: &[(&str, &str)] = &[
    (
        "xx",
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10",
    ),
    (
        "xx",
        "log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    (
        "xxx",
        "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    ),
    ("xxxx", "fma"),
    ("xxi", "ldexp scalbn"),
    ("xxl", "scalbln"),
    ("xxI", "frexp"),
    ("xxX", "modf"),
    ("xxxI", "remquo"),
    ("ix", "ilogb"),
    ("xS", "nan"),
    ("lx", "lrint lround"),
    ("Lx", "llrint llround"),
    ("xc", "cabs carg cimag creal"),
    (
        "cc",
        "cacos casin catan ccos ccosh cexp clog conj cproj csin csinh csqrt ctan ctanh",
    ),
    ("ccc", "cpow"),
];

/// The name with each float type that its suffix may stand for.
pub fn float_variants(name: &str) -> impl Iterator<Item = (&str, Ty)> {
    let suffixes = [
        ("", Ty::DOUBLE),
        ("f", Ty::FLOAT),
        ("l", Ty::LONG_DOUBLE),
        ("f32", Ty::FLOAT),
        ("f64", Ty::DOUBLE),
        ("f128", Ty::LONG_DOUBLE),
        ("f32x", Ty::DOUBLE),
        ("f64x", Ty::LONG_DOUBLE),
    ];
    suffixes
        .into_iter()
        .filter_map(move |(suffix, ty)| Some((name.strip_suffix(suffix)?, ty)))
}

pub fn signature(name: &str) -> Option<(&'static str, Ty)> {
    let find = |table: &[(&'static str, &str)], name| {
        table
            .iter()
            .find(|(_, names)| names.split(' ').any(|known| known == name))
            .map(|&(letters, _)| letters)
    };
    let plain = find(FUNCTIONS, name).map(|letters| (letters, Ty::DOUBLE));
    plain.or_else(|| {
        float_variants(name).find_map(|(stem, float)| Some((find(MATHS, stem)?, float)))
    })
}

/// Whether some compiler may call a function of this name where the source does not.
pub fn may_be_called_implicitly(name: &str) -> bool {
    name.starts_with("__") || signature(name).is_some()
}

/// Whether the library's function of this name ends the program.
pub fn never_returns(name: &str) -> bool {
    matches!(name, "abort" | "exit" | "_exit" | "_Exit" | "longjmp")
}

/// What C says of a call to the library's function of this name.
pub fn call_effect(name: &str) -> CallEffect {
    match name {
        "malloc" | "calloc" | "aligned_alloc" | "realloc" | "free" | "strdup" | "strndup" => {
            CallEffect::Allocation
        }
        "putchar" | "puts" | "printf" | "fprintf" | "vprintf" | "vfprintf" | "fputs" | "fputc"
        | "putc" | "fwrite" => CallEffect::Output,
        "abort" | "exit" | "_exit" | "_Exit" | "scanf" | "fscanf" | "execl" | "execlp"
        | "execle" => CallEffect::Opaque,
        _ if signature(name).is_some() => CallEffect::Known,
        _ => CallEffect::Opaque,
    }
}

impl Checker<'_> {
    fn lettered_type(&mut self, letter: char, float: Ty) -> Option<Ty> {
        let types = &mut self.program.types;
        let target = match letter {
            'v' | 'n' => return Some(Ty::VOID),
            'i' => return Some(Ty::INT),
            'l' => return Some(Ty::LONG),
            'L' => return Some(IntKind::LongLong.ty()),
            'z' => return Some(Ty::ULONG),
            'x' => return Some(float),
            'c' => return Some(types.intern(TypeKind::Complex(float))),
            'p' => Ty::VOID,
            'P' => types.qualify(Ty::VOID, Quals::CONST),
            's' => Ty::CHAR,
            'S' => types.qualify(Ty::CHAR, Quals::CONST),
            'X' => float,
            'I' => Ty::INT,
            _ => return None,
        };
        Some(types.pointer(target))
    }

    /// A declaration of the function that is apart from any that the program makes.
    pub fn library_function(&mut self, name: &str, span: Span) -> Option<GlobalId> {
        if let Some(&known) = self.library.get(name) {
            return Some(known);
        }
        let (letters, float) = signature(name)?;
        let mut types = letters
            .chars()
            .filter_map(|letter| self.lettered_type(letter, float));
        let prototype = Prototype {
            result: types.next()?,
            params: Some(types.collect()),
            variadic: letters.ends_with('.'),
        };
        let function = self.external_function(name, prototype, span);
        self.program.globals[function].attributes.noreturn = letters.starts_with('n');
        Some(function)
    }

    pub fn call_library(&mut self, name: &str, args: &[ExprId], span: Span) -> Checked {
        let function = self
            .library_function(name, span)
            .expect("the tables list the function");
        let callee = self.function_pointer(function, span);
        self.call_with(callee, args.into(), span)
    }

    fn external_function(&mut self, name: &str, prototype: Prototype, span: Span) -> GlobalId {
        let ty = self.program.types.function(prototype);
        let globals = &mut self.program.globals;
        *self
            .library
            .entry(name.into())
            .or_insert_with(|| globals.push(Global::external(name.into(), ty, span)))
    }

    pub fn function_pointer(&mut self, function: GlobalId, span: Span) -> ExprId {
        let ty = self.program.globals[function].ty;
        let designator = self.node(ExprKind::Global(function), ty, span);
        self.address_as(designator, ty)
    }

    /// Calls a routine of libgcc that takes exactly these arguments.
    pub fn call_runtime(&mut self, name: &str, result: Ty, args: &[ExprId], span: Span) -> ExprId {
        let params = Some(args.iter().map(|&arg| self.ty(arg)).collect());
        let function = self.external_function(
            name,
            Prototype {
                result,
                params,
                variadic: false,
            },
            span,
        );
        let callee = self.function_pointer(function, span);
        let args = self.program.add_list(args);
        self.node(ExprKind::Call(callee, args), result, span)
    }
}
