//! `View`'s public methods, by topic. Each is a few lines over a call.

mod base;
mod screen;
mod text;
mod typing;
mod waits;

pub use base::View;
