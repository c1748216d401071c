//! Writes what was done to a child as lines of Rust.

mod action;
mod decode;
mod effect;
mod event;
mod lines;
mod secret;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use action::Action;
pub(crate) use decode::{Decoded, decode};
pub(crate) use event::{Echoing, Moment, UserEvent};
pub(crate) use write::write_test;
