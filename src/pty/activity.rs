//! What the child's process tree is doing, as one scan saw it.
//!
//! Threads can hand work to each other while a scan goes from one to the next, so one scan proves
//! nothing. Two scans with nothing run in between prove that all threads slept at the same moment.
// Only Linux tells more than whether something is at work.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::time::Duration;

/// If the threads differ, the one that comes first here stands for the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doing {
    /// Running, waiting for the disk, or waiting for us to take output or give piped input.
    Working,
    /// Nothing is seen at work, and no more can be told.
    Unknown,
    /// A write is blocked by Ctrl-S.
    Held,
    WaitingForInput,
    Stopped,
    Sleeping,
}

#[derive(Clone, Debug)]
pub(crate) struct Activity {
    pub(crate) doing: Doing,
    /// The name of the process that `doing` is about, unless that is the child itself.
    pub(crate) descendant: Option<String>,
    /// One for each sleeping thread whose wait has a timeout.
    pub(crate) timers: Vec<Timer>,
    pub(super) threads: Vec<ThreadRuns>,
}

/// A thread, with a count that grows whenever it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ThreadRuns {
    pub(super) id: i32,
    pub(super) runs: u64,
}

/// Bounds on the time from the scan until a wait times out. The kernel shows how long most waits
/// are, but not when they began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timer {
    pub(crate) at_most: Duration,
    pub(crate) at_least: Duration,
    pub(super) thread: ThreadRuns,
}

impl Activity {
    /// For a scan that knows nothing of single threads.
    pub(crate) fn only(doing: Doing, descendant: Option<String>) -> Self {
        Self {
            doing,
            descendant,
            timers: Vec::new(),
            threads: Vec::new(),
        }
    }

    /// One thread that waits for input, with this count of runs.
    #[cfg(test)]
    pub(crate) fn waiting_after(runs: u64) -> Self {
        Self {
            threads: vec![ThreadRuns { id: 2, runs }],
            ..Self::only(Doing::WaitingForInput, None)
        }
    }

    /// Whether the same threads are there, and none has run since the earlier scan. Where the system
    /// does not count runs, it is always true.
    pub(crate) fn nothing_ran_since(&self, earlier: &Self) -> bool {
        self.threads == earlier.threads
    }

    /// Whether the thread of an earlier scan's timer has run again, or is gone.
    pub(crate) fn has_run_since(&self, timer: &Timer) -> bool {
        !self.threads.contains(&timer.thread)
    }
}
