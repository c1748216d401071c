//! One run: a child, from its start to its cleanup, and the steps that it is given.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::base::Explorer;
use super::finding::{Fault, Finding, child_panic};
use crate::error::{Error, ErrorKind, Result};
use crate::panics;
use crate::pty::describe_exit;
use crate::pty::prepared::Prepared;
use crate::session::Action;
use crate::session::Answered;
use crate::turn::Stage;
use crate::{Key, Session, Spec, View};

/// What a run is for.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// One of the many, which are neither recorded nor attached to.
    Trial,
    /// The one whose report the test is given.
    Final,
}

/// What a run has done.
#[derive(Default)]
pub(super) struct Trail {
    pub(super) steps: Vec<Action>,
    /// How the child answered its start, and then each step.
    pub(super) paces: Vec<Pace>,
    /// The longest that it took over a step.
    pub(super) slowest: Duration,
    /// It ended in the middle of the last step's text.
    pub(super) is_cut_short: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) stage: Stage,
    /// It was idle only after the settle time, which a key in a row does not wait for.
    pub(super) has_settled: bool,
    pub(super) was_slow: bool,
}

/// Why a run cannot go on.
enum Stop {
    /// In an allowed way.
    Over,
    Fault {
        fault: Fault,
        report: Error,
        /// The panic of a set-up or a check.
        panic: Option<String>,
    },
    /// For a reason that is not the child's fault.
    Error(Error),
}

pub(super) struct Run<'a> {
    explorer: &'a Explorer<'a>,
    spec: Spec,
    app: Session,
    /// How long a step may take to be answered, if that is less than the timeout.
    patience: Option<Duration>,
    started: Instant,
    trail: Trail,
    state: Result<Answered, Stop>,
}

impl<'a> Run<'a> {
    /// Starts the child, sets it up and checks it.
    #[track_caller]
    pub(super) fn start(
        explorer: &'a Explorer<'a>,
        role: Role,
        patience: Option<Duration>,
    ) -> Result<Self> {
        let mut prepared = Prepared::new(explorer.spec.clone())?;
        // This comes after `Spec::prepare`, which may return any `Spec`.
        prepared.spec.turns.lockstep = Some(true);
        let mut run = Self {
            explorer,
            patience,
            started: Instant::now(),
            spec: prepared.spec.clone(),
            app: match role {
                Role::Final => Session::start(prepared)?,
                Role::Trial => Session::start_unrecorded(prepared)?,
            },
            trail: Trail::default(),
            state: Err(Stop::Over),
        };
        run.state = run.set_up();
        Ok(run)
    }

    pub(super) fn is_going(&self) -> bool {
        self.state.is_ok()
    }

    pub(super) fn size(&self) -> (u16, u16) {
        self.app.size()
    }

    pub(super) fn takes_clicks(&self) -> bool {
        self.app.takes_click((0, 0))
    }

    /// Takes the step and judges the answer. It gives `false`, and does nothing, for a click that the
    /// child would not get.
    #[track_caller]
    pub(super) fn take(&mut self, step: &Action) -> bool {
        let app = match (&self.state, step) {
            (Err(_), _) => return false,
            (_, Action::Mouse(_, at)) if !self.app.takes_click(*at) => return false,
            // The Enter in a text waits for more in lockstep, where the printed lines will run.
            (_, Action::TypeKeys(text)) if text.contains(['\r', '\n']) => self.app.lockstep(true),
            (Ok(answered), _) => self.app.after(answered),
        };
        let outcome = perform(&self.hurried(app), step);
        // The first keys of a text may have arrived, and be the reason that the others did not.
        let is_long = matches!(step, Action::TypeKeys(text) if text.chars().count() > 1);
        if outcome.is_ok() || is_long {
            self.trail.steps.push(step.clone());
            self.trail.is_cut_short = outcome.is_err();
        }
        self.state = match outcome {
            Ok(()) => self.judge(),
            // Whatever the call made of the child's end, the end is what counts.
            Err(error) if self.app.exit_status().is_some() => {
                drop(error);
                self.judge()
            }
            // The terminal's line is full, so only a new start can bring anything new.
            Err(error) if error.kind() == ErrorKind::LineTooLong && self.trail.steps.len() > 1 => {
                Err(Stop::Over)
            }
            Err(error) => Err(stop_for(error)),
        };
        true
    }

