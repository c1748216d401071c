//! Decides when a listening child is idle. There is no I/O here.
//!
//! A child that only input can wake is idle at once. Any other is idle once it has slept for the settle
//! time and shown nothing new. One that ticks may not look at an input before its next tick. A runtime
//! shows only its nearest timer, which can hide that tick, so the first wait after an input also allows
//! for the longest tick that counts as short.

use std::time::Duration;

use super::observation::{Observation, Signal};
use crate::pty::Timer;

/// While the test is stalled, an animation can go right round unseen. So it takes this many looks to
/// cover the settle time of a child that writes between them.
const FEWEST_LOOKS: u32 = 4;

/// How long a child must show nothing new.
#[derive(Clone, Copy)]
pub(crate) struct SettleTimes {
    /// Where what it waits for can be seen. A timer that fires within this is short.
    pub(crate) exact: Duration,
    /// Where it cannot.
    pub(crate) timed: Duration,
}

impl SettleTimes {
    /// The time that applies to this child, which is zero if nothing but input could soon wake it.
    pub(crate) fn of(self, seen: &Observation) -> Duration {
        let activity = &seen.activity;
        let could_answer = activity.timers_within(self.exact).next().is_some()
            || activity.awaits_server
            || seen.known.polls
            || seen.known.signal != Signal::No;
        match (activity.doubt, could_answer) {
            (Some(_), true) => self.timed.max(self.exact),
            (Some(_), false) => self.timed,
            (None, false) if seen.is_undisturbed => Duration::ZERO,
            (None, _) => self.exact,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    NotListening,
    Settling,
    /// It has listened for twice the settle time without becoming idle.
    Animating,
    Idle,
}

/// Follows the child through one wait.
#[derive(Default)]
pub(crate) struct Settling {
    /// The last observation, if it was listening then.
    last: Option<Observation>,
    /// How long it has slept while listening, in all, and since it last showed something new.
    listened: Duration,
    still: Duration,
    /// The short timers that were running when it did.
    timers: Option<Vec<Timer>>,
}

impl Settling {
    /// `is_new` tells whether it has shown something new since it was last listening.
    pub(crate) fn judge(
        &mut self,
        times: SettleTimes,
        seen: &Observation,
        is_new: bool,
    ) -> Verdict {
        let last = self.last.take();
        if !seen.seems_to_listen() {
            return Verdict::NotListening;
        }
        let (needed, activity) = (times.of(seen), &seen.activity);
        if needed.is_zero() {
            return Verdict::Idle;
        }
        self.last = Some(seen.clone());
        let slept = match last {
            None => Duration::ZERO,
            Some(last) if last.output_end == seen.output_end => seen.sleep_since(&last),
            Some(last) => seen.sleep_since(&last).min(needed / FEWEST_LOOKS),
        };
        let short_timers = || activity.timers_within(times.exact);
        self.listened += slept;
        self.still += slept;
        let awaits_tick = short_timers().next().is_some() && !seen.was_idle;
        if is_new || self.timers.is_none() {
            (self.still, self.timers) = (Duration::ZERO, Some(short_timers().collect()));
        }
        // Watching on a little lets later keys go without this wait, if no signal comes.
        let is_trying_signal = seen.known.signal == Signal::Untried
            && seen.is_listening()
            && short_timers().next().is_none();
        let is_pending = self
            .timers
            .iter()
            .flatten()
            .any(|it| activity.is_pending(it))
            || (seen.known.polls && seen.known.is_in_first_nap)
            || (awaits_tick && self.listened < needed.saturating_add(times.exact));
        if self.still >= needed && !is_pending && !is_trying_signal {
            Verdict::Idle
        } else if self.listened >= needed.saturating_mul(2) && self.still < needed {
            Verdict::Animating
        } else {
            Verdict::Settling
        }
    }
}
