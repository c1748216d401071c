//! What to run, and on what kind of terminal.

mod base;
mod environment;
mod from;
mod isolation;
mod opaque;
mod shell_history;
mod source;
mod streams;
mod turns;

pub use base::Spec;
pub(crate) use base::{FunctionId, MAX_SIDE, check_size};
pub(crate) use isolation::{HomeFile, Isolation, system_folders};
#[cfg(unix)]
pub(crate) use opaque::Opaque;
pub(crate) use source::Source;
pub(crate) use turns::Ignored;
