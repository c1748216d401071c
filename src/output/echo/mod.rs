//! Tells the echo of an entered line from the answer to it.
//!
//! Before Enter, the screen shows which rows hold the input. After Enter, each line of the text is
//! judged by where it is drawn and what it shows.

mod input;
mod judge;
#[cfg(test)]
mod tests;
mod typed;

pub(crate) use input::{Input, Showing, Sight};
pub(crate) use judge::{Echo, SharedEcho};
