//! Points in the output: the marks that a test takes, and a reader's position.

use std::panic::Location;

use super::Offsets;
use crate::pty::Source;

/// The end of the terminal's output, or of one pipe's, at one moment. Pass it to [`since`](crate::View::since).
#[derive(Clone, Copy, Debug)]
#[must_use = "a mark changes nothing; pass it to `since`"]
pub struct Mark {
    pub(crate) session: u64,
    pub(crate) source: Source,
    /// `None` if it was the session's first call, so that the next call decides where it stands.
    pub(crate) offsets: Option<Offsets>,
    pub(crate) taken_at: &'static Location<'static>,
}

/// A read position.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) offset: u64,
    pub(crate) origin: Origin,
}

/// What put a read position where it is, and at which line of the test.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Start,
    Mark(&'static Location<'static>),
    Match(&'static Location<'static>),
    Entered(&'static Location<'static>),
}
