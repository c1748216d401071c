//! A moment to stop waiting at.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// A moment to stop waiting at. `None` means never, which is also what `Duration::MAX` from now gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) const NEVER: Self = Self(None);

    pub(crate) fn after(duration: Duration) -> Self {
        Self::at(Instant::now(), duration)
    }

    pub(crate) fn at(start: Instant, duration: Duration) -> Self {
        Self(start.checked_add(duration))
    }

    pub(crate) fn plus(self, duration: Duration) -> Self {
        Self(self.0.and_then(|at| at.checked_add(duration)))
    }

    pub(crate) fn min(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(this), Some(other)) => Self(Some(this.min(other))),
            (this, other) => Self(this.or(other)),
        }
    }

    pub(crate) fn remaining(self) -> Duration {
        match self.0 {
            Some(at) => at.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    /// Waits for a notification, and returns `false` if the deadline came first.
    pub(crate) fn wait<T>(self, condvar: &Condvar, guard: &mut MutexGuard<'_, T>) -> bool {
        match self.0 {
            Some(at) => !condvar.wait_until(guard, at).timed_out(),
            None => {
                condvar.wait(guard);
                true
            }
        }
    }

    pub(crate) fn lock<T>(self, mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
        match self.0 {
            Some(at) => mutex.try_lock_until(at),
            None => Some(mutex.lock()),
        }
    }
}
