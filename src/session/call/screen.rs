//! Calls on the screen and the terminal's state.

use std::sync::Arc;

use super::wait::{Call, Probe};
use super::{idle, text, typing};
use crate::cause::{Cause, Delay};
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::screen::Screen;
use crate::session::engine::Engine;
use crate::term::Mouse;

pub(crate) fn now(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    if call.is_in_lockstep() {
        return idle::idle(call);
    }
    call.freshen()?;
    Ok(call.engine().painter.frame(call.last_moment())?.screen)
}

pub(crate) fn passing(
    call: &Call,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    accepted(call, |screen| Ok(passes(&screen).then_some(screen)))
}

/// A screen, and where on it a pattern matches.
pub(crate) struct Located {
    pub(crate) screen: Screen,
    pub(crate) at: (u16, u16),
}

pub(crate) fn showing(call: &Call, pattern: &Arc<Pattern>) -> Result<Located, Cause> {
    accepted(call, |screen| {
        let (cost, pattern) = (screen.cost_of(pattern), Arc::clone(pattern));
        text::bounded(call, cost, move || {
            let at = screen.locate(&pattern)?;
            Some(Located { screen, at })
        })
    })
}

/// The turn comes first, so that the click goes where the text is once earlier input has been dealt with.
pub(crate) fn click_on(call: &Call, pattern: &Arc<Pattern>) -> Result<(), Cause> {
    drop(typing::turn(call, b"\x1b[M")?);
    let at = showing(call, pattern)?.at;
    typing::send_event(call, |pointer| pointer.mouse(Mouse::Left, at))
}

/// Waits for a screen that `look` makes something of. In lockstep, the frame that the child goes on
/// to finish takes its place, if `look` accepts that too.
fn accepted<T>(
    call: &Call,
    mut look: impl FnMut(Screen) -> Result<Option<T>, Cause>,
) -> Result<T, Cause> {
    if !call.is_in_lockstep() {
        return first(call, look);
    }
    let (engine, answer_time) = (call.engine(), call.engine().answer_time());
    // An input that `look` itself sends does not count.
    let unanswered = engine.observer.last_input();
    let mut unanswered = unanswered.filter(|input| input.at.elapsed() < answer_time);
    loop {
        let found = first(call, &mut look)?;
        let finished = idle::idle_by(call, call.patience(answer_time))?;
        let is_answered = finished.is_some();
        // The wait has succeeded, so running out of time in this look is no failure.
        if let Some(finished) = finished.and_then(|screen| look(screen).ok()?) {
            return Ok(finished);
        }
        // What was found may be a frame that showed for a moment, or the one from before the input.
        let Some(input) = unanswered.take() else {
            return Ok(found);
        };
        if let Some(None) = input.screen.map(&mut look).transpose()? {
            return Ok(found);
        }
        let answered = Deadline::at(input.at, answer_time);
        if !is_answered && idle::idle_by(call, answered)?.is_none() && !answered.has_passed() {
            return Err(Cause::Timeout(Delay::OldFrame));
        }
    }
}

/// Waits for the first whole screen that `look` makes something of.
fn first<T>(
    call: &Call,
    mut look: impl FnMut(Screen) -> Result<Option<T>, Cause>,
) -> Result<T, Cause> {
    call.require_terminal()?;
    let (painter, mut rejected) = (&call.engine().painter, None);
    call.freshen()?;
    call.wait_on_child(|_| {
        if rejected != Some(painter.version()) {
            let frame = painter.frame(call.last_moment())?;
            if frame.is_whole() {
                if let Some(value) = look(frame.screen)? {
                    return Ok(Probe::Done(value));
                }
            }
            rejected = Some(frame.version);
        }
        Ok(Probe::AfterOutput)
    })
}

pub(crate) fn resize(call: &Call, size: (u16, u16)) -> Result<(), Cause> {
    call.require_terminal()?;
    match call.is_in_lockstep() {
        true => idle::before_resize(call)?,
        false => drop(idle::asleep(call, false)?),
    }
    call.catch_up()?;
    let Engine {
        painter, backend, ..
    } = call.engine();
    typing::noted(call, &[], || {
        painter.resize(backend, size, call.last_moment())
    })
}

pub(crate) fn restored(call: &Call) -> Result<(), Cause> {
    call.require_terminal()?;
    idle::before_look(call)?;
    let engine = call.engine();
    let mut left = engine.backend.unrestored_settings();
    left.extend(engine.feed.with(|outputs| outputs.terminal().unrestored()));
    if left.is_empty() {
        Ok(())
    } else {
        Err(Cause::Unrestored(left))
    }
}
