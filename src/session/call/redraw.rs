//! Draws the output again on a grid of the call's own, which keeps each frame or the rows that scroll away.

use std::ops::Range;

use super::base::Call;
use super::look;
use crate::cause::Cause;
use crate::output::{Form, Output};
use crate::screen::{Frames, Grid, Screen, Transcript};
use crate::session::engine::Playhead;
use crate::turn::Purpose;

pub(crate) fn frames(call: &Call) -> Result<Vec<Screen>, Cause> {
    // When an update times out does not show in the bytes, so it has no bearing on the frames.
    let span = await_span(call, |output| {
        output.updates.unclosed().unwrap_or(output.ends().raw)
    })?;
    if span.is_empty() {
        return Ok(Vec::new());
    }
    let (grid, mut playhead) = grid_at(call, span.start)?;
    let mut frames = Frames::new(grid, call.journal().secrets());
    playhead.advance(&mut frames, span.end, true, || call.may_go_on())?;
    Ok(frames.finish()?)
}

pub(crate) fn transcript(call: &Call) -> Result<Screen, Cause> {
    let span = await_span(call, Output::whole_until)?;
    let (grid, mut playhead) = grid_at(call, span.start)?;
    let mut transcript = Transcript::new(grid);
    transcript.start_at_cursor();
    playhead.advance(&mut transcript, span.end, true, || call.may_go_on())?;
    Ok(transcript.screen(call.journal().secrets())?)
}

/// Waits as a look does, and gives the raw offsets of the output that the reader sees.
fn await_span(call: &Call, end: fn(&Output) -> u64) -> Result<Range<u64>, Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let start = call.reader().start().raw;
    call.feed().with_terminal(|output| {
        if start < output.oldest(Form::Raw) {
            return Err(Cause::HistoryDropped);
        }
        Ok(start..end(output))
    })
}

/// The grid as it was at a raw offset.
fn grid_at(call: &Call, offset: u64) -> Result<(Grid, Playhead), Cause> {
    let (mut grid, mut playhead) = call.painter().fork(offset, call.last_moment())?;
    playhead.advance(&mut grid, offset, false, || call.may_go_on())?;
    Ok((grid, playhead))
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
        let from = self.playhead.offset();
        let timeouts = (self.call.feed()).with_terminal(|it| it.updates.timeouts(from, offset));
        for timeout in timeouts {
            self.draw(timeout)?;
            self.frames.time_out_update();
        }
        self.draw(offset)?;
        Ok(self.frames.take())
    }

    fn draw(&mut self, offset: u64) -> Result<(), Cause> {
        let may_go_on = || self.call.may_go_on();
        self.playhead
            .advance(&mut self.frames, offset, true, may_go_on)
    }

    pub(super) fn screen(&self) -> Screen {
        self.frames.screen(self.call.journal().secrets())
    }
}
