//! Signals the tree from within the keeper, which may not allocate a list of it.
//!
//! It asks the kernel about each pid, and takes those in its own process session and its own children. A
//! daemon's descendants become its children in turn, as their parents are killed.

use libc::pid_t;
use nix::unistd::getpid;

use super::children;
use crate::pty::unix::signal;
use crate::pty::unix::table::{self, group_of, session_of};

pub(super) struct Broadcast {
    keeper: pid_t,
    /// The child's process group.
    job: pid_t,
    keeps_daemons: bool,
}

impl Broadcast {
    pub(super) fn new(job: pid_t, keeps_daemons: bool) -> Self {
        Self {
            keeper: getpid().as_raw(),
            job,
            keeps_daemons,
        }
    }

    /// Whether no process is left. A helper can fork and end between the listing of pids and the question about
    /// it, which hides both from a broadcast. The child's group shows them all the same.
    pub(super) fn finds_nobody(&self) -> bool {
        !signal::group_exists(self.job) && self.signal(0) == 0
    }

    /// Gives the sum of the ids that took the signal, by which two broadcasts can be compared. As with `kill`,
    /// 0 only asks who would.
    pub(super) fn signal(&self, signal: i32) -> i64 {
        // The child's group can be signalled even where pids cannot be listed. That the keeper has a child in
        // the group shows that its id has not been reused.
        let has_job = children::has(libc::P_PGID, self.job) && signal::to_group(self.job, signal);
        let mut sum = if has_job { self.job.into() } else { 0 };
        table::for_each_pid(|pid| {
            let is_ours = session_of(pid) == Some(self.keeper)
                || (!self.keeps_daemons && children::has(libc::P_PID, pid));
            if !is_ours || pid == self.keeper || (has_job && group_of(pid) == Some(self.job)) {
                return;
            }
            if let (libc::SIGKILL, Some(group)) = (signal, group_of(pid)) {
                signal::to_group(group, signal);
            }
            // SAFETY: it takes no pointers.
            if unsafe { libc::kill(pid, signal) } == 0 {
                sum += i64::from(pid);
            }
        });
        sum
    }
}
