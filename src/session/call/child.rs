//! Waits for the child rather than for its text: its exit, its silence, its foreground job.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use super::base::Call;
use super::probe::Probe;
use super::{look, turn};
use crate::cause::Cause;
use crate::pty::function::Function;
use crate::pty::{Backend, HORIZON};
use crate::session::engine::Backlog;
use crate::turn::{Purpose, Setting, Stage};

/// Does something to the child that takes no time, such as sending it a signal.
pub(crate) fn act(call: &Call, act: impl FnOnce(&Backend) -> io::Result<()>) -> Result<(), Cause> {
    // Reading may have failed, which must not keep a signal from the child.
    let _ = look::place_first_mark(call);
    act(call.backend()).map_err(|error| Cause::failed("the system call", error))
}

#[cfg(unix)]
pub(crate) fn signal(call: &Call, signal: i32) -> Result<(), Cause> {
    if signal == libc::SIGCONT {
        look::prepare(call, Purpose::ScreenLook)?;
    }
    act(call, |child| child.signal(signal))
}

pub(crate) fn exit(call: &Call) -> Result<ExitStatus, Cause> {
    let status = await_exit(call)?;
    check_function(call).map(|()| status)
}

pub(crate) fn success(call: &Call) -> Result<(), Cause> {
    let status = exit(call)?;
    if status.success() {
        Ok(())
    } else {
        Err(Cause::Exited(status))
    }
}

fn await_exit(call: &Call) -> Result<ExitStatus, Cause> {
    let feed = call.feed();
    turn::wait_on_child(call, |_| {
        Ok(feed.status().map_or(Probe::AfterExit, Probe::Done))
    })
}

/// Fails if the child is a function that has failed.
pub(crate) fn check_function(call: &Call) -> Result<(), Cause> {
    let failure = call.backend().take_function_failure();
    failure.map_or(Ok(()), |how| Err(Cause::FunctionFailed(how)))
}

/// Lets the function begin and answer its last input, so that a hang-up does not come before its assertions.
/// It fails where a look does by default: if an idle function was given an input, and is still at work on it.
pub(crate) fn let_function_answer(call: &Call, function: &Function) -> Result<(), Cause> {
    let _ = turn::poll(call, || function.has_started());
    let is_idle = turn::wait(call, Purpose::LastAnswer).is_ok_and(|it| it.stage() >= Stage::Idle);
    if is_idle || !call.backend().may_still_crash() {
        return Ok(());
    }
    let mut has_animated = false;
    let looked = turn::wait_or(
        &call.with(Setting::Default),
        Purpose::ScreenLook,
        &mut |stage, _| {
            has_animated |= stage == Stage::Animating;
            Ok(function.panics().is_some())
        },
    );
    match looked {
        Err(cause @ Cause::Timeout(_)) if !has_animated => return Err(cause),
        _ => {}
    }
    // A look soon goes on if the test has seen a part of the answer, or has typed ahead.
    let has_had_input = call.dialogue().input_count() > 0;
    if has_had_input && call.dialogue().may_show_old_frame() {
        let _ = turn::wait(call, Purpose::SettledScreen);
    }
    Ok(())
}

/// Gives the function time to return. It fails if the function has failed, or still runs and has to return.
pub(crate) fn check_function_returned(call: &Call, function: &Function) -> Result<(), Cause> {
    let is_told = call.journal().has_told_end();
    let failure = function.failure_at_drop(await_exit(call).ok(), is_told);
    failure.map_or(Ok(()), |how| Err(Cause::FunctionFailed(how)))
}

/// Gives a child that is at work on its start or on the last input a moment to finish, and fails if it has
/// crashed.
pub(crate) fn check_no_crash(call: &Call) -> Result<(), Cause> {
    let backend = call.backend();
    let may_be_at_work = call.dialogue().may_show_old_frame();
    if may_be_at_work && backend.may_still_crash() {
        // A wait that fails has not found a crash, and Drop reports nothing else.
        let _ = turn::wait(call, Purpose::LastWork);
    }
    let crash = backend.crash();
    if crash.is_some() {
        // The report needs its last words.
        let _ = await_exit(call);
    }
    crash.map_or(Ok(()), |status| Err(Cause::Crashed(status)))
}

pub(crate) fn quiet(call: &Call, length: Duration) -> Result<(), Cause> {
    let feed = call.feed();
    let called = call.backend().stopwatch().now();
    call.wait(|| {
        let now = call.engine().observer.settled_time();
        // The silence is the child's only if nothing is waiting to be read.
        if !feed.drain(&mut Backlog::new())? {
            return Ok(Probe::AfterRoom);
        }
        let since = feed.last_output().map_or(called, |last| last.max(called));
        let is_over = feed.status().is_some() || call.is_closed();
        if is_over || now.saturating_duration_since(since) >= length {
            return Ok(Probe::Done(()));
        }
        Ok(Probe::Until(since + length.min(HORIZON)))
    })
}

#[cfg(unix)]
pub(crate) fn foreground(call: &Call, name: &str) -> Result<(), Cause> {
    let backend = call.backend();
    let unknown = "this system does not show the terminal's foreground job";
    let mut names =
        (backend.foreground_names()).ok_or_else(|| Cause::Unsupported(unknown.into()))?;
    let outcome = turn::poll(call, || {
        names = backend.foreground_names().unwrap_or_default();
        names.iter().any(|known| known == name)
    });
    if outcome.is_ok() {
        turn::note_progress(call);
    }
    let holder = names.into_iter().next();
    outcome.map_err(|cause| cause.or_delay(crate::cause::Delay::Foreground { holder }))
}
