//! The wait between two steps of an explorer. It is the wait that comes before an input, but nothing is typed.

use std::time::{Duration, Instant};

use super::wait::Call;
use super::{turn, typing};
use crate::cause::Cause;
use crate::screen::Screen;
use crate::turn::{Purpose, Watch};

/// A child that has answered the last input, or has ended.
pub(crate) struct Answered {
    pub(crate) watch: Watch,
    pub(crate) took: Duration,
    /// It took longer than a resize, or a key that raises a signal, would have waited.
    pub(crate) was_slow: bool,
}

pub(crate) fn wait(call: &Call) -> Result<Answered, Cause> {
    let began = Instant::now();
    let keys = call.engine().keyboard.lock(call.deadline())?;
    typing::await_escape(call, &keys, || false)?;
    drop(keys);
    Ok(Answered {
        watch: turn::wait(call, Purpose::Input)?,
        took: began.elapsed(),
        was_slow: began.elapsed() >= call.limits().half_second,
    })
}

pub(crate) fn screen(call: &Call, answered: &Answered) -> Result<Screen, Cause> {
    Ok(turn::shown(call, &answered.watch)?.screen.clone())
}
