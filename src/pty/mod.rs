//! The pseudo-terminal and the child on it: the only place for OS calls and `unsafe`.
//!
//! `unix` and `windows` each provide a [`Backend`] with the same calls. Its reads and writes never
//! block, and its waits take a [`Deadline`]. [`Pty`] makes blocking streams of them.
#![allow(unsafe_code)]

mod blocking;
mod deadline;
#[cfg(any(windows, test))]
mod handshake;
mod host;
mod line;
mod program;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::process::ExitStatus;
use std::time::Duration;

pub use blocking::Pty;
pub(crate) use deadline::Deadline;
pub use host::is_available;
pub(crate) use host::{describe_exit, require_host};
pub(crate) use line::{LineDiscipline, TypedLine};
pub(crate) use sys::{Backend, Console};
#[cfg(unix)]
use unix as sys;
#[cfg(windows)]
use windows as sys;

use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;

/// How long killed processes may take to go. Only one that is stuck in the kernel needs more.
const KILL_LIMIT: Duration = Duration::from_secs(5);

/// A place that the child's output comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Terminal,
    Stdout,
    Stderr,
}

impl Source {
    pub(crate) const ALL: [Self; 3] = [Self::Terminal, Self::Stdout, Self::Stderr];

    /// More than the OS can hold of this source. Whatever follows was written after a drain began,
    /// so a drain that stops here is complete, and ends even if a grandchild prints for ever.
    pub(crate) fn capacity(self) -> usize {
        match self {
            Self::Terminal => sys::TERMINAL_CAPACITY,
            Self::Stdout | Self::Stderr => 1 << 20,
        }
    }
}

/// What ended a wait for output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ready {
    /// Which of [`Source::ALL`] can be read.
    pub(crate) sources: [bool; 3],
    /// The child has ended, and all that it wrote can be read.
    pub(crate) ended: bool,
}

impl Backend {
    pub(crate) fn spawn(spec: &Spec) -> Result<Self> {
        spec.validate()?;
        program::check_dir(spec)?;
        Self::start(spec)
    }

    /// Ends the whole process tree. `await_end` waits for the child while its output is read,
    /// because a child that cannot write cannot finish.
    pub(crate) fn close(
        &self,
        grace: Duration,
        await_end: impl Fn(Deadline),
    ) -> Result<ExitStatus> {
        let grace = Deadline::after(grace);
        // Errors wait for the end: each later step must still run.
        let mut outcome = Ok(());
        if self.hang_up().unwrap_or(true) {
            await_end(grace);
            self.await_tree(grace);
            outcome = self.kill();
        }
        let limit = Deadline::after(KILL_LIMIT);
        await_end(limit);
        self.await_tree(limit);
        let status = self.release(limit);
        outcome.map_err(|cause| Error::io("kill the child", cause))?;
        status
            .map_err(|cause| Error::io("get the child's exit status", cause))?
            .ok_or_else(|| {
                let report = format!(
                    "pid {} was still there {KILL_LIMIT:?} after a kill",
                    self.pid()
                );
                Error::new(ErrorKind::Timeout, report)
            })
    }
}
