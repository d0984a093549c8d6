//! The families of shapes, which a campaign steers among.

use super::templates::{
    Group, Template, algebra, branches, budgets, calls, floats, loops, machine, memory, objects,
    ranges,
};
use strum::{Display, EnumIter, EnumString};

/// A family of shapes, which aims at the conditions of one pass or of a few that are related.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Theme {
    /// Identities of sums, products and bitwise operations, and constant evaluation.
    Algebra,
    /// Random expression trees over few variables and related constants.
    Expressions,
    /// Shifts, masks and known bits.
    Shifts,
    /// Division, remainder and multiplication by constants.
    Division,
    /// Truncations and extensions, and 128-bit arithmetic.
    Extensions,
    /// Comparisons, and those that decide one another.
    Comparisons,
    /// Value ranges, probed at their ends.
    Ranges,
    /// Floating point, with its special values and flags.
    Floats,
    /// Constants and offsets that only just fit an instruction.
    Immediates,
    /// Addresses, linkage and constant data.
    Addresses,
    /// Loads that an earlier access may or may not supply.
    Aliasing,
    /// Stores that may or may not be read.
    DeadStores,
    /// Narrow loads that are combined into a word.
    LoadMerging,
    /// Narrow stores to neighbouring bytes.
    StoreMerging,
    /// Accesses whose alignment may follow from others.
    Alignment,
    /// Structures, unions, block copies and fills.
    Aggregates,
    /// The lifetimes and escapes of locals.
    Slots,
    /// Rotation and unrolling, and loops of odd shapes.
    Loops,
    /// Induction variables that may wrap, and their exit tests.
    Induction,
    /// Operations, loads and stores that may leave a loop.
    Invariants,
    /// Loops that are copied under a check at run time.
    Versioning,
    /// Joins, if-conversion and random control flow.
    Branches,
    /// Operations that are repeated on some paths, or needed only on some.
    Redundancy,
    /// Branches that a path decides, and state machines.
    Threading,
    /// Jump tables and searches.
    Switches,
    /// The calling convention and tail calls.
    Calls,
    /// Callees that may or may not be inlined or removed.
    Inlining,
    /// Inline assembly and atomic operations.
    Assembly,
    /// More live values than registers, and cycles of moves.
    Pressure,
    /// Large, variable, over-aligned and shrink-wrapped frames.
    Frames,
    /// More accesses or blocks than an analysis keeps track of.
    Budgets,
}

impl Theme {
    pub(super) fn templates(self) -> impl Iterator<Item = Template> {
        self.groups().iter().flat_map(Group::templates)
    }

    fn groups(self) -> &'static [Group] {
        match self {
            Theme::Algebra => algebra::ALGEBRA,
            Theme::Expressions => algebra::EXPRESSIONS,
            Theme::Shifts => algebra::SHIFTS,
            Theme::Division => algebra::DIVISION,
            Theme::Extensions => algebra::EXTENSIONS,
            Theme::Comparisons => ranges::COMPARISONS,
            Theme::Ranges => ranges::RANGES,
            Theme::Floats => floats::FLOATS,
            Theme::Immediates => machine::IMMEDIATES,
            Theme::Addresses => objects::ADDRESSES,
            Theme::Aliasing => memory::ALIASING,
            Theme::DeadStores => memory::DEAD_STORES,
            Theme::LoadMerging => memory::LOAD_MERGING,
            Theme::StoreMerging => memory::STORE_MERGING,
            Theme::Alignment => memory::ALIGNMENT,
            Theme::Aggregates => objects::AGGREGATES,
            Theme::Slots => objects::SLOTS,
            Theme::Loops => loops::LOOPS,
            Theme::Induction => loops::INDUCTION,
            Theme::Invariants => loops::INVARIANTS,
            Theme::Versioning => loops::VERSIONING,
            Theme::Branches => branches::BRANCHES,
            Theme::Redundancy => branches::REDUNDANCY,
            Theme::Threading => branches::THREADING,
            Theme::Switches => branches::SWITCHES,
            Theme::Calls => calls::CALLS,
            Theme::Inlining => calls::INLINING,
            Theme::Assembly => machine::ASSEMBLY,
            Theme::Pressure => machine::PRESSURE,
            Theme::Frames => machine::FRAMES,
            Theme::Budgets => budgets::BUDGETS,
        }
    }
}
