//! Sends signals, and never to init, to everyone, or to the test and its process group.

use std::io;

use libc::pid_t;
use nix::errno::Errno;
use nix::unistd::{getpgrp, getpid};

use super::table::{self, Process};

/// 0 and negative pids mean whole groups, and 1 is init.
fn may_signal(pid: pid_t) -> bool {
    pid > 1 && pid != getpid().as_raw() && table::group_of(pid) != Some(getpgrp().as_raw())
}

/// `killpg` takes 0 for the caller's group, and 1 for every process.
fn may_signal_group(group: pid_t) -> bool {
    group > 1 && group != getpgrp().as_raw()
}

/// For the child, whose pid cannot change hands until it is reaped. One that is gone is no error.
pub(super) fn to_pid(pid: pid_t, signal: i32) -> io::Result<()> {
    if !may_signal(pid) {
        return Err(io::Error::other(format!(
            "pid {pid} is not a child on a terminal"
        )));
    }
    // SAFETY: it takes no pointers.
    unless_gone(Errno::result(unsafe { libc::kill(pid, signal) }).map(drop))
}

/// For a descendant, after a check that its pid still names it. One that is gone is no error.
pub(super) fn to_process(process: &Process, signal: i32) -> io::Result<()> {
    // Opened before the check, a handle cannot come to mean another process.
    let handle = table::handle(process.pid);
    match handle {
        _ if !process.is_alive() => Ok(()),
        #[cfg(target_os = "linux")]
        Some(handle) if may_signal(process.pid) => unless_gone(table::signal(&handle, signal)),
        _ => to_pid(process.pid, signal),
    }
}

/// The kernel signals a group in one step, so that no member can escape by forking.
pub(super) fn to_group(group: pid_t, signal: i32) {
    if may_signal_group(group) {
        // SAFETY: it takes no pointers.
        unsafe { libc::killpg(group, signal) };
    }
}

fn unless_gone(outcome: nix::Result<()>) -> io::Result<()> {
    match outcome {
        Err(Errno::ESRCH) => Ok(()),
        outcome => Ok(outcome?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_init_and_the_test_itself_are_never_signalled() {
        let group = getpgrp().as_raw();
        for pid in [0, 1, -1, -group, getpid().as_raw()] {
            assert!(!may_signal(pid), "{pid}");
        }
        for group in [0, 1, -1, -group, group] {
            assert!(!may_signal_group(group), "{group}");
        }
    }
}
