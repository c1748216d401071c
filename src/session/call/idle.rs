//! Waits for what the child is doing: until it is asleep, can be typed at, or is idle.

use std::sync::Arc;
use std::time::Duration;

use super::stillness::{Stillness, watch};
use super::turn::Readiness;
use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::pty::{Deadline, Source};
use crate::screen::{Screen, Watched};
use crate::session::engine::{Observation, Verdict};

/// How long a call waits for a child that may never stop working.
pub(super) const PATIENCE: Duration = Duration::from_millis(500);
/// How long a child naps before it is given an input, to see whether it polls.
const NAPPING_LIMIT: Duration = Duration::from_secs(1);

/// In lockstep waits until the child is idle, and otherwise only takes in what it has written.
pub(crate) fn before_look(call: &Call) -> Result<(), Cause> {
    before_reading(call, call.reader().stream().source)
}

/// The same for a look at this source.
pub(super) fn before_reading(call: &Call, source: Source) -> Result<(), Cause> {
    match call.is_in_lockstep() {
        true => Stillness::of(source).wait(call, |_, _| false).map(drop),
        false => call.freshen(),
    }
}

pub(crate) fn idle(call: &Call) -> Result<Screen, Cause> {
    Ok(watched_idle(call, false)?.screen.clone())
}

/// With `may_guess`, a child that may be polling passes for idle when it would be given an input.
pub(super) fn watched_idle(call: &Call, may_guess: bool) -> Result<Arc<Watched>, Cause> {
    let napping_limit = call.engine().settings.scaled(NAPPING_LIMIT);
    let mut stillness = Stillness::of(call.reader().stream().source);
    let idle = stillness.wait(call, |seen, _| {
        may_guess && seen.has_napped_for(napping_limit)
    })?;
    idle.map_or_else(|| watch(call), Ok)
}

/// Gives the screen if the child is idle before the limit.
pub(super) fn idle_by(call: &Call, limit: Deadline) -> Result<Option<Screen>, Cause> {
    match idle(&call.until(limit.min(call.deadline()))) {
        Err(Cause::Timeout(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Waits until the child can be given an input. `is_next_key` says that it need only be listening.
pub(super) fn before_input(call: &Call, is_next_key: bool) -> Result<(), Cause> {
    ready(call, is_next_key).map(drop)
}

/// The same, and tells how it was found, with what it showed if it was idle and that was drawn.
pub(super) fn ready(
    call: &Call,
    is_next_key: bool,
) -> Result<(Readiness, Option<Arc<Watched>>), Cause> {
    let engine = call.engine();
    let napping_limit = engine.settings.scaled(NAPPING_LIMIT);
    let mut stillness = Stillness::for_input(call);
    let is_ready = |seen: &Observation, verdict| {
        verdict == Some(Verdict::Animating)
            || (is_next_key && seen.takes_keys())
            || (!seen.takes_keys() && seen.has_napped_for(napping_limit))
    };
    let shown = stillness.wait(call, is_ready)?;
    Ok((stillness.readiness(), shown))
}

/// Gives the child half a second to be ready for a resize.
pub(super) fn before_resize(call: &Call) -> Result<(), Cause> {
    ready_within(call, call.engine().settings.scaled(PATIENCE))
}

/// In lockstep, lets the child take in a line before its Enter. A prompt that takes a single key may be
/// at work on the line already, so this does not wait for long for one that is not listening.
pub(super) fn before_enter(call: &Call) -> Result<(), Cause> {
    let limit = call.engine().answer_time().saturating_mul(2);
    match call.is_in_lockstep() {
        true => ready_within(call, limit),
        false => Ok(()),
    }
}

fn ready_within(call: &Call, limit: Duration) -> Result<(), Cause> {
    match before_input(&call.until(call.patience(limit)), false) {
        Err(Cause::Timeout(_)) => Ok(()),
        outcome => outcome,
    }
}

/// Watches a napping child take the input that it was just given, which tells whether it polls.
pub(super) fn after_input(call: &Call) -> Result<(), Cause> {
    let (engine, observer) = (call.engine(), &call.engine().observer);
    if !observer.is_on_trial() {
        return Ok(());
    }
    let limit = call.patience(engine.settings.scaled(2 * NAPPING_LIMIT));
    let outcome = call.wait(|| {
        engine.observe()?;
        let is_over = limit.has_passed() || engine.backend.has_exited();
        Ok(Probe::poll(is_over || !observer.is_on_trial()))
    });
    observer.end_trial();
    outcome
}

/// Gives the child a moment to finish what it is doing, and with `reading`, to read its input.
pub(super) fn asleep(call: &Call, reading: bool) -> Result<Observation, Cause> {
    let limit = call.patience(PATIENCE);
    call.wait(|| {
        let seen = call.engine().observe()?;
        let is_done = seen.is_asleep && (seen.has_read_all || !reading);
        let is_over = limit.has_passed() || call.engine().backend.has_exited();
        Ok(Probe::poll(is_done || is_over).map(|()| seen))
    })
}
