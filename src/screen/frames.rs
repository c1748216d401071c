//! Cuts the output into frames, by its bytes alone.

use super::Screen;
use super::grid::Grid;
use super::recorder::Recorder;
use super::surface::{Surface, TooLong};
use crate::secrets::Secrets;

/// A grid that keeps each screen which is shown on it.
pub(crate) struct Frames(Grid);

impl Frames {
    /// What the grid shows now is no frame.
    pub(crate) fn new(mut grid: Grid, secrets: Secrets) -> Self {
        grid.emulator.recorder = Some(Recorder::new(secrets));
        Self(grid)
    }

    /// Ends the last frame.
    pub(crate) fn finish(mut self) -> Result<Vec<Screen>, TooLong> {
        let emulator = &mut self.0.emulator;
        let Some(mut recorder) = emulator.recorder.take() else {
            return Ok(Vec::new());
        };
        recorder.begin();
        recorder.record(&emulator.terminal, &mut emulator.buffer.rows);
        recorder.into_frames()
    }

    fn check(&self) -> Result<(), TooLong> {
        self.0
            .emulator
            .recorder
            .as_ref()
            .map_or(Ok(()), Recorder::check)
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
