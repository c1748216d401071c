//! One call on a view: its deadline, its ways of waiting, and its entry in the step log.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Condvar;

use super::View;
use super::failure::Subject;
use super::shared::{Locked, Shared, State};
use crate::error::{Error, ErrorKind, Result};
use crate::pty::{Deadline, describe_exit};
use crate::report::{self, Detail, Step};

/// How long a call may go on looking at output that had arrived by its deadline.
const LAST_LOOK: Duration = Duration::from_millis(200);
/// How long a child that wants the CPU is waited for. Some never fall idle.
const BUSY_LIMIT: Duration = Duration::from_millis(500);

pub(super) struct Call<'a> {
    pub(super) view: &'a View,
    pub(super) shared: &'a Arc<Shared>,
    pub(super) step: Step,
    pub(super) deadline: Deadline,
    /// Set when the future that is waiting is dropped.
    pub(super) cancelled: Option<&'a AtomicBool>,
}

/// Why a call cannot go on.
pub(super) enum Stop {
    Timeout,
    /// The child has ended, or its output cannot be read.
    Over,
    Dropped,
    Cancelled,
    Refused(ErrorKind, String),
}

impl Stop {
    pub(super) fn invalid(why: impl Into<String>) -> Self {
        Self::Refused(ErrorKind::Invalid, why.into())
    }
}

impl View {
    #[track_caller]
    pub(super) fn call(&self, verb: &'static str, detail: Detail) -> Call<'_> {
        let step = Step {
            caller: Location::caller(),
            verb,
            detail,
        };
        self.announce(&step);
        self.resume(step, Deadline::after(self.timeout), None)
    }

    pub(super) fn announce(&self, step: &Step) {
        if let Some(log) = &self.shared.log {
            log.step(step, &self.shared.state.lock().secrets);
        }
    }

    pub(super) fn resume<'a>(
        &'a self,
        step: Step,
        deadline: Deadline,
        cancelled: Option<&'a AtomicBool>,
    ) -> Call<'a> {
        Call {
            view: self,
            shared: &self.shared,
            step,
            deadline,
            cancelled,
        }
    }
}

impl Call<'_> {
    pub(super) fn last_moment(&self) -> Deadline {
        self.deadline.plus(LAST_LOOK)
    }

    pub(super) fn is_cancelled(&self) -> bool {
        matches!(self.cancelled, Some(flag) if flag.load(Ordering::Relaxed))
    }

    /// Waits until `ready`, which is asked again after each change.
    pub(super) fn wait(
        &self,
        state: &mut Locked<'_>,
        ready: impl Fn(&State) -> bool,
    ) -> Result<(), Stop> {
        self.wait_on(&self.shared.changed, state, ready)
    }

    pub(super) fn wait_on(
        &self,
        event: &Condvar,
        state: &mut Locked<'_>,
        ready: impl Fn(&State) -> bool,
    ) -> Result<(), Stop> {
        let mut late = false;
        while !ready(state) {
            if state.is_over() {
                return Err(Stop::Over);
            } else if self.is_cancelled() {
                return Err(Stop::Cancelled);
            } else if late {
                return Err(Stop::Timeout);
            }
            late = !self.deadline.wait(event, state);
            if late {
                // On a busy machine the reader may not have run yet.
                self.shared.drain(state);
            }
        }
        Ok(())
    }

    /// Waits for something that the OS announces no event for.
    pub(super) fn poll(&self, mut ready: impl FnMut() -> bool) -> Result<(), Stop> {
        let mut pause = Duration::from_micros(200);
        loop {
            let late = self.deadline.has_passed();
            if self.shared.backend.has_exited() {
                return Err(self.await_end());
            } else if ready() {
                return Ok(());
            } else if late {
                return Err(Stop::Timeout);
            }
            thread::park_timeout(pause.min(self.deadline.remaining()));
            pause = (2 * pause).min(Duration::from_millis(10));
        }
    }

    /// Gives a busy child a moment to get back to waiting for input.
    pub(super) fn await_idle(&self) -> Result<(), Stop> {
        let limit = Deadline::after(BUSY_LIMIT);
        self.poll(|| limit.has_passed() || !self.shared.backend.is_busy())
    }

    /// For a child that is known to be ending: waits for its last output.
    pub(super) fn await_end(&self) -> Stop {
        self.wait(&mut self.shared.state.lock(), State::is_over)
            .err()
            .unwrap_or(Stop::Over)
    }

    pub(super) fn succeed(self, state: &mut State) {
        state
            .steps
            .push(self.shared.started.elapsed(), self.step, "");
    }

    /// Ends a call that searches nothing. See `fail` for `words`.
    pub(super) fn finish<T>(
        self,
        outcome: Result<T, Stop>,
        words: impl FnOnce(&Self) -> [String; 2],
    ) -> Result<T> {
        match outcome {
            Ok(value) => {
                let shared = self.shared;
                self.succeed(&mut shared.state.lock());
                Ok(value)
            }
            Err(stop) => {
                let words = words(&self);
                Err(self.fail(stop, words, Subject::Nothing))
            }
        }
    }

    /// The words for a call that acts rather than waits.
    pub(super) fn tried(&self, obstacle: impl Into<String>) -> [String; 2] {
        [
            format!(
                "tried to {}",
                self.step.describe(&self.shared.state.lock().secrets)
            ),
            obstacle.into(),
        ]
    }

    /// The headline reads "`aim`, but `obstacle` within 10s", or names another cause after "but".
    pub(super) fn fail(self, stop: Stop, [aim, obstacle]: [String; 2], subject: Subject) -> Error {
        let mut state = self.shared.state.lock();
        let (kind, cause) = match (stop, state.status) {
            (Stop::Cancelled, _) => return Error::invalid("the future was dropped"),
            (Stop::Timeout, _) => (
                ErrorKind::Timeout,
                format!("{obstacle} within {}", report::duration(self.view.timeout)),
            ),
            (Stop::Over, Some(status)) => (
                ErrorKind::Exited,
                format!("the child {}", describe_exit(status)),
            ),
            (Stop::Over, None) => (ErrorKind::Io, state.fault.clone().unwrap_or_default()),
            (Stop::Dropped, _) => {
                let kept = self.shared.spec.history;
                let cause = format!(
                    "the output that it needs is gone: Spec::history keeps only the last {kept} bytes"
                );
                (ErrorKind::HistoryDropped, cause)
            }
            (Stop::Refused(kind, cause), _) => (kind, cause),
        };
        let outcome = match kind {
            ErrorKind::Timeout => "timed out",
            ErrorKind::Exited => "the child had ended",
            _ => "failed",
        };
        state
            .steps
            .push(self.shared.started.elapsed(), self.step, outcome);
        drop(state);
        let headline = format!("{aim}, but {cause}");
        if let Some(log) = &self.shared.log {
            log.note(&headline);
        }
        self.view.error(kind, headline, subject)
    }
}

/// Does work that cannot be interrupted, such as a regex search, on a thread that can be left behind.
pub(super) fn abandonable<T: Send + 'static>(
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Stop> {
    let (sender, result) = mpsc::channel();
    let started = thread::Builder::new()
        .name("expectty search".into())
        .spawn(move || drop(sender.send(work())));
    started.map_err(cannot_start_thread)?;
    result
        .recv_timeout(deadline.remaining())
        .map_err(|_| Stop::Timeout)
}

pub(super) fn cannot_start_thread(cause: std::io::Error) -> Stop {
    Stop::Refused(
        ErrorKind::Io,
        format!("a thread could not be started: {cause}"),
    )
}
