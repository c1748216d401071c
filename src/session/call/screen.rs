//! Calls on the screen and the terminal's state.

use std::sync::Arc;

use super::wait::{Call, Probe};
use super::{look, turn, typing};
use crate::cause::{Cause, Delay};
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::screen::Screen;
use crate::session::engine::Engine;
use crate::term::Mouse;
use crate::turn::{Purpose, Stage};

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
        call.bounded(cost, move || {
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
    let observer = &call.engine().observer;
    let answer_time = call.limits().answer(observer.dialogue().timed().is_some());
    let finished = |call: &Call| {
        let watch = turn::wait(call, Purpose::FinishedScreen)?;
        let shown = (watch.stage() >= Stage::Idle).then(|| turn::shown(call, &watch));
        Ok::<_, Cause>(shown.and_then(Result::ok).map(|it| it.screen.clone()))
    };
    // An input that `look` itself sends does not count.
    let unanswered = observer.dialogue().last_input();
    let mut unanswered = unanswered.filter(|input| input.at.elapsed() < answer_time);
    loop {
        let found = first(call, &mut look)?;
        let finished = finished(call)?;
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
        if !is_answered {
            turn::wait_or(call, Purpose::Idle, |_, _| Ok(answered.has_passed()))
                .map_err(|cause| cause.or_delay(Delay::OldFrame))?;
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
    turn::wait_on_child(call, |_| {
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
    turn::wait(call, Purpose::Resize)?;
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
    look::prepare(call)?;
    let engine = call.engine();
    let mut left = engine.backend.unrestored_settings();
    left.extend(engine.feed.with(|outputs| outputs.terminal().unrestored()));
    if left.is_empty() {
        Ok(())
    } else {
        Err(Cause::Unrestored(left))
    }
}
