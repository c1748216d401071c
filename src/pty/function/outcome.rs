//! The test's side: starts the function, and tells what became of it.

use std::fs::File;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io};

use parking_lot::Mutex;

use super::ticket::{Record, Ticket, VARIABLE, append};
use crate::error::{Error, Result};
use crate::pty::crash::{Interventions, PANICKED};
use crate::pty::describe_exit;
use crate::pty::program::cannot_start;
use crate::pty::scratch::Scratch;
use crate::spec::Spec;

/// How long `close` waits for a function that is not idle, even if it owes no answer to an input.
pub(crate) const LAST_ANSWER: Duration = Duration::from_secs(1);

/// A function that runs as the child.
pub(crate) struct Function {
    scratch: Scratch,
    executable: PathBuf,
    /// What the ticket held when it was read for the last time.
    frozen_ticket: Mutex<Option<Ticket>>,
    interventions: Arc<Interventions>,
    /// The test has been given its failure, or has closed the session.
    is_acknowledged: AtomicBool,
}

impl Function {
    /// Writes the ticket, if `spec` is for a function.
    pub(in crate::pty) fn prepare(
        spec: &Spec,
        interventions: &Arc<Interventions>,
    ) -> Result<Option<Self>> {
        let Some(id) = &spec.function else {
            return Ok(None);
        };
        if env::var_os(VARIABLE).is_some() {
            // This process was started for a function and ran the tests instead. Its child would do the same,
            // without end.
            let why = format!("{VARIABLE} is set, though only child! may set it");
            return Err(Error::invalid(why));
        }
        let write = || {
            let function = Self {
                scratch: Scratch::new()?,
                executable: env::current_exe()?,
                frozen_ticket: Mutex::default(),
                interventions: Arc::clone(interventions),
                is_acknowledged: AtomicBool::new(false),
            };
            let file = File::create_new(function.ticket_path())?;
            let executable = function.executable.to_string_lossy();
            append(&file, Record::Executable, &executable)?;
            append(&file, Record::Identity, &id.identity)?;
            io::Result::Ok(Some(function))
        };
        write().map_err(|cause| cannot_start(spec, cause))
    }

    /// The plain `Spec` that runs it.
    pub(in crate::pty) fn apply_to(&self, spec: &Spec) -> Spec {
        let path = self.ticket_path();
        let mut applied = spec.clone().env(VARIABLE, &path);
        applied.program = self.executable.clone().into();
        // Without the variable the child would run all the tests.
        #[cfg(unix)]
        if spec.is_configured() {
            return applied.configure(move |command| _ = command.env(VARIABLE, &path));
        }
        applied
    }

    fn ticket_path(&self) -> PathBuf {
        self.scratch.path().join("ticket")
    }

    fn with_ticket<T>(&self, read: impl FnOnce(&Ticket) -> T) -> T {
        match &*self.frozen_ticket.lock() {
            Some(ticket) => read(ticket),
            None => read(&Ticket::read(&self.ticket_path()).unwrap_or_default()),
        }
    }

    /// Reads the ticket for the last time, so that what the function does from here on is ignored.
    pub(in crate::pty) fn freeze_ticket(&self) {
        let read = || Ticket::read(&self.ticket_path()).unwrap_or_default();
        self.frozen_ticket.lock().get_or_insert_with(read);
    }

    /// Removes the ticket, once the child has ended.
    pub(in crate::pty) fn finish(&self) {
        self.freeze_ticket();
        let _ = self.scratch.remove();
    }

    /// After this, Drop no longer panics over the function.
    pub(crate) fn acknowledge(&self) {
        self.is_acknowledged.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_acknowledged(&self) -> bool {
        self.is_acknowledged.load(Ordering::Relaxed)
    }

    pub(crate) fn has_started(&self) -> bool {
        self.with_ticket(|ticket| ticket.has(Record::Started))
    }

    /// How it failed, in words that follow "the function". `status` is the child's, if it has ended.
    pub(crate) fn failure(&self, status: Option<ExitStatus>) -> Option<String> {
        self.with_ticket(|ticket| {
            if ticket.has(Record::Passed) && !ticket.has(Record::Failed) {
                return None;
            } else if let Some(failure) = recorded_failure(ticket) {
                return Some(failure);
            }
            let status = status?;
            // A panic would be in the ticket, so here its exit code is from `process::exit`.
            let is_fault = self.interventions.is_crash(status) && status.code() != Some(PANICKED);
            if self.may_be_on_purpose(status) && !is_fault {
                None
            } else if !ticket.has(Record::Started) {
                Some(format!("never ran: its process {}", describe_exit(status)))
            } else {
                (status.code().is_none() || is_fault).then(|| did_not_return(status))
            }
        })
    }

    /// Whether the test has caused this end, or may have.
    fn may_be_on_purpose(&self, status: ExitStatus) -> bool {
        self.interventions.have_caused(status) || self.interventions.is_asked_to_end()
    }

    /// The panics of any of its threads, in words that follow "the function", unless it has returned since.
    pub(crate) fn panics(&self) -> Option<String> {
        self.with_ticket(|ticket| {
            let has_panicked = ticket.has(Record::Panic) && !ticket.has(Record::Passed);
            recorded_failure(ticket).filter(|_| has_panicked)
        })
    }

    /// Why Drop must fail the test now, if it must: the function has failed, or has not returned. `is_told` says
    /// that the test was given the status, and so could judge an end that it may have caused.
    pub(crate) fn failure_at_drop(
        &self,
        status: Option<ExitStatus>,
        is_told: bool,
    ) -> Option<String> {
        self.failure(status).or_else(|| {
            let what = match status {
                _ if self.with_ticket(|ticket| ticket.has(Record::Passed)) => return None,
                Some(status) if self.interventions.have_caused(status) => return None,
                Some(status) if is_told && self.may_be_on_purpose(status) => return None,
                Some(status) => did_not_return(status),
                None => "has not returned".into(),
            };
            Some(format!(
                "{what}, so its assertions may not have run. To leave it on purpose, call close()"
            ))
        })
    }
}

fn did_not_return(status: ExitStatus) -> String {
    format!("did not return: its process {}", describe_exit(status))
}

/// Lists the panics in order, since a later one, as of a `join().unwrap()`, often only follows from the first.
fn recorded_failure(ticket: &Ticket) -> Option<String> {
    let panics = ticket.all(Record::Panic).map(|it| format!("panicked {it}"));
    let mut parts: Vec<_> = panics.collect();
    let error = ticket.get(Record::Result).map(str::trim_end);
    // The error is looked at first, because a huge one may fill all that is read of the ticket.
    if let Some(error) = error.filter(|error| !error.is_empty()) {
        parts.push(format!("returned {error}"));
    } else if let Some(end) = ticket.get(Record::Failed) {
        let message = end.find('\n').map_or(end, |at| &end[at..]);
        if !parts.iter().any(|part| part.ends_with(message)) {
            parts.push(end.into());
        }
    }
    (!parts.is_empty()).then(|| parts.join("\nand then "))
}
