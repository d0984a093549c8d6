//! The programs' allocator, with which running out of memory is an error message and an exit status.

use crate::cleanup::{clean_up_without_memory, end_process};
use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::{io, thread};

/// What a program says when it runs out, after its name.
pub const OUT_OF_MEMORY: &str = ": error: out of memory\n";

/// mimalloc, since compiling is mostly small allocations, at which it is quicker than the C library.
/// A request that it cannot meet ends the process, where Rust would abort.
#[derive(Debug)]
pub struct Allocator {
    program: &'static str,
    status: AtomicU8,
}

impl Allocator {
    /// For the program of this name, which exits with this status when memory runs out.
    pub const fn new(program: &'static str, status: u8) -> Allocator {
        Allocator {
            program,
            status: AtomicU8::new(status),
        }
    }

    /// Changes that status.
    pub fn exit_with(&self, status: u8) {
        self.status.store(status, Ordering::Relaxed);
    }

    #[inline]
    fn checked(&self, block: *mut u8) -> *mut u8 {
        if block.is_null() {
            self.give_up();
        }
        block
    }

    /// The first thread to come here reports and cleans up, and any other waits for the end.
    /// Cleaning up takes a little memory, and if even that is lacking the thread comes here again.
    #[cold]
    fn give_up(&self) -> ! {
        static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);
        thread_local! {
            static IS_CLEANING_UP: Cell<bool> = const { Cell::new(false) };
        }
        if !HAS_RUN_OUT.swap(true, Ordering::SeqCst) {
            IS_CLEANING_UP.set(true);
            // The standard library's lock on the stream may be held by a thread that is waiting here.
            for text in [self.program, OUT_OF_MEMORY] {
                let _ = rustix::io::write(io::stderr(), text.as_bytes());
            }
            clean_up_without_memory();
        }
        while !IS_CLEANING_UP.get() {
            thread::sleep(std::time::Duration::MAX);
        }
        end_process(self.status.load(Ordering::Relaxed))
    }
}

// SAFETY: each method passes its caller's promises on to mimalloc, and returns that one's block or
// does not return. None unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.checked(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
