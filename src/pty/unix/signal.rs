//! Sends signals, and never to init, to everyone, or to the test and its process group.

use std::io;

use libc::pid_t;
use nix::errno::Errno;
use nix::unistd::{getpgrp, getpid};

use super::table::{self, Process};

/// A stopped process acts on the hang-up only once it is continued.
pub(super) const HANG_UP: [i32; 2] = [libc::SIGHUP, libc::SIGCONT];

/// 0 and negative pids mean whole groups, and 1 is init.
fn may_signal(pid: pid_t) -> bool {
    pid > 1 && pid != getpid().as_raw() && table::group_of(pid) != Some(getpgrp().as_raw())
}

/// Fails for a pid that may be neither signalled nor traced.
pub(super) fn check(pid: pid_t) -> io::Result<()> {
    let refusal = || io::Error::other(format!("pid {pid} is not a child on a terminal"));
    may_signal(pid).then_some(()).ok_or_else(refusal)
}

/// `killpg` takes 0 for the caller's group, and 1 for every process.
fn may_signal_group(group: pid_t) -> bool {
    group > 1 && group != getpgrp().as_raw()
}

/// Signals a process whose pid cannot be reused meanwhile. It is no error if the process is gone.
pub(super) fn to_pid(pid: pid_t, signal: i32) -> io::Result<()> {
    check(pid)?;
    // SAFETY: it takes no pointers.
    unless_gone(Errno::result(unsafe { libc::kill(pid, signal) }).map(drop))
}

/// Signals a process whose pid may have been reused, if `is_it` finds that the pid still names it.
pub(super) fn to_pid_if(pid: pid_t, signals: &[i32], is_it: impl Fn() -> bool) -> io::Result<()> {
    // The handle is opened before the check, so it cannot name a later process with the same pid.
    let handle = table::handle(pid);
    let send = |&signal| match &handle {
        #[cfg(target_os = "linux")]
        Some(handle) if may_signal(pid) => unless_gone(table::signal(handle, signal)),
        _ => to_pid(pid, signal),
    };
    if is_it() {
        signals.iter().try_for_each(send)
    } else {
        Ok(())
    }
}

/// Signals a traced process, or one thread of it, as a timer with this value would.
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub(super) fn from_timer(
    pid: pid_t,
    thread: Option<pid_t>,
    signal: i32,
    value: u64,
) -> io::Result<()> {
    check(pid)?;
    // A `siginfo_t` has the signal in its first word, the code in its second, and the value in its fourth.
    let mut info = [0_u64; 16];
    info[..4].copy_from_slice(&[signal as u64, u64::from(libc::SI_TIMER as u32), 0, value]);
    // SAFETY: the array has the size of the `siginfo_t` that these calls read.
    let sent = unsafe {
        match thread {
            Some(thread) => libc::syscall(libc::SYS_rt_tgsigqueueinfo, pid, thread, signal, &info),
            None => libc::syscall(libc::SYS_rt_sigqueueinfo, pid, signal, &info),
        }
    };
    match Errno::result(sent) {
        // The queue is full of signals that the process does not take.
        Err(Errno::EAGAIN) => Ok(()),
        sent => unless_gone(sent.map(drop)),
    }
}

pub(super) fn to_process(process: &Process, signals: &[i32]) -> io::Result<()> {
    to_pid_if(process.pid, signals, || process.is_alive())
}

/// The kernel signals a group in one step, so that no member can escape by forking. It tells whether any
/// took the signal.
pub(super) fn to_group(group: pid_t, signal: i32) -> bool {
    // SAFETY: it takes no pointers.
    may_signal_group(group) && unsafe { libc::killpg(group, signal) } == 0
}

/// Whether the group has any member, even one that takes no signal. Nothing is sent.
pub(super) fn group_exists(group: pid_t) -> bool {
    // SAFETY: it takes no pointers.
    may_signal_group(group) && Errno::result(unsafe { libc::killpg(group, 0) }) != Err(Errno::ESRCH)
}

/// Whether the process is another user's. Nothing is sent.
pub(super) fn is_refused(pid: pid_t) -> bool {
    to_pid(pid, 0).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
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
    fn a_group_exists_until_its_last_member_is_reaped() {
        use std::os::unix::process::CommandExt;
        let mut command = std::process::Command::new("cat");
        let command = command.stdin(std::process::Stdio::piped());
        let mut member = command.process_group(0).spawn().unwrap();
        let group = member.id() as pid_t;
        assert!(group_exists(group));
        member.wait().unwrap();
        assert!(!group_exists(group));
    }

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
