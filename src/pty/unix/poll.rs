//! `poll` with a deadline.

use std::io;
use std::os::fd::BorrowedFd;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::pty::Deadline;

pub(super) fn readable(descriptor: BorrowedFd<'_>) -> PollFd<'_> {
    PollFd::new(descriptor, PollFlags::POLLIN)
}

pub(super) fn writable(descriptor: BorrowedFd<'_>) -> PollFd<'_> {
    PollFd::new(descriptor, PollFlags::POLLOUT)
}

pub(super) fn fired(watched: PollFd<'_>) -> bool {
    watched.any() != Some(false)
}

/// Waits until any descriptor has its event, and returns `false` if the deadline came first.
pub(super) fn any(watched: &mut [PollFd<'_>], deadline: Deadline) -> io::Result<bool> {
    loop {
        let millis = deadline.remaining().as_micros().div_ceil(1000);
        match poll(watched, millis.try_into().unwrap_or(PollTimeout::NONE)) {
            Err(Errno::EINTR) => {}
            count => return Ok(count? > 0),
        }
    }
}
