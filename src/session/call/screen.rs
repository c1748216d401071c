//! Calls on the screen and the terminal's state.

use super::idle;
use super::wait::{Call, Probe};
use crate::report::Cause;
use crate::screen::Screen;
use crate::session::engine::Engine;

pub(crate) fn now(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    if call.engine().spec.lockstep {
        return idle::idle(call);
    }
    call.catch_up()?;
    Ok(call.engine().painter.frame(call.last_moment())?.screen)
}

pub(crate) fn passing(
    call: &Call,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    call.require_terminal()?;
    let (painter, mut rejected) = (&call.engine().painter, None);
    call.catch_up()?;
    call.wait_on_child(|| {
        if rejected != Some(painter.version()) {
            let frame = painter.frame(call.last_moment())?;
            if frame.is_whole() && passes(&frame.screen) {
                return Ok(Probe::Done(frame.screen));
            }
            rejected = Some(frame.version);
        }
        Ok(Probe::AfterOutput)
    })
}

pub(crate) fn resize(call: &Call, size: (u16, u16)) -> Result<(), Cause> {
    call.require_terminal()?;
    idle::rest(call, call.engine().spec.lockstep)?;
    call.catch_up()?;
    let Engine {
        painter, backend, ..
    } = call.engine();
    painter.resize(backend, size, call.last_moment())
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
