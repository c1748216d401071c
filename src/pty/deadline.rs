//! A moment to stop waiting at.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// A moment to stop waiting at. `None` means never, which is also what `Duration::MAX` from now gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    real: Option<Instant>,
    /// The moment on a virtual clock at which it passes too. Only the session's calls heed this.
    pub(crate) on_clock: Option<Instant>,
}

impl Deadline {
    pub(crate) const NEVER: Self = Self {
        real: None,
        on_clock: None,
    };

    pub(crate) fn after(duration: Duration) -> Self {
        Self::at(Instant::now(), duration)
    }

    pub(crate) fn at(start: Instant, duration: Duration) -> Self {
        Self {
            real: start.checked_add(duration),
            on_clock: None,
        }
    }

    pub(crate) fn and_on_clock(self, on_clock: Option<Instant>) -> Self {
        Self { on_clock, ..self }
    }

    pub(crate) fn plus(self, duration: Duration) -> Self {
        let later = |at: Instant| at.checked_add(duration);
        Self {
            real: self.real.and_then(later),
            on_clock: self.on_clock.and_then(later),
        }
    }

    pub(crate) fn min(self, other: Self) -> Self {
        let earlier = |this: Option<Instant>, other| match (this, other) {
            (Some(this), Some(other)) => Some(this.min(other)),
            (this, other) => this.or(other),
        };
        Self {
            real: earlier(self.real, other.real),
            on_clock: earlier(self.on_clock, other.on_clock),
        }
    }

    pub(crate) fn remaining(self) -> Duration {
        match self.real {
            Some(at) => at.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    /// Waits for a notification, and returns `false` if the deadline came first.
    pub(crate) fn wait<T>(self, condvar: &Condvar, guard: &mut MutexGuard<'_, T>) -> bool {
        match self.real {
            Some(at) => !condvar.wait_until(guard, at).timed_out(),
            None => {
                condvar.wait(guard);
                true
            }
        }
    }

    pub(crate) fn lock<T>(self, mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
        match self.real {
            Some(at) => mutex.try_lock_until(at),
            None => Some(mutex.lock()),
        }
    }
}
