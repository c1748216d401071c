//! Waits for the child rather than for its text: its exit, its silence, its foreground job.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::View;
use super::call::{Call, Stop};
use crate::error::Result;
use crate::pty::Deadline;
use crate::report::{self, Detail};

impl View {
    /// Waits until the child has ended and all that it wrote is in the history. It may be called
    /// again.
    ///
    /// A grandchild that still holds the terminal does not delay it.
    #[track_caller]
    pub fn wait_exit(&self) -> ExitStatus {
        self.or_panic(self.try_wait_exit())
    }

    /// Like [`wait_exit`](Self::wait_exit), but returns the failure.
    #[track_caller]
    pub fn try_wait_exit(&self) -> Result<ExitStatus> {
        self.call("wait_exit", Detail::None).wait_exit()
    }

    /// Waits until nothing has been printed for `quiet`, counted from the call or from the last byte,
    /// whichever is later. Once the child has ended, nothing more can come, and it returns at once.
    ///
    /// A busy machine can make a child silent too, so wait for text where there is any.
    #[track_caller]
    pub fn wait_quiet(&self, quiet: Duration) {
        self.or_panic(self.try_wait_quiet(quiet));
    }

    /// Like [`wait_quiet`](Self::wait_quiet), but returns the failure.
    #[track_caller]
    pub fn try_wait_quiet(&self, quiet: Duration) -> Result<()> {
        let length = report::duration(quiet);
        let call = self.call("wait_quiet", Detail::Words(length.clone()));
        let outcome = call.await_quiet(quiet);
        call.finish(outcome, |_| {
            [
                format!("expected {length} of quiet"),
                "it did not come".into(),
            ]
        })
    }

    /// Waits until the program with this file name is in the foreground job, so that Ctrl-C reaches
    /// it and not its shell. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn wait_foreground(&self, name: impl AsRef<str>) {
        self.or_panic(self.try_wait_foreground(name));
    }

    /// Like [`wait_foreground`](Self::wait_foreground), but returns the failure. Unix only.
    #[cfg(any(unix, doc))]
    #[track_caller]
    pub fn try_wait_foreground(&self, name: impl AsRef<str>) -> Result<()> {
        let name = name.as_ref().rsplit('/').next().unwrap_or_default();
        let quoted = |name: &str| report::quote(name, &Default::default());
        let call = self.call("wait_foreground", Detail::Words(quoted(name)));
        let mut names = Vec::new();
        let outcome = call.poll(|| {
            names = self.shared.backend.foreground_names();
            names.iter().any(|known| known == name)
        });
        call.finish(outcome, |_| {
            let holder = names
                .first()
                .map_or("the shell".to_owned(), |name| quoted(name));
            [
                format!("expected {} in the foreground", quoted(name)),
                format!("it did not replace {holder}"),
            ]
        })
    }
}

impl Call<'_> {
    pub(super) fn wait_exit(self) -> Result<ExitStatus> {
        let mut state = self.shared.state.lock();
        let outcome = self.wait_on(&self.shared.ended, &mut state, |state| {
            state.status.is_some()
        });
        let outcome = outcome.and(state.status.ok_or(Stop::Over));
        drop(state);
        self.finish(outcome, |_| {
            ["expected the child to exit".into(), "it did not".into()]
        })
    }

    pub(super) fn await_quiet(&self, quiet: Duration) -> Result<(), Stop> {
        let (called, mut state) = (Instant::now(), self.shared.state.lock());
        loop {
            let now = Instant::now();
            // Silence is the child's only if nothing is waiting to be read.
            self.shared.drain(&mut state);
            let since = state.last_output.map_or(called, |last| last.max(called));
            let held_up = state.paused || state.output.is_overfull(0);
            if state.fault.is_some() {
                return Err(Stop::Over);
            } else if state.is_over() || (!held_up && now.saturating_duration_since(since) >= quiet)
            {
                return Ok(());
            } else if self.deadline.has_passed() {
                return Err(Stop::Timeout);
            }
            let next = Deadline::at(if held_up { now } else { since }, quiet).min(self.deadline);
            while !state.is_over() && next.wait(&self.shared.ended, &mut state) {}
        }
    }
}
