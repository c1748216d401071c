//! `poll` with a deadline.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::table;
use crate::pty::Deadline;

/// How often something is looked at that the system announces no event for.
pub(super) const STEP: Duration = Duration::from_millis(2);

pub(super) fn readable(descriptor: BorrowedFd<'_>) -> PollFd<'_> {
    PollFd::new(descriptor, PollFlags::POLLIN)
}

pub(super) fn writable(descriptor: BorrowedFd<'_>) -> PollFd<'_> {
    PollFd::new(descriptor, PollFlags::POLLOUT)
}

pub(super) fn fired(watched: PollFd<'_>) -> bool {
    watched.any() != Some(false)
}

/// The events that the descriptor has now.
pub(super) fn now(watched: PollFd<'_>) -> Option<PollFlags> {
    let mut watched = [watched];
    any(&mut watched, Deadline::after(Duration::ZERO)).ok()?;
    watched[0].revents()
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

/// Waits a while for a process to exit, or for one of the other events.
pub(super) fn exit_or(
    pid: libc::pid_t,
    others: &[PollFd<'_>],
    deadline: Deadline,
) -> io::Result<bool> {
    let handle = table::handle(pid);
    let mut watched = others.to_vec();
    watched.extend(handle.as_ref().map(|it| readable(it.as_fd())));
    match handle {
        Some(_) => any(&mut watched, deadline),
        None => any(&mut watched, deadline.min(Deadline::after(STEP))),
    }
}
