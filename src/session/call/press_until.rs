//! `press_until`: presses a key until the screen passes, or the screens have come round again.

use std::collections::HashSet;
use std::time::Instant;

use super::base::Call;
use super::{look, turn, typing};
use crate::cause::{Cause, Delay};
use crate::pty::{Deadline, Source};
use crate::screen::Screen;
use crate::term::Key;
use crate::turn::{Purpose, Setting, Stage, Watch};

/// How many presses in a row may bring no new screen.
const MANY_PRESSES: usize = 200;

/// Presses the key until the finished screen passes.
pub(crate) fn press_until(
    call: &Call,
    key: Key,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    call.require_terminal()?;
    let engine = call.engine();
    let part = &call.with(Setting::Lockstep);
    let mut rounds = Rounds::default();
    loop {
        // Only the first press can tell whether a napping child polls.
        let is_first = rounds.presses == 0;
        let watch = turn::wait_or(part, Purpose::Idle, &mut |stage, _| {
            Ok(is_first && stage == Stage::MayPoll)
        });
        let watch = watch.map_err(|cause| rounds.explain(call, cause))?;
        let shown = turn::shown(part, &watch).map_err(|cause| rounds.explain(call, cause))?;
        if passes(&shown.screen) {
            return Ok(look::give(call, shown.screen.clone()));
        } else if let Some(end) = engine.feed.news().end_of(Source::Terminal) {
            return Err(end);
        } else if rounds.have_come_round(call, &watch, shown.fingerprint()) {
            let presses = rounds.presses;
            let screens = rounds.seen.len();
            return Err(Cause::ComeRound { presses, screens });
        } else if call.has_passed(call.deadline()) {
            return Err(Cause::Timeout(Delay::Presses(rounds.presses)));
        }
        typing::press(part, key).map_err(|cause| rounds.explain(call, cause))?;
        rounds.presses += 1;
        rounds.pressed_at = Some(Instant::now());
    }
}

/// The screens that one key has brought.
#[derive(Default)]
struct Rounds {
    presses: usize,
    pressed_at: Option<Instant>,
    seen: HashSet<u64>,
    /// The presses since the last new screen, and how long they may go on.
    repeats: usize,
    limit: Option<Deadline>,
}

impl Rounds {
    /// A screen does not show all of a program's state, so one that comes again proves nothing. The screens have
    /// come round only after twice as many presses as there are screens have brought no new one. Those presses
    /// must also be many, or must have taken long if a timer could still bring something.
    fn have_come_round(&mut self, call: &Call, watch: &Watch, screen: u64) -> bool {
        self.repeats += 1;
        if self.seen.insert(screen) {
            self.repeats = 0;
            self.limit = Some(call.soft_deadline(call.limits().repeating));
        }
        let is_late = self.limit.is_some_and(|it| call.has_passed(it));
        if self.repeats <= 2 * self.seen.len()
            || (self.repeats < MANY_PRESSES && !is_late)
            || call.reader().why_not_fail_early().is_some()
        {
            return false;
        }
        let seen = watch.seen().filter(|seen| seen.is_listening());
        seen.is_some_and(|seen| match turn::why_it_may_act(call, seen) {
            None => self.repeats >= MANY_PRESSES,
            Some(_) => is_late,
        })
    }

    /// A deadline that cuts one of many presses short says nothing about that press.
    fn explain(&self, call: &Call, cause: Cause) -> Cause {
        let is_recent = |at: Instant| at.elapsed() < call.limits().half_second;
        if self.presses > 1 && self.pressed_at.is_some_and(is_recent) {
            cause.or_delay(Delay::Presses(self.presses))
        } else {
            cause
        }
    }
}
