//! Waits for the child rather than for its text: its exit, its silence, its foreground job.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::pty::Deadline;
use crate::session::engine::Backlog;

pub(crate) fn exit(call: &Call) -> Result<ExitStatus, Cause> {
    call.wait_on_child(|_| {
        Ok(call
            .engine()
            .feed
            .status()
            .map_or(Probe::AfterExit, Probe::Done))
    })
}

pub(crate) fn quiet(call: &Call, length: Duration) -> Result<(), Cause> {
    let (feed, called) = (&call.engine().feed, Instant::now());
    call.wait(|| {
        let now = Instant::now();
        // The silence is the child's only if nothing is waiting to be read.
        if !feed.drain(&mut Backlog::new())? {
            return Ok(Probe::AfterOutput);
        }
        let since = feed.last_output().map_or(called, |last| last.max(called));
        if feed.status().is_some() || now.saturating_duration_since(since) >= length {
            return Ok(Probe::Done(()));
        }
        Ok(Probe::At(Deadline::at(since, length)))
    })
}

#[cfg(unix)]
pub(crate) fn foreground(call: &Call, name: &str) -> Result<(), Cause> {
    let (backend, unknown) = (
        &call.engine().backend,
        "this system does not show the terminal's foreground job",
    );
    let mut names =
        (backend.foreground_names()).ok_or_else(|| Cause::Unsupported(unknown.into()))?;
    let outcome = call.poll(|| {
        names = backend.foreground_names().unwrap_or_default();
        names.iter().any(|known| known == name)
    });
    let holder = names.into_iter().next();
    outcome.map_err(|cause| cause.or_delay(crate::cause::Delay::Foreground { holder }))
}
