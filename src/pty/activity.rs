//! What the child's process tree is doing, as one scan saw it.
//!
//! Threads can hand work to each other while a scan goes from one to the next, so one scan proves
//! nothing. Two scans with nothing run in between prove that all threads slept at the same moment.
// Only Linux tells more than whether something is at work.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::time::Duration;

/// What a thread or the tree is doing. If the threads differ, the case that is listed first stands for the
/// tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doing {
    /// Running, waiting for the disk, or waiting for us to take output or give piped input.
    #[default]
    Working,
    /// Nothing is seen at work, and what could be reading the terminal cannot be seen.
    Unknown,
    /// A write is blocked by Ctrl-S.
    Held,
    WaitingForInput,
    /// Asleep for at most half a second, in this foreground group and outside line mode. It may check
    /// for keys in between.
    Napping(i32),
    Stopped,
    Sleeping,
}

/// The result of one scan.
#[derive(Clone, Debug, Default)]
pub(crate) struct Activity {
    pub(crate) doing: Doing,
    /// The name of the process that `doing` is about, unless that is the child itself.
    pub(crate) descendant: Option<String>,
    /// What the scan could not see. There is always one with `Doing::Unknown`.
    pub(crate) doubt: Option<Doubt>,
    /// One for each sleeping thread whose wait has a timeout.
    pub(crate) timers: Vec<Timer>,
    pub(crate) timer_signals: Vec<TimerSignal>,
    /// A thread waits on a connected socket, other than a pair within the tree.
    pub(crate) awaits_socket: bool,
    /// A thread waits for the terminal's input, whatever the others do.
    pub(crate) has_reader: bool,
    /// The threads that are at work, where the system counts their writes.
    pub(crate) workers: Vec<Worker>,
    pub(crate) threads: Vec<ThreadRuns>,
    /// The tree is one thread, which had no other to hand work to, so no second scan is needed.
    pub(crate) is_alone: bool,
    /// Under a virtual clock, the setting that gives a thread's wait a timeout in real time.
    pub(crate) real_timeout: Option<&'static str>,
    /// Under a virtual clock, a thread waits on a terminal that the tree has made.
    pub(crate) has_second_terminal: bool,
}

/// Why idleness has to be timed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// The system does not show what threads wait for.
    System,
    /// `EXPECTTY_IDLE` says so.
    Chosen,
    /// A process may not be inspected.
    Hidden,
    /// A wait could be for anything, as one on an `io_uring` is.
    UnknownWait,
    /// The keys go on through a second terminal, as under `script`.
    SecondTerminal,
    /// The terminal may have been passed to a server, as by tmux.
    Server,
    /// The kernel does not show this fact, which is named as a noun.
    Missing(&'static str),
}

/// What could wake a sleeping child, other than input and the timeouts of its waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Waker {
    /// It has run since it was seen asleep.
    Work,
    PosixTimer,
    /// The kernel does not show whether it has a POSIX timer.
    HiddenTimers,
    /// A new connection to a socket that it listens on.
    Connection,
    FileChange,
    Socket,
    /// Anything else that another process could signal, named as a noun: a pipe, a lock, shared memory.
    Outside(&'static str),
    /// A process that has lost its parent or left the tree.
    Orphan,
    /// The kernel does not show this fact, which is named as a noun.
    Missing(&'static str),
}

impl Waker {
    /// Whether it could be the answer to something that the child has begun. A child that waits only for
    /// the others has finished.
    pub(crate) fn could_answer(self) -> bool {
        matches!(
            self,
            Self::Work | Self::Socket | Self::Outside(_) | Self::Missing(_)
        )
    }
}

/// A thread, with a count that grows whenever it runs, by about the nanoseconds that it was at work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ThreadRuns {
    pub(crate) id: i32,
    /// It is 0 where the system does not count.
    pub(crate) runs: u64,
    /// The part of that count for which it waited for a processor.
    pub(crate) queued: u64,
}

/// A thread at work, and how many writes it has made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Worker {
    pub(crate) id: i32,
    pub(crate) writes: u64,
}

