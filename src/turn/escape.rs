//! Tells when a key after Escape can no longer be taken for the rest of a sequence.

use std::time::Instant;

use super::limits::Limits;
use super::observation::Observation;

/// Follows the child from the Escape on.
#[derive(Default)]
pub(crate) struct EscapeGap {
    working_since: Option<Instant>,
    /// When the timers that it first slept on after that will have fired, and the gap has followed.
    over_at: Option<Instant>,
}

impl EscapeGap {
    pub(crate) fn is_over(&mut self, seen: &Observation, limits: &Limits) -> bool {
        if !seen.has_read_all {
            return false;
        } else if !seen.is_asleep && !seen.takes_keys() {
            // The gap counts from when it waits again, which under load is long after the write. Some
            // never do.
            return seen.at - *self.working_since.get_or_insert(seen.at) >= limits.half_second;
        }
        self.working_since = None;
        let timers = seen.activity.timers_within(limits.escape_timer);
        let longest = timers.map(|timer| timer.at_most).max();
        if seen.is_listening() && seen.is_asleep && longest.is_none() {
            return true;
        }
        // That a timer has gone does not show that it has been handled. Node wakes a moment early, and
        // sleeps again for the rest.
        let over_at = seen.at + longest.unwrap_or_default() + limits.escape_gap;
        seen.at >= *self.over_at.get_or_insert(over_at)
    }
}
