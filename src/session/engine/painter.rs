//! The painter: owns the grid, and draws it from the raw history when something needs it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::feed::Feed;
use super::journal::Journal;
use super::playhead::{Playhead, StepBudget};
use crate::cause::Cause;
use crate::output::{Form, Outputs};
use crate::pty::{Backend, Deadline, Source};
use crate::screen::{Grid, Screen};

/// This many of the grid's steps are taken even past the deadline.
const MIN_STEPS: usize = 8;
/// How long the reader thread keeps the grid from the calls.
const READERS_SHARE: Duration = Duration::from_millis(10);
/// How much raw output lies between two checkpoints. A grid of plain cells then takes at most a
/// quarter as much memory for each of its two buffers.
const MIN_SPACING: u64 = 128 << 10;
const SPACING_PER_CELL: u64 = 64;
/// A grid cannot be saved within a sequence, and is tried again this many bytes later. It is a prime,
/// so that output which repeats itself is not always cut at the same place.
const RETRY: u64 = 509;

pub(crate) struct Painter {
    feed: Arc<Feed>,
    journal: Arc<Journal>,
    state: Mutex<State>,
    /// It has a lock of its own, so that an input need not wait for a drawing.
    before_input: Mutex<BeforeInput>,
}

/// The screen as it was before the last input. It is kept when the grid is drawn past that point.
#[derive(Default)]
struct BeforeInput {
    offset: u64,
    scrolled: usize,
    screen: Option<Screen>,
}

struct State {
    grid: Grid,
    playhead: Playhead,
    /// Earlier states of the grid, in order. Frames, transcripts and the trace page are drawn from one, since a
    /// program may never again draw the cells that it has left unchanged.
    checkpoints: Vec<Checkpoint>,
    /// The raw offset from which another is due.
    next_save: u64,
}

