//! The part of glibc and libgcc that test programs use, on the program's own memory and with its
//! checks.
//!
//! A routine that is not here is reported as not modelled, never guessed at.

mod ctype;
mod decimal;
mod format;
mod hardening;
mod heap;
mod input;
mod libgcc;
mod math;
mod numbers;
mod sort;
mod stdio;
mod stdlib;
mod string;
mod time;

use crate::engine::{OrStop, Value, spend};
use crate::program::memory::FlatMemory;
use crate::{Options, eval};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;
use std::io::Write;
use vouch_ir::{Protector, Signature, Type};

const ENOMEM: u64 = 12;
const EINVAL: u64 = 22;
const EDOM: u64 = 33;
const ERANGE: u64 = 34;

/// All that a program can change, other than its functions' variables.
pub struct Runtime<'o> {
    pub memory: FlatMemory,
    pub steps_left: u64,
    pub exit_handlers: Vec<u64>,
    /// Set by `_exit`, after which no exit handler or destructor runs.
    pub skips_handlers: bool,
    streams: [&'o mut dyn Write; 2],
    input: input::Input,
    max_steps: u64,
    output_left: u64,
    program_name: String,
    heap: heap::Heap,
    /// The library's own objects, made when first needed.
    statics: FxHashMap<&'static str, Value>,
    /// Where `strtok` goes on from.
    next_token: Value,
    random: stdlib::Random,
}

/// Gets the fixed arguments as registers hold them, and then a `va_list` if there are more.
type RoutineFn = fn(&mut Runtime, &[Value]) -> OrStop<Reply>;

#[derive(Clone, Copy)]
pub struct Routine {
    /// A letter for each parameter: `w` for an integer or pointer, `f` for a float, `d` for a
    /// double; then `.` if it is variadic.
    params: &'static str,
    pub run: RoutineFn,
}

/// What the machine must do to finish a library call.
pub enum Reply {
    /// Return these.
    Values([Value; 2]),
    /// Save its state for this `jmp_buf`.
    SetJump(Value),
    /// Go back to the state of this `jmp_buf`, with this result.
    LongJump(Value, Value),
    /// Make the comparisons that this asks for.
    CallBack(Box<dyn Callback>),
}

/// A library function that calls the program's comparison function, and is suspended meanwhile.
pub trait Callback {
    /// `order` is what the last comparison gave.
    fn resume(&mut self, runtime: &mut Runtime, order: Option<Ordering>) -> OrStop<CallbackStep>;
}

/// What a [`Callback`] needs next.
pub enum CallbackStep {
    /// A call of the function at this address, on these two pointers.
    Compare(u64, [Value; 2]),
    /// Nothing: this is its result.
    Done(Value),
}

/// The library function of this name, if it is modelled.
pub fn routine(name: &str) -> Option<Routine> {
    let tables = [
        stdio::find,
        input::find,
        stdlib::find,
        heap::find,
        numbers::find,
        string::find,
        ctype::find,
        math::find,
        time::find,
        libgcc::find,
        hardening::find,
    ];
    tables
        .iter()
        .find_map(|find| find(name))
        .map(|(params, run)| Routine { params, run })
}

