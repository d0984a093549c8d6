//! The typed tree: what the type checker makes and lowering reads.
//!
//! Every conversion is explicit, constant operands are folded, and complex arithmetic and most
//! builtins are spelt out in simpler operations. Statements are a flat list with labels. A program
//! with an error is never lowered.
//!
//! A *place* is an expression that designates storage. It is C's lvalue, together with function
//! designators and the members of a struct that is only a value.

use crate::ast::BinaryOp;
use crate::types::{BitRange, Ty, TypeId, Types};
use crate::{FunctionOptions, Name, Span};
use rustc_hash::FxHashMap;
use vouch_ir::{
    AtomicOp, Chunk, EntityRef, Forbidden, InlineAsm, Inlining, PrimaryMap, Reg, Symbol, TlsModel,
    UnaryOp, Visibility, entity_impl,
};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}
ids!(
    ExprId,
    LocalId,
    GlobalId,
    LabelId,
    CleanupScopeId,
    InitId,
    BlockId,
    ScopeId
);

/// An object smaller than this is not worth the lifetime markers that would let it share stack
/// space.
pub const LEAST_SHARED_BYTES: u64 = 32;

pub struct Program {
    pub types: Types,
    pub exprs: PrimaryMap<ExprId, Expr>,
    lists: Vec<ExprId>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub cleanup_scopes: PrimaryMap<CleanupScopeId, CleanupScope>,
    pub initializers: PrimaryMap<InitId, Initializer>,
    /// What each [`InitAction::Bytes`] writes.
    pub constant_bytes: Vec<u8>,
    pub blocks: PrimaryMap<BlockId, ValueBlock>,
    /// In source order.
    pub functions: Vec<FunctionBody>,
    /// The objects that have names, in the order of their definitions. A tentative one may come
    /// again.
    pub objects: Vec<GlobalId>,
    /// What the declarations of parameters promise, where any does.
    pub parameter_promises: FxHashMap<LocalId, Promises>,
    pub asm: Vec<String>,
    /// Some code asks for the size of an object, so lowering notes where pointers come from.
    pub queries_sizes: bool,
    /// Each function's own, and those of its blocks that declare something.
    pub scopes: PrimaryMap<ScopeId, Scope>,
    /// It is filled in only for a debugger.
    pub spellings: Spellings,
}

/// The variables that a function or a block declares.
#[derive(Default)]
pub struct Scope {
    /// None for a function's own, which has its parameters too.
    pub parent: Option<ScopeId>,
    pub locals: Vec<LocalId>,
    pub statics: Vec<GlobalId>,
}

/// A typedef name, and the type that it stands for.
pub type Typedef = (Name, Ty);

/// The typedef names that declarations are written with, which types do not keep.
#[derive(Default)]
pub struct Spellings {
    pub locals: FxHashMap<LocalId, Typedef>,
    pub globals: FxHashMap<GlobalId, Typedef>,
    /// By the record and the member's name.
    pub members: FxHashMap<(TypeId, Name), Typedef>,
    pub typedefs: FxHashMap<Typedef, Typedef>,
    /// Types that a debugger should know though no variable has them: those named in functions, and
    /// the program's own enumerations.
    pub mentioned: Vec<(Ty, Option<Typedef>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

/// The value of a real type or a pointer: an integer in its type's range, or the bits of a float in
/// its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Int(i128),
    Float(u128),
}

impl Number {
    /// As it lies in memory. A type of less than 16 bytes has only the first of them.
    pub fn to_le_bytes(self) -> [u8; 16] {
        match self {
            Number::Int(int) => int.to_le_bytes(),
            Number::Float(bits) => bits.to_le_bytes(),
        }
    }
}

/// A range of [`Program::lists`].
#[derive(Clone, Copy, Debug)]
pub struct ExprList {
    start: u32,
    len: u32,
}

/// The first five are *places*, which only [`ExprKind::Load`] reads.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Local(LocalId),
    Global(GlobalId),
    Deref(ExprId),
    /// The base is a place, or a value that is a struct or union.
    Member {
        base: ExprId,
        offset: u64,
        bits: Option<BitRange>,
    },
    CompoundLiteral(LocalId, InitId),

