//! Keeps a deadline around work that cannot be interrupted, such as a regex search.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::pattern::Cost;
use crate::pty::Deadline;
use crate::report::Cause;
use crate::session::engine::panic_text;

/// Work that is begun has at least this long, as a call on a busy machine may come to it late.
const LEAST_TIME: Duration = Duration::from_millis(100);

/// Does the work. Unless its cost is small, it does so on a thread that is left behind at the deadline.
pub(super) fn bounded<T: Send + 'static>(
    cost: Cost,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let work = || {
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        outcome.map_err(|panic| Cause::failed("the search", panic_text(&*panic)))
    };
    match cost.is_small() {
        true => work(),
        false => apart(|job| spawn("expectty search", job), deadline, work)?,
    }
}

/// The time that `start` takes to get a thread running is not the work's, so it does not count.
fn apart<T: Send + 'static>(
    start: impl FnOnce(Box<dyn FnOnce() + Send>) -> Result<(), Cause>,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let (sender, outcome) = mpsc::channel();
    let (allowed, began) = (
        deadline.remaining().max(LEAST_TIME),
        Arc::new(OnceLock::new()),
    );
    let its_began = Arc::clone(&began);
    start(Box::new(move || {
        its_began.get_or_init(Instant::now);
        let _ = sender.send(work());
    }))?;
    loop {
        let limit = began.get().map(|&began| Deadline::at(began, allowed));
        match outcome.recv_timeout(limit.map_or(allowed, Deadline::remaining)) {
            Ok(value) => return Ok(value),
            Err(RecvTimeoutError::Timeout) if limit.is_none() => {}
            Err(_) => return Err(Cause::TIMEOUT),
        }
    }
}

pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Cause> {
    let started = thread::Builder::new().name(name.into()).spawn(work);
    started
        .map(drop)
        .map_err(|error| Cause::failed("starting a thread", error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_of_small_cost_starts_no_thread() {
        let on = |bytes| bounded(Cost::of_bytes(bytes), Deadline::NEVER, thread::current);
        assert_eq!(on(1000).unwrap().id(), thread::current().id());
        assert_ne!(on(usize::MAX).unwrap().id(), thread::current().id());
    }

    #[test]
    fn a_thread_that_is_slow_to_start_still_has_its_time() {
        let allowed = Duration::from_secs(1);
        let start_late = |job: Box<dyn FnOnce() + Send>| {
            spawn("late", move || {
                thread::sleep(allowed + LEAST_TIME);
                job();
            })
        };
        assert_eq!(
            apart(start_late, Deadline::after(allowed), || 7).unwrap(),
            7
        );
    }
}
