//! `View`'s public methods, by topic. Each is a few lines over a call.

mod base;
mod keys;
mod mouse;
mod screen;
mod text;
mod transcript;
mod turn;
mod typing;
mod waits;

pub use base::View;
