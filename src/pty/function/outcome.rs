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
use crate::pty::crash::{Crash, Interventions};
use crate::pty::describe_exit;
use crate::pty::program::cannot_start;
use crate::pty::scratch::Scratch;
use crate::spec::Spec;

/// Ctrl-C and Ctrl-\, as bytes and under the two keyboard protocols. In raw mode a library reads
/// them as keys, and then raises the signal or exits by itself.
const ENDING_KEYS: [&[u8]; 4] = [b"\x03", b"\x1c", b"\x1b[99;5u", b"\x1b[27;5;99~"];

/// How long a function gets to act on the last input before `close` ends it.
pub(crate) const LAST_ANSWER: Duration = Duration::from_secs(1);

/// A function that runs as the child.
pub(crate) struct Function {
    scratch: Scratch,
    executable: PathBuf,
    /// What the ticket held when it was read for the last time.
    sealed: Mutex<Option<Ticket>>,
    /// The test has done something that is meant to end it.
    was_interrupted: AtomicBool,
    interventions: Arc<Interventions>,
    /// The test has been given its failure, or has closed the session.
    is_settled: AtomicBool,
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
            // This process was started for a function and ran the tests instead. So would the next.
            return Err(Error::invalid(format!(
                "{VARIABLE} is set, though only child! may set it"
            )));
        }
        let write = || {
            let function = Self {
                scratch: Scratch::new()?,
                executable: env::current_exe()?,
                sealed: Mutex::default(),
                was_interrupted: AtomicBool::new(false),
                interventions: Arc::clone(interventions),
                is_settled: AtomicBool::new(false),
            };
            let file = File::create_new(function.ticket_path())?;
            append(
                &file,
                Record::Executable,
                &function.executable.to_string_lossy(),
            )?;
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
        match &*self.sealed.lock() {
            Some(ticket) => read(ticket),
            None => read(&Ticket::read(&self.ticket_path()).unwrap_or_default()),
        }
    }

    /// Takes no notice of what the function does from here on.
    pub(in crate::pty) fn seal(&self) {
        let read = || Ticket::read(&self.ticket_path()).unwrap_or_default();
        self.sealed.lock().get_or_insert_with(read);
    }

    /// Removes the ticket, once the child has ended.
    pub(in crate::pty) fn finish(&self) {
        self.seal();
        let _ = self.scratch.remove();
    }

    pub(in crate::pty) fn note_interruption(&self) {
        self.was_interrupted.store(true, Ordering::Relaxed);
    }

    pub(in crate::pty) fn note_input(&self, bytes: &[u8]) {
        let is_typed = |key: &&[u8]| memchr::memmem::find(bytes, key).is_some();
        if ENDING_KEYS.iter().any(is_typed) {
            self.note_interruption();
        }
    }

    /// From here on Drop has nothing to say.
    pub(crate) fn settle(&self) {
        self.is_settled.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.is_settled.load(Ordering::Relaxed)
    }

    pub(crate) fn has_started(&self) -> bool {
        self.with_ticket(|ticket| ticket.has(Record::Started))
    }

    /// How it failed, in words that follow "the function". `status` is the child's, if it has ended.
    pub(crate) fn failure(&self, status: Option<ExitStatus>) -> Option<String> {
        let was_interrupted = self.was_interrupted.load(Ordering::Relaxed);
        // A panic is in the ticket, so the code of one alone is from `process::exit`.
        let is_crash = |status| self.interventions.crash(status) == Some(Crash::Fault);
        self.with_ticket(|ticket| {
            if ticket.has(Record::Passed) && !ticket.has(Record::Failed) {
                return None;
            }
            recorded_failure(ticket).or_else(|| match (status?, ticket.has(Record::Started)) {
                (status, _) if was_interrupted && !is_crash(status) => None,
                (status, false) => {
                    Some(format!("never ran: its process {}", describe_exit(status)))
                }
                (status, true) => (status.code().is_none() || is_crash(status))
                    .then(|| format!("did not return: its process {}", describe_exit(status))),
            })
        })
    }

    /// What is wrong with leaving it now: its failure, or that it has not returned.
    pub(crate) fn objection(&self, status: Option<ExitStatus>) -> Option<String> {
        self.failure(status).or_else(|| {
            let what = match status {
                _ if self.with_ticket(|ticket| ticket.has(Record::Passed)) => return None,
                Some(_) if self.was_interrupted.load(Ordering::Relaxed) => return None,
                Some(status) => format!("did not return: its process {}", describe_exit(status)),
                None => "has not returned".into(),
            };
            Some(format!(
                "{what}, so its assertions may not have run. To leave it on purpose, call close()"
            ))
        })
    }
}

/// The first panic comes first, since a later one, as of a `join().unwrap()`, often only follows from it.
fn recorded_failure(ticket: &Ticket) -> Option<String> {
    let panics = ticket.all(Record::Panic).map(|it| format!("panicked {it}"));
    let mut parts: Vec<_> = panics.collect();
    let error = ticket.get(Record::Result).map(str::trim_end);
    match (ticket.get(Record::Failed), error) {
        // A huge error may fill all that is read of the ticket.
        (_, Some(error)) if !error.is_empty() => parts.push(format!("returned {error}")),
        (Some(end), _) => {
            let message = end.find('\n').map_or(end, |at| &end[at..]);
            if !parts.iter().any(|part| part.ends_with(message)) {
                parts.push(end.into());
            }
        }
        (None, _) => {}
    }
    (!parts.is_empty()).then(|| parts.join("\nand then "))
}
