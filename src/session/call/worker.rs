//! Keeps a deadline around work that cannot be interrupted, such as a regex search.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use crate::pty::Deadline;
use crate::report::Cause;
use crate::session::engine::panic_text;

/// Does the work, and if it `may_be_slow`, does it on a thread that is left behind at the deadline.
pub(super) fn bounded<T: Send + 'static>(
    may_be_slow: bool,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let work = || {
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        outcome.map_err(|panic| Cause::failed("the search", panic_text(&*panic)))
    };
    if !may_be_slow {
        return work();
    }
    let (sender, outcome) = mpsc::channel();
    spawn("expectty search", move || drop(sender.send(work())))?;
    outcome
        .recv_timeout(deadline.remaining())
        .unwrap_or(Err(Cause::TIMEOUT))
}

pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Cause> {
    let started = thread::Builder::new().name(name.into()).spawn(work);
    started
        .map(drop)
        .map_err(|error| Cause::failed("starting a thread", error))
}
