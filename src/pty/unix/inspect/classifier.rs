//! Turns what a scan saw into what the tree is doing.

use std::time::Duration;

use libc::pid_t;

use super::descriptor::{FdTarget, FileId, WatchedFd};
use super::scan::{Scan, Thread, ThreadStatus};
use super::sockets::{Peer, Sockets};
use super::syscall::{Timeout, WaitKind};
use crate::pty::activity::ThreadRuns;
use crate::pty::time::Timetable;
use crate::pty::unix::Backend;
use crate::pty::unix::settings::TerminalSettings;
use crate::pty::unix::table::{group_of, session_of};
use crate::pty::{Activity, Doing, Doubt, Timer, Worker};

/// A longer sleep is not taken for a pause between two checks for keys.
const LONGEST_NAP: Duration = Duration::from_millis(500);

/// A scan, with the facts about the terminal and the sockets that are needed to classify it.
pub(super) struct Classifier<'a> {
    backend: &'a Backend,
    pub(super) scan: &'a Scan,
    pub(super) sockets: &'a Sockets,
    pub(super) keeper: pid_t,
    pub(super) terminal: Option<FileId>,
    settings: Option<TerminalSettings>,
    /// An error means that the system does not tell.
    foreground: nix::Result<Option<pid_t>>,
    /// What a virtual clock knows. It is taken after the scan, so it covers whatever the tracer did meanwhile.
    timetable: Option<Timetable>,
}

impl<'a> Classifier<'a> {
    pub(super) fn new(backend: &'a Backend, scan: &'a Scan, sockets: &'a Sockets) -> Self {
        let device = &backend.device;
        Self {
            backend,
            scan,
            sockets,
            keeper: backend.child.keeper.pid,
            terminal: device.slave.metadata().ok().map(FileId::from),
            settings: device.settings().ok(),
            foreground: device.foreground_group(),
            timetable: backend.clock().map(|clock| clock.timetable()),
        }
    }

