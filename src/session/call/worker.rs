//! Keeps a deadline around work that cannot be interrupted, such as a regex search.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::cause::Cause;
use crate::pattern::Cost;
use crate::pty::Deadline;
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
    if cost.is_small() {
        work()
    } else {
        apart(|job| spawn("expectty search", job), deadline, work)?
    }
}

/// Work on another thread. A channel would do, but it is slow to compile.
struct Progress<T> {
    limit: Deadline,
    value: Option<T>,
}

/// The time that `start` takes to get a thread running is not the work's, so it does not count.
fn apart<T: Send + 'static>(
    start: impl FnOnce(Box<dyn FnOnce() + Send>) -> Result<(), Cause>,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let allowed = deadline.remaining().max(LEAST_TIME);
    let limit = Deadline::NEVER;
    let value = None;
    let shared = Arc::new((Mutex::new(Progress { limit, value }), Condvar::new()));
    let its_shared = Arc::clone(&shared);
    start(Box::new(move || {
        let (progress, moved) = &*its_shared;
        progress.lock().limit = Deadline::after(allowed);
        moved.notify_one();
        let value = work();
        progress.lock().value = Some(value);
        moved.notify_one();
    }))?;
    let mut progress = shared.0.lock();
    while progress.value.is_none() && progress.limit.wait(&shared.1, &mut progress) {}
    progress.value.take().ok_or(Cause::TIMEOUT)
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
