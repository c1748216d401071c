//! The painter: owns the grid, and draws it from the raw history when something needs it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::feed::Feed;
use super::journal::Journal;
use super::playhead::Playhead;
use crate::cause::Cause;
use crate::output::Outputs;
use crate::pty::{Backend, Deadline, Source};
use crate::screen::{Grid, Screen};

/// This many of the grid's steps are taken even past the deadline, so that a short output shows on a
/// busy machine.
const MIN_STEPS: usize = 8;
/// How long the reader thread keeps the grid from the calls.
const READERS_SHARE: Duration = Duration::from_millis(10);

pub(crate) struct Painter {
    feed: Arc<Feed>,
    journal: Arc<Journal>,
    state: Mutex<State>,
}

struct State {
    grid: Grid,
    playhead: Playhead,
}

/// The screen at one moment, and how far in the output that is.
pub(crate) struct Painted {
    pub(crate) screen: Screen,
    /// The raw offset that it is drawn up to.
    pub(crate) drawn: u64,
    pub(crate) version: Version,
    /// How many rows have scrolled away above it.
    pub(crate) scrolled: usize,
}

impl Painted {
    /// A resize or a full history can force the grid into a synchronized update that is still open.
    pub(crate) fn is_whole(&self) -> bool {
        self.drawn == self.version.whole_until
    }
}

/// What a screen depends on. While it is the same, so is the screen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Version {
    whole_until: u64,
    size: (u16, u16),
}

impl Version {
    fn of(outputs: &Outputs) -> Self {
        Self {
            whole_until: outputs[Source::Terminal].whole_until(),
            size: outputs.terminal().size(),
        }
    }
}

impl Painter {
    pub(super) fn new(feed: Arc<Feed>, journal: Arc<Journal>) -> Self {
        let state = Mutex::new(State {
            grid: Grid::resume(feed.with(|outputs| outputs.terminal().without_replies())),
            playhead: Playhead::new(&feed, 0, 0),
        });
        Self {
            feed,
            journal,
            state,
        }
    }

    pub(crate) fn version(&self) -> Version {
        self.feed.with(Version::of)
    }

    /// Draws the output that has been taken in, short of an open synchronized update.
    pub(crate) fn frame(&self, deadline: Deadline) -> Result<Painted, Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        let (version, scrolled) = self
            .feed
            .with(|outputs| (Version::of(outputs), outputs.terminal().cursor.scrolled));
        state.draw(version.whole_until, deadline)?;
        Ok(Painted {
            screen: state.grid.screen(self.journal.secrets()),
            drawn: state.playhead.offset(),
            version,
            scrolled,
        })
    }

    /// For the reader thread. Tells whether there is no more to draw before `until`.
    pub(super) fn draw_some(&self, until: u64) -> bool {
        let mut state = self.state.lock();
        let outcome = state.draw(until, Deadline::after(READERS_SHARE));
        let is_drawn = !matches!(outcome, Err(Cause::Timeout(_)));
        MutexGuard::unlock_fair(state);
        is_drawn
    }

    /// Draws all earlier output at the old size first, while nothing more is read.
    pub(crate) fn resize(
        &self,
        backend: &Backend,
        size: (u16, u16),
        deadline: Deadline,
    ) -> Result<(), Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        let _pause = self.feed.pause()?;
        let end = self
            .feed
            .with(|outputs| outputs[Source::Terminal].ends().raw);
        state.draw(end, deadline)?;
        backend
            .resize(size)
            .map_err(|error| Cause::failed("the resize", error))?;
        self.feed.guard("resizing the screen", || {
            let cursor = state.grid.resize(size);
            state.playhead.pass_resize();
            self.feed.change(|output| output.resize(size, cursor));
            self.journal.resize(size);
            Ok(())
        })
    }
}

impl State {
    fn draw(&mut self, until: u64, deadline: Deadline) -> Result<(), Cause> {
        let mut steps = 0;
        self.playhead.advance(&mut self.grid, until, false, || {
            steps += 1;
            match steps > MIN_STEPS && deadline.has_passed() {
                true => Err(Cause::TIMEOUT),
                false => Ok(()),
            }
        })
    }
}
