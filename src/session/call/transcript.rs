//! Draws the output again on a grid of the call's own, which keeps the rows that scroll away.

use super::idle;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::{Checkpoint, Form, Stream};
use crate::pty::Source;
use crate::screen::{Screen, TooLong, Transcript};
use crate::session::engine::Hold;

const RAW: Stream = Stream::terminal(Form::Raw);

pub(crate) fn now(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    idle::before_look(call)?;
    let (feed, start) = (&call.engine().feed, call.reader().start().raw);
    let (checkpoint, end) = feed.with(|outputs| {
        let output = &outputs[Source::Terminal];
        let checkpoint = output
            .replay()
            .before(start)
            .filter(|_| start >= output.oldest(Form::Raw));
        (checkpoint, output.whole_until())
    });
    let mut drawing = Drawing::new(call, checkpoint.ok_or(Cause::HistoryDropped)?);
    drawing.advance(start, false)?;
    drawing.transcript.start_at_cursor();
    drawing.advance(end, true)?;
    Ok(drawing.transcript.screen(call.engine().journal.secrets())?)
}

/// A transcript, and how far it is drawn.
pub(super) struct Drawing<'a> {
    call: &'a Call,
    pub(super) transcript: Transcript,
    undrawn: Hold,
    /// How many of the session's resizes it has had.
    resizes: usize,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(call: &'a Call, from: Checkpoint) -> Self {
        Self {
            call,
            undrawn: call.engine().feed.hold(RAW, from.offset),
            transcript: Transcript::new(from.terminal),
            resizes: from.resizes,
        }
    }

    /// The raw offset up to which the output can be drawn now.
    pub(super) fn end(&self) -> u64 {
        let feed = &self.call.engine().feed;
        feed.with(|outputs| outputs[Source::Terminal].whole_until())
    }

    pub(super) fn is_current(&self) -> bool {
        self.undrawn.start() >= self.end()
    }

    /// Draws up to a raw offset, and if `inclusive`, makes the resizes that came right there.
    pub(super) fn advance(&mut self, until: u64, inclusive: bool) -> Result<(), Cause> {
        let feed = &self.call.engine().feed;
        loop {
            let from = self.undrawn.start();
            let resize = feed.with(|outputs| {
                outputs[Source::Terminal]
                    .replay()
                    .resize_after(self.resizes)
            });
            match resize {
                Some(resize) if resize.offset <= from && (from < until || inclusive) => {
                    self.resizes += 1;
                    self.transcript.resize(resize.size)?;
                    self.call.may_go_on()?;
                }
                _ if from >= until => return Ok(()),
                _ => self.draw(resize.map_or(until, |it| it.offset.min(until)))?,
            }
        }
    }

    fn draw(&mut self, until: u64) -> Result<(), Cause> {
        let from = self.undrawn.start();
        let (piece, mut done) = (self.undrawn.piece(until)?, 0);
        while done < piece.len() {
            self.call.may_go_on()?;
            done += self.transcript.step(&piece[done..])?;
        }
        self.undrawn.advance(from + done as u64);
        Ok(())
    }
}

impl From<TooLong> for Cause {
    fn from(_: TooLong) -> Self {
        Self::TranscriptTooLong
    }
}
