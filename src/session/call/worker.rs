//! Keeps a deadline around work that cannot be interrupted, such as a regex search.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::cause::Cause;
use crate::pty::Deadline;
use crate::session::engine::panic_text;
use crate::threads;

/// Work that is begun has at least this long, as a call on a busy machine may come to it late.
const LEAST_TIME: Duration = Duration::from_millis(100);

/// Does the work. If that could be slow, it does so on a thread that is left behind at the deadline.
pub(super) fn bounded<T: Send + 'static>(
    could_be_slow: bool,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let value = run(could_be_slow, deadline, Box::new(|| Box::new(work())))?;
    Ok(*value.downcast().expect("it is what `work` gave"))
}

/// What work gives. Its type is hidden, so that the rest of this file is compiled once.
type Value = Box<dyn Any + Send>;

fn run(
    could_be_slow: bool,
    deadline: Deadline,
    work: Box<dyn FnOnce() -> Value + Send>,
) -> Result<Value, Cause> {
    let work = || {
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        outcome.map_err(|panic| Cause::failed("the search", panic_text(&*panic)))
    };
    if could_be_slow {
        on_thread(|job| spawn("expectty search", job), deadline, work)?
    } else {
        work()
    }
}

/// Work on another thread. A channel would do, but it is slow to compile.
struct SharedWork<T> {
    limit: Deadline,
    value: Option<T>,
}

/// The time that `start` takes to get a thread running is not the work's, so it does not count.
fn on_thread<T: Send + 'static>(
    start: impl FnOnce(Box<dyn FnOnce() + Send>) -> Result<(), Cause>,
    deadline: Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Cause> {
    let allowed = deadline.remaining().max(LEAST_TIME);
    let job = SharedWork {
        limit: Deadline::NEVER,
        value: None,
    };
    let shared = Arc::new((Mutex::new(job), Condvar::new()));
    let its_shared = Arc::clone(&shared);
    start(Box::new(move || {
        let (job, moved) = &*its_shared;
        job.lock().limit = Deadline::after(allowed);
        moved.notify_one();
        let value = work();
        job.lock().value = Some(value);
        moved.notify_one();
    }))?;
    let mut job = shared.0.lock();
    while job.value.is_none() && job.limit.wait(&shared.1, &mut job) {}
    job.value.take().ok_or(Cause::TIMEOUT)
}

pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Cause> {
    threads::spawn(name, work)
        .map(drop)
        .map_err(|error| Cause::failed("starting a thread", error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_is_slow_to_start_still_has_its_time() {
        let allowed = Duration::from_secs(1);
        let start_late = |job: Box<dyn FnOnce() + Send>| {
            spawn("late", move || {
                std::thread::sleep(allowed + LEAST_TIME);
                job();
            })
        };
        assert_eq!(
            on_thread(start_late, Deadline::after(allowed), || 7).unwrap(),
            7
        );
    }
}
