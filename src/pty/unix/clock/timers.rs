//! The time, and the table of what falls due when. There is no I/O here.
//!
//! A moment is a `Duration` from the start. The child's clocks read a little more than that: their *lead*
//! grows by a nanosecond with each timer. A loop such as `while elapsed() <= tick` would otherwise spin for
//! ever at the exact deadline.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use libc::pid_t;

use crate::pty::HORIZON;
use crate::pty::time::Countdown;

const NANOSECOND: Duration = Duration::from_nanos(1);

/// What a clock counts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Base {
    Date,
    Uptime,
}

impl Base {
    /// Gives `None` for a clock that stays real, such as one of processor time.
    pub(super) fn of(clock: u64) -> Option<Self> {
        use libc::*;
        match clock as clockid_t {
            CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_REALTIME_ALARM | CLOCK_TAI => {
                Some(Self::Date)
            }
            CLOCK_MONOTONIC | CLOCK_MONOTONIC_RAW | CLOCK_MONOTONIC_COARSE => Some(Self::Uptime),
            CLOCK_BOOTTIME | CLOCK_BOOTTIME_ALARM => Some(Self::Uptime),
            _ => None,
        }
    }
}

/// Names a timer. Those that coincide fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    /// A process's timer of `alarm` and `setitimer`.
    Alarm(pid_t),
    /// A process's POSIX timer, with its id.
    Posix(pid_t, i32),
    /// A `timerfd`, by the inode of the pipe that stands for it.
    File(u64),
    /// The timeout of a thread's wait.
    Wait(pid_t),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Timer {
    due: Duration,
    length: Duration,
    /// It is zero for one that fires once.
    pub(super) interval: Duration,
}

pub(super) struct Timers {
    date: Duration,
    uptime: Duration,
    now: Duration,
    lead: Duration,
    by_key: HashMap<Key, Timer>,
    by_due: BTreeSet<(Duration, Key)>,
}

impl Timers {
    /// The arguments are what the two kinds of clock read at the start.
    pub(super) fn new(date: Duration, uptime: Duration) -> Self {
        Self {
            date,
            uptime,
            now: Duration::ZERO,
            lead: Duration::ZERO,
            by_key: HashMap::new(),
            by_due: BTreeSet::new(),
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    /// What a clock of the child's reads.
    pub(super) fn reading(&self, base: Base) -> Duration {
        let start = match base {
            Base::Date => self.date,
            Base::Uptime => self.uptime,
        };
        start + self.now + self.lead
    }

    /// A timer that fires once: after `time`, or when the clock of `base` reads that.
    pub(super) fn timer(&self, time: Duration, base: Option<Base>) -> Timer {
        let length = base.map_or(time, |base| time.saturating_sub(self.reading(base)));
        let mut due = self.now.saturating_add(length);
        // What is left of a round time is short by the lead, which the test should not see.
        let short = Duration::from_nanos((1_000_000 - due.subsec_nanos() % 1_000_000).into());
        if short <= self.lead && !length.is_zero() {
            due = due.saturating_add(short);
        }
        Timer {
            due,
            length,
            interval: Duration::ZERO,
        }
    }

    pub(super) fn left(&self, timer: Timer) -> Duration {
        timer.due.saturating_sub(self.now)
    }

    pub(super) fn countdown(&self, key: Key) -> Option<Countdown> {
        let timer = *self.by_key.get(&key)?;
        Some(Countdown {
            length: timer.length,
            left: self.left(timer),
        })
    }

    /// The interval and the time left, as the child is told them. Zero would mean that the timer is off.
    pub(super) fn setting(&self, key: Key) -> [Duration; 2] {
        let setting = |&timer: &Timer| [timer.interval, self.left(timer).max(NANOSECOND)];
        self.by_key.get(&key).map(setting).unwrap_or_default()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.by_due.iter().map(|&(_, key)| key)
    }

    pub(super) fn set(&mut self, key: Key, timer: Timer) {
        self.cancel(key);
        self.by_key.insert(key, timer);
        self.by_due.insert((timer.due, key));
    }

    pub(super) fn cancel(&mut self, key: Key) {
        if let Some(timer) = self.by_key.remove(&key) {
            self.by_due.remove(&(timer.due, key));
        }
    }

    /// When the next timer is due.
    pub(super) fn next(&self) -> Option<Duration> {
        let due = self.by_due.first().map(|&(due, _)| due.max(self.now));
        due.filter(|&due| due <= HORIZON)
    }

    /// Moves on to a moment, but no further than the next timer, and gives that if it is then due.
    pub(super) fn move_towards(&mut self, moment: Duration) -> Option<Key> {
        let moment = moment.min(self.next().unwrap_or(HORIZON));
        self.now = self.now.max(moment);
        let &(due, key) = self.by_due.first().filter(|&&(due, _)| due <= self.now)?;
        self.lead += NANOSECOND;
        let interval = self.by_key[&key].interval;
        self.cancel(key);
        if !interval.is_zero() {
            let next = Timer {
                due: due.saturating_add(interval),
                length: interval,
                interval,
            };
            self.set(key, next);
        }
        Some(key)
    }
}
