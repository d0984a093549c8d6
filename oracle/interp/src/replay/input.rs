//! The environment that a function is replayed in.

use std::collections::BTreeMap;
use vouch_ir::Slot;

/// All that decides a run: the arguments, the memory, and what each event does. Whatever is not
/// given comes from the background and the seed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// Seeds the background and every arbitrary bit.
    pub seed: u64,
    /// What memory and events give where nothing else is said.
    pub background: Background,
    /// The bits of each parameter, and then the words of the variadic arguments. A missing
    /// parameter is 0.
    pub args: Vec<u64>,
    /// The addresses of symbols, by name. An alias takes its target's.
    pub symbols: BTreeMap<String, u64>,
    /// Where slots lie and how they start. For [`super::check`], these are the old version's.
    pub slots: BTreeMap<Slot, SlotInput>,
    /// Where the stack is.
    pub stack: Stack,
    /// Bytes at entry, and those of a slot at the start of each lifetime. Constant final data has
    /// its real contents.
    pub memory: BTreeMap<u64, u8>,
    /// Variables that the module defines hold their initialisers instead, as when the program
    /// starts.
    pub at_start: bool,
    /// What events do, by their position in the run, from 0.
    pub events: BTreeMap<usize, EventInput>,
    /// When to give up with [`super::End::OutOfSteps`].
    pub max_steps: u64,
    /// Selects one of several choices for the bits that the function leaves arbitrary: those of
    /// fresh slots, of padding and of registers that hold nothing.
    pub variation: u64,
    /// Whether the run must obey C's rules as well as the IR's: it keeps its promises, and does no
    /// arithmetic on a null pointer. For [`super::check`], this concerns the old version.
    pub keeps_to_c: bool,
}

/// The default for the bytes and results that an input does not give. A slot's bytes are seeded in
/// either case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// Memory and results are zero, and events write nothing.
    #[default]
    Zero,
    /// Memory and results lean to boundary values, and about every other event overwrites all that
    /// it can see. Some calls go back to an earlier call that returns twice.
    Seeded,
}

/// What one event does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EventInput {
    /// The bits of its first results. Those of a stack operation cannot be chosen.
    pub results: Vec<u64>,
    /// The bytes that it writes, by address. Those that it cannot reach are left alone.
    pub writes: BTreeMap<u64, u8>,
    /// A call does not return, but makes the call at this earlier position return again, with the
    /// result 1.
    pub jumps_to: Option<usize>,
}

/// How one slot is treated. [`super::check`] works the flags out from the two versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotInput {
    /// Where it lies, unless the function's frame says.
    pub address: Option<u64>,
    /// Each lifetime starts with zeros, as promotion chooses.
    pub zeroed: bool,
    /// Markers leave its bytes alone.
    pub keeps_bytes: bool,
    /// Events never see it.
    pub private: bool,
}

/// Where dynamic allocations and variadic arguments lie. A frame overrides the sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack {
    /// `sp` at entry. It is rounded down to a multiple of 16.
    pub entry_sp: u64,
    /// As [`vouch_ir::Frame::size`], for a function that has no frame yet.
    pub frame_size: u64,
    /// As [`vouch_ir::Frame::outgoing`], for a function that has no frame yet.
    pub outgoing: u32,
    /// As [`vouch_ir::Frame::pointer`], for a function that has no frame yet.
    pub frame_pointer: i64,
}

impl Default for Input {
    fn default() -> Input {
        Input {
            seed: 0,
            background: Background::Zero,
            args: Vec::new(),
            symbols: BTreeMap::new(),
            slots: BTreeMap::new(),
            stack: Stack {
                entry_sp: 0x7ff0_0000_0000,
                frame_size: 0,
                outgoing: 0,
                frame_pointer: 0,
            },
            memory: BTreeMap::new(),
            at_start: false,
            events: BTreeMap::new(),
            max_steps: 100_000,
            variation: 0,
            keeps_to_c: false,
        }
    }
}

impl Input {
    /// Sets the low `size` bytes of `bits` as the initial memory at `address`.
    pub fn set_memory(&mut self, address: u64, size: usize, bits: u64) {
        self.memory.extend(
            (0..)
                .map(|index| address.wrapping_add(index))
                .zip(bits.to_le_bytes())
                .take(size),
        );
    }

    /// The seed of the arbitrary bits.
    pub(super) fn salt(&self) -> u64 {
        self.seed.wrapping_add(self.variation << 32)
    }

    pub(super) fn entry_sp(&self) -> u64 {
        self.stack.entry_sp & !15
    }
}
