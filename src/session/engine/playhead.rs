//! Draws the raw history, with the resizes in it, on whatever surface a caller keeps.

use std::sync::Arc;

use super::feed::{Feed, Hold};
use crate::cause::Cause;
use crate::output::{Form, Stream};
use crate::pty::Deadline;
use crate::screen::{MAX_FRAME_BYTES, Surface, TooLong};

/// How far a surface is drawn. It holds the history that is still to come.
pub(crate) struct Playhead {
    feed: Arc<Feed>,
    undrawn: Hold,
    /// How many of the session's resizes are behind it.
    resizes: usize,
}

impl Playhead {
    pub(crate) fn new(feed: &Arc<Feed>, offset: u64, resizes: usize) -> Self {
        Self {
            feed: Arc::clone(feed),
            undrawn: feed.hold(Stream::terminal(Form::Raw), offset),
            resizes,
        }
    }

    pub(crate) fn offset(&self) -> u64 {
        self.undrawn.start()
    }

    pub(super) fn resizes(&self) -> usize {
        self.resizes
    }

    /// Says that the caller has made the next resize itself.
    pub(super) fn pass_resize(&mut self) {
        self.resizes += 1;
    }

    /// Draws up to a raw offset, and if `inclusive`, makes the resizes that came right there.
    /// `may_go_on` is asked before each step, and no work is lost when it refuses.
    pub(crate) fn advance(
        &mut self,
        surface: &mut impl Surface,
        until: u64,
        inclusive: bool,
        mut may_go_on: impl FnMut() -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        loop {
            let from = self.offset();
            let resize = self.feed.with_terminal(|it| it.resizes.after(self.resizes));
            let end = match resize {
                Some(resize) if resize.offset <= from && (from < until || inclusive) => {
                    may_go_on()?;
                    self.resizes += 1;
                    surface.resize(resize.size)?;
                    continue;
                }
                _ if from >= until => return Ok(()),
                _ => resize.map_or(until, |it| it.offset.min(until)),
            };
            let piece = self.undrawn.piece(end)?;
            let mut done = 0;
            let mut draw = || {
                while done < piece.len() {
                    may_go_on()?;
                    done += surface.step(&piece[done..])?;
                }
                Ok::<_, Cause>(())
            };
            let outcome = self.feed.guard("drawing the screen", || Ok(draw()))?;
            self.undrawn.advance(from + done as u64);
            outcome?;
        }
    }
}

/// Lets a drawing go on until a deadline, and for some steps in any case, which a busy machine may need.
pub(crate) struct StepBudget {
    pub(crate) deadline: Deadline,
    pub(crate) sure_steps: usize,
}

impl StepBudget {
    pub(crate) fn take_step(&mut self) -> Result<(), Cause> {
        if self.sure_steps == 0 && self.deadline.has_passed() {
            return Err(Cause::TIMEOUT);
        }
        self.sure_steps = self.sure_steps.saturating_sub(1);
        Ok(())
    }
}

impl From<TooLong> for Cause {
    fn from(excess: TooLong) -> Self {
        match excess {
            TooLong::Transcript => Self::TranscriptTooLong,
            TooLong::Frames => Self::Unsupported(format!(
                "they take more than {} MiB: start from a later mark",
                MAX_FRAME_BYTES >> 20
            )),
        }
    }
}
