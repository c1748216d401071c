//! Calls on the screen and the terminal's state.

use super::child;
use super::wait::{Call, Probe};
use crate::report::Cause;
use crate::screen::Screen;
use crate::session::engine::Engine;

pub(crate) fn now(call: &Call) -> Result<Screen, Cause> {
    call.catch_up()?;
    Ok(call.engine().painter.frame(call.last_moment())?.screen)
}

pub(crate) fn passing(
    call: &Call,
    mut passes: impl FnMut(&Screen) -> bool,
) -> Result<Screen, Cause> {
    let (painter, mut rejected) = (&call.engine().painter, None);
    call.catch_up()?;
    call.wait(|| {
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
    // A child that stays busy, or has ended, is resized all the same.
    let _ = child::rest(call);
    call.catch_up()?;
    let Engine {
        painter, backend, ..
    } = call.engine();
    painter.resize(backend, size, call.last_moment())
}

pub(crate) fn restored(call: &Call) -> Result<(), Cause> {
    call.catch_up()?;
    let (engine, mut left) = (call.engine(), Vec::new());
    #[cfg(unix)]
    if let Some(now) = engine.backend.discipline() {
        let echo = if now.echo { "echo on" } else { "echo off" };
        left.extend((now.echo != engine.spec.echo).then_some(echo));
        left.extend((!now.line_mode).then_some("raw mode"));
    }
    left.extend(
        engine
            .feed
            .with(|outputs| outputs.terminal().modes.unrestored()),
    );
    if left.is_empty() {
        Ok(())
    } else {
        Err(Cause::Unrestored(left))
    }
}
