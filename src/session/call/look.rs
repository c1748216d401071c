//! What an immediate look waits for before it answers.

use super::turn;
use super::wait::Call;
use crate::cause::Cause;
use crate::screen::Screen;
use crate::turn::{Purpose, Stage};

/// Waits for the child's turn to end, and takes in what it has written.
pub(crate) fn prepare(call: &Call) -> Result<(), Cause> {
    match turn::wait(call, Purpose::Look)?.stage() {
        Stage::Idle => Ok(()),
        _ => call.freshen(),
    }
}

pub(crate) fn screen(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    screen_for(call, Purpose::Look)
}

pub(crate) fn idle(call: &Call) -> Result<Screen, Cause> {
    screen_for(call, Purpose::Idle)
}

fn screen_for(call: &Call, purpose: Purpose) -> Result<Screen, Cause> {
    let watch = turn::wait(call, purpose)?;
    Ok(turn::shown(call, &watch)?.screen.clone())
}
