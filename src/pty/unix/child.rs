//! The child's life: its status, the signals that it and its descendants get, and its end.

use std::io;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use libc::pid_t;
use parking_lot::Mutex;

use super::keeper::Keeper;
use super::signal::{self, HANG_UP};
use super::table::{self, Process, group_of, session_of};
use super::tree::Tree;
use crate::pty::{Deadline, KILL_LIMIT};

pub(super) struct Child {
    pub(super) pid: pid_t,
    pub(super) keeper: Keeper,
    /// A moment just before the child started.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(super) born: Instant,
    /// Signals are sent under this lock, so the keeper is not reaped meanwhile.
    life: Mutex<Life>,
}

struct Life {
    tree: Tree,
    /// Why some descendants may be unknown.
    unlisted: Option<io::Error>,
    /// After a hang-up, the descendants have until then for their last words.
    farewell: Option<Deadline>,
}

impl Child {
    pub(super) fn new(keeper: Keeper, born: Instant, keeps_daemons: bool) -> Self {
        let life = Life {
            tree: Tree::new(keeps_daemons),
            unlisted: None,
            farewell: None,
        };
        Self {
            pid: keeper.child,
            keeper,
            born,
            life: Mutex::new(life),
        }
    }

    /// The news of its exit comes a moment after its pid is free, so the system is asked too.
    fn is_running(&self) -> bool {
        let keeper = self.keeper.pid;
        let has_keeper_for_parent =
            || matches!(table::process(self.pid), Ok(Some(it)) if it.parent == keeper);
        matches!(self.keeper.status(), Ok(None))
            && (session_of(self.pid) == Some(keeper) || has_keeper_for_parent())
    }

    /// The child and its descendants as they are now, parents first, and without daemons.
    pub(super) fn processes(&self) -> Vec<Process> {
        let mut tree = Tree::new(true);
        let _ = tree.discover(&self.keeper);
        tree.members().to_vec()
    }

    fn discover(&self, life: &mut Life) {
        if let Err(error) = life.tree.discover(&self.keeper) {
            life.unlisted = Some(error);
        }
    }

    fn signal_child(&self, signals: &[i32]) -> io::Result<()> {
        signal::to_pid_if(self.pid, signals, || self.is_running())
    }

    /// `SIGCONT` goes to the whole job, as Ctrl-Z does.
    pub(super) fn signal(&self, signal: i32) -> io::Result<()> {
        let mut life = self.life.lock();
        // Where orphans are not adopted, a descendant in another session can only be traced while its parent lives.
        self.discover(&mut life);
        if signal == libc::SIGCONT && self.is_running() && signal::to_group(self.pid, signal) {
            return Ok(());
        }
        self.signal_child(&[signal])
    }

    /// Tells whether there may have been anyone left to hang up on.
    ///
    /// The terminal stays open: last words can still be read, and a line editor sees no
    /// end-of-file, which would submit a half-typed line.
    pub(super) fn hang_up(&self, grace: Duration) -> io::Result<bool> {
        let mut life = self.life.lock();
        self.keeper.resume();
        self.discover(&mut life);
        life.farewell = Some(Deadline::after(grace.min(KILL_LIMIT)));
        let is_running = self.is_running();
        let members = life.tree.members();
        let outcome = self.signal_child(&HANG_UP);
        for member in members
            .iter()
            .filter(|it| !is_running || it.pid != self.pid)
        {
            let _ = signal::to_process(member, &HANG_UP);
        }
        outcome.map(|()| is_running || life.unlisted.is_some() || !members.is_empty())
    }

    /// Does `close` to the terminal, and hangs up on the child's job and on the one in the foreground, as a
    /// shell would. They are stopped meanwhile, so they meet both at once, as if the kernel had done both.
    /// `close` is told whether a process is another user's.
    pub(super) fn hang_up_jobs<T>(
        &self,
        foreground: Option<pid_t>,
        close: impl FnOnce(bool) -> T,
    ) -> T {
        let mut life = self.life.lock();
        self.keeper.resume();
        self.discover(&mut life);
        let members = life.tree.members();
        let has_member = |&job: &pid_t| {
            let mut ours =
                (members.iter()).filter(|it| session_of(it.pid) == Some(self.keeper.pid));
            ours.any(|it| group_of(it.pid) == Some(job))
        };
        let own = Some(self.pid).filter(|job| self.is_running() || has_member(job));
        let other = foreground.filter(|&job| job != self.pid && has_member(&job));
        // A shell is stopped before its job and continued after it, so it never sees that stopped.
        for job in [own, other].into_iter().flatten() {
            signal::to_group(job, libc::SIGSTOP);
        }
        let closed = close(self.is_any_foreign(&life));
        for job in [other, own].into_iter().flatten() {
            for signal in HANG_UP {
                signal::to_group(job, signal);
            }
        }
        closed
    }

    pub(super) fn kill(&self) -> io::Result<()> {
        let mut life = self.life.lock();
        self.keeper.resume();
        if let Err(error) = life.tree.kill(&self.keeper) {
            life.unlisted = Some(error);
        }
        // This much can be done without a listing.
        if self.is_running() {
            signal::to_group(self.pid, libc::SIGKILL);
        }
        self.signal_child(&[libc::SIGKILL])
    }

    /// Whether the child or a listed descendant belongs to another user, and so takes no signal from us.
    pub(super) fn has_foreign_process(&self) -> bool {
        self.is_any_foreign(&self.life.lock())
    }

    fn is_any_foreign(&self, life: &Life) -> bool {
        let members = life.tree.members().iter().map(|it| it.pid);
        let mut pids = members.chain(self.is_running().then_some(self.pid));
        pids.any(signal::is_refused)
    }

    /// One of the listed members that is still alive.
    pub(super) fn survivor(&self) -> Option<Process> {
        self.life.lock().tree.survivor()
    }

    /// When the time for last words runs out, if there was a hang-up and it has not yet.
    pub(super) fn farewell(&self) -> Option<Deadline> {
        self.life.lock().farewell.filter(|end| !end.has_passed())
    }

    /// Dismisses the keeper. It gives the child's status, or `None` if that still runs.
    pub(super) fn release(&self) -> io::Result<Option<ExitStatus>> {
        let _life = self.life.lock();
        let finished = self.keeper.finish();
        match self.keeper.status() {
            // The keeper has given up on it too.
            Err(_) if finished.is_ok() => Ok(None),
            status => finished.and(status),
        }
    }

    /// Why some descendants may be unknown.
    pub(super) fn unlisted(&self) -> Option<String> {
        self.life.lock().unlisted.as_ref().map(ToString::to_string)
    }
}
