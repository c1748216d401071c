//! What a run has found, and its report.

use std::fmt;
use std::panic::Location;
use std::process::ExitStatus;
use std::time::Duration;

use super::base::Explorer;
use super::lines;
use super::run::Trail;
use crate::error::{Error, ErrorKind};
use crate::pty::describe_exit;
use crate::report::{shorten, visible};
use crate::spec::Spec;

/// How far back from the end of the output a panic is looked for. That has room for backtraces.
const PANIC_REACH: usize = 32 << 10;
/// The most that is shown of a panic.
const PANIC_LINES: usize = 60;
const PANIC_LINE: usize = 400;

/// A kind of finding. Shortening goes on for as long as an equal one comes back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Ended(ExitStatus),
    EndedAtOnce(ExitStatus),
    Hang,
    Unrestored,
    Setup(&'static Location<'static>),
    /// Checks that a loop has added share a place, so it has the check's index too.
    Check(usize, &'static Location<'static>),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |at: &Location<'_>| format!("{}:{}", visible(at.file()), at.line());
        match *self {
            Self::Ended(status) => write!(f, "the child {}", describe_exit(status)),
            Self::EndedAtOnce(status) => {
                write!(
                    f,
                    "the child {} before its first step",
                    describe_exit(status)
                )
            }
            Self::Hang => f.write_str("the child did not come to wait for input"),
            Self::Unrestored => f.write_str("the child exited and left the terminal unrestored"),
            Self::Setup(at) => write!(f, "the set-up at {} failed", place(at)),
            Self::Check(_, at) => write!(f, "the check at {} failed", place(at)),
        }
    }
}

pub(super) struct Finding {
    pub(super) fault: Fault,
    pub(super) trail: Trail,
    /// As the run was started, after `Spec::prepare`.
    pub(super) spec: Spec,
    /// The panic of the test's closure, or else of the child, with secrets masked.
    pub(super) panic: Option<String>,
    /// The session's own report.
    pub(super) report: String,
    pub(super) has_ended: bool,
    /// How long the run took.
    pub(super) took: Duration,
}

/// Where in the search a finding came.
pub(super) struct Origin {
    pub(super) seed: u64,
    /// How many steps had been taken, over all starts.
    pub(super) steps: usize,
}

/// How far the steps were shortened.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortened {
    Fully,
    UntilTheLimit,
    /// The finding did not come back.
    No,
}

impl Finding {
    pub(super) fn into_error(
        self,
        explorer: &Explorer<'_>,
        Origin { seed, steps }: Origin,
        shortened: Shortened,
    ) -> Error {
        let lines = lines::write(explorer, &self);
        let count = match self.trail.steps.len() {
            1 => "1 step".to_owned(),
            count => format!("{count} steps"),
        };
        let mut report = format!("the explorer found that {}\n\n", self.fault);
        report += &format!(
            "seed      {seed}, after {steps} of its steps. To take them again, use \
             .seed({seed}).steps({})\n",
            steps.max(1)
        );
        report += &match shortened {
            Shortened::Fully => format!("steps     shortened to {count}\n"),
            Shortened::UntilTheLimit => {
                format!("steps     shortened to {count}, when the time for that ran out\n")
            }
            Shortened::No => format!(
                "steps     the finding did not repeat, so this is all of its run, {count}. It may \
                 depend on timing, or on what an earlier run left behind\n"
            ),
        };
        if self.has_ended && matches!(self.fault, Fault::Check(..)) {
            report += "hint      the child had ended. A check that holds only while it runs can \
                       first ask for exit_status()\n";
        }
        let when = if explorer.setups.is_empty() {
            ""
        } else {
            ", after the set-up"
        };
        report += &format!("\nas a test, on a session `app` of the same Spec in lockstep{when}\n");
        report.extend(lines.lines().map(|line| format!("    {line}\n")));
        if let Some(panic) = &self.panic {
            report += "\npanic\n";
            let shown = |line| format!("    {}\n", shorten(visible(line), PANIC_LINE));
            report.extend(panic.lines().take(PANIC_LINES).map(shown));
        }
        report += &format!("\n{}", self.report);
        Error::with_text(ErrorKind::Finding, report, lines)
    }
}

/// The message of a Rust program's panic, which a small screen or a backtrace would push out of sight.
/// It is the first of several, since the others often follow from it.
pub(super) fn child_panic(text: &str) -> Option<&str> {
    let reach = text.len().saturating_sub(PANIC_REACH);
    let start = reach + memchr::memmem::find(&text.as_bytes()[reach..], b"panicked at ")?;
    let panic = &text[start..];
    let ends = ["note: run with `RUST_BACKTRACE", "stack backtrace:"];
    let end = ends.iter().filter_map(|end| panic.find(end)).min();
    Some(panic[..end.unwrap_or(panic.len())].trim_end())
}
