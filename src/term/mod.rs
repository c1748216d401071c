//! The terminal that the child believes in, short of its cells, with no I/O. It is cheap and follows
//! every byte as it arrives, so that a query is answered at once.

mod cursor;
mod key;
mod modes;
mod pointer;
mod query;
pub(crate) mod scan;
mod terminal;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use cursor::Place;
pub use key::Key;
pub(crate) use modes::Modes;
pub(crate) use query::{BACKGROUND, FOREGROUND};
pub(crate) use terminal::{MAX_REPEAT, Terminal, parameter};
