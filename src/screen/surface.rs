//! What raw output can be drawn on.

/// A surface holds more than its limit.
#[derive(Debug)]
pub(crate) enum TooLong {
    Transcript,
    Frames,
}

/// A grid, alone or with what its owner keeps of the screens that pass over it.
pub(crate) trait Surface {
    /// Does a bounded amount of work on the start of `raw`, and tells how many bytes it took.
    fn step(&mut self, raw: &str) -> Result<usize, TooLong>;

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong>;
}
