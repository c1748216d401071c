//! Delivers input to the child: one call at a time, whole, and by the deadline.

use std::io;
use std::time::Duration;

use super::child;
use super::wait::{Call, Probe};
use crate::pty::Deadline;
use crate::report::{Cause, Delay};
use crate::session::engine::Turn;
use crate::term::{Key, Terminal};

/// Longer than most programs wait after reading Escape to see whether a sequence follows.
const ESCAPE_GAP: Duration = Duration::from_millis(60);

pub(crate) fn send(call: &Call, bytes: &[u8]) -> Result<(), Cause> {
    write(call, &mut turn(call)?, bytes)
}

pub(crate) fn send_line(call: &Call, line: &[u8]) -> Result<(), Cause> {
    send(call, &[line, b"\r"].concat())
}

/// Sends what the terminal makes of an event under the modes that the child has set.
pub(crate) fn send_event(
    call: &Call,
    encode: impl FnOnce(&Terminal) -> Result<Vec<u8>, String>,
) -> Result<(), Cause> {
    let mut turn = turn(call)?;
    write(call, &mut turn, &encoded(call, encode)?)
}

pub(crate) fn press(call: &Call, key: Key) -> Result<(), Cause> {
    let mut turn = turn(call)?;
    let bytes = encoded(call, |terminal| Ok(key.encode(&terminal.modes)?.into()))?;
    write(call, &mut turn, &bytes)?;
    if bytes.ends_with(b"\x1b") {
        turn.note_escape();
    }
    Ok(())
}

fn encoded(
    call: &Call,
    encode: impl FnOnce(&Terminal) -> Result<Vec<u8>, String>,
) -> Result<Vec<u8>, Cause> {
    call.catch_up()?;
    let feed = &call.engine().feed;
    match feed.status() {
        Some(status) => Err(Cause::Exited(status)),
        None => feed
            .with(|outputs| encode(outputs.terminal()))
            .map_err(Cause::Unsupported),
    }
}

/// Waits until the child can be typed at.
pub(super) fn turn(call: &Call) -> Result<Turn<'_>, Cause> {
    let turn = call.engine().keyboard.turn(call.deadline())?;
    if turn.follows_escape() {
        escape_gap(call).map_err(|cause| cause.or_delay(Delay::EarlierInput))?;
    }
    Ok(turn)
}

/// The gap counts from when the child is waiting again, which under load is long after the write.
fn escape_gap(call: &Call) -> Result<(), Cause> {
    call.poll(|| !call.engine().backend.has_unread_input())?;
    child::rest(call)?;
    let gap = Deadline::after(ESCAPE_GAP);
    call.poll(|| gap.has_passed())?;
    child::rest(call)
}

pub(super) fn write(call: &Call, turn: &mut Turn<'_>, bytes: &[u8]) -> Result<(), Cause> {
    let backend = &call.engine().backend;
    let mut delivery = turn.deliver(bytes, call.deadline())?;
    let outcome = call.wait(|| {
        if backend.has_exited() {
            return Ok(Probe::AfterExit);
        }
        match delivery.advance() {
            Ok(true) => Ok(Probe::Done(())),
            Ok(false) => Ok(Probe::AfterReading),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe || backend.has_exited() => {
                Ok(Probe::AfterExit)
            }
            Err(error) => Err(Cause::failed("writing to the terminal", error)),
        }
    });
    outcome.map_err(|cause| cause.or_delay(delivery.delay()))
}
