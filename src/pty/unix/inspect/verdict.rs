//! Turns what a scan saw into what the tree is doing.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use libc::pid_t;

use super::descriptor::{FdTarget, FileId, WatchedFd};
use super::scan::{Scan, Thread, ThreadStatus, Wait};
use super::sockets::{Peer, Sockets};
use super::syscall::{Timeout, WaitKind};
use crate::pty::unix::child::Child;
use crate::pty::unix::device::Device;
use crate::pty::unix::pipes::Pipes;
use crate::pty::unix::settings::TerminalSettings;
use crate::pty::unix::table::{group_of, session_of};
use crate::pty::{Activity, Doing, Doubt, Source, Timer, Worker};

/// A longer sleep is not taken for a pause between two checks for keys.
const LONGEST_NAP: Duration = Duration::from_millis(500);

/// The terminal and the pipes that the tree was given, and where its sockets lead.
pub(super) struct Surroundings<'a> {
    child: &'a Child,
    device: &'a Device,
    pipes: &'a Pipes,
    pub(super) sockets: &'a Sockets,
    pub(super) terminal: Option<FileId>,
    settings: Option<TerminalSettings>,
    /// An error means that the system does not tell.
    foreground: nix::Result<Option<pid_t>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(
        child: &'a Child,
        device: &'a Device,
        pipes: &'a Pipes,
        sockets: &'a Sockets,
    ) -> Self {
        Self {
            child,
            device,
            pipes,
            sockets,
            terminal: device.slave.metadata().ok().map(FileId::from),
            settings: device.settings().ok(),
            foreground: device.foreground_group(),
        }
    }

    pub(super) fn judge(&self, scan: &Scan) -> Activity {
        let mut activity = Activity::only(Doing::Working, None);
        let mut telling: Option<(Doing, &Thread)> = None;
        for thread in &scan.threads {
            let doing = self.doing(thread);
            // Among equals the last is taken: a shell only waits for the command below it.
            if telling.is_none_or(|(first, _)| doing <= first) {
                telling = Some((doing, thread));
            }
            activity.doubt = activity.doubt.or(doubt_about(thread));
            activity.timers.extend(self.timer(thread, doing));
            activity.awaits_socket |= thread.watches().iter().any(|it| self.is_connection(it));
            activity.has_reader |= doing == Doing::WaitingForInput;
            if let ThreadStatus::AtWork(Some(writes)) = thread.status {
                let id = thread.runs.id;
                activity.workers.push(Worker { id, writes });
            }
            activity.threads.push(thread.runs);
        }
        activity.doubt = activity.doubt.or(scan.doubt);
        if self.foreground.is_err() {
            let doubt = Doubt::Missing("the terminal's foreground job");
            activity.doubt.get_or_insert(doubt);
        }
        activity.is_alone = scan.is_alone;
        activity.timer_signals.clone_from(&scan.timer_signals);
        if let Some((doing, thread)) =
            telling.filter(|it| it.0 == Doing::Working || !scan.saw_an_exit)
        {
            activity.doing = doing;
            activity.descendant = (thread.pid != self.child.pid).then(|| thread.name.clone());
        }
        let relay = scan.threads.iter().find_map(|thread| match activity.doing {
            Doing::Sleeping | Doing::Napping(_) => {
                self.may_be_served(thread).then_some(Doubt::Server)
            }
            Doing::WaitingForInput => relays_to_a_terminal(thread).then_some(Doubt::SecondTerminal),
            _ => None,
        });
        if relay.is_some() {
            (activity.doing, activity.doubt) = (Doing::Unknown, relay);
        }
        activity
    }

    fn doing(&self, thread: &Thread) -> Doing {
        let is_in_foreground = || self.is_in_foreground(thread.pid);
        let wait = match &thread.status {
            ThreadStatus::AtWork(_) => return Doing::Working,
            ThreadStatus::Stopped => return Doing::Stopped,
            ThreadStatus::Hidden(_) if is_in_foreground() => return Doing::Unknown,
            ThreadStatus::Hidden(_) => return Doing::Sleeping,
            ThreadStatus::Waiting(wait) => wait,
        };
        let doings = wait.watches.iter();
        let doing = doings.map(|watch| self.doing_with(watch, thread.pid)).min();
        let is_nap = |timeout| match timeout {
            Timeout::Lasts(length) | Timeout::Left(length, _) => length <= LONGEST_NAP,
            Timeout::Unknown => false,
        };
        match (doing.unwrap_or(Doing::Sleeping), self.foreground) {
            (Doing::Sleeping, _) if is_opaque(wait) && is_in_foreground() => Doing::Unknown,
            (Doing::Sleeping, Ok(Some(group)))
                if self.timeouts(thread).any(is_nap) && self.is_raw() && is_in_foreground() =>
            {
                Doing::Napping(group)
            }
            (doing, _) => doing,
        }
    }

    fn is_raw(&self) -> bool {
        (self.settings).is_some_and(|settings| !settings.discipline().line_mode)
    }

    fn doing_with(&self, watch: &WatchedFd, pid: pid_t) -> Doing {
        let is_blocked_write = watch.writes && !watch.is_edge_triggered;
        match watch.target {
            FdTarget::Pipe(inode) if is_blocked_write && self.is_output_pipe(inode) => {
                Doing::Working
            }
            // We are about to write more, or to close the pipe.
            FdTarget::Pipe(inode)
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

    pub(super) fn is_terminal(&self, target: FdTarget, pid: pid_t) -> bool {
        match target {
            FdTarget::Device(device) => Some(device) == self.terminal,
            FdTarget::ControllingTerminal => session_of(pid) == Some(self.child.keeper.pid),
            _ => false,
        }
    }

    /// Job control does not apply to a process that has left the terminal's process session.
    fn is_in_foreground(&self, pid: pid_t) -> bool {
        session_of(pid) != Some(self.child.keeper.pid)
            || self
                .foreground
                .ok()
                .is_none_or(|group| group_of(pid) == group)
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

    fn is_connection(&self, watch: &WatchedFd) -> bool {
        let peer = self.sockets.peer(watch.target);
        (watch.reads || watch.writes)
            && matches!(peer, Some(Peer::Outside | Peer::Unknown | Peer::Network))
    }

    /// The peers of the thread's Unix sockets that are, or may be, outside the tree.
    fn servers(&self, thread: &Thread) -> impl Iterator<Item = Peer> {
        let reads = thread.watches().iter().filter(|watch| watch.reads);
        let peers = reads.filter_map(|watch| self.sockets.peer(watch.target));
        peers.filter(|peer| matches!(peer, Peer::Outside | Peer::Unknown))
    }

    /// A client such as tmux passes the terminal over a socket to a server outside the tree, which
    /// sets raw mode and does the reading. A peer that is not known is taken to be in the tree if it
    /// can be, since a program that waits for its own child is not idle.
    fn may_be_served(&self, thread: &Thread) -> bool {
        self.is_raw()
            && (self.servers(thread).any(|peer| peer == Peer::Outside)
                || (self.servers(thread).next().is_some()
                    && !self.sockets.are_held_beside(thread.pid)))
    }

    fn timeouts(&self, thread: &Thread) -> impl Iterator<Item = Timeout> {
        let is_read = thread
            .wait()
            .is_some_and(|wait| wait.kind == WaitKind::Read);
        let of_watch = move |watch: &WatchedFd| match watch.target {
            FdTarget::Timerfd(timeout) => timeout,
            target if is_read && self.is_terminal(target, thread.pid) => {
                self.settings?.read_timeout().map(Timeout::Lasts)
            }
            _ => None,
        };
        let of_watches = thread.watches().iter().filter_map(of_watch);
        of_watches.chain(thread.wait().and_then(|wait| wait.timeout))
    }

    fn timer(&self, thread: &Thread, doing: Doing) -> Option<Timer> {
        let is_restarted = thread.wait()?.is_restarted;
        let not_before = thread
            .not_before
            .filter(|_| !is_restarted)
            .unwrap_or(self.child.born);
        let mut timer: Option<Timer> = None;
        for timeout in self.timeouts(thread) {
            let (at_most, at_least) = match timeout {
                Timeout::Lasts(whole) => (whole, whole.saturating_sub(not_before.elapsed())),
                Timeout::Left(left, seen) => {
                    let left = left.saturating_sub(seen.elapsed());
                    (left, left)
                }
                Timeout::Unknown => (Duration::MAX, Duration::ZERO),
            };
            let first = timer.get_or_insert(Timer {
                at_most,
                at_least,
                doing,
                thread: thread.runs,
            });
            first.at_most = first.at_most.min(at_most);
            first.at_least = first.at_least.min(at_least);
        }
        timer
    }
}

fn doubt_about(thread: &Thread) -> Option<Doubt> {
    match &thread.status {
        ThreadStatus::Hidden(doubt) => Some(*doubt),
        ThreadStatus::Waiting(wait) if is_opaque(wait) => Some(Doubt::UnknownWait),
        ThreadStatus::Waiting(wait) if wait.timeout == Some(Timeout::Unknown) => Some(
            Doubt::Missing("the clock that a timer runs on, as in a time namespace"),
        ),
        _ => None,
    }
}

/// A program such as `script` copies to and from a terminal of its own. While the kernel carries bytes
/// through that one, every thread is asleep, and nothing shows that they are on their way.
fn relays_to_a_terminal(thread: &Thread) -> bool {
    (thread.watches().iter()).any(|watch| watch.target == FdTarget::PtyMaster)
}

fn is_opaque(wait: &Wait) -> bool {
    wait.kind == WaitKind::Opaque
        || wait
            .watches
            .iter()
            .any(|watch| watch.target == FdTarget::Opaque)
}
