//! Turns a failed allocation into an error message and exit status 2, where Rust would abort.
//!
//! The readers check their own allocations and name the file. This covers every other allocation.
//! It needs a custom allocator because `std::alloc::set_alloc_error_hook` is not stable.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::{
        Write, {self},
    },
    sync::atomic::{AtomicBool, Ordering},
};

use sigfold_data::limits;

#[global_allocator]
static ALLOCATOR: ReportingAllocator = ReportingAllocator;

/// Off in a process that only loads the library, such as a Python interpreter.
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// Makes any later failed allocation end the process with a message.
pub fn exit_on_failure() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

struct ReportingAllocator;

fn check_allocation(pointer: *mut u8, byte_count: usize) -> *mut u8 {
    if pointer.is_null()
        && IS_ENABLED.load(Ordering::Relaxed)
        && !limits::is_allocation_recoverable()
    {
        // Neither the formatting nor standard error allocates.
        let _ = writeln!(
            io::stderr(),
            "error: there is not enough memory ({byte_count} more bytes are needed). {}",
            limits::MEMORY_HINT
        );
        std::process::exit(2);
    }
    pointer
}

// SAFETY: each method passes its arguments to `System` and returns its result, or does not return.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for ReportingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check_allocation(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check_allocation(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        check_allocation(unsafe { System.realloc(pointer, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
