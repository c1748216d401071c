//! What a run has done and found.

use std::fmt;
use std::panic::Location;
use std::process::ExitStatus;
use std::time::Duration;

use crate::pty::describe_exit;
use crate::report::visible;
use crate::session::Action;
use crate::spec::Spec;
use crate::turn::Stage;

/// A kind of finding. Shortening goes on for as long as an equal one comes back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Ended(ExitStatus),
    EndedAtOnce(ExitStatus),
    /// Any thread of a `child!` has panicked, whether or not that has ended the child.
    Panicked,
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
            Self::EndedAtOnce(status) => write!(f, "{} before its first step", Self::Ended(status)),
            Self::Panicked => f.write_str("the child's function panicked"),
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
    /// The child's status, if it had ended.
    pub(super) status: Option<ExitStatus>,
    /// The child worked in a folder that was made for this run.
    pub(super) had_new_folder: bool,
    /// How long the run took.
    pub(super) took: Duration,
}

/// What a run has done.
#[derive(Default)]
pub(super) struct Trail {
    pub(super) steps: Vec<Action>,
    /// The first is for the start, and then there is one for each step.
    pub(super) paces: Vec<Pace>,
    /// The longest that the child took to answer a step.
    pub(super) slowest: Duration,
    /// The run ended in the middle of the last step's text.
    pub(super) is_cut_short: bool,
    /// The fault came only after the child had answered the last step.
    pub(super) has_late_fault: bool,
}

/// How the child answered its start or a step.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) stage: Stage,
    /// It was idle only after the settle time, which a key in a row does not wait for.
    pub(super) has_settled: bool,
    pub(super) was_slow: bool,
}
