//! `advance`: moves a virtual clock on, from timer to timer.

use std::time::Duration;

use super::base::Call;
use super::probe::Probe;
use super::turn;
use crate::cause::{Cause, Delay};
use crate::pty::HORIZON;
use crate::turn::{Purpose, Setting};

pub(crate) fn advance(call: &Call, duration: Duration) -> Result<(), Cause> {
    let stopwatch = call.backend().stopwatch();
    if call.backend().clock().is_none() {
        return Err(Cause::NoClock);
    } else if stopwatch.elapsed().saturating_add(duration) > HORIZON {
        return Err(Cause::ClockDoesNotHold(
            "it runs for no more than 100 years".into(),
        ));
    }
    let call = &call
        .with(Setting::Default)
        .until(call.deadline().and_on_clock(None));
    turn::wait(call, Purpose::ScreenLook)?;
    let end = stopwatch.now() + duration;
    let outcome = call.wait(|| {
        let seen = turn::glance(call)?;
        if call.feed().status().is_some() {
            return Ok(Probe::Done(()));
        } else if let Some(setting) = seen.activity.real_timeout {
            return Err(Cause::ClockDoesNotHold(format!(
                "a thread is in a wait whose timeout stays real, since it comes from {setting}"
            )));
        }
        let is_there = call.engine().observer.settled_time() >= end;
        Ok(Probe::done_or(is_there, Probe::Leap(end)))
    });
    outcome.map_err(|cause| cause.or_delay(Delay::Advance(end - stopwatch.now())))
}
