//! One run: a child, from its start to its cleanup, and the steps that it is given.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::finding::{Fault, Finding, Pace, Trail};
use super::plan::SearchPlan;
use crate::error::{Error, ErrorKind, Result};
use crate::panics;
use crate::pty::prepared::Prepared;
use crate::session::{Action, Answered};
use crate::spec::Isolation;
use crate::{Key, Session, Spec, View};

/// How far back from the end of the output a panic is looked for. That has room for backtraces.
const PANIC_REACH: usize = 32 << 10;

/// What a run is for.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// A run of the search or the shortening. There are many, so none is recorded or attached to.
    Trial,
    /// The run whose report the test is given.
    Final,
}

/// Why a run cannot go on.
enum Stop {
    /// The child has ended in an allowed way, or can take no more.
    Over,
    Fault {
        fault: Fault,
        report: Error,
        /// The panic of a set-up, a check or the child's function.
        panic: Option<String>,
    },
    /// Something went wrong that is not the child's fault.
    Error(Error),
}

pub(super) struct Run<'a> {
    plan: &'a SearchPlan<'a>,
    spec: Spec,
    app: Session,
    /// How long a step may take to be answered, if that is less than the timeout.
    step_timeout: Option<Duration>,
    started: Instant,
    trail: Trail,
    state: Result<Answered, Stop>,
}

impl<'a> Run<'a> {
    /// Starts the child, sets it up and checks it.
    #[track_caller]
    pub(super) fn start(
        plan: &'a SearchPlan<'a>,
        role: Role,
        step_timeout: Option<Duration>,
    ) -> Result<Self> {
        let mut prepared = Prepared::new(plan.spec.clone())?;
        // This comes after `Spec::prepare`, which may return any `Spec`.
        prepared.spec.turns.lockstep = Some(true);
        let mut run = Self {
            plan,
            step_timeout,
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
            // The printed test runs in lockstep, where an Enter within a text waits longer. So must this.
            (_, Action::TypeKeys(text)) if text.contains(['\r', '\n']) => self.app.lockstep(true),
            (Ok(answered), _) => self.app.after(answered),
        };
        let outcome = perform(&self.with_step_timeout(app), step);
        // The first keys of a text may have arrived, and be the reason that the others did not.
        let is_long = matches!(step, Action::TypeKeys(text) if text.chars().count() > 1);
        if outcome.is_ok() || is_long {
            self.trail.steps.push(step.clone());
            self.trail.is_cut_short = outcome.is_err();
        }
        self.state = match outcome {
            Ok(()) => self.await_and_check(),
            // If the child has ended, its status is judged and not the call's error. That is dropped first,
            // so that it counts as handled.
            Err(error) if self.app.exit_status().is_some() => {
                drop(error);
                self.await_and_check()
            }
            // The terminal's line is full, so only a new start can bring anything new.
            Err(error) if error.kind() == ErrorKind::LineTooLong && self.trail.steps.len() > 1 => {
                Err(Stop::Over)
            }
            Err(error) => Err(stop_for(error)),
        };
        true
    }

    /// Gives a child that has answered its last step a moment in which a timer may yet bring a crash or a panic.
    #[track_caller]
    pub(super) fn look_for_late_fault(&mut self) {
        if !self.is_going() {
            return;
        }
        self.app.let_timers_fire();
        if let Err(stop) = self.check_child() {
            self.trail.has_late_fault = true;
            self.state = Err(stop);
        }
    }

