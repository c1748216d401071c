//! Draws the output again on a grid of the call's own, which keeps each frame or the rows that scroll away.

use super::look;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::Form;
use crate::screen::{Frames, Grid, Screen, Transcript};
use crate::session::engine::Playhead;
use crate::turn::Purpose;

pub(crate) fn frames(call: &Call) -> Result<Vec<Screen>, Cause> {
    let (grid, mut playhead, end) = grid_at_start(call)?;
    if end <= call.reader().start().raw {
        return Ok(Vec::new());
    }
    let mut frames = Frames::new(grid, call.journal().secrets());
    playhead.advance(&mut frames, end, true, || call.may_go_on())?;
    Ok(frames.finish()?)
}

pub(crate) fn transcript(call: &Call) -> Result<Screen, Cause> {
    let (grid, mut playhead, end) = grid_at_start(call)?;
    let mut transcript = Transcript::new(grid);
    transcript.start_at_cursor();
    playhead.advance(&mut transcript, end, true, || call.may_go_on())?;
    Ok(transcript.screen(call.journal().secrets())?)
}

/// Waits as a look does. It gives the grid as it was at the reader's start, and the raw offset to draw up to.
fn grid_at_start(call: &Call) -> Result<(Grid, Playhead, u64), Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let engine = call.engine();
    let start = call.reader().start().raw;
    let oldest = engine.feed.with_terminal(|it| it.oldest(Form::Raw));
    if start < oldest {
        return Err(Cause::HistoryDropped);
    }
    let end = engine.feed.with_terminal(|it| it.whole_until());
    let (mut grid, mut playhead) = engine.painter.fork(start, call.last_moment())?;
    playhead.advance(&mut grid, start, false, || call.may_go_on())?;
    Ok((grid, playhead, end))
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
        self.frames.screen(self.call.journal().secrets())
    }
}
