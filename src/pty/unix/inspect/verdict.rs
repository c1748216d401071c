//! Turns what a scan saw into what the tree is doing.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use libc::pid_t;

use super::descriptor::{self, FileId, Target, Watch};
use super::scan::{Scan, Status, Thread, Wait};
use super::sockets;
use super::syscall::{Kind, Timeout};
use crate::pty::unix::child::Child;
use crate::pty::unix::device::Device;
use crate::pty::unix::pipes::Pipes;
use crate::pty::unix::table::{group_of, session_of};
use crate::pty::{Activity, Doing, Source, Timer};

/// The terminal and the pipes that the tree was given.
pub(super) struct Surroundings<'a> {
    child: &'a Child,
    device: &'a Device,
    pipes: &'a Pipes,
    pub(super) terminal: Option<FileId>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(child: &'a Child, device: &'a Device, pipes: &'a Pipes) -> Self {
        let terminal = device.slave.metadata().ok().map(FileId::from);
        Self {
            child,
            device,
            pipes,
            terminal,
        }
    }

    pub(super) fn judge(&self, scan: &Scan) -> Activity {
        let doings = scan
            .threads
            .iter()
            .map(|thread| (self.doing(thread), thread));
        // Among equals the last is taken: a shell only waits for the command below it.
        let telling = doings.rev().min_by_key(|&(doing, _)| doing);
        let mut activity = match telling {
            Some((doing, thread))
                if doing == Doing::Working || !(scan.saw_an_exit || scan.is_partial) =>
            {
                Activity::only(
                    doing,
                    (thread.pid != self.child.pid).then(|| thread.name.clone()),
                )
            }
            _ if scan.is_partial && !scan.saw_an_exit => Activity::only(Doing::Unknown, None),
            _ => Activity::only(Doing::Working, None),
        };
        let is_in_doubt = |thread| match activity.doing {
            Doing::Sleeping => self.may_be_served(thread),
            Doing::WaitingForInput => relays_to_a_terminal(thread),
            _ => false,
        };
        if scan.threads.iter().any(is_in_doubt) {
            activity.doing = Doing::Unknown;
        }
        activity.timers = scan
            .threads
            .iter()
            .filter_map(|thread| self.timer(thread))
            .collect();
        activity.threads = scan.threads.iter().map(|thread| thread.runs).collect();
        activity
    }

    fn doing(&self, thread: &Thread) -> Doing {
        let wait = match &thread.status {
            Status::AtWork => return Doing::Working,
            Status::Stopped => return Doing::Stopped,
            Status::Hidden => return Doing::Unknown,
            Status::Waiting(wait) => wait,
        };
        let doings = wait
            .watches
            .iter()
            .map(|watch| self.doing_with(watch, thread.pid));
        match doings.min().unwrap_or(Doing::Sleeping) {
            Doing::Sleeping if is_opaque(wait) && self.is_in_foreground(thread.pid) => {
                Doing::Unknown
            }
            doing => doing,
        }
    }

    fn doing_with(&self, watch: &Watch, pid: pid_t) -> Doing {
        let is_blocked_write = watch.writes && !watch.is_edge_triggered;
        match watch.target {
            Target::Pipe(inode) if is_blocked_write && self.is_output_pipe(inode) => Doing::Working,
            // We are about to write more, or to close the pipe.
            Target::Pipe(inode)
                if watch.reads && !watch.is_edge_triggered && self.is_input_pipe(inode) =>
            {
                Doing::Working
            }
            target if !self.is_terminal(target, pid) => Doing::Sleeping,
            _ if is_blocked_write && self.device.master.is_stopped() => Doing::Held,
            _ if is_blocked_write => Doing::Working,
            _ if watch.reads && self.is_in_foreground(pid) => Doing::WaitingForInput,
            _ => Doing::Sleeping,
        }
    }

    pub(super) fn is_terminal(&self, target: Target, pid: pid_t) -> bool {
        match target {
            Target::Device(device) => Some(device) == self.terminal,
            Target::ControllingTerminal => session_of(pid) == Some(self.child.pid),
            _ => false,
        }
    }

    /// Job control does not apply to a process that has left the terminal's process session.
    fn is_in_foreground(&self, pid: pid_t) -> bool {
        session_of(pid) != Some(self.child.pid) || group_of(pid) == self.device.foreground_group()
    }

    fn is_input_pipe(&self, inode: u64) -> bool {
        self.pipes
            .stdin
            .as_ref()
            .is_some_and(|feeder| feeder.inode == inode)
    }

    fn is_output_pipe(&self, inode: u64) -> bool {
        let mut pipes = Source::ALL
            .into_iter()
            .filter_map(|source| self.pipes.outlet(source));
        pipes.any(|pipe| pipe.file().metadata().is_ok_and(|pipe| pipe.ino() == inode))
    }

    /// A client such as tmux passes the terminal over a socket to a server outside the tree, which
    /// sets raw mode and does the reading.
    fn may_be_served(&self, thread: &Thread) -> bool {
        let Status::Waiting(wait) = &thread.status else {
            return false;
        };
        let is_outside = |peer| {
            !descriptor::held_by(&thread.folder)
                .unwrap_or_default()
                .iter()
                .any(|held| held.target == Target::Socket(peer))
        };
        let is_served = |watch: &Watch| matches!(watch.target, Target::Socket(inode) if sockets::peer(inode).is_some_and(is_outside));
        self.device
            .settings()
            .is_ok_and(|settings| !settings.discipline().line_mode)
            && wait.watches.iter().any(is_served)
    }

    fn timer(&self, thread: &Thread) -> Option<Timer> {
        let Status::Waiting(wait) = &thread.status else {
            return None;
        };
        let of_watch = |watch: &Watch| match watch.target {
            Target::Timerfd(left) => left.map(Timeout::EndsIn),
            target if wait.kind == Kind::Read && self.is_terminal(target, thread.pid) => self
                .device
                .settings()
                .ok()?
                .read_timeout()
                .map(Timeout::Lasts),
            _ => None,
        };
        let timeouts = wait.watches.iter().filter_map(of_watch).chain(wait.timeout);
        let mut timer: Option<Timer> = None;
        for timeout in timeouts {
            let (at_most, at_least) = match timeout {
                Timeout::EndsIn(left) => (left, left),
                Timeout::Lasts(whole) => (whole, whole.saturating_sub(self.child.born.elapsed())),
            };
            let first = timer.get_or_insert(Timer {
                at_most: Duration::MAX,
                at_least: Duration::MAX,
                thread: thread.runs,
            });
            first.at_most = first.at_most.min(at_most);
            first.at_least = first.at_least.min(at_least);
        }
        timer
    }
}

/// A program such as `script` copies to and from a terminal of its own. While the kernel carries bytes
/// through that one, every thread is asleep, and nothing shows that they are on their way.
fn relays_to_a_terminal(thread: &Thread) -> bool {
    matches!(&thread.status, Status::Waiting(wait)
        if wait.watches.iter().any(|watch| watch.target == Target::PtyMaster))
}

fn is_opaque(wait: &Wait) -> bool {
    wait.kind == Kind::Opaque
        || wait
            .watches
            .iter()
            .any(|watch| watch.target == Target::Opaque)
}
