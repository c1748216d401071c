//! The wait between two steps of an explorer, which is the wait before an input with no input.

use std::time::{Duration, Instant};

use super::idle::{self, PATIENCE};
use super::typing::{self, ESCAPE_UNREAD};
use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::screen::Screen;

/// How a child that can be given an input was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Readiness {
    /// It is idle, and a key in a row would have waited as long.
    Idle,
    /// It is idle after the settle time, which a key in a row does not wait for.
    Settled,
    /// It listens, and keeps changing the screen.
    Animating,
    /// It is not known to be idle, as one that naps is not.
    #[default]
    Unknown,
}

/// A child that has answered the last input, or has ended.
pub(crate) struct Answered {
    pub(crate) readiness: Readiness,
    pub(crate) took: Duration,
    /// It took longer than a resize, or a key that raises a signal, would have waited.
    pub(crate) was_slow: bool,
    /// How many inputs there had been.
    pub(in crate::session) inputs: u64,
    /// What it showed, if that was drawn.
    screen: Option<Screen>,
}

pub(crate) fn answer(call: &Call) -> Result<Answered, Cause> {
    let (engine, began) = (call.engine(), Instant::now());
    if engine.keyboard.turn(call.deadline())?.follows_escape() {
        typing::escape_gap(call, engine.settings.scaled(ESCAPE_UNREAD))?;
    }
    let (readiness, shown) = idle::ready(call, false)?;
    Ok(Answered {
        readiness,
        took: began.elapsed(),
        was_slow: began.elapsed() >= PATIENCE,
        inputs: engine.observer.inputs(),
        screen: shown.map(|shown| shown.screen.clone()),
    })
}

/// The screen of an answer. A child that animates gets a moment to be caught between two frames.
pub(crate) fn screen(call: &Call, answered: &Answered) -> Result<Screen, Cause> {
    let engine = call.engine();
    let draw = || Ok(engine.painter.frame(call.last_moment())?.screen);
    if let Some(screen) = &answered.screen {
        return Ok(screen.clone());
    } else if answered.readiness == Readiness::Idle {
        return draw();
    }
    let limit = call.patience(engine.settings.scaled(PATIENCE));
    call.wait(|| {
        let (seen, screen) = (engine.observe()?, draw()?);
        let is_whole = seen.is_undisturbed && !engine.feed.has_changed_since(&seen.news);
        let is_over = limit.has_passed() || engine.feed.status().is_some();
        Ok(Probe::poll(is_whole || is_over).map(|()| screen))
    })
}
