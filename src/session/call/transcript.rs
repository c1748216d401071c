//! Draws the output again on a grid of the call's own, which keeps the rows that scroll away.

use super::look;
use super::wait::Call;
use crate::cause::Cause;
use crate::output::{Checkpoint, Form};
use crate::pty::Source;
use crate::screen::{Answer, Screen, Transcript};
use crate::session::engine::Playhead;
use crate::turn::Purpose;

pub(crate) fn now(call: &Call) -> Result<Screen, Cause> {
    call.require_terminal()?;
    look::prepare(call, Purpose::ScreenLook)?;
    let feed = &call.engine().feed;
    let start = call.reader().start().raw;
    let (checkpoint, end) = feed.with(|outputs| {
        let output = &outputs[Source::Terminal];
        let checkpoint = output
            .replay()
            .before(start)
            .filter(|_| start >= output.oldest(Form::Raw));
        (checkpoint, output.whole_until())
    });
    let from = checkpoint.ok_or(Cause::HistoryDropped)?;
    let mut playhead = Playhead::new(feed, from.offset, from.resizes);
    let mut transcript = Transcript::new(from.terminal);
    playhead.advance(&mut transcript, start, false, || call.may_go_on())?;
    transcript.start_at_cursor();
    playhead.advance(&mut transcript, end, true, || call.may_go_on())?;
    Ok(transcript.screen(call.engine().journal.secrets())?)
}

/// The answer of an `ask`, and how far it is drawn.
pub(super) struct Drawing<'a> {
    call: &'a Call,
    pub(super) transcript: Answer,
    playhead: Playhead,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(call: &'a Call, from: Checkpoint) -> Self {
        Self {
            call,
            playhead: Playhead::new(&call.engine().feed, from.offset, from.resizes),
            transcript: Answer::new(from.terminal),
        }
    }

    /// The raw offset up to which the output can be drawn now.
    pub(super) fn end(&self) -> u64 {
        let feed = &self.call.engine().feed;
        feed.with(|outputs| outputs[Source::Terminal].whole_until())
    }

    pub(super) fn is_current(&self) -> bool {
        self.playhead.offset() >= self.end()
    }

    /// As [`Playhead::advance`].
    pub(super) fn advance(&mut self, until: u64, inclusive: bool) -> Result<(), Cause> {
        let Self {
            call,
            transcript,
            playhead,
        } = self;
        playhead.advance(transcript, until, inclusive, || call.may_go_on())
    }
}
