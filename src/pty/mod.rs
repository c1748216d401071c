//! The pseudo-terminal and the child on it: the only place for OS calls and `unsafe`.
//!
//! `unix` and `windows` each provide the same calls, which [`Backend`] offers. Its reads and writes
//! never block, and its waits take a [`Deadline`]. [`Pty`] makes blocking streams of them.
#![allow(unsafe_code)]

mod activity;
mod backend;
#[cfg(any(windows, test))]
mod batch;
mod blocking;
mod crash;
mod deadline;
pub(crate) mod function;
#[cfg(any(windows, test))]
mod handshake;
mod home;
mod host;
#[cfg(any(windows, test))]
mod key_records;
mod line;
pub(crate) mod prepared;
mod program;
mod scratch;
mod time;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fmt::Display;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

#[cfg(test)]
pub(crate) use activity::ThreadRuns;
pub(crate) use activity::{Activity, Doing, Doubt, Timer, TimerSignal, Waker, Worker};
pub(crate) use backend::Backend;
pub use blocking::Pty;
pub(crate) use crash::PANICKED;
pub(crate) use deadline::Deadline;
pub use host::is_available;
pub(crate) use host::{describe_exit, require_host};
pub(crate) use line::{LineDiscipline, LongLine};
pub(crate) use sys::Console;
pub(crate) use time::{ClockFault, ClockPosition, HORIZON, Stopwatch, VirtualClock};
#[cfg(unix)]
use unix as sys;
#[cfg(windows)]
use windows as sys;

use crate::error::{Error, ErrorKind, Result};
pub(crate) use crate::spec::Source;
use crate::spec::{CELL_HEIGHT, CELL_WIDTH};

/// How long killed processes may take to go. Only one that is stuck in the kernel needs more.
const KILL_LIMIT: Duration = Duration::from_secs(5);

/// What ended a wait for output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ready {
    terminal: bool,
    stdout: bool,
    stderr: bool,
    /// The child has ended, and all that it wrote can be read.
    pub(crate) ended: bool,
}

impl Ready {
    /// Any source may have output.
    pub(crate) const ALL: Self = Self {
        terminal: true,
        stdout: true,
        stderr: true,
        ended: false,
    };

    /// Whether `source` can be read.
    pub(crate) fn has(self, source: Source) -> bool {
        match source {
            Source::Terminal => self.terminal,
            Source::Stdout => self.stdout,
            Source::Stderr => self.stderr,
        }
    }
}

impl sys::Backend {
    pub(crate) fn has_exited(&self) -> bool {
        !matches!(self.status(), Ok(None))
    }

    /// Ends the whole process tree.
    fn close(&self, grace: Duration, await_end: impl Fn(Deadline)) -> Result<ExitStatus> {
        // The grace is in real time, and a child may sleep on its way out.
        self.clock().inspect(|clock| clock.run_freely(true));
        let grace = Deadline::after(grace);
        // An error is reported only at the end, because each later step must still run.
        let mut killed = Ok(());
        if self.hang_up().unwrap_or(true) {
            self.disconnect_if_refused(|| await_end(Deadline::after(Duration::ZERO)));
            await_end(grace);
            self.await_tree(grace);
            killed = self.kill();
        }
        let limit = Deadline::after(KILL_LIMIT);
        await_end(limit);
        self.await_tree(limit);
        match self.release(limit) {
            Ok(Some(status)) => self.check_tree_is_gone().map(|()| status),
            Ok(None) => Err(match killed {
                Ok(()) => outlived_a_kill(self.pid()),
                Err(cause) => Error::io("kill the child", cause),
            }),
            Err(cause) => Err(Error::io("get the child's exit status", cause)),
        }
    }
}

/// The size must have passed `check_size`, which keeps the pixels in range.
fn pty_size((cols, rows): (u16, u16)) -> portable_pty::PtySize {
    portable_pty::PtySize {
        cols,
        rows,
        pixel_width: cols * CELL_WIDTH,
        pixel_height: rows * CELL_HEIGHT,
    }
}

fn broken_pipe(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::BrokenPipe, why)
}

fn outlived_a_kill(pid: impl Display) -> Error {
    let report = format!("pid {pid} was still there {KILL_LIMIT:?} after a kill");
    Error::new(ErrorKind::Timeout, report)
}
