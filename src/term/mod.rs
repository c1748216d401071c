//! The terminal that the child believes in, with no I/O.
//!
//! It has two halves. [`Terminal`] is cheap and follows every byte as it arrives, so that a query is
//! answered at once. [`Grid`] holds the cells, is slow, and is fed only when a [`Screen`] is needed.

mod cell;
mod cursor;
mod draw;
mod grid;
mod key;
mod modes;
mod pointer;
mod query;
mod screen;
mod skip;
mod svg;
mod terminal;
#[cfg(test)]
pub(crate) mod tests;

pub use cell::{Cell, Color};
pub(crate) use cursor::{Cursor, Place};
pub(crate) use grid::Grid;
pub use key::Key;
pub(crate) use modes::Modes;
pub use screen::Screen;
pub(crate) use skip::after_colour;
pub(crate) use terminal::{MAX_REPEAT, Terminal, parameter};
