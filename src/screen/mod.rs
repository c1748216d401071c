//! The cells, with no I/O. Drawing is slow, so the [`Grid`] is fed only when a [`Screen`] is needed.

mod cell;
mod escapes;
mod grid;
mod picture;
mod scrolled;
mod snapshot;
mod svg;
#[cfg(test)]
pub(crate) mod tests;

pub use cell::{Cell, Color};
pub(crate) use grid::Grid;
pub use snapshot::Screen;
