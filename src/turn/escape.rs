//! Tells when a key after Escape can no longer be taken for the rest of a sequence.

use std::time::Instant;

use super::limits::Limits;
use super::observation::Observation;
use crate::pty::Timer;

/// Follows the child from the Escape on.
#[derive(Default)]
pub(crate) struct EscapeGap {
    read_at: Option<Instant>,
    /// When it first slept after that, and on which timers.
    first_sleep: Option<(Instant, Vec<Timer>)>,
}

impl EscapeGap {
    pub(crate) fn is_over(&mut self, seen: &Observation, limits: &Limits) -> bool {
        if !seen.has_read_all {
            return false;
        } else if !seen.is_asleep {
            // The gap counts from when it waits again, which under load is long after the write. Some
            // never do.
            return seen.at - *self.read_at.get_or_insert(seen.at) >= limits.half_second;
        }
        let timers: Vec<_> = seen.activity.timers_within(limits.escape_timer).collect();
        if seen.is_listening() && timers.is_empty() {
            return true;
        }
        let (since, timers) = self.first_sleep.get_or_insert((seen.at, timers));
        seen.at - *since >= limits.escape_gap
            && timers.iter().all(|timer| !seen.activity.is_pending(timer))
    }
}
