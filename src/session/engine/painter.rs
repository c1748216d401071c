//! The painter: owns the grid, and draws it from the raw history when something needs it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::feed::{Feed, Hold};
use super::journal::Journal;
use crate::cause::Cause;
use crate::output::{Form, Outputs, Stream};
use crate::pty::{Backend, Deadline, Source};
use crate::screen::{Grid, Screen};

const RAW: Stream = Stream::terminal(Form::Raw);
/// This many of the grid's steps are taken even past the deadline, so that a short output shows on a
/// busy machine.
const MIN_STEPS: usize = 8;
/// How long the reader thread keeps the grid from the calls.
const READERS_SHARE: Duration = Duration::from_millis(10);

pub(crate) struct Painter {
    feed: Arc<Feed>,
    journal: Arc<Journal>,
    first_size: (u16, u16),
    canvas: Mutex<Canvas>,
}

struct Canvas {
    /// Made when first needed.
    grid: Option<Grid>,
    /// The raw output that is not drawn yet.
    undrawn: Hold,
}

/// The screen at one moment.
pub(crate) struct Frame {
    pub(crate) screen: Screen,
    /// The raw offset that it is drawn up to.
    pub(crate) drawn: u64,
    pub(crate) version: Version,
    /// How many rows have scrolled away above it.
    pub(crate) scrolled: usize,
}

impl Frame {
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
    pub(super) fn new(first_size: (u16, u16), feed: Arc<Feed>, journal: Arc<Journal>) -> Self {
        let undrawn = feed.hold(RAW, 0);
        let canvas = Mutex::new(Canvas {
            grid: None,
            undrawn,
        });
        Self {
            feed,
            journal,
            first_size,
            canvas,
        }
    }

    pub(crate) fn version(&self) -> Version {
        self.feed.with(Version::of)
    }

    /// Draws the output that has been taken in, short of an open synchronized update.
    pub(crate) fn frame(&self, deadline: Deadline) -> Result<Frame, Cause> {
        let mut canvas = deadline.lock(&self.canvas).ok_or(Cause::TIMEOUT)?;
        let (version, scrolled) = self
            .feed
            .with(|outputs| (Version::of(outputs), outputs.terminal().cursor.scrolled));
        let grid = self.draw(&mut canvas, version.whole_until, deadline)?;
        Ok(Frame {
            screen: grid.screen(self.journal.secrets()),
            drawn: canvas.undrawn.start(),
            version,
            scrolled,
        })
    }

    /// For the reader thread. Tells whether there is no more to draw before `until`.
    pub(super) fn draw_some(&self, until: u64) -> bool {
        let mut canvas = self.canvas.lock();
        let outcome = self.draw(&mut canvas, until, Deadline::after(READERS_SHARE));
        let is_drawn = !matches!(outcome, Err(Cause::Timeout(_)));
        MutexGuard::unlock_fair(canvas);
        is_drawn
    }

    /// Draws all earlier output at the old size first, while nothing more is read.
    pub(crate) fn resize(
        &self,
        backend: &Backend,
        size: (u16, u16),
        deadline: Deadline,
    ) -> Result<(), Cause> {
        let mut canvas = deadline.lock(&self.canvas).ok_or(Cause::TIMEOUT)?;
        let _pause = self.feed.pause()?;
        let end = self.feed.with(|outputs| outputs.tape(RAW).end());
        let grid = self.draw(&mut canvas, end, deadline)?;
        backend
            .resize(size)
            .map_err(|error| Cause::failed("the resize", error))?;
        self.feed.guard("resizing the screen", || {
            let cursor = grid.resize(size);
            self.feed.change(|output| output.resize(size, cursor));
            self.journal.resize(size);
            Ok(())
        })
    }

    fn draw<'a>(
        &self,
        canvas: &'a mut Canvas,
        until: u64,
        deadline: Deadline,
    ) -> Result<&'a mut Grid, Cause> {
        let grid = canvas
            .grid
            .get_or_insert_with(|| Grid::new(self.first_size));
        let mut steps = 0;
        while canvas.undrawn.start() < until {
            let from = canvas.undrawn.start();
            let (piece, mut done) = (canvas.undrawn.piece(until)?, 0);
            self.feed.guard("drawing the screen", || {
                while done < piece.len() && (steps < MIN_STEPS || !deadline.has_passed()) {
                    done += grid.step(&piece[done..]);
                    steps += 1;
                }
                io::Result::Ok(())
            })?;
            canvas.undrawn.advance(from + done as u64);
            if done < piece.len() {
                return Err(Cause::TIMEOUT);
            }
        }
        Ok(grid)
    }
}
