//! What to run, and on what kind of terminal.

mod base;
mod clock;
mod environment;
mod from;
mod isolation;
mod parts;
mod shell_history;
mod source;
mod streams;
mod turns;

pub use base::Spec;
pub(crate) use base::{CELL_HEIGHT, CELL_WIDTH, FunctionId, MAX_SIDE, MIN_COLS, check_size};
pub(crate) use isolation::system_folders;
#[cfg(unix)]
pub(crate) use parts::Opaque;
pub(crate) use parts::{HomeFile, Ignored, Isolation};
pub(crate) use source::Source;