    Number(Number),
    /// A real and an imaginary part.
    Complex(ExprId, ExprId),
    Load(ExprId),
    AddressOf(ExprId),
    /// To `void`, or between real types and pointers.
    Convert(ExprId),
    /// Between a float and the unsigned integer that has its bits.
    Reinterpret(ExprId),
    FloatNegate(ExprId),
    FloatAbs(ExprId),
    /// Of a complex value.
    Part {
        value: ExprId,
        imaginary: bool,
    },
    /// On two operands of one real or pointer type. The amount of a shift has its own type, and the
    /// operands of `&&` and `||` are conditions: integers or pointers of at most 64 bits.
    Binary(BinaryOp, ExprId, ExprId),
    /// A pointer plus an `unsigned long` count of bytes.
    Offset(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores `new`, in which `Bound(place)` is the old value. On an atomic place it retries until
    /// that still holds.
    Update {
        place: ExprId,
        new: ExprId,
        yields_old: bool,
    },
    /// Evaluates the first once, for `Bound` to name in the second.
    Let(ExprId, ExprId),
    Bound(ExprId),
    /// The callee is a pointer, and the arguments are converted.
    Call(ExprId, ExprList),
    Statements(BlockId),
    Intrinsic(Intrinsic, ExprList),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// The address of the first variadic argument.
    VaStart,
    /// `place of the list`
    VaArg,
    /// `size`
    Alloca,
    FrameAddress,
    ReturnAddress,
    Trap,
    Unreachable,
    Fence,
    /// `pointer, alignment[, offset]`: the pointer. It is made only when promises are recorded.
    AssumeAligned,
    /// `pointer, value`: what was there before.
    AtomicFetch(AtomicOp),
    /// `pointer, expected, desired`: what was there before.
    CompareSwap,
    /// `pointer, pointer to expected, desired`: whether it stored. If not, it updates what is
    /// expected.
    CompareExchange,
    /// `value`: an operation of Zbb.
    Bits(UnaryOp),
    /// `pointer`, which has no effects.
    ObjectSize(SizeQuery),
}

/// What `__builtin_object_size` or its dynamic twin is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeQuery {
    /// It counts to the end of the nearest member, and not of the whole object.
    pub is_of_member: bool,
    /// In doubt it errs low, and otherwise high.
    pub is_minimum: bool,
    /// The answer may be computed at run time.
    pub is_dynamic: bool,
}

impl SizeQuery {
    /// The answer where nothing is known.
    pub fn unknown(self) -> i64 {
        if self.is_minimum { 0 } else { -1 }
    }
}

pub struct Local {
    pub name: Option<Name>,
    /// That of its name.
    pub span: Span,
    pub ty: Ty,
    pub align: u64,
    /// Whether its slot gets lifetime markers at its declaration and its block's exits. That needs
    /// a block that is not the outermost, and is entered only from the top.
    pub marked: bool,
    pub is_register: bool,
    /// From `register T name asm("a0")`.
    pub register: Option<Reg>,
}

/// A function or an object of static or thread storage.
pub struct Global {
    /// What the linker sees. Assembler names let several globals share one.
    pub link_name: String,
    /// What the source calls it.
    pub name: Option<Name>,
    pub ty: Ty,
    pub span: Span,
    pub definition: Definition,
    pub internal: bool,
    pub thread_local: bool,
    /// A string or compound literal, or a template for an initialiser.
    pub anonymous: bool,
    /// It is never written, though its type may not say so.
    pub read_only: bool,
    pub declared_inline: bool,
    /// Its body is an inline definition, which gives no external one.
    pub inline_only: bool,
    /// What direct calls go to: the private copy of an inline definition that must always be used.
    pub called_as: Option<GlobalId>,
    pub attributes: SymbolAttributes,
}

