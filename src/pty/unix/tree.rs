//! Finds and signals the child's descendants.
//!
//! Signals go to single processes, never to a group, and only after a check that the pid still
//! names the process that was listed.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use libc::pid_t;
use nix::errno::Errno;
use nix::unistd::{Pid, getpgid, getpgrp, getpid, getsid};

use super::{poll, table};
use crate::pty::{Deadline, KILL_LIMIT};

/// A live process. A pid and a start time name it for good.
#[derive(Clone, Debug)]
pub(super) struct Process {
    pub(super) pid: pid_t,
    pub(super) started: u64,
    pub(super) parent: pid_t,
    pub(super) busy: bool,
    pub(super) name: String,
}

impl Process {
    fn is_alive(&self) -> bool {
        table::process(self.pid).is_some_and(|now| now.started == self.started)
    }
}

/// The descendants of `root` that were alive when last listed.
#[derive(Clone)]
pub(super) struct Tree {
    root: pid_t,
    members: Vec<Process>,
}

impl Tree {
    pub(super) fn new(root: pid_t) -> Self {
        Self {
            root,
            members: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Lists every member of the root's session, and of each session that a member started.
    ///
    /// A process leaves its parent's session only by leading a new one, so only leaders need their
    /// parent looked up, which is the costly part.
    pub(super) fn discover(&mut self) {
        let mut ours = HashSet::from([self.root]);
        for member in &self.members {
            let session = session_of(member.pid);
            ours.extend(session.filter(|_| member.is_alive()));
        }
        let mut sessions = HashMap::new();
        let mut leaders = Vec::new();
        for pid in table::pids() {
            let Some(session) = session_of(pid) else {
                continue;
            };
            sessions.insert(pid, session);
            if session == pid && pid != self.root {
                leaders.extend(table::process(pid));
            }
        }
        while let Some(index) = leaders.iter().position(|leader| {
            sessions
                .get(&leader.parent)
                .is_some_and(|session| ours.contains(session))
        }) {
            ours.insert(leaders.swap_remove(index).pid);
        }
        ours.retain(|&session| Some(session) != session_of(0));
        self.members.clear();
        for (pid, session) in sessions {
            if ours.contains(&session) && pid != self.root {
                // Asked again, in case the pid changed hands before its start time was read.
                let process = table::process(pid);
                self.members.extend(
                    process.filter(|_| {
                        session_of(pid).is_some_and(|now| now == session || now == pid)
                    }),
                );
            }
        }
    }

    /// Stops every descendant, so that none can fork away between the listing and the kill.
    pub(super) fn freeze(&mut self) {
        let (mut stopped, limit) = (HashSet::new(), Deadline::after(KILL_LIMIT));
        loop {
            self.discover();
            self.signal(libc::SIGSTOP);
            let before = stopped.len();
            stopped.extend(
                self.members
                    .iter()
                    .map(|member| (member.pid, member.started)),
            );
            if stopped.len() == before || limit.has_passed() {
                return;
            }
        }
    }

    /// A member that is gone, or that belongs to another user, is passed over.
    pub(super) fn signal(&self, signal: i32) {
        for member in &self.members {
            // Opened before the check, a handle cannot come to mean another process.
            let handle = table::handle(member.pid);
            if may_signal(member.pid) && member.is_alive() {
                let _ = match handle {
                    #[cfg(target_os = "linux")]
                    Some(handle) => table::signal(&handle, signal),
                    _ => send(member.pid, signal),
                };
            }
        }
    }

    pub(super) fn await_exit(&self, deadline: Deadline) {
        for member in &self.members {
            let handle = table::handle(member.pid);
            while member.is_alive() && !deadline.has_passed() {
                let _ = match &handle {
                    Some(handle) => poll::any(&mut [poll::readable(handle.as_fd())], deadline),
                    // Without a handle, the exit of a process that is not our child raises no event.
                    None => poll::any(&mut [], Deadline::after(Duration::from_millis(2))),
                };
            }
        }
    }
}

/// The live members of a process group.
pub(super) fn group(group: Pid) -> Vec<Process> {
    let mut pids = table::pids();
    pids.retain(|&pid| getpgid(Some(Pid::from_raw(pid))) == Ok(group));
    pids.into_iter().filter_map(table::process).collect()
}

/// Kernel threads, init and processes from outside the pid namespace give `None`.
fn session_of(pid: pid_t) -> Option<pid_t> {
    let session = getsid(Some(Pid::from_raw(pid))).ok()?.as_raw();
    (session > 1).then_some(session)
}

/// 0 and negative pids mean whole groups, and 1 is init.
fn may_signal(pid: pid_t) -> bool {
    let pid = Pid::from_raw(pid);
    pid.as_raw() > 1 && pid != getpid() && getpgid(Some(pid)) != Ok(getpgrp())
}

pub(super) fn send(pid: pid_t, signal: i32) -> io::Result<()> {
    if !may_signal(pid) {
        return Err(io::Error::other(format!(
            "pid {pid} is not a child on a terminal"
        )));
    }
    // SAFETY: it takes no pointers.
    Errno::result(unsafe { libc::kill(pid, signal) })?;
    Ok(())
}

pub(super) fn unless_gone(error: io::Error) -> io::Result<()> {
    if error.raw_os_error() == Some(libc::ESRCH) {
        Ok(())
    } else {
        Err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_init_and_the_test_itself_are_never_signalled() {
        let group = getpgrp().as_raw();
        for pid in [0, 1, -1, -group, std::process::id() as pid_t] {
            assert!(!may_signal(pid), "{pid}");
        }
    }

    #[test]
    fn a_pid_with_another_start_time_is_another_process() {
        let own = table::process(std::process::id() as pid_t).unwrap();
        assert!(own.is_alive());
        assert!(
            !Process {
                started: own.started + 1,
                ..own
            }
            .is_alive()
        );
    }
}
