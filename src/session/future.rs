//! Waits as futures. Each runs on a thread of its own, so it needs no runtime and no timer.

use std::future::{self, Future};
use std::panic::Location;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Poll, Waker};
use std::thread;

use parking_lot::Mutex;

use super::View;
use super::call::Call;
use super::shared::Shared;
use crate::error::{Error, ErrorKind, Result};
use crate::output::Match;
use crate::pattern::Pattern;
use crate::pty::Deadline;
use crate::report::{Detail, Step};

impl View {
    /// [`try_expect`](Self::try_expect) as a future, for any executor. It blocks no thread of it.
    ///
    /// The timeout counts from the first poll. The read position moves only as the future completes,
    /// so dropping it loses nothing.
    #[track_caller]
    pub fn expect_async<P: Into<Pattern>>(
        &self,
        pattern: P,
    ) -> impl Future<Output = Result<Match>> + Send + 'static + use<P> {
        let (view, pattern) = (self.alias(), Arc::new(pattern.into()));
        let detail = Detail::Pattern(Arc::clone(&pattern));
        let step = Step {
            caller: Location::caller(),
            verb: "expect_async",
            detail,
        };
        async move {
            pattern.check()?;
            view.announce(&step);
            let deadline = Deadline::after(view.timeout);
            loop {
                // Begun here, or a flood could outrun the start of the thread.
                let begun = view.begin_search(&mut view.shared.state.lock(), &pattern);
                let (number, pattern) = (begun.number, Arc::clone(&pattern));
                let search = move |call: Call<'_>| {
                    let outcome = call.search(&mut call.shared.state.lock(), begun);
                    outcome.map_err(|stop| call.miss(stop, pattern))
                };
                let outcome = view.in_background(step.clone(), deadline, search).await;
                // The search frees its history, unless its thread never started.
                let candidate = outcome
                    .inspect_err(|_| view.shared.unpin(&mut view.shared.state.lock(), number))?;
                let call = view.resume(step.clone(), deadline, None);
                if let Some(found) = call.take(candidate) {
                    call.succeed(&mut view.shared.state.lock());
                    return Ok(found);
                }
            }
        }
    }

    /// [`try_wait_exit`](Self::try_wait_exit) as a future. See [`expect_async`](Self::expect_async).
    #[track_caller]
    pub fn wait_exit_async(
        &self,
    ) -> impl Future<Output = Result<ExitStatus>> + Send + 'static + use<> {
        let view = self.alias();
        let step = Step {
            caller: Location::caller(),
            verb: "wait_exit_async",
            detail: Detail::None,
        };
        async move {
            view.announce(&step);
            view.in_background(step, Deadline::after(view.timeout), |call| call.wait_exit())
                .await
        }
    }

    async fn in_background<T: Send + 'static>(
        &self,
        step: Step,
        deadline: Deadline,
        work: impl FnOnce(Call<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let slot = Arc::new(Mutex::new(Slot {
            result: None,
            waker: None,
        }));
        let cancel = CancelOnDrop(Arc::default(), &self.shared);
        let (view, filled, cancelled) = (self.alias(), Arc::clone(&slot), Arc::clone(&cancel.0));
        let run = move || {
            let call = std::panic::AssertUnwindSafe(|| {
                work(view.resume(step, deadline, Some(&cancelled)))
            });
            let result = std::panic::catch_unwind(call);
            drop(view);
            let mut slot = filled.lock();
            slot.result =
                Some(result.unwrap_or_else(|_| {
                    Err(Error::new(ErrorKind::Io, "expectty's wait panicked"))
                }));
            let waker = slot.waker.take();
            drop(slot);
            waker.into_iter().for_each(Waker::wake);
        };
        let thread = thread::Builder::new().name("expectty future".into());
        thread
            .spawn(run)
            .map_err(|cause| Error::io("start a thread", cause))?;
        future::poll_fn(|context| {
            let mut slot = slot.lock();
            slot.waker = Some(context.waker().clone());
            slot.result.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

struct Slot<T> {
    result: Option<Result<T>>,
    waker: Option<Waker>,
}

struct CancelOnDrop<'a>(Arc<AtomicBool>, &'a Shared);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        // Under the lock, the thread cannot be between its check and its wait.
        let _state = self.1.state.lock();
        self.0.store(true, Ordering::Relaxed);
        self.1.wake_all();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use crate::{Spec, session};

    #[test]
    fn the_first_poll_holds_the_history_however_late_its_thread_starts() {
        for _ in 0..20 {
            let cat = session!(Spec::new("cat").timeout(std::time::Duration::MAX));
            let waiting = pin!(cat.expect_async("never"));
            let mut context = Context::from_waker(Waker::noop());
            assert!(waiting.poll(&mut context).is_pending());
            assert_eq!(cat.shared.state.lock().pins.len(), 1);
        }
    }
}
