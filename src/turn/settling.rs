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
pub(super) const FEWEST_LOOKS: u32 = 4;

/// Follows the child through one wait.
#[derive(Default)]
pub(super) struct Settling {
    /// The last observation, if it was listening then.
    last: Option<Observation>,
    /// How long it has listened while its screen kept changing.
    listened: Duration,
    /// How long it has listened since it last showed something new.
    still: Duration,
    /// The short timers that were running when it last showed something new.
    timers: Option<Vec<Timer>>,
}

impl Settling {
    /// The child is not listening now, so the time until it does again counts for nothing.
    pub(super) fn interrupt(&mut self) {
        self.last = None;
    }

    /// Gives the stage, once it is learned to be idle or to animate. `is_new` tells whether it has shown
    /// something new since it was last listening.
    pub(super) fn judge(
        &mut self,
        limits: &Limits,
        seen: &Observation,
        is_new: bool,
    ) -> Option<Stage> {
        let needed = seen.settle_time(limits);
        let activity = &seen.activity;
        // A change after so long a pause may be a late answer, so the time towards animating starts again.
        if is_new && self.still >= needed {
            self.listened = Duration::ZERO;
        }
        if let Some(last) = self.last.replace(seen.clone()) {
            let was_silent = last.output_end == seen.output_end && !seen.is_render_loop();
            let most = if was_silent {
                Duration::MAX
            } else {
                needed / FEWEST_LOOKS
            };
            let stall = last.noted_at - last.at;
            let time = seen.listened_since(&last).saturating_sub(stall).min(most);
            self.listened += time;
            self.still += time;
        }
        let awaits_tick = seen.wakes_within(limits.settle);
        if is_new || self.timers.is_none() {
            self.still = Duration::ZERO;
            self.timers = Some(activity.timers_within(limits.settle).collect());
        }
        // Waiting a little longer can rule out a timer's signal, which spares later keys this wait.
        let is_trying_signal =
            seen.learned.signal == Signal::Untried && seen.is_listening() && !awaits_tick;
        let mut timers = self.timers.iter().flatten();
        let is_pending = timers.any(|it| activity.is_pending(it))
            || (seen.learned.polls && seen.learned.is_in_first_nap)
            || (awaits_tick && seen.learned.listened < needed.saturating_add(limits.settle));
        // A child that ran during the observation may show half of a frame, so it gets one more period
        // in which to be caught asleep.
        let periods = if seen.is_undisturbed || seen.is_render_loop() {
            2
        } else {
            3
        };
        if needed.is_zero() || (self.still >= needed && !is_pending && !is_trying_signal) {
            return Some(Stage::Idle);
        }
        let animates = self.listened >= needed.saturating_mul(periods) && self.still < needed;
        animates.then_some(Stage::Animating)
    }
}