/// What a module's `find` gives for a name that it models: the [`Routine::params`], and the code.
type Lookup = Option<(&'static str, RoutineFn)>;

impl Routine {
    pub fn is_variadic(&self) -> bool {
        self.params.ends_with('.')
    }

    pub fn fixed_params(&self) -> usize {
        self.params.len() - usize::from(self.is_variadic())
    }

    /// Whether every argument arrives where the routine looks for it. Old code declares these
    /// functions loosely.
    pub fn accepts(&self, signature: &Signature) -> bool {
        let letter = |ty: Type| match ty {
            Type::F32 => b'f',
            Type::F64 => b'd',
            _ => b'w',
        };
        let Some((fixed, rest)) = signature.params.split_at_checked(self.fixed_params()) else {
            return false;
        };
        let as_variadic =
            signature.fixed_params.is_some() || rest.iter().all(|param| !param.ty.is_float());
        fixed
            .iter()
            .zip(self.params.bytes())
            .all(|(param, expected)| letter(param.ty) == expected)
            && if self.is_variadic() {
                as_variadic
            } else {
                rest.is_empty()
            }
    }
}

fn pointer(value: Value) -> OrStop<Reply> {
    Ok(Reply::Values([value, Value::default()]))
}

fn word(bits: u64) -> OrStop<Reply> {
    pointer(Value::new(bits))
}

fn int(value: i64) -> OrStop<Reply> {
    word(value as u64)
}

fn pair(bits: u128) -> OrStop<Reply> {
    Ok(Reply::Values(eval::split(bits).map(Value::new)))
}

/// The `__int128` or `long double` that starts at this argument.
fn wide(args: &[Value], index: usize) -> u128 {
    eval::join(args[index].bits, args[index + 1].bits)
}

impl<'o> Runtime<'o> {
    pub const BYTES_PER_STEP: u64 = 32;

    pub fn new(
        options: &Options,
        stdout: &'o mut dyn Write,
        stderr: &'o mut dyn Write,
    ) -> Runtime<'o> {
        Runtime {
            memory: FlatMemory::new(options),
            steps_left: options.max_steps,
            exit_handlers: Vec::new(),
            skips_handlers: false,
            streams: [stdout, stderr],
            input: input::Input::new(options.stdin.as_deref()),
            max_steps: options.max_steps,
            output_left: options.max_output_bytes,
            program_name: options
                .args
                .first()
                .and_then(|path| path.rsplit('/').next())
                .unwrap_or("")
                .into(),
            heap: heap::Heap::default(),
            statics: FxHashMap::default(),
            next_token: Value::default(),
            random: stdlib::Random::new(1),
        }
    }

    /// Counts work on this many bytes against the budget.
    pub fn charge(&mut self, bytes: u64) -> OrStop {
        spend(&mut self.steps_left, bytes / Self::BYTES_PER_STEP)
    }

    pub fn copy(&mut self, to: Value, from: Value, length: Value) -> OrStop {
        self.memory.copy(to, from, length.known("an address")?)?;
        self.charge(length.bits)
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: Value) -> OrStop {
        self.memory.fill(to, byte, length.known("an address")?)?;
        self.charge(length.bits)
    }

    /// The address of one of the library's variables.
    pub fn data(&mut self, name: &str) -> OrStop<Option<Value>> {
        if let Some(accessor) = name
            .strip_suffix("()")
            .and_then(routine)
            .filter(|it| it.params.is_empty())
            && let Reply::Values([address, _]) = (accessor.run)(self, &[])?
        {
            return Ok(Some(address));
        }
        let guard = (name == Protector::GUARD).then_some(hardening::GUARD);
        let word = stdio::stream_named(name).or(guard);
        word.map(|word| self.memory.add_bytes(&word.to_le_bytes()))
            .transpose()
    }

    fn static_object(
        &mut self,
        name: &'static str,
        make: impl FnOnce(&mut FlatMemory) -> OrStop<Value>,
    ) -> OrStop<Value> {
        if let Some(&pointer) = self.statics.get(name) {
            return Ok(pointer);
        }
        let pointer = make(&mut self.memory)?;
        self.statics.insert(name, pointer);
        Ok(pointer)
    }

    fn errno(&mut self) -> OrStop<Value> {
        self.static_object("errno", |memory| memory.add_static(4, 4))
    }

    fn set_errno(&mut self, code: u64) -> OrStop {
        let errno = self.errno()?;
        self.memory.store(errno, Type::I32, Value::new(code))
    }

    /// A string of at most `limit` bytes, without its terminator.
    fn bounded_string(&mut self, from: Value, limit: u64) -> OrStop<Vec<u8>> {
        let text = self
            .memory
            .read_until(from, limit, |byte| byte == 0)?
            .to_vec();
        self.charge(4 * text.len() as u64)?;
        Ok(text)
    }

    fn string(&mut self, from: Value) -> OrStop<Vec<u8>> {
        self.bounded_string(from, u64::MAX)
    }

    fn write_string(&mut self, to: Value, text: &[u8]) -> OrStop {
        self.memory.write_bytes(to, &[text, &[0]].concat())
    }
}
