//! `press_until`: presses a key until the screen passes, or the screens have come round again.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::idle::{self, PATIENCE};
use super::typing;
use super::wait::Call;
use crate::cause::{Cause, Delay};
use crate::pty::Deadline;
use crate::screen::Screen;
use crate::term::Key;

/// How many presses in a row may bring no new screen, and for how long.
const MANY_PRESSES: usize = 200;
const REPEATING_LIMIT: Duration = Duration::from_secs(3);

/// Presses the key until the finished screen passes.
pub(crate) fn press_until(
    call: &Call,
    key: Key,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    call.require_terminal()?;
    let (engine, part) = (call.engine(), &call.in_lockstep(call.deadline()));
    let mut rounds = Rounds::default();
    loop {
        let shown = idle::watched_idle(part, rounds.presses == 0);
        let shown = shown.map_err(|cause| rounds.explain(cause))?;
        if passes(&shown.screen) {
            return Ok(shown.screen.clone());
        } else if let Some(status) = engine.feed.status() {
            return Err(Cause::Exited(status));
        } else if rounds.have_come_round(call, shown.fingerprint())? {
            let (presses, screens) = (rounds.presses, rounds.seen.len());
            return Err(Cause::ComeRound { presses, screens });
        } else if call.deadline().has_passed() {
            return Err(Cause::Timeout(Delay::Presses(rounds.presses)));
        }
        typing::press(part, key).map_err(|cause| rounds.explain(cause))?;
        (rounds.presses, rounds.pressed_at) = (rounds.presses + 1, Some(Instant::now()));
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
    /// A screen does not show all of a program's state, so one that comes again proves nothing. They
    /// must all have had two more turns, and there must have been many presses or, if a timer could
    /// still bring something, much time.
    fn have_come_round(&mut self, call: &Call, screen: u64) -> Result<bool, Cause> {
        let engine = call.engine();
        self.repeats += 1;
        if self.seen.insert(screen) {
            self.repeats = 0;
            self.limit = Some(call.patience(engine.settings.scaled(REPEATING_LIMIT)));
        }
        let is_late = self.limit.is_some_and(Deadline::has_passed);
        if self.repeats <= 2 * self.seen.len()
            || (self.repeats < MANY_PRESSES && !is_late)
            || call.reader().patience().is_some()
        {
            return Ok(false);
        }
        let seen = engine.observe()?;
        let is_enough = match engine.is_stuck(&seen, call.deadline()) {
            true => self.repeats >= MANY_PRESSES,
            false => is_late,
        };
        Ok(seen.is_listening() && is_enough)
    }

    /// A deadline that cuts one of many presses short says nothing about that press.
    fn explain(&self, cause: Cause) -> Cause {
        match self.pressed_at.is_some_and(|at| at.elapsed() < PATIENCE) {
            true if self.presses > 1 => cause.or_delay(Delay::Presses(self.presses)),
            _ => cause,
        }
    }
}