    /// Ends the child's processes, and gives what was found if `is_wanted` accepts its fault.
    pub(super) fn finish(self, is_wanted: impl Fn(&Fault) -> bool) -> Result<Option<Finding>> {
        let had_new_folder = self.has_new_folder();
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
                    status: self.app.exit_status(),
                    had_new_folder,
                    took: self.started.elapsed(),
                    trail: self.trail,
                    spec: self.spec,
                }))
            }
        };
        match (outcome, self.app.close_after(Ok(()))) {
            // The function has been judged already. What it does over the hang-up is not its fault.
            (Ok(None), Err(error)) if error.kind() != ErrorKind::FunctionFailed => Err(error),
            (outcome, _) => outcome,
        }
    }

    fn has_new_folder(&self) -> bool {
        let is_in_home = |dir: &PathBuf| dir.starts_with(self.app.home());
        matches!(self.spec.isolation, Isolation::New)
            && self.spec.dir.as_ref().is_none_or(is_in_home)
    }

    fn with_step_timeout(&self, app: View) -> View {
        match self.step_timeout {
            Some(timeout) => app.within(timeout),
            None => app,
        }
    }

    #[track_caller]
    fn set_up(&mut self) -> Result<Answered, Stop> {
        for setup in &self.plan.setups {
            if let Err(panic) = panics::catch(|| (setup.call)(&self.app)) {
                return Err(self.fault(Fault::Setup(setup.place), Some(panic)));
            }
        }
        self.await_and_check()
    }

    /// Waits for the child's answer, and looks for a fault in it.
    #[track_caller]
    fn await_and_check(&mut self) -> Result<Answered, Stop> {
        let is_start = self.trail.steps.is_empty();
        let stops_at_panic = !self.plan.allows_panics();
        let answered = if is_start {
            self.app.try_await_answer(stops_at_panic)
        } else {
            self.with_step_timeout(self.app.lockstep(true))
                .try_await_answer(stops_at_panic)
        };
        if answered.is_err() {
            // A panic tells more than the hang that follows from it.
            self.check_no_panic()?;
        }
        let answered = answered.map_err(stop_for)?;
        self.trail.paces.push(Pace {
            stage: answered.watch.stage(),
            has_settled: answered.watch.has_settled(),
            was_slow: answered.was_slow,
        });
        if !is_start {
            self.trail.slowest = self.trail.slowest.max(answered.took);
        }
        let status = self.check_child()?;
        self.check(&answered)?;
        status.map_or(Ok(answered), |_| Err(Stop::Over))
    }

    /// Looks for a panic and for an end that is not allowed. It gives the status of one that is.
    #[track_caller]
    fn check_child(&self) -> Result<Option<ExitStatus>, Stop> {
        let status = self.app.exit_status();
        self.check_no_panic()?;
        if let Some(status) = status {
            self.check_exit(status)?;
        }
        Ok(status)
    }

    #[track_caller]
    fn check_no_panic(&self) -> Result<(), Stop> {
        match self.app.function_panics() {
            Some(panics) if !self.plan.allows_panics() => {
                Err(self.fault(Fault::Panicked, Some(panics)))
            }
            _ => Ok(()),
        }
    }

    #[track_caller]
    fn check_exit(&self, status: ExitStatus) -> Result<(), Stop> {
        let codes = &self.plan.exit_codes;
        if self.trail.steps.is_empty() {
            Err(self.fault(Fault::EndedAtOnce(status), None))
        } else if status.code().is_some_and(|code| codes.contains(&code)) {
            (self.app.try_assert_restored()).map_err(|report| Stop::Fault {
                fault: Fault::Unrestored,
                report,
                panic: None,
            })
        } else if self
            .trail
            .steps
            .iter()
            .any(|step| sends_fatal_signal(step, status))
        {
            Ok(())
        } else {
            Err(self.fault(Fault::Ended(status), None))
        }
    }

    #[track_caller]
    fn check(&self, answered: &Answered) -> Result<(), Stop> {
        if self.plan.checks.is_empty() {
            return Ok(());
        }
        let screen = self.app.try_screen_of(answered).map_err(Stop::Error)?;
        for (index, check) in self.plan.checks.iter().enumerate() {
            if let Err(panic) = panics::catch(|| (check.call)(&self.app, &screen)) {
                return Err(self.fault(Fault::Check(index, check.place), Some(panic)));
            }
        }
        Ok(())
    }

    #[track_caller]
    fn fault(&self, fault: Fault, panic: Option<String>) -> Stop {
        let reason = match fault {
            Fault::EndedAtOnce(status) => Fault::Ended(status),
            _ => fault,
        };
        let report = self.app.failure("explore", reason.to_string());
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
fn sends_fatal_signal(step: &Action, status: ExitStatus) -> bool {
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
