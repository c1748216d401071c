//! Draws the output after a mark again, on a grid that keeps each screen.

use super::look;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::Form;
use crate::pty::Source;
use crate::screen::{Frames, Screen};
use crate::turn::Purpose;

pub(crate) fn now(call: &Call) -> Result<Vec<Screen>, Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let (engine, start) = (call.engine(), call.reader().start().raw);
    let (oldest, end) = engine.feed.with(|outputs| {
        let output = &outputs[Source::Terminal];
        (output.oldest(Form::Raw), output.whole_until())
    });
    if start < oldest {
        return Err(Cause::HistoryDropped);
    } else if end <= start {
        return Ok(Vec::new());
    }
    let (mut grid, mut playhead) = engine.painter.fork(start, call.last_moment())?;
    playhead.advance(&mut grid, start, false, || call.may_go_on())?;
    let mut frames = Frames::new(grid, engine.journal.secrets());
    playhead.advance(&mut frames, end, true, || call.may_go_on())?;
    Ok(frames.finish()?)
}
