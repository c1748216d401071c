//! Gives up the keeper's copy of the test's memory.
//!
//! The two share each page until one writes to it. So a keeper would hold on to all that a large test changes
//! or frees later, and its exit would take as long as the test's own.

use std::mem;
use std::ops::Range;

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::{close, read};

/// A process with fewer resident KiB than this is not worth the search.
const SMALL_KIB: libc::c_long = 64 << 10;
/// Memory is released in pieces of this size. As much is kept around all that the keeper or the C library may
/// need: the stack, the thread-local variables, and both ends of a mapping, which may have merged with a
/// library's.
const PIECE: usize = 1 << 20;

pub(super) fn release_heap() {
    // SAFETY: an `rusage` is plain data, and the call writes one.
    let resident = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss
    };
    if resident < SMALL_KIB {
        return;
    }
    let Ok(maps) = open(c"/proc/self/maps", OFlag::O_RDONLY, Mode::empty()) else {
        return;
    };
    let mut buffer = [0; 8192];
    let mut kept = 0;
    while let Ok(count @ 1..) = read(maps, &mut buffer[kept..]) {
        let mut lines = buffer[..kept + count].rsplit(|&byte| byte == b'\n');
        let unfinished = lines.next().map_or(0, <[u8]>::len);
        lines.filter_map(heap).for_each(discard);
        buffer.copy_within(kept + count - unfinished..kept + count, 0);
        kept = unfinished;
    }
    let _ = close(maps);
}

/// Parses a line such as `7f00-7f80 rw-p 00000000 00:00 0`, which is private memory with no file behind it.
fn heap(line: &[u8]) -> Option<Range<usize>> {
    let (range, rest) = std::str::from_utf8(line).ok()?.split_once(' ')?;
    let (start, end) = range.split_once('-')?;
    let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).ok());
    rest.starts_with("rw-p 00000000 00:00 0 ")
        .then_some(start?..end?)
}

fn discard(mapping: Range<usize>) {
    // SAFETY: the call only gives an address.
    let thread_local = unsafe { libc::__errno_location() };
    let needed = [(&raw const mapping).addr(), thread_local.addr()];
    for start in (mapping.start + PIECE..mapping.end.saturating_sub(2 * PIECE)).step_by(PIECE) {
        let near = start - PIECE..start + 2 * PIECE;
        if !needed.iter().any(|address| near.contains(address)) {
            // SAFETY: the keeper allocates nothing, and reads nothing that the test has allocated.
            unsafe { libc::madvise(start as *mut _, PIECE, libc::MADV_DONTNEED) };
        }
    }
}
