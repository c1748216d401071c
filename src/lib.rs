#![doc = include_str!("guide/tutorial.md")]

mod cause;
mod error;
mod explore;
#[cfg(any(doc, doctest))]
pub mod guide;
mod output;
mod panics;
mod pattern;
mod pty;
mod report;
mod screen;
mod secrets;
mod session;
mod spec;
mod term;
mod threads;
mod turn;

pub use error::{Error, ErrorKind, Result};
pub use explore::Explorer;
pub use output::{Mark, Match, strip_ansi};
pub use pattern::{Pattern, any, line, re};
pub use pty::{Pty, is_available};
pub use regex::Regex;
pub use screen::{Cell, CursorShape, Screen};
pub use session::{Session, View, run};
pub use spec::Spec;
pub use term::{Color, Key, Mouse};

/// What the macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::pty::function::{
        Constructor, function_spec, must_capture_nothing, run_if_named,
    };
    pub use crate::session::macros::{Skip, host_or_skip, spawn_or_skip};
}