/// What attributes say of a symbol.
#[derive(Clone, Default)]
pub struct SymbolAttributes {
    pub align: Option<u64>,
    pub weak: bool,
    pub used: bool,
    pub retained: bool,
    pub externally_visible: bool,
    pub no_plt: bool,
    pub common: Option<bool>,
    pub tls_model: Option<TlsModel>,
    pub noreturn: bool,
    pub returns_twice: bool,
    pub inlining: Option<Inlining>,
    pub visibility: Option<Visibility>,
    pub section: Option<String>,
    /// With its priority, if it has one.
    pub constructor: Option<Option<u16>>,
    pub destructor: Option<Option<u16>>,
    /// The words of the attribute and the pragma `optimize`, in order.
    pub optimize: Vec<String>,
    pub forbidden: Option<Box<Forbidden>>,
    pub promises: Promises,
    /// The positions, from 0, of the arguments whose product is the size of what it returns.
    pub allocation_size: Vec<usize>,
    /// `stack_protect`, or `no_stack_protector` if it is false.
    pub is_protected: Option<bool>,
    /// `nothrow`
    pub never_throws: bool,
    pub advice: Advice,
}

/// What attributes say only for the sake of warnings.
#[derive(Clone, Default)]
pub struct Advice {
    pub may_be_unused: bool,
    pub result_must_be_used: bool,
    /// With the attribute's message, which may be empty.
    pub deprecated: Option<String>,
    pub format: Option<Format>,
    /// The position, from 0, of a format that it returns translated.
    pub format_argument: Option<usize>,
}

/// The attribute `format`. Positions count from 0.
#[derive(Clone, Copy)]
pub struct Format {
    /// It is read as `scanf` reads one, and not as `printf` does.
    pub scans: bool,
    pub position: usize,
    /// That of the first argument to check. There is none if they come as a `va_list`.
    pub first_argument: Option<usize>,
}

/// What attributes let other compilers take for granted. It is read only when promises are
/// recorded.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Promises {
    /// A bit for each of the first 64 parameters. Of a parameter itself, any bit.
    pub nonnull: u64,
    pub returns_nonnull: bool,
    /// `pure` or `const`.
    pub is_pure: bool,
    /// The rest, each spelt with its arguments.
    pub others: Vec<String>,
}

pub enum Definition {
    None,
    Tentative,
    /// Its addresses name [`GlobalId::provisional_symbol`]s. The size counts a flexible array
    /// member's elements.
    Data {
        size: u64,
        chunks: Vec<(u64, Chunk)>,
    },
    /// An index into [`Program::functions`].
    Function(usize),
    Alias(GlobalId),
}

impl GlobalId {
    /// What stands for the global in IR until lowering knows which globals the module keeps.
    pub fn provisional_symbol(self) -> Symbol {
        Symbol::new(self.index())
    }
}

impl Global {
    /// A declaration with internal linkage.
    pub fn internal(link_name: String, ty: Ty, span: Span) -> Global {
        Global {
            internal: true,
            ..Global::external(link_name, ty, span)
        }
    }

    /// A declaration with external linkage.
    pub fn external(link_name: String, ty: Ty, span: Span) -> Global {
        Global {
            link_name,
            name: None,
            ty,
            span,
            definition: Definition::None,
            internal: false,
            thread_local: false,
            anonymous: false,
            read_only: false,
            declared_inline: false,
            inline_only: false,
            called_as: None,
            attributes: SymbolAttributes::default(),
        }
    }

    pub fn returns_twice(&self) -> bool {
        let name = self.link_name.trim_start_matches('_');
        let by_name = matches!(
            name,
            "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext"
        );
        self.attributes.returns_twice || by_name && !self.internal
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }
}

#[derive(Default)]
pub struct Initializer {
    /// In the order written. Later ones override earlier ones.
    pub items: Vec<InitItem>,
    /// The items leave gaps, so the object is zeroed first.
    pub has_gaps: bool,
}

#[derive(Clone, Copy)]
pub struct InitItem {
    pub offset: u64,
    pub action: InitAction,
}

