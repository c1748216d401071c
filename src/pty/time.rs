//! The child's time, and all that the rest of the crate sees of a virtual clock.
// Only Linux has such a clock.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A virtual clock goes no further than this from its start, and a later timer never fires.
pub(crate) const HORIZON: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Tells the child's time. That is real time, unless a virtual clock sets it.
#[derive(Clone)]
pub(crate) struct Stopwatch {
    pub(crate) started: Instant,
    nanos: Option<Arc<AtomicU64>>,
}

impl Stopwatch {
    pub(crate) fn real() -> Self {
        Self {
            started: Instant::now(),
            nanos: None,
        }
    }

    /// One that moves only when it is set.
    pub(super) fn standing() -> Self {
        Self {
            nanos: Some(Arc::default()),
            ..Self::real()
        }
    }

    pub(super) fn set(&self, elapsed: Duration) {
        if let Some(nanos) = &self.nanos {
            nanos.store(elapsed.as_nanos() as u64, Ordering::Release);
        }
    }

    pub(crate) fn now(&self) -> Instant {
        match &self.nanos {
            Some(nanos) => self.started + Duration::from_nanos(nanos.load(Ordering::Acquire)),
            None => Instant::now(),
        }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.now() - self.started
    }
}

/// Holds the clocks and the timers of the child's tree. Its moments are those of its [`Stopwatch`].
pub(crate) trait VirtualClock {
    fn stopwatch(&self) -> Stopwatch;
    fn position(&self) -> ClockPosition;
    /// Moves on to this moment, or to the next timer if that is no later, and then fires that one timer. It
    /// does nothing if the clock has left `from`, and tells whether it did anything.
    fn jump(&self, from: ClockPosition, to: Instant) -> bool;
    /// Lets the clock run by itself at real pace, or stops that.
    fn run_freely(&self, on: bool);
    fn timetable(&self) -> Timetable;
    /// How much of it the tree has used.
    fn processor_time(&self) -> Duration;
    fn fault(&self) -> Option<ClockFault>;
}

/// Where a virtual clock stands.
#[derive(Clone, Copy)]
pub(crate) struct ClockPosition {
    pub(crate) now: Instant,
    pub(crate) next_timer: Option<Instant>,
    /// It runs by itself. It does so after the child's end too, for what the child has left behind.
    pub(crate) is_free: bool,
    /// How often it has moved or fired a timer.
    pub(crate) moves: u64,
}

/// Why a virtual clock does not hold.
#[derive(Clone, Debug)]
pub(crate) enum ClockFault {
    /// The system or the program does not allow it, for this reason.
    Refused(String),
    /// The tracer has failed with this error, which has killed the tree.
    Failed(String),
}

/// What a scan needs to know of a traced tree, and `/proc` does not show.
#[derive(Default)]
pub(crate) struct Timetable {
    /// A wait is about to end, or the tracer has something to pass on, such as the end of a process.
    pub(crate) is_busy: bool,
    /// The threads of stopped jobs. Any other that is stopped waits for the tracer.
    pub(crate) stopped: HashSet<i32>,
    /// The timeouts of the threads' waits.
    pub(crate) waits: HashMap<i32, Countdown>,
    /// The pipes that stand for a `timerfd`, by their inodes, with the timers of those that are armed.
    pub(crate) files: HashMap<u64, Option<Countdown>>,
    /// The timers that send a signal, with their processes.
    pub(crate) alarms: Vec<(i32, Countdown)>,
    /// The sockets that have a timeout of their own, which stays real: an inode, and the option that set it.
    pub(crate) timed_sockets: HashSet<(u64, i32)>,
}

/// A running timer of a virtual clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Countdown {
    pub(crate) length: Duration,
    pub(crate) left: Duration,
}
