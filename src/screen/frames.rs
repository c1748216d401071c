//! Cuts the output into frames, by its bytes alone.

use super::Screen;
use super::grid::Grid;
use super::recorder::{FrameRecorder, Kept};
use super::surface::{Surface, TooLong};
use crate::secrets::Secrets;

/// A grid that keeps each screen which is shown on it.
pub(crate) struct Frames(Grid);

impl Frames {
    /// What the grid shows now does not count as a frame.
    pub(crate) fn new(mut grid: Grid, secrets: Secrets) -> Self {
        grid.emulator.recorder = Some(FrameRecorder::new(secrets, Kept::All));
        Self(grid)
    }

    /// Keeps no screen from within a repaint, such as the blank between a clearing and the drawing.
    pub(crate) fn finished(mut grid: Grid, secrets: Secrets) -> Self {
        grid.emulator.recorder = Some(FrameRecorder::new(secrets, Kept::Finished));
        Self(grid)
    }

    /// The frames that have ended since this was last called.
    pub(crate) fn take(&mut self) -> Vec<Screen> {
        let recorder = self.0.emulator.recorder.as_mut();
        recorder.map(FrameRecorder::take_frames).unwrap_or_default()
    }

    /// Lets frames end again, although the child has not closed its synchronized update.
    pub(crate) fn time_out_update(&mut self) {
        self.0.emulator.terminal.modes.synchronized = false;
    }

    /// What the grid shows now, which may be half of a frame.
    pub(crate) fn screen(&self, secrets: Secrets) -> Screen {
        self.0.screen(secrets)
    }

    /// Ends the last frame.
    pub(crate) fn finish(mut self) -> Result<Vec<Screen>, TooLong> {
        let emulator = &mut self.0.emulator;
        let Some(mut recorder) = emulator.recorder.take() else {
            return Ok(Vec::new());
        };
        recorder.begin();
        recorder.record(&emulator.terminal, &mut emulator.buffer.rows);
        recorder.check().map(|()| recorder.take_frames())
    }

    fn check(&self) -> Result<(), TooLong> {
        let recorder = self.0.emulator.recorder.as_ref();
        recorder.map_or(Ok(()), FrameRecorder::check)
    }
}

impl Surface for Frames {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        let taken = self.0.step(raw);
        self.check().map(|()| taken)
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        self.0.resize(size);
        self.check()
    }
}

#[cfg(test)]
pub(super) mod tests;