#[derive(Clone, Copy)]
pub enum InitAction {
    Store {
        value: ExprId,
        bits: Option<BitRange>,
    },
    /// Copies the start of a constant global.
    Copy {
        source: GlobalId,
        bytes: u64,
    },
    /// Writes a range of [`Program::constant_bytes`]. Only a static object has these.
    Bytes {
        start: usize,
        bytes: u64,
    },
    Clear {
        bytes: u64,
    },
}

pub struct FunctionBody {
    pub name: Span,
    /// They have the types in which the arguments arrive.
    pub params: Vec<LocalId>,
    pub result: Ty,
    pub variadic: bool,
    pub options: FunctionOptions,
    pub scope: ScopeId,
    pub stmts: Vec<Stmt>,
    /// The address of each is its index here, plus one.
    pub address_labels: Vec<LabelId>,
}

pub struct Label {
    pub name: Option<Name>,
    pub cleanup_scope: CleanupScopeId,
    /// The innermost cleanup scope around it that no jump may enter.
    pub barrier: CleanupScopeId,
}

/// The stretch of a block from one declaration to the block's end, and what must be done on leaving
/// it.
///
/// Cleanup scopes form a tree in which a parent has a lower number than its children. A jump leaves
/// those between its own and the nearest one that also holds its label.
#[derive(Clone, Copy)]
pub struct CleanupScope {
    pub parent: CleanupScopeId,
    pub on_exit: OnExit,
}

impl CleanupScopeId {
    pub const ROOT: CleanupScopeId = CleanupScopeId(0);
}

#[derive(Clone, Copy)]
pub enum OnExit {
    Nothing,
    EndLifetime(LocalId),
    /// Of a variable-length array.
    Deallocate(LocalId),
    Cleanup(ExprId),
}

/// The body of a statement expression.
pub struct ValueBlock {
    pub stmts: Vec<Stmt>,
    pub value: Option<ExprId>,
    /// Where the value is computed, and where it is used.
    pub inner: CleanupScopeId,
    pub outer: CleanupScopeId,
    /// Whose variables the value sees.
    pub scope: Option<ScopeId>,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    /// Whose variables it sees. There is none outside a function.
    pub scope: Option<ScopeId>,
}

pub enum StmtKind {
    Eval(ExprId),
    Declare(LocalId),
    /// Makes a variable-length array of this many bytes.
    Allocate(LocalId, ExprId),
    Initialize(LocalId, InitId),
    /// Gives each byte of the local this value. It has so many.
    Fill(LocalId, u8, ExprId),
    /// A block in which these locals live from wherever it is entered to wherever it is left.
    Scope {
        locals: Vec<LocalId>,
        stmts: Vec<Stmt>,
    },
    /// The end of a block.
    Leave {
        from: CleanupScopeId,
        to: CleanupScopeId,
    },
    Label(LabelId),
    Goto {
        from: CleanupScopeId,
        label: LabelId,
    },
    ComputedGoto {
        from: CleanupScopeId,
        address: ExprId,
        barrier: CleanupScopeId,
    },
    /// Both labels are in the statement's own cleanup scope.
    Branch {
        condition: ExprId,
        yes: LabelId,
        no: LabelId,
    },
    Switch(Box<Switch>),
    /// With no value in a function that has a result, the result is indeterminate.
    Return {
        from: CleanupScopeId,
        value: Option<ExprId>,
    },
    Asm(Box<Asm>),
}

pub struct Switch {
    pub value: ExprId,
    /// They do not overlap.
    pub cases: Vec<Case>,
    pub default: LabelId,
}

/// The values from `low` to `high` inclusive, which go to `label`.
#[derive(Clone, Copy)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
}

pub struct Asm {
    pub code: InlineAsm,
    /// Places.
    pub outputs: Vec<ExprId>,
    pub inputs: Vec<AsmInput>,
}

#[derive(Clone, Copy)]
pub enum AsmInput {
    Value(ExprId),
    /// The value that this output's place has beforehand.
    Output(usize),
}