/// Bounds on the time from the scan until a wait times out. The kernel shows how long most waits
/// are, but not when they began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timer {
    pub(crate) at_most: Duration,
    pub(crate) at_least: Duration,
    /// What this thread alone is doing.
    pub(crate) doing: Doing,
    pub(crate) thread: ThreadRuns,
}

/// A process that is ready for a signal from a timer. Nothing shows whether that timer is running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimerSignal {
    pub(crate) pid: i32,
    /// The signals that it catches, and how many POSIX timers it has. A change may mean a new timer.
    pub(crate) caught: u64,
    pub(crate) posix_timers: Option<usize>,
}

impl Activity {
    /// For a scan that knows nothing of single threads.
    pub(crate) fn only(doing: Doing, descendant: Option<String>) -> Self {
        Self {
            doing,
            descendant,
            doubt: (doing == Doing::Unknown).then_some(Doubt::System),
            ..Self::default()
        }
    }

    /// Leaves out what the threads wait for, so that only as much is left as macOS would show.
    pub(crate) fn without_waits(self) -> Self {
        let seen = match self.doing {
            Doing::Working | Doing::Stopped => Self::only(self.doing, self.descendant),
            _ => Self::only(Doing::Unknown, None),
        };
        Self {
            doubt: Some(Doubt::Chosen),
            threads: self.threads,
            ..seen
        }
    }

    /// Whether the same threads are there, and none has run since the earlier scan. Where the system
    /// does not count runs, only the threads are compared.
    pub(crate) fn nothing_ran_since(&self, earlier: &Self) -> bool {
        self.threads == earlier.threads
    }

    /// How long the threads have been at work, in all, since an earlier scan of the same threads.
    pub(crate) fn work_since(&self, earlier: &Self) -> Option<Duration> {
        let mut nanos = 0;
        for (now, then) in self.threads.iter().zip(&earlier.threads) {
            nanos += (now.id == then.id).then_some(now.runs.saturating_sub(then.runs))?;
        }
        (self.threads.len() == earlier.threads.len()).then(|| Duration::from_nanos(nanos))
    }

    /// How long the threads have been on a processor, in all, since an earlier scan.
    pub(crate) fn running_since(&self, earlier: &Self) -> Duration {
        let total = |it: &Self| it.threads.iter().map(|it| it.runs - it.queued).sum::<u64>();
        Duration::from_nanos(total(self).saturating_sub(total(earlier)))
    }

    /// The longest that one thread has waited for a processor since an earlier scan.
    pub(crate) fn queued_since(&self, earlier: &Self) -> Duration {
        let pairs = self.threads.iter().zip(&earlier.threads);
        let same = pairs.filter(|(now, then)| now.id == then.id);
        let nanos = same.map(|(now, then)| now.queued.saturating_sub(then.queued));
        Duration::from_nanos(nanos.max().unwrap_or(0))
    }

    /// Whether the thread of an earlier scan's timer is seen not to have run since.
    pub(crate) fn is_pending(&self, timer: &Timer) -> bool {
        timer.thread.runs > 0 && self.threads.contains(&timer.thread)
    }

    /// Whether sleeping threads wait only for each other, a signal, a new connection, a change to a file or
    /// a moment more than `time` away.
    pub(crate) fn rests(&self, time: Duration, waker: impl FnOnce() -> Option<Waker>) -> bool {
        self.doubt.is_none()
            && !self.awaits_socket
            && self.timers.iter().all(|timer| timer.at_least > time)
            && !waker().is_some_and(Waker::could_answer)
    }

    /// The timers that fire within `limit`.
    pub(crate) fn timers_within(&self, limit: Duration) -> impl Iterator<Item = Timer> {
        let timers = self.timers.iter().copied();
        timers.filter(move |timer| timer.at_most <= limit)
    }

    pub(crate) fn has_timer_within(&self, limit: Duration) -> bool {
        self.timers_within(limit).next().is_some()
    }
}
