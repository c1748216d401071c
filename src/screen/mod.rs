//! The cells, with no I/O. Drawing is slow, so the [`Grid`] is fed only when a [`Screen`] is needed.

mod area;
mod buffer;
mod cell;
mod emulator;
mod escapes;
mod frame;
mod grid;
mod picture;
mod rewrap;
mod row;
mod scrolled;
mod search;
mod snapshot;
mod styled;
mod svg;
#[cfg(test)]
pub(crate) mod tests;
mod transcript;

pub use cell::Cell;
pub(crate) use grid::Grid;
#[cfg(any(windows, test))]
pub(crate) use grid::Shown;
pub use snapshot::Screen;
pub(crate) use transcript::{MAX_CELLS, MAX_ROWS, TooLong, Transcript};
