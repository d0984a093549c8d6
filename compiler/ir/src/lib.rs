//! vouch's intermediate representation: three-address code in basic blocks, with phis.
//!
//! One IR serves from the C front end down to RISC-V instructions. This crate defines it, reads and
//! prints it as [`text`], and checks that it is well formed. Its comments are the specification of
//! what a program means.
//!
//! # A first look
//!
//! ```
//! use vouch_ir::cfg::{Cfg, Dominators};
//! use vouch_ir::{Op, text, verify};
//!
//! let module = text::parse_module(
//!     b"vouch_ir 1
//!     function @abs(i32 %x) -> i32 ssa {
//!     entry:
//!       %negative: i32 = slt %x, 0
//!       branch %negative, flip, done
//!     flip:
//!       %flipped: i32 = sub strict 0, %x
//!       jump done
//!     done:
//!       %result: i32 = phi [entry: %x], [flip: %flipped]
//!       return %result
//!     }",
//! )?;
//! verify::module(&module)?;
//!
//! let function = &module.functions[0];
//! let phi = function.insts().find(|inst| inst.op == Op::Phi).unwrap();
//! assert_eq!(text::var_label(function, function.results(phi)[0]), "%result");
//!
//! let cfg = Cfg::new(function);
//! let done = function.layout[2];
//! assert_eq!(cfg.predecessors(done).len(), 2);
//! assert_eq!(Dominators::new(&cfg).parent(done), Some(function.entry()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For a whole analysis in SSA form, read `examples/parity.rs`. It finds which integers are always
//! even or always odd. `cargo run -p vouch-ir --example parity [FILE.vir]` runs it, and `vouch ir`
//! prints the IR of any C file.
//!
//! # Where things are
//!
//! | To find | See |
//! |---|---|
//! | A translation unit, its symbols and its data | [`Module`], [`Globals`], [`Global`] |
//! | Blocks, instructions and their operands | [`Function`], [`Inst`], [`Operand`], [`Type`] |
//! | What each instruction means | [`Op`], and [`RvOp`] for machine code |
//! | What each step of the back end has lowered | [`Stage`] |
//! | The calling convention | [`Signature`], [`AbiLocation`], [`Reg`] |
//! | Predecessors, orders of blocks and dominators | [`mod@cfg`] |
//! | What a pass is told, and what it tells the validator | [`Context`], [`Witness`] |
//! | Where the passes have taken each value | [`Trail`] |
//!
//! Variables, blocks, slots and symbols are typed indices into tables of their function or module.
//! Keep facts about them in a [`SecondaryMap`].
//!
//! # How it differs from LLVM's
//!
//! - SSA form is optional. A variable may be assigned many times unless [`Function::is_ssa`] is
//!   set. There are no use lists: an analysis that wants def-use chains builds them in one walk.
//! - There is no `undef` and no poison. Arithmetic is total, and an operation marked `strict` is
//!   undefined at once on the inputs that C leaves undefined.
//! - Calls, volatile accesses and the like are *events* ([`Op::is_event`]). A function's behaviour
//!   is its sequence of events, its results and the memory that it leaves.
//! - Passes never renumber variables, blocks or slots, so the validator can pair those of the old
//!   and the new function by index.
//!
//! This crate evaluates nothing. The passes, the interpreter and the validator each implement the
//! arithmetic for themselves, so that a mistake in one is caught by the others.

#![deny(missing_docs)]

pub mod cfg;
pub mod debug;
pub mod dot;
pub mod text;
pub mod verify;

mod asm;
mod codegen;
mod comparison;
mod context;
mod declared;
mod function;
mod helper;
mod inst;
mod isa;
mod link_name;
mod module;
mod op;
mod operand;
mod part;
mod protector;
mod register;
mod rv;
mod signature;
mod trail;
mod witness;

pub use asm::{AsmPiece, Constraint, InlineAsm};
pub use codegen::{Codegen, FloatEnvironment};
pub use context::{Context, Goal, RuleLog, Target};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
pub use declared::{
    CallEffect, Declared, Forbidden, Member, Passed, Prototype, Shape, SourceType, TypeRef,
};
pub use function::{
    BlockData, Frame, Function, Home, Inlining, Name, NameRef, SlotData, Stage, VarData,
};
pub use helper::Helper;
pub use inst::{Inst, Pool};
pub use isa::IsaExtensions;
pub use module::{
    Bodies, Chunk, Data, Definition, Global, Globals, Hook, Linkage, Module, TlsModel, Visibility,
};
pub use op::{Access, AsmRef, AtomicOp, BinaryOp, Cond, Op, Promise, SigRef, StackOp, UnaryOp};
pub use operand::{Block, Loc, Operand, Slot, Symbol, Type, Var};
pub use part::{Accesses, Anchor, Part};
pub use protector::{Protector, SlotKind};
pub use register::{Reg, RegSet};
pub use rv::{
    AtomicTemporaries, IMMEDIATE_RANGE, ImmediateForm, Opcode, RegisterClasses, RvCond, RvLoad,
    RvOp, RvStore,
};
pub use signature::{AbiAssigner, AbiLocation, AbiValue, Extension, Signature};
pub use trail::{InstId, OperandIndex, Origin, Trail, Transfer};
pub use witness::{Claim, Expr, Side, Witness};
