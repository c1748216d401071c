//! What an immediate look waits for before it answers, and the note that is kept of what it saw.

use super::base::Call;
use super::turn;
use crate::cause::Cause;
use crate::output::{Mark, Outputs};
use crate::report::{Extent, LookRecord, Outcome};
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
    let is_first = call.reader().setting() == Setting::Default && call.dialogue().is_first_call();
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

/// Places a mark that was the session's first call. It is called just before an input or a signal.
pub(crate) fn place_first_mark(call: &Call) -> Result<(), Cause> {
    if call.dialogue().may_place_first_mark() {
        call.freshen()?;
        let ends = call.feed().with(Outputs::ends);
        call.dialogue().place_first_mark(ends);
    }
    Ok(())
}

pub(crate) fn screen(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    let screen = screen_for(call, Purpose::ScreenLook)?;
    let filled_rows = screen.filled_rows();
    call.note_outcome(Outcome::Screen { filled_rows });
    Ok(screen)
}

pub(crate) fn idle(call: &Call) -> Result<Screen, Cause> {
    screen_for(call, Purpose::Idle)
}

fn screen_for(call: &Call, purpose: Purpose) -> Result<Screen, Cause> {
    let watch = turn::wait(call, purpose)?;
    let screen = turn::shown(call, &watch)?.screen.clone();
    keep(call, call.seen(), Some(screen.clone()));
    Ok(screen)
}

/// Notes a screen that a wait gives the test.
pub(crate) fn give(call: &Call, screen: Screen) -> Screen {
    keep(call, call.feed().with(Extent::of), Some(screen.clone()));
    screen
}

/// Notes what a search of the text gives the test.
pub(crate) fn give_result(call: &Call, outcome: Outcome) {
    // The text that was found may have come just after the wait.
    if let Outcome::Contains(true) = outcome {
        call.note_seen(call.feed().with(Extent::of));
    }
    call.note_outcome(outcome);
    keep(call, call.seen(), None);
}

fn keep(call: &Call, extent: Extent, screen: Option<Screen>) {
    let input_count = call.dialogue().input_count();
    call.journal().add_look(LookRecord {
        step: call.step().clone(),
        extent,
        screen,
        input_count,
    });
}
