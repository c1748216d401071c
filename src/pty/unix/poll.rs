//! `poll` with a deadline.

use std::io;
use std::os::fd::RawFd;

use super::check;
use crate::pty::Deadline;

/// Waits until any descriptor has its event, and tells which do. At the deadline none does.
pub(super) fn any<const N: usize>(
    watched: [(RawFd, libc::c_short); N],
    deadline: Deadline,
) -> io::Result<[bool; N]> {
    // Plain loops: this runs for every read, and unoptimised iterators cost more than the call.
    let mut entries = [libc::pollfd {
        fd: -1,
        events: 0,
        revents: 0,
    }; N];
    let mut index = 0;
    while index < N {
        (entries[index].fd, entries[index].events) = watched[index];
        index += 1;
    }
    loop {
        let millis = deadline
            .remaining()
            .as_micros()
            .div_ceil(1000)
            .try_into()
            .unwrap_or(-1);
        // SAFETY: the pointer and the count describe `entries`.
        match check(unsafe { libc::poll(entries.as_mut_ptr(), N as libc::nfds_t, millis) }) {
            Ok(_) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    let mut ready = [false; N];
    while index > 0 {
        index -= 1;
        ready[index] = entries[index].revents != 0;
    }
    Ok(ready)
}
