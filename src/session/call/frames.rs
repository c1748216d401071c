//! Draws the output on a grid that keeps each screen: again from a mark, or as it comes.

use super::look;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::Form;
use crate::pty::Source;
use crate::screen::{Frames, Screen};
use crate::session::engine::Playhead;
use crate::turn::Purpose;

pub(crate) fn now(call: &Call) -> Result<Vec<Screen>, Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let engine = call.engine();
    let start = call.reader().start().raw;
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

/// A call's own grid, on which it follows the output and misses no finished frame.
pub(super) struct Follower<'a> {
    call: &'a Call,
    frames: Frames,
    playhead: Playhead,
}

impl<'a> Follower<'a> {
    /// It starts at a raw offset, or later if the session's grid is drawn further.
    pub(super) fn new(call: &'a Call, offset: u64) -> Result<Self, Cause> {
        let engine = call.engine();
        let (mut grid, mut playhead) = engine.painter.fork_late(offset, call.last_moment())?;
        playhead.advance(&mut grid, offset, true, || call.may_go_on())?;
        Ok(Self {
            call,
            frames: Frames::finished(grid, engine.journal.secrets()),
            playhead,
        })
    }

    /// Draws up to a raw offset, and gives the frames that ended on the way.
    pub(super) fn advance(&mut self, offset: u64) -> Result<Vec<Screen>, Cause> {
        let may_go_on = || self.call.may_go_on();
        self.playhead
            .advance(&mut self.frames, offset, true, may_go_on)?;
        Ok(self.frames.take())
    }

    pub(super) fn screen(&self) -> Screen {
        self.frames.screen(self.call.engine().journal.secrets())
    }
}
