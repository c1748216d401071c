//! The child's life: its status, the signals that it and its descendants get, and its end.

use std::io;
use std::process::ExitStatus;

use libc::pid_t;
use parking_lot::{Mutex, MutexGuard};

use super::keeper::Keeper;
use super::signal::{self, HANG_UP};
use super::table::{self, Process, group_of, session_of};
use super::tree::Tree;

/// The child, with its keeper and its descendants.
pub(super) struct Child {
    pub(super) pid: pid_t,
    pub(super) keeper: Keeper,
    /// Signals are sent under this lock, so the keeper is not reaped meanwhile.
    tree: Mutex<Tree>,
}

impl Child {
    pub(super) fn new(keeper: Keeper, keeps_daemons: bool) -> Self {
        Self {
            pid: keeper.child,
            keeper,
            tree: Mutex::new(Tree::new(keeps_daemons)),
        }
    }

    /// The keeper reports the exit a moment after the child's pid is free, so the system is asked too.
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
        tree.update(&self.keeper);
        tree.members().to_vec()
    }

    /// Lists the tree before it is hung up on. A stopped keeper would not report the child's exit.
    fn list_for_hang_up(&self) -> MutexGuard<'_, Tree> {
        let mut tree = self.tree.lock();
        self.keeper.resume();
        tree.update(&self.keeper);
        tree
    }

    fn signal_child(&self, signals: &[i32]) -> io::Result<()> {
        signal::to_pid_if(self.pid, signals, || self.is_running())
    }

    /// `SIGCONT` goes to the whole job, as Ctrl-Z does.
    pub(super) fn signal(&self, signal: i32) -> io::Result<()> {
        let mut tree = self.tree.lock();
        // Where orphans are not adopted, a descendant in another session can only be traced while its parent lives.
        tree.update(&self.keeper);
        if signal == libc::SIGCONT && self.is_running() && signal::to_group(self.pid, signal) {
            return Ok(());
        }
        self.signal_child(&[signal])
    }

    /// Tells whether there may have been anyone left to hang up on.
    ///
    /// The terminal stays open: last words can still be read, and a line editor sees no
    /// end-of-file, which would submit a half-typed line.
    pub(super) fn hang_up(&self) -> io::Result<bool> {
        let tree = self.list_for_hang_up();
        let is_running = self.is_running();
        let outcome = self.signal_child(&HANG_UP);
        let members = tree.members();
        let is_other = |member: &&Process| !is_running || member.pid != self.pid;
        for member in members.iter().filter(is_other) {
            let _ = signal::to_process(member, &HANG_UP);
        }
        outcome.map(|()| is_running || tree.failure().is_some() || !members.is_empty())
    }

    /// Closes the terminal with `close`, and hangs up on the child's job and on the foreground job, as a shell
    /// would. The jobs are stopped meanwhile, so that they see both events at once, as if the kernel had done
    /// both. `close` is told whether a process of the tree is another user's.
    pub(super) fn hang_up_jobs<T>(
        &self,
        foreground: Option<pid_t>,
        close: impl FnOnce(bool) -> T,
    ) -> T {
        let tree = self.list_for_hang_up();
        let is_ours = |member: &&Process| session_of(member.pid) == Some(self.keeper.pid);
        let has_member = |&job: &pid_t| {
            let mut ours = tree.members().iter().filter(is_ours);
            ours.any(|it| group_of(it.pid) == Some(job))
        };
        let own = Some(self.pid).filter(|job| self.is_running() || has_member(job));
        let other = foreground.filter(|&job| job != self.pid && has_member(&job));
        // A shell is stopped before its job and continued after it, so it never sees the job stopped.
        for job in [own, other].into_iter().flatten() {
            signal::to_group(job, libc::SIGSTOP);
        }
        let closed = close(self.is_any_foreign(&tree));
        for job in [other, own].into_iter().flatten() {
            for signal in HANG_UP {
                signal::to_group(job, signal);
            }
        }
        closed
    }

    pub(super) fn kill(&self) -> io::Result<()> {
        let mut tree = self.tree.lock();
        self.keeper.resume();
        tree.kill(&self.keeper);
        // The child's own group can be killed even if the listing has failed.
        if self.is_running() {
            signal::to_group(self.pid, libc::SIGKILL);
        }
        self.signal_child(&[libc::SIGKILL])
    }

    /// Whether the child or a listed descendant belongs to another user, and so takes no signal from us.
    pub(super) fn has_foreign_process(&self) -> bool {
        self.is_any_foreign(&self.tree.lock())
    }

    fn is_any_foreign(&self, tree: &Tree) -> bool {
        let members = tree.members().iter().map(|it| it.pid);
        let mut pids = members.chain(self.is_running().then_some(self.pid));
        pids.any(signal::is_refused)
    }

    /// One of the listed members that is still alive.
    pub(super) fn survivor(&self) -> Option<Process> {
        self.tree.lock().survivor()
    }

    /// Ends the keeper, and gives the child's status, or `None` if the child is still running.
    pub(super) fn release(&self) -> io::Result<Option<ExitStatus>> {
        let _tree = self.tree.lock();
        let finished = self.keeper.finish();
        match self.keeper.status() {
            // The keeper has exited without a status, because it could not kill the child either.
            Err(_) if finished.is_ok() => Ok(None),
            status => finished.and(status),
        }
    }

    /// Why some descendants may be unknown.
    pub(super) fn listing_failure(&self) -> Option<String> {
        self.tree.lock().failure()
    }
}
