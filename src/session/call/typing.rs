//! Delivers input to the child: one call at a time, whole, and by the deadline.

use std::io;
use std::time::Duration;

use super::idle::{self, PATIENCE};
use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::pty::{Deadline, Source, Timer};
use crate::session::engine::{Engine, Turn};
use crate::term::{Key, Pointer, Terminal};

/// Longer than most programs wait after reading Escape to see whether a sequence follows.
const ESCAPE_GAP: Duration = Duration::from_millis(60);
/// The longest that any common one waits: curses takes a second.
const ESCAPE_TIMER: Duration = Duration::from_secs(1);
/// How long the next input waits for Escape to be read, times the timeout scale.
const ESCAPE_UNREAD: Duration = Duration::from_secs(5);
const CTRL_C: u8 = 3;

pub(crate) fn send(call: &Call, bytes: &[u8]) -> Result<(), Cause> {
    write(call, &mut turn(call, bytes)?, bytes)
}

/// Sends a person's keys, which wait for nothing.
pub(super) fn pass_on(call: &Call, bytes: &[u8]) -> Result<(), Cause> {
    write(
        call,
        &mut call.engine().keyboard.turn(call.deadline())?,
        bytes,
    )
}

pub(crate) fn send_line(call: &Call, line: &[u8]) -> Result<(), Cause> {
    let mut turn = turn(call, &[line, b"\r"].concat())?;
    write(call, &mut turn, &[line, line_end(call)].concat())
}

/// What Enter sends after a line of text.
pub(super) fn line_end(call: &Call) -> &'static [u8] {
    let feed = &call.engine().feed;
    match feed.with(|outputs| outputs.terminal().modes.new_line) {
        true => b"\r\n",
        false => b"\r",
    }
}

/// Sends what the terminal makes of an event under the modes that the child has set.
pub(crate) fn send_event(
    call: &Call,
    encode: impl FnOnce(Pointer) -> Result<Vec<u8>, String>,
) -> Result<(), Cause> {
    let mut turn = turn(call, b"\x1b")?;
    let bytes = encoded(call, |terminal| encode(terminal.pointer()))?;
    write(call, &mut turn, &bytes)
}

pub(crate) fn press(call: &Call, key: Key) -> Result<(), Cause> {
    let encode = |terminal: &Terminal| Ok(key.encode(&terminal.modes)?.into());
    // The child may change its modes before it listens, so the key is encoded again after the wait.
    let early = call
        .engine()
        .feed
        .with(|outputs| encode(outputs.terminal()));
    let mut turn = turn(call, early.as_deref().unwrap_or(b"\x1b"))?;
    let bytes = encoded(call, encode)?;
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

/// Waits until the child can be given these bytes, or others like them.
pub(super) fn turn<'a>(call: &'a Call, bytes: &[u8]) -> Result<Turn<'a>, Cause> {
    let Engine {
        keyboard,
        backend,
        feed,
        spec,
        settings,
        ..
    } = call.engine();
    call.require_terminal()?;
    let turn = keyboard.turn(call.deadline())?;
    // The kernel acts on some keys itself, and a test sends them at a child that is not listening.
    let acts_at_once = || match backend.discipline() {
        Some(discipline) => bytes.iter().all(|&byte| discipline.acts_at_once(byte)),
        None => bytes == [CTRL_C],
    };
    if turn.follows_escape() {
        let is_urgent = bytes == [CTRL_C] || acts_at_once();
        escape_gap(
            call,
            if is_urgent {
                PATIENCE
            } else {
                settings.scaled(ESCAPE_UNREAD)
            },
        )?;
    }
    if spec.lockstep && acts_at_once() {
        idle::asleep(call, true)?;
    } else if spec.lockstep {
        idle::listening(call)?;
    }
    feed.with(|outputs| outputs[Source::Terminal].note_typing());
    Ok(turn)
}

/// Waits until the child has read Escape, and has stopped waiting for the rest of a sequence.
fn escape_gap(call: &Call, patience: Duration) -> Result<(), Cause> {
    let (engine, limit) = (call.engine(), call.patience(patience));
    let mut never_sleeps = None;
    let mut first_sleep: Option<(Deadline, Vec<Timer>)> = None;
    call.wait(|| {
        let seen = engine.observe()?;
        if limit.has_passed() || engine.backend.has_exited() {
            return Ok(Probe::Done(()));
        } else if !seen.has_read_all {
            return Ok(Probe::Soon);
        } else if !seen.is_asleep {
            // The gap counts from when it waits again, which under load is long after the write. Some
            // never do.
            return Ok(Probe::poll(
                never_sleeps
                    .get_or_insert_with(|| Deadline::after(PATIENCE))
                    .has_passed(),
            ));
        }
        let timers = seen
            .activity
            .timers
            .iter()
            .filter(|timer| timer.at_most <= ESCAPE_TIMER);
        let timers: Vec<_> = timers.cloned().collect();
        if seen.is_listening() && timers.is_empty() {
            return Ok(Probe::Done(()));
        }
        let (gap, timers) =
            first_sleep.get_or_insert_with(|| (Deadline::after(ESCAPE_GAP), timers));
        Ok(Probe::poll(
            gap.has_passed() && timers.iter().all(|timer| !seen.activity.is_pending(timer)),
        ))
    })
}

pub(super) fn write(call: &Call, turn: &mut Turn<'_>, bytes: &[u8]) -> Result<(), Cause> {
    let backend = &call.engine().backend;
    let mut delivery = turn.deliver(bytes, call.deadline())?;
    // At a key that raises a signal, the kernel throws away the output that we have not read.
    if backend
        .discipline()
        .is_some_and(|now| bytes.iter().any(|&byte| now.flushes_output(byte)))
    {
        call.catch_up()?;
    }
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
