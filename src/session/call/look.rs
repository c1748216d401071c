//! What an immediate look waits for before it answers.

use super::turn;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::{Mark, Outputs};
use crate::screen::Screen;
use crate::turn::{Purpose, Setting, Stage};

/// Waits for the child's turn to end, and takes in what it has written.
pub(super) fn prepare(call: &Call, purpose: Purpose) -> Result<(), Cause> {
    match turn::wait(call, purpose)?.stage() {
        Stage::Idle => Ok(()),
        _ => call.freshen(),
    }
}

pub(crate) fn mark(call: &Call) -> Result<Mark, Cause> {
    let engine = call.engine();
    let source = call.reader().stream().source;
    let is_first =
        call.reader().setting() == Setting::Default && engine.observer.dialogue().is_first_call();
    if !is_first {
        prepare(call, Purpose::ScreenLook)?;
    }
    Ok(Mark {
        session: engine.id,
        source,
        offsets: (!is_first).then(|| engine.feed.with(|outputs| outputs[source].ends())),
        taken_at: call.step().caller,
    })
}

/// Comes just before an input or a signal.
pub(crate) fn place_first_mark(call: &Call) -> Result<(), Cause> {
    let engine = call.engine();
    if engine.observer.dialogue().may_place_first_mark() {
        call.freshen()?;
        let ends = engine.feed.with(Outputs::ends);
        engine.observer.dialogue().place_first_mark(ends);
    }
    Ok(())
}

pub(crate) fn screen(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    screen_for(call, Purpose::ScreenLook)
}

pub(crate) fn idle(call: &Call) -> Result<Screen, Cause> {
    screen_for(call, Purpose::Idle)
}

fn screen_for(call: &Call, purpose: Purpose) -> Result<Screen, Cause> {
    let watch = turn::wait(call, purpose)?;
    Ok(turn::shown(call, &watch)?.screen.clone())
}
