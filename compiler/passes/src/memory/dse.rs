//! `dse`: dead store elimination. It removes stores that nothing can read.
//!
//! Each block is scanned backwards. A store is dead if, before any read or event that may see it,
//! the block overwrites all its bytes, ends the lifetime of its private slot, or returns and so
//! ends that of any slot. A store to a private slot that nothing at all reads is dead too.
//!
//! So escaped memory is the same as before at every event, and at the end of every block that does
//! not return. The witness need claim nothing.

use crate::analysis::alias::{Aliases, Location, Overlap};
use crate::analysis::points_to::MemoryObject;
use crate::ssa::edit;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Access, Context, Function, Inst, Op, SecondaryMap, Slot, Witness};

/// How many later writes and reads a store is compared with.
const MAX_TRACKED: usize = 32;

/// The bytes of a write up to this length fit the bits of a `u128`.
const LONGEST_WRITE: i64 = 128;

/// Runs `dse` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) || !function.insts().any(is_write) {
        return Witness::default();
    }
    let aliases = Aliases::new(function, &Cfg::new(function), context.globals);
    let mut is_read = SecondaryMap::<Slot, bool>::new();
    for location in function
        .insts()
        .filter_map(|inst| aliases.read(function, inst))
    {
        if let Some(MemoryObject::Slot(slot)) = location.object {
            is_read[slot] = true;
        }
    }
    let mut is_dead = Vec::new();
    for block in function.layout.clone() {
        let mut later = LaterAccesses::new(&aliases, &is_read);
        is_dead.extend(
            function.blocks[block]
                .insts
                .iter()
                .rev()
                .map(|inst| later.step_back(function, inst)),
        );
        function.blocks[block]
            .insts
            .retain(|_| is_dead.pop() != Some(true));
    }
    Witness::default()
}

fn is_write(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::Store(Access {
            volatile: false,
            ..
        }) | Op::MemCopy { .. }
            | Op::MemSet { .. }
    )
}

/// What the rest of the block does.
struct LaterAccesses<'a> {
    aliases: &'a Aliases<'a>,
    is_read: &'a SecondaryMap<Slot, bool>,
    /// The locations that are written before anything may read them.
    overwritten: SmallVec<[Location; 8]>,
    /// The private slots whose lifetimes end before they are read.
    ending: SmallVec<[MemoryObject; 4]>,
    /// If the block returns with no event first, what it reads until then.
    last_reads: Option<Vec<Location>>,
}

impl<'a> LaterAccesses<'a> {
    fn new(aliases: &'a Aliases<'a>, is_read: &'a SecondaryMap<Slot, bool>) -> Self {
        LaterAccesses {
            aliases,
            is_read,
            overwritten: SmallVec::new(),
            ending: SmallVec::new(),
            last_reads: None,
        }
    }

    /// Moves back over one instruction. Returns whether it is a dead store, which is then not
    /// counted.
    fn step_back(&mut self, function: &Function, inst: &Inst) -> bool {
        let aliases = self.aliases;
        if let Some(written) = aliases.written(function, inst) {
            if is_write(inst) && (self.is_in_dying_slot(&written) || self.is_overwritten(&written))
            {
                return true;
            }
            self.note_write(written);
        }
        if let Some(read) = aliases.read(function, inst) {
            self.overwritten
                .retain(|later| aliases.overlap(&read, later) == Overlap::None);
            self.ending.retain(|object| read.object != Some(*object));
            self.last_reads.take_if(|reads| reads.len() == MAX_TRACKED);
            if let Some(reads) = &mut self.last_reads {
                reads.push(read);
            }
        }
        match inst.op {
            Op::Return => self.last_reads = Some(Vec::new()),
            Op::LifetimeEnd if self.ending.len() < MAX_TRACKED => {
                let object = aliases.points_to.of(function.args(inst)[0]);
                self.ending
                    .extend(object.filter(|&object| aliases.points_to.is_private(object)));
            }
            op if op.is_event() => {
                self.overwritten.retain(|later| aliases.is_private(later));
                self.last_reads = None;
            }
            _ => {}
        }
        false
    }

    /// A write of unknown size or address hides the later ones, because past it the proof would
    /// have to split into cases.
    fn note_write(&mut self, written: Location) {
        let aliases = self.aliases;
        let is_short = written.bytes.is_some_and(|bytes| bytes <= LONGEST_WRITE);
        self.overwritten
            .retain(|later| match aliases.overlap(&written, later) {
                Overlap::Unknown => false,
                Overlap::None if aliases.is_private(&written) || aliases.is_private(later) => true,
                Overlap::None | Overlap::Known(..) => is_short,
            });
        if is_short {
            if self.overwritten.len() == MAX_TRACKED {
                self.overwritten.remove(0);
            }
            self.overwritten.push(written);
        }
    }

    fn is_in_dying_slot(&self, written: &Location) -> bool {
        let Some(object @ MemoryObject::Slot(slot)) = written.object else {
            return false;
        };
        let is_missed = |read| self.aliases.overlap(written, read) == Overlap::None;
        self.aliases.is_private(written) && !self.is_read[slot]
            || self.ending.contains(&object)
            || self
                .last_reads
                .as_ref()
                .is_some_and(|reads| reads.iter().all(is_missed))
    }

    fn is_overwritten(&self, written: &Location) -> bool {
        let Some(bytes) = written
            .bytes
            .filter(|bytes| (1..=LONGEST_WRITE).contains(bytes))
        else {
            return false;
        };
        let below = |end: i64| {
            u128::MAX
                .checked_shr((LONGEST_WRITE - end.clamp(0, bytes)) as u32)
                .unwrap_or(0)
        };
        let cover = |mask: u128, later| match self.aliases.overlap(written, later) {
            Overlap::Known(start, length) => mask | below(start + length) & !below(start),
            Overlap::None | Overlap::Unknown => mask,
        };
        self.overwritten.iter().fold(0, cover) == below(bytes)
    }
}