struct Checkpoint {
    grid: Grid,
    offset: u64,
    /// How many resizes came before it.
    resizes: usize,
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
        let mut state = State {
            grid: Grid::resume(feed.with_terminal(|it| it.terminal().without_replies())),
            playhead: Playhead::new(&feed, 0, 0),
            checkpoints: Vec::new(),
            next_save: 0,
        };
        state.save(u64::MAX);
        let state = Mutex::new(state);
        Self {
            feed,
            journal,
            state,
            before_input: Mutex::default(),
        }
    }

    pub(crate) fn version(&self) -> Version {
        self.feed.with(Version::of)
    }

    /// Draws the output that has been taken in, short of an open synchronized update.
    pub(crate) fn frame(&self, deadline: Deadline) -> Result<Painted, Cause> {
        self.frame_at(u64::MAX, deadline)
    }

    /// Like `frame`, but draws no further than a raw offset.
    pub(crate) fn frame_at(&self, until: u64, deadline: Deadline) -> Result<Painted, Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        let (version, scrolled) = self
            .feed
            .with(|outputs| (Version::of(outputs), outputs.terminal().cursor.scrolled));
        self.draw(&mut state, version.whole_until.min(until), deadline)?;
        Ok(Painted {
            screen: state.grid.screen(self.journal.secrets()),
            drawn: state.playhead.offset(),
            version,
            scrolled,
        })
    }

    /// Is called just before an input or a resize.
    pub(crate) fn note_input(&self) {
        let (offset, scrolled) = self
            .feed
            .with_terminal(|output| (output.whole_until(), output.terminal().cursor.scrolled));
        *self.before_input.lock() = BeforeInput {
            offset,
            scrolled,
            screen: None,
        };
    }

    /// The screen before the last input, and how many rows had scrolled away above it.
    pub(crate) fn before_input(&self, deadline: Deadline) -> Result<(Screen, usize), Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        loop {
            let before = self.before_input.lock();
            if let Some(screen) = &before.screen {
                return Ok((screen.clone(), before.scrolled));
            }
            let offset = before.offset;
            drop(before);
            self.draw(&mut state, offset, deadline)?;
        }
    }

    fn draw(&self, state: &mut State, until: u64, deadline: Deadline) -> Result<(), Cause> {
        let before = self.before_input.lock();
        let due = Some(before.offset).filter(|&offset| before.screen.is_none() && offset <= until);
        drop(before);
        if let Some(offset) = due {
            state.draw(&self.feed, offset, deadline)?;
            let screen = state.grid.screen(self.journal.secrets());
            let mut before = self.before_input.lock();
            // Another thread may have typed meanwhile.
            before.screen = Some(screen).filter(|_| before.offset == offset);
        }
        state.draw(&self.feed, until, deadline)
    }

    /// A grid of the caller's own, drawn up to a raw offset or somewhat short of it.
    pub(crate) fn fork(&self, offset: u64, deadline: Deadline) -> Result<(Grid, Playhead), Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        self.draw(&mut state, offset.min(self.version().whole_until), deadline)?;
        let from = state.checkpoints.iter().rfind(|it| it.offset <= offset);
        let from = from.ok_or(Cause::HistoryDropped)?;
        let grid = from.grid.fork().ok_or(Cause::HistoryDropped)?;
        Ok((grid, Playhead::new(&self.feed, from.offset, from.resizes)))
    }

    /// Like `fork`, for a caller that needs no earlier screen than the grid's own. That needs no history,
    /// unless the grid stands within a sequence.
    pub(crate) fn fork_late(
        &self,
        offset: u64,
        deadline: Deadline,
    ) -> Result<(Grid, Playhead), Cause> {
        let mut state = deadline.lock(&self.state).ok_or(Cause::TIMEOUT)?;
        self.draw(&mut state, offset, deadline)?;
        if let Some(now) = state.checkpoint() {
            return Ok((now.grid, Playhead::new(&self.feed, now.offset, now.resizes)));
        }
        drop(state);
        self.fork(offset, deadline)
    }

    /// For the reader thread. Tells whether there is no more to draw before `until`.
    pub(super) fn draw_some(&self, until: u64) -> bool {
        let mut state = self.state.lock();
        let outcome = self.draw(&mut state, until, Deadline::after(READERS_SHARE));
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
        let end = self.feed.with_terminal(|it| it.ends().raw);
        self.draw(&mut state, end, deadline)?;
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
    /// Draws in stretches, and saves a copy of the grid after each.
    fn draw(&mut self, feed: &Feed, until: u64, deadline: Deadline) -> Result<(), Cause> {
        let mut budget = StepBudget {
            deadline,
            sure_steps: MIN_STEPS,
        };
        while self.playhead.offset() < until {
            let stop = self.next_save.max(self.playhead.offset() + RETRY);
            let stop = until.min(feed.with_terminal(|it| it.tape(Form::Raw).boundary(stop)));
            self.playhead
                .advance(&mut self.grid, stop, false, || budget.take_step())?;
            if stop >= self.next_save {
                let (oldest, kept) =
                    feed.with_terminal(|output| (output.tape(Form::Raw).start(), output.kept));
                self.checkpoints.retain(|it| it.offset >= oldest);
                self.save(kept / 2);
            }
        }
        Ok(())
    }

    fn save(&mut self, max_spacing: u64) {
        if let Some(checkpoint) = self.checkpoint() {
            let spacing = MIN_SPACING.max(SPACING_PER_CELL * checkpoint.grid.cells() as u64);
            self.next_save = checkpoint.offset + spacing.min(max_spacing);
            self.checkpoints.push(checkpoint);
        }
    }

    /// Gives `None` within a sequence.
    fn checkpoint(&self) -> Option<Checkpoint> {
        Some(Checkpoint {
            grid: self.grid.fork()?,
            offset: self.playhead.offset(),
            resizes: self.playhead.resizes(),
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use crate::{Spec, session};

    #[test]
    fn checkpoints_go_with_the_history() {
        let flood = "yes 'a line of the log' | head -c 6000000";
        let spec = Spec::new("sh")
            .args(["-c", flood])
            .size(20, 5)
            .history(1000);
        let app = session!(spec.timeout(std::time::Duration::from_secs(180)));
        app.wait_success();
        assert!(app.screen().contains("of the log"));
        // The shortest history that is kept has room for about ten.
        let count = app.reader.engine().painter.state.lock().checkpoints.len();
        assert!((2..20).contains(&count), "{count}");
    }
}
