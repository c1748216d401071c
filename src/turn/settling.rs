//! Decides when a listening child is idle.
//!
//! A child that only input can wake is idle at once. Any other is idle once it has slept for the settle
//! time and shown nothing new. One that ticks may not look at an input before its next tick. A runtime
//! shows only its nearest timer, which can hide that tick, so the first wait after an input also allows
//! for the longest tick that counts as short.

use std::time::Duration;

use super::limits::Limits;
use super::observation::{Observation, Signal};
use super::stage::Stage;
use crate::pty::Timer;

/// While the test is stalled, an animation can go right round unseen. So it takes this many looks to
/// cover the settle time of a child that writes between them.
const FEWEST_LOOKS: u32 = 4;

/// Follows the child through one wait.
#[derive(Default)]
pub(super) struct Settling {
    /// The last observation, if it was listening then.
    last: Option<Observation>,
    /// How long it has slept while listening, in all, and since it last showed something new.
    listened: Duration,
    still: Duration,
    /// The short timers that were running when it did.
    timers: Option<Vec<Timer>>,
}

impl Settling {
    /// The child is not listening now, so the time until it does again counts for nothing.
    pub(super) fn interrupt(&mut self) {
        self.last = None;
    }

    /// Gives the stage, once it is known to be idle or to animate. `is_new` tells whether it has shown
    /// something new since it was last listening.
    pub(super) fn judge(
        &mut self,
        limits: &Limits,
        seen: &Observation,
        is_new: bool,
    ) -> Option<Stage> {
        let needed = seen.settle_time(limits);
        let activity = &seen.activity;
        let slept = match self.last.replace(seen.clone()) {
            None => Duration::ZERO,
            Some(last) if last.output_end == seen.output_end => seen.sleep_since(&last),
            Some(last) => seen.sleep_since(&last).min(needed / FEWEST_LOOKS),
        };
        let short_timers = || activity.timers_within(limits.settle);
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
            || (awaits_tick && self.listened < needed.saturating_add(limits.settle));
        if self.still >= needed && !is_pending && !is_trying_signal {
            Some(Stage::Idle)
        } else {
            let animates = self.listened >= needed.saturating_mul(2) && self.still < needed;
            animates.then_some(Stage::Animating)
        }
    }
}
