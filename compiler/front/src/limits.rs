//! What the front end refuses, so that no input overflows the stack, hangs or exhausts memory.

/// The stack that a thread needs to run the front end on any input within the limits.
pub const STACK_BYTES: usize = 256 << 20;
/// Brackets, blocks, declarators, derived types and prefix operators inside one another.
pub const NESTING: u32 = 4_000;
/// Operators in one chain, such as `a + b + c`.
pub const TREE_HEIGHT: u32 = 40_000;
/// The types that one is made of, with its typedefs written out. A struct counts as one.
pub const TYPE_PARTS: u32 = 100_000;
/// Macro calls inside the arguments of others.
pub const MACRO_NESTING: u32 = 1_000;
/// Parameters of one macro.
pub const MACRO_PARAMETERS: usize = 4_096;
/// Files that include one another.
pub const INCLUDE_DEPTH: usize = 200;
/// Files entered in one translation unit.
pub const INCLUSIONS: usize = 500_000;
/// Bytes of source in one translation unit, counting a file each time it is entered.
pub const SOURCE_BYTES: usize = 256 << 20;
/// Tokens that macro expansion reads and makes in one translation unit.
pub const EXPANDED_TOKENS: usize = 20_000_000;
/// Bytes that `#` and `##` make in one translation unit.
pub const SPELT_BYTES: usize = 64 << 20;
/// Items in an initialiser that has ranges such as `[0 ... 9]`, counting each element.
pub const REPEATED_ITEMS: u64 = 1 << 22;
/// Errors reported before giving up.
pub const ERRORS: usize = 50;
/// Warnings kept.
pub const WARNINGS: usize = 1_000;