impl Program {
    pub fn new(types: Types) -> Program {
        Program {
            types,
            exprs: PrimaryMap::new(),
            lists: Vec::new(),
            locals: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            cleanup_scopes: [CleanupScope {
                parent: CleanupScopeId::ROOT,
                on_exit: OnExit::Nothing,
            }]
            .into_iter()
            .collect(),
            constant_bytes: Vec::new(),
            initializers: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            functions: Vec::new(),
            objects: Vec::new(),
            parameter_promises: FxHashMap::default(),
            asm: Vec::new(),
            queries_sizes: false,
            scopes: PrimaryMap::new(),
            spellings: Spellings::default(),
        }
    }

    pub fn add_list(&mut self, items: &[ExprId]) -> ExprList {
        let list = ExprList {
            start: self.lists.len() as u32,
            len: items.len() as u32,
        };
        self.lists.extend_from_slice(items);
        list
    }

    pub fn list(&self, list: ExprList) -> &[ExprId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }

    pub fn number(&self, expr: ExprId) -> Option<Number> {
        if let ExprKind::Number(number) = self.exprs[expr].kind {
            Some(number)
        } else {
            None
        }
    }

    pub fn int(&self, expr: ExprId) -> Option<i128> {
        if let Number::Int(value) = self.number(expr)? {
            Some(value)
        } else {
            None
        }
    }

    pub fn is_place(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        matches!(
            self.exprs[expr].kind,
            Local(_) | Global(_) | Deref(_) | Member { .. } | CompoundLiteral(..)
        )
    }

    /// The global whose address this is.
    pub fn addressed_global(&self, pointer: ExprId) -> Option<GlobalId> {
        let ExprKind::AddressOf(place) = self.exprs[pointer].kind else {
            return None;
        };
        if let ExprKind::Global(global) = self.exprs[place].kind {
            Some(global)
        } else {
            None
        }
    }

    /// The place whose address this is, give or take some elements, and with no cast.
    pub fn place_pointed_into(&self, mut pointer: ExprId) -> Option<ExprId> {
        loop {
            match self.exprs[pointer].kind {
                ExprKind::Offset(base, _) => pointer = base,
                ExprKind::AddressOf(place) => return Some(place),
                _ => return None,
            }
        }
    }

    /// The size of the member that the place is, if that bounds a pointer to it. As in gcc, an array
    /// that ends a struct behind a pointer may go on past its end.
    pub fn member_size(&self, place: ExprId) -> Option<u64> {
        let Expr {
            kind: ExprKind::Member { .. },
            ty,
            ..
        } = self.exprs[place]
        else {
            return None;
        };
        let mut whole = place;
        let mut is_last = true;
        while let ExprKind::Member { base, offset, .. } = self.exprs[whole].kind {
            let fields = &self.types.body(self.exprs[base].ty)?.fields;
            is_last &= fields.iter().all(|field| field.offset <= offset);
            whole = base;
        }
        let may_go_on = self.types.is_array(ty)
            && is_last
            && matches!(self.exprs[whole].kind, ExprKind::Deref(_));
        (self.types.is_complete(ty) && !may_go_on).then(|| self.types.size(ty))
    }

    /// The function's own scope, and then those of its blocks.
    pub fn scopes_of(&self, body: &FunctionBody) -> impl Iterator<Item = (ScopeId, &Scope)> {
        let own = body.scope;
        let later = (own.index()..self.scopes.len())
            .map(|index| (ScopeId::new(index), &self.scopes[ScopeId::new(index)]));
        later.take_while(move |(id, scope)| *id == own || scope.parent.is_some())
    }

    pub fn encloses(&self, outer: CleanupScopeId, mut inner: CleanupScopeId) -> bool {
        while inner > outer && outer != CleanupScopeId::ROOT {
            inner = self.cleanup_scopes[inner].parent;
        }
        inner == outer || outer == CleanupScopeId::ROOT
    }

    /// The alignment that an object of static storage is given.
    pub fn global_align(&self, global: GlobalId) -> u64 {
        let global = &self.globals[global];
        self.types
            .align(global.ty)
            .max(global.attributes.align.unwrap_or(1))
    }
}
