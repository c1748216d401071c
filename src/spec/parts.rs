//! The values that a `Spec` holds, where a standard type will not do.

use std::fmt;
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::pattern::Pattern;

/// A setting that clones of the `Spec` share, and that its `Debug` does not spell out.
pub(crate) struct Opaque<T>(pub(crate) Arc<T>);

impl<T> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Which folder is the child's home.
#[derive(Clone, Debug)]
pub(crate) enum Isolation {
    Off,
    New,
    In(PathBuf),
}

/// A file that is put in the home before each start.
#[derive(Clone, Debug)]
pub(crate) struct HomeFile {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Opaque<Vec<u8>>,
}

/// How the test takes turns with the child. `None` stands for the default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    pub(crate) lockstep: Option<bool>,
    pub(crate) settle_time: Option<Duration>,
    pub(crate) ignored: Arc<Vec<Ignored>>,
    pub(crate) has_clock: bool,
    pub(crate) clock_start: Option<SystemTime>,
}

impl Turns {
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.ignored.iter().filter_map(|ignored| match ignored {
            Ignored::Matches(pattern) => Some(pattern),
            Ignored::Area { .. } => None,
        })
    }
}

/// Cells whose changes do not keep the child from being idle.
#[derive(Clone, Debug)]
pub(crate) enum Ignored {
    Matches(Pattern),
    Area {
        cols: (Bound<u16>, Bound<u16>),
        rows: (Bound<u16>, Bound<u16>),
    },
}
