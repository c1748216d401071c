//! Tells when a key after Escape can no longer be taken for the rest of a sequence.

use std::time::Instant;

use super::limits::{ESCAPE_GAP, ESCAPE_TIMER, Limits};
use super::observation::Observation;

/// Follows the child from the Escape on.
#[derive(Default)]
pub(crate) struct EscapeGap {
    working_since: Option<Instant>,
    /// When the gap ends. It is counted from the end of the timers that the child first slept on.
    over_at: Option<Instant>,
}

impl EscapeGap {
    pub(crate) fn is_over(&mut self, seen: &Observation, limits: &Limits) -> bool {
        if !seen.has_read_all {
            return false;
        }
        if !seen.is_asleep && !seen.takes_keys() {
            // The gap counts from when the child waits again, which under load is long after the write. Some
            // programs never wait again, so there is a limit.
            return seen.at - *self.working_since.get_or_insert(seen.at) >= limits.half_second;
        }
        self.working_since = None;
        let timers = seen.activity.timers_within(ESCAPE_TIMER);
        let longest = timers.map(|timer| timer.at_most).max();
        if seen.is_listening() && seen.is_asleep && longest.is_none() {
            return true;
        }
        // That a timer has gone does not show that it has been handled. Node wakes a moment early, and
        // sleeps again for the rest.
        let over_at = seen.at + longest.unwrap_or_default() + ESCAPE_GAP;
        seen.at >= *self.over_at.get_or_insert(over_at)
    }
}
