//! The wait between two steps of an explorer. It is the wait that comes before an input, but nothing is typed.

use std::time::{Duration, Instant};

use super::base::Call;
use super::{turn, typing};
use crate::cause::Cause;
use crate::screen::Screen;
use crate::turn::{Purpose, Stage, Watch};

/// A child that has answered the last input, or has ended.
pub(crate) struct Answered {
    pub(crate) watch: Watch,
    pub(crate) took: Duration,
    /// It took longer than a resize, or a key that raises a signal, would have waited.
    pub(crate) was_slow: bool,
}

pub(crate) fn wait(call: &Call, stops_at_panic: bool) -> Result<Answered, Cause> {
    let began = Instant::now();
    let slow = call.after(call.limits().half_second);
    let keys = call.engine().keyboard.lock(call.deadline())?;
    typing::await_escape(call, &keys, || false)?;
    drop(keys);
    Ok(Answered {
        // A thread that waits for one which has panicked would take the whole timeout.
        watch: turn::wait_or(call, Purpose::Input, &mut |stage, _| {
            Ok(stops_at_panic && stage != Stage::Working && has_panicked(call))
        })?,
        took: began.elapsed(),
        was_slow: call.has_passed(slow),
    })
}

/// Gives a child that a timer could still wake up to a second in which to end or to panic.
pub(crate) fn let_timers_fire(call: &Call) {
    let limit = call.after(2 * call.limits().half_second);
    let _ = turn::poll(&call.until(limit), || has_panicked(call));
}

fn has_panicked(call: &Call) -> bool {
    (call.backend().function()).is_some_and(|it| it.panics().is_some())
}

pub(crate) fn screen(call: &Call, answered: &Answered) -> Result<Screen, Cause> {
    Ok(turn::shown(call, &answered.watch)?.screen.clone())
}