    /// Ends the child's processes, and gives what was found, if it `is_wanted`.
    pub(super) fn finish(self, is_wanted: impl Fn(&Fault) -> bool) -> Result<Option<Finding>> {
        // A report that is dropped before the session leaves no recording.
        let outcome = match self.state {
            Ok(_) | Err(Stop::Over) => Ok(None),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Fault {
                fault,
                report,
                panic,
            }) => {
                let panic = panic.as_deref().or_else(|| child_panic(report.text()));
                Ok(is_wanted(&fault).then(|| Finding {
                    fault,
                    panic: panic.map(|panic| self.app.mask(panic)),
                    report: report.to_string(),
                    has_ended: self.app.exit_status().is_some(),
                    took: self.started.elapsed(),
                    trail: self.trail,
                    spec: self.spec,
                }))
            }
        };
        match (outcome, self.app.close()) {
            // A function that fails because we hang up on it has done nothing wrong.
            (Ok(None), Err(error)) if error.kind() != ErrorKind::FunctionFailed => Err(error),
            (outcome, _) => outcome,
        }
    }

    fn hurried(&self, app: View) -> View {
        match self.patience {
            Some(patience) => app.within(patience),
            None => app,
        }
    }

    #[track_caller]
    fn set_up(&mut self) -> Result<Answered, Stop> {
        for setup in &self.explorer.setups {
            if let Err(panic) = panics::catch(|| (setup.call)(&self.app)) {
                return Err(self.fault(Fault::Setup(setup.place), Some(panic)));
            }
        }
        self.judge()
    }

    /// Waits for the child's answer, and looks for a fault in it.
    #[track_caller]
    fn judge(&mut self) -> Result<Answered, Stop> {
        let is_start = self.trail.steps.is_empty();
        let answered = if is_start {
            self.app.try_await_answer()
        } else {
            self.hurried(self.app.lockstep(true)).try_await_answer()
        };
        let answered = answered.map_err(stop_for)?;
        self.trail.paces.push(Pace {
            stage: answered.watch.stage(),
            has_settled: answered.watch.has_settled(),
            was_slow: answered.was_slow,
        });
        if !is_start {
            self.trail.slowest = self.trail.slowest.max(answered.took);
        }
        let status = self.app.exit_status();
        if let Some(status) = status {
            self.judge_end(status)?;
        }
        self.check(&answered)?;
        status.map_or(Ok(answered), |_| Err(Stop::Over))
    }

    #[track_caller]
    fn judge_end(&self, status: ExitStatus) -> Result<(), Stop> {
        let codes = &self.explorer.exit_codes;
        if self.trail.steps.is_empty() {
            Err(self.fault(Fault::EndedAtOnce(status), None))
        } else if status.code().is_some_and(|code| codes.contains(&code)) {
            (self.app.try_assert_restored()).map_err(|report| Stop::Fault {
                fault: Fault::Unrestored,
                report,
                panic: None,
            })
        } else if self.trail.steps.iter().any(|step| raises(step, status)) {
            Ok(())
        } else {
            Err(self.fault(Fault::Ended(status), None))
        }
    }

    #[track_caller]
    fn check(&self, answered: &Answered) -> Result<(), Stop> {
        if self.explorer.checks.is_empty() {
            return Ok(());
        }
        let screen = self.app.try_screen_of(answered).map_err(Stop::Error)?;
        for (index, check) in self.explorer.checks.iter().enumerate() {
            if let Err(panic) = panics::catch(|| (check.call)(&self.app, &screen)) {
                return Err(self.fault(Fault::Check(index, check.place), Some(panic)));
            }
        }
        Ok(())
    }

    #[track_caller]
    fn fault(&self, fault: Fault, panic: Option<String>) -> Stop {
        let reason = match fault {
            Fault::Ended(status) | Fault::EndedAtOnce(status) => {
                format!("the child {}", describe_exit(status))
            }
            _ => fault.to_string(),
        };
        let report = self.app.failure("explore", reason);
        Stop::Fault {
            fault,
            report,
            panic,
        }
    }
}

#[track_caller]
fn perform(app: &View, step: &Action) -> Result<()> {
    match step {
        Action::Press(key) => app.try_press(*key),
        Action::TypeKeys(text) => app.try_type_keys(text),
        Action::Resize(cols, rows) => app.try_resize(*cols, *rows),
        Action::Mouse(_, (col, row)) => app.try_click(*col, *row),
        _ => unreachable!("a walk has no such step as {step}"),
    }
}

fn stop_for(error: Error) -> Stop {
    match error.kind() {
        ErrorKind::Timeout => Stop::Fault {
            fault: Fault::Hang,
            report: error,
            panic: None,
        },
        _ => Stop::Error(error),
    }
}

/// Whether the step types the key whose signal has ended the child.
fn raises(step: &Action, status: ExitStatus) -> bool {
    #[cfg(unix)]
    let (byte, letters) = match std::os::unix::process::ExitStatusExt::signal(&status) {
        Some(libc::SIGINT) => ('\x03', "cC"),
        Some(libc::SIGQUIT) => ('\x1c', "\\4"),
        _ => return false,
    };
    #[cfg(windows)]
    let (byte, letters) = match status.code().map(|code| code as u32) {
        // STATUS_CONTROL_C_EXIT
        Some(0xC000_013A) => ('\x03', "cC"),
        _ => return false,
    };
    match step {
        Action::Press(Key::Ctrl(letter)) => letters.contains(*letter),
        Action::Press(Key::Char(typed)) => *typed == byte,
        Action::TypeKeys(text) => text.contains(byte),
        _ => false,
    }
}