    pub(super) fn activity(&self) -> Activity {
        let scan = self.scan;
        let mut activity = Activity::only(Doing::Working, None);
        for (index, thread) in scan.threads.iter().enumerate() {
            let doing = self.doing(thread);
            // Among equals the last is taken: a shell only waits for the command below it.
            if index == 0 || doing <= activity.doing {
                activity.doing = doing;
                let is_descendant = thread.pid != self.backend.child.pid;
                activity.descendant = is_descendant.then(|| thread.name.clone());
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
        let is_tracer_busy = self.timetable.as_ref().is_some_and(|it| it.is_busy);
        if (scan.saw_an_exit || is_tracer_busy) && activity.doing != Doing::Working {
            activity.doing = Doing::Working;
            activity.descendant = None;
        }
        let no_foreground = Doubt::Missing("the terminal's foreground job");
        let no_foreground = self.foreground.is_err().then_some(no_foreground);
        activity.doubt = activity.doubt.or(scan.doubt).or(no_foreground);
        activity.is_alone = scan.is_alone;
        match &self.timetable {
            Some(timetable) => self.add_virtual_timers(timetable, &mut activity),
            None => activity.timer_signals.clone_from(&scan.timer_signals),
        }
        let relay = scan.threads.iter().find_map(|thread| match activity.doing {
            Doing::Sleeping | Doing::Napping(_) if self.may_be_client(thread) => {
                Some(Doubt::Server)
            }
            Doing::WaitingForInput if relays_to_a_terminal(thread) => Some(Doubt::SecondTerminal),
            _ => None,
        });
        if relay.is_some() {
            activity.doing = Doing::Unknown;
            activity.doubt = relay;
        }
        activity
    }

    /// A virtual clock knows the timers that send a signal, so there is no need to guess at them.
    fn add_virtual_timers(&self, timetable: &Timetable, activity: &mut Activity) {
        activity
            .timers
            .extend(timetable.alarms.iter().map(|&(id, alarm)| Timer {
                at_most: alarm.left,
                at_least: alarm.left,
                doing: Doing::Sleeping,
                thread: ThreadRuns {
                    id,
                    runs: 0,
                    queued: 0,
                },
            }));
        activity.has_second_terminal = self.scan.threads.iter().any(relays_to_a_terminal);
        activity.real_timeout = self.scan.threads.iter().find_map(|thread| {
            let is_timed = |it: &WatchedFd| {
                let option = if it.reads { libc::SO_RCVTIMEO } else { libc::SO_SNDTIMEO };
                matches!(it.target, FdTarget::Socket(inode) if timetable.timed_sockets.contains(&(inode, option)))
            };
            if thread.wait()?.call.is_direct() && thread.watches().iter().any(is_timed) {
                return Some("a socket's SO_RCVTIMEO or SO_SNDTIMEO");
            }
            let is_real = |timeout| !matches!(timeout, Timeout::Virtual(_));
            self.timeouts(thread).any(is_real).then_some("the terminal's VTIME")
        });
    }

    /// Whether the pipe stands for a `timerfd` under a virtual clock.
    pub(super) fn is_timer(&self, inode: u64) -> bool {
        (self.timetable.as_ref()).is_some_and(|it| it.files.contains_key(&inode))
    }

    /// Whether the session itself has the other end of the pipe.
    pub(super) fn is_our_pipe(&self, inode: u64) -> bool {
        let pipes = &self.backend.pipes;
        self.is_timer(inode) || pipes.is_input(inode) || pipes.is_output(inode)
    }

    fn doing(&self, thread: &Thread) -> Doing {
        let is_in_foreground = || self.is_in_foreground(thread.pid);
        let awaits_tracer = |timetable: &Timetable| !timetable.stopped.contains(&thread.runs.id);
        let wait = match &thread.status {
            ThreadStatus::AtWork(_) => return Doing::Working,
            ThreadStatus::Stopped if self.timetable.as_ref().is_some_and(awaits_tracer) => {
                return Doing::Working;
            }
            ThreadStatus::Stopped => return Doing::Stopped,
            ThreadStatus::Hidden(_) if is_in_foreground() => return Doing::Unknown,
            ThreadStatus::Hidden(_) => return Doing::Sleeping,
            ThreadStatus::Waiting(wait) => wait,
        };
        let doings = wait.watches.iter();
        let doing = doings.map(|watch| self.doing_with(watch, thread.pid)).min();
        let is_nap = |timeout| match timeout {
            Timeout::Lasts(length) | Timeout::Left(length, _) => length <= LONGEST_NAP,
            Timeout::Virtual(timer) => timer.length <= LONGEST_NAP,
            Timeout::Unknown => false,
        };
        match (doing.unwrap_or(Doing::Sleeping), self.foreground) {
            (Doing::Sleeping, _) if wait.is_opaque() && is_in_foreground() => Doing::Unknown,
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
        let Backend { device, pipes, .. } = self.backend;
        let is_blocked_write = watch.writes && !watch.is_edge_triggered;
        let is_blocked_read = watch.reads && !watch.is_edge_triggered;
        match watch.target {
            FdTarget::Pipe(inode) if is_blocked_write && pipes.is_output(inode) => Doing::Working,
            // We are about to write more, or to close the pipe.
            FdTarget::Pipe(inode) if is_blocked_read && pipes.is_input(inode) => Doing::Working,
            target if !self.is_terminal(target, pid) => Doing::Sleeping,
            _ if is_blocked_write && device.master.is_stopped() => Doing::Held,
            _ if is_blocked_write => Doing::Working,
            _ if watch.reads && self.is_in_foreground(pid) => Doing::WaitingForInput,
            _ => Doing::Sleeping,
        }
    }

    pub(super) fn is_terminal(&self, target: FdTarget, pid: pid_t) -> bool {
        match target {
            FdTarget::Device(device) => Some(device) == self.terminal,
            FdTarget::ControllingTerminal => session_of(pid) == Some(self.keeper),
            _ => false,
        }
    }

    /// Job control does not apply to a process that has left the terminal's process session.
    fn is_in_foreground(&self, pid: pid_t) -> bool {
        let foreground = self.foreground.ok();
        session_of(pid) != Some(self.keeper) || foreground.is_none_or(|it| group_of(pid) == it)
    }

    fn is_connection(&self, watch: &WatchedFd) -> bool {
        let peer = self.sockets.peer(watch.target);
        (watch.reads || watch.writes)
            && matches!(peer, Some(Peer::Outside | Peer::Unknown | Peer::Network))
    }

    /// A client such as tmux passes the terminal over a socket to a server outside the tree, which
    /// sets raw mode and does the reading. A peer that is not known is taken to be in the tree if it
    /// can be, since a program that waits for its own child is not idle.
    fn may_be_client(&self, thread: &Thread) -> bool {
        let has_peer = |peer| {
            let mut reads = thread.watches().iter().filter(|watch| watch.reads);
            reads.any(|watch| self.sockets.peer(watch.target) == Some(peer))
        };
        self.is_raw()
            && (has_peer(Peer::Outside)
                || (has_peer(Peer::Unknown) && !self.sockets.are_held_beside(thread.pid)))
    }

    fn timeouts(&self, thread: &Thread) -> impl Iterator<Item = Timeout> {
        let is_read = thread
            .wait()
            .is_some_and(|wait| wait.call.kind == WaitKind::Read);
        let of_watch = move |watch: &WatchedFd| match watch.target {
            FdTarget::Timerfd(timeout) => timeout,
            FdTarget::Pipe(inode) => self
                .timetable
                .as_ref()?
                .files
                .get(&inode)?
                .map(Timeout::Virtual),
            target if is_read && self.is_terminal(target, thread.pid) => {
                self.settings?.read_timeout().map(Timeout::Lasts)
            }
            _ => None,
        };
        let of_watches = thread.watches().iter().filter_map(of_watch);
        of_watches.chain(match &self.timetable {
            Some(timetable) => timetable
                .waits
                .get(&thread.runs.id)
                .copied()
                .map(Timeout::Virtual),
            None => thread.wait().and_then(|wait| wait.call.timeout),
        })
    }

    /// Bounds the time until the first of the thread's timeouts.
    fn timer(&self, thread: &Thread, doing: Doing) -> Option<Timer> {
        let is_restarted = thread.wait()?.call.is_restarted;
        let not_before = thread.not_before.filter(|_| !is_restarted);
        let waited_at_most = not_before.unwrap_or(self.backend.started).elapsed();
        let bounds = || self.timeouts(thread).map(|it| it.left(waited_at_most));
        Some(Timer {
            at_most: bounds().map(|left| *left.end()).min()?,
            at_least: bounds().map(|left| *left.start()).min()?,
            doing,
            thread: thread.runs,
        })
    }
}

fn doubt_about(thread: &Thread) -> Option<Doubt> {
    match &thread.status {
        ThreadStatus::Hidden(doubt) => Some(*doubt),
        ThreadStatus::Waiting(wait) if wait.is_opaque() => Some(Doubt::UnknownWait),
        ThreadStatus::Waiting(wait) if wait.call.timeout == Some(Timeout::Unknown) => Some(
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
