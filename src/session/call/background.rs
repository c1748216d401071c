//! Waits as futures. Each runs on a thread of its own, so it needs no runtime and no timer.

use std::future;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use super::base::{Call, CancelOnDrop, UntoldError};
use super::text::Expectation;
use super::worker;
use crate::cause::Cause;
use crate::error::Result;
use crate::output::Match;
use crate::pattern::Pattern;
use crate::session::engine::panic_text;

/// The read position moves only in the poll that completes this.
pub(crate) async fn expect(call: Call, pattern: Arc<Pattern>) -> Result<Match> {
    let call = CancelOnDrop(Arc::new(call));
    loop {
        // The history is held from here, or a flood could outrun the start of the thread.
        let expectation = Expectation::new(&call.0, &pattern);
        let candidate = on_thread(&call.0, |call| expectation?.meet(call)).await?;
        if let Some(found) = candidate.take(&call.0) {
            call.0.pass();
            return Ok(found);
        }
    }
}

pub(crate) async fn wait<T: Send + 'static>(
    call: Call,
    wait: fn(&Call) -> Result<T, Cause>,
) -> Result<T> {
    let call = CancelOnDrop(Arc::new(call));
    let value = on_thread(&call.0, wait).await?;
    call.0.pass();
    Ok(value)
}

/// Where the thread leaves its result for the future.
struct Slot<T> {
    result: Option<Result<T, UntoldError>>,
    waker: Option<Waker>,
}

async fn on_thread<T: Send + 'static>(
    call: &Arc<Call>,
    work: impl FnOnce(&Call) -> Result<T, Cause> + Send + 'static,
) -> Result<T> {
    let slot = Arc::new(Mutex::new(Slot {
        result: None,
        waker: None,
    }));
    let its_call = Arc::clone(call);
    let its_slot = Arc::clone(&slot);
    let run = move || {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&its_call)))
            .unwrap_or_else(|panic| Err(Cause::failed("the wait", panic_text(&*panic))));
        let result = outcome.map_err(|cause| its_call.report(cause));
        // This thread must not keep the session's descriptors open once the test goes on.
        drop(its_call);
        let mut slot = its_slot.lock();
        slot.result = Some(result);
        let waker = slot.waker.take();
        drop(slot);
        waker.into_iter().for_each(Waker::wake);
    };
    worker::spawn("expectty future", run).map_err(|cause| call.fail(cause))?;
    let result = future::poll_fn(|context| {
        let mut slot = slot.lock();
        slot.waker = Some(context.waker().clone());
        slot.result.take().map_or(Poll::Pending, Poll::Ready)
    });
    let result = result.await;
    result.map_err(|report| report.hand_over(call.engine()))
}
