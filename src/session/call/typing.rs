//! Delivers input to the child: one call at a time, whole, and by the deadline.

use std::io;
use std::time::{Duration, Instant};

use super::idle::{self, PATIENCE};
use super::wait::{Call, Probe};
use crate::cause::{Cause, Delay};
use crate::pty::{Deadline, Source, Timer};
use crate::session::engine::{Engine, LastInput, Turn};
use crate::term::{Key, Pointer, Terminal};

/// Longer than most programs wait after reading Escape to see whether a sequence follows.
const ESCAPE_GAP: Duration = Duration::from_millis(60);
/// The longest that any common one waits: curses takes a second.
const ESCAPE_TIMER: Duration = Duration::from_secs(1);
/// How long the next input waits for Escape to be read, times the timeout scale.
pub(super) const ESCAPE_UNREAD: Duration = Duration::from_secs(5);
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

pub(crate) fn paste(call: &Call, text: &str) -> Result<(), Cause> {
    let mut turn = turn(call, &[b"\x1b", text.as_bytes()].concat())?;
    let bytes = encoded(call, |terminal| Ok(terminal.pointer().paste(text)))?;
    write(call, &mut turn, &bytes)
}

pub(crate) fn press(call: &Call, key: Key) -> Result<(), Cause> {
    let feed = &call.engine().feed;
    // The child may change its modes before it listens, so the key is encoded again after the wait.
    let early = feed.with(|outputs| key.encode(&outputs.terminal().modes));
    let mut turn = turn(call, early.as_deref().unwrap_or("\x1b").as_bytes())?;
    write_key(call, &mut turn, key)
}

fn write_key(call: &Call, turn: &mut Turn<'_>, key: Key) -> Result<(), Cause> {
    let bytes = encoded(call, |terminal| Ok(key.encode(&terminal.modes)?.into()))?;
    write(call, turn, &bytes)?;
    if bytes.ends_with(b"\x1b") {
        turn.note_escape();
    }
    Ok(())
}

/// Types each character as a key of its own, and keeps the keyboard until the last.
pub(crate) fn type_keys(call: &Call, text: &str) -> Result<(), Cause> {
    let (engine, mut deadline) = (call.engine(), call.deadline());
    call.require_terminal()?;
    let mut turn = engine.keyboard.turn(deadline)?;
    for (count, c) in text.char_indices() {
        let (part, bytes) = (
            call.in_lockstep(deadline),
            &text.as_bytes()[count..][..c.len_utf8()],
        );
        let is_next_key = !call.is_in_lockstep() || (!has_enter(bytes) && follows_plain_keys(call));
        let typed = await_child(&part, &turn, bytes, is_next_key).and_then(|()| match c {
            '\r' => write_key(&part, &mut turn, Key::Enter),
            '\t' => write_key(&part, &mut turn, Key::Tab),
            '\x1b' => write_key(&part, &mut turn, Key::Esc),
            _ if c.is_control() => write(&part, &mut turn, bytes),
            _ => write_key(&part, &mut turn, Key::Char(c)),
        });
        let length = text.len();
        typed.map_err(|cause| match count {
            0 => cause,
            _ => cause.or_delay(Delay::Delivery { count, length }),
        })?;
        // A text that fits in the timeout where idleness is exact should fit where it is timed.
        if engine.observer.timed().is_some() {
            deadline = deadline.plus(engine.observer.settle_times.timed);
        }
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
    call.require_terminal()?;
    let turn = call.engine().keyboard.turn(call.deadline())?;
    let is_next_key = call.is_in_lockstep() && !has_enter(bytes) && follows_plain_keys(call);
    await_child(call, &turn, bytes, is_next_key)?;
    Ok(turn)
}

fn await_child(call: &Call, turn: &Turn<'_>, bytes: &[u8], is_next_key: bool) -> Result<(), Cause> {
    let Engine {
        backend,
        feed,
        settings,
        ..
    } = call.engine();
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
    if call.is_in_lockstep() && acts_at_once() {
        idle::asleep(call, true)?;
    } else if call.is_in_lockstep() {
        idle::before_input(call, is_next_key)?;
    }
    if feed.with(|outputs| outputs[Source::Terminal].has_answered()) {
        feed.change(|output| output.end_answered_echoes());
    }
    Ok(())
}

/// Enter is also `CSI 13 u` and `CSI 27;m;13 ~` in the two keyboard protocols.
fn has_enter(bytes: &[u8]) -> bool {
    memchr::memchr2(b'\r', b'\n', bytes).is_some()
        || matches!(
            bytes,
            [0x1b, b'[', b'1', b'3', .., b'u'] | [0x1b, .., b';', b'1', b'3', b'~']
        )
}

/// Whether the call before this one, or this one so far, typed keys other than Enter.
fn follows_plain_keys(call: &Call) -> bool {
    let (engine, input) = (call.engine(), call.engine().observer.last_input());
    let step = input.and_then(|input| input.plain_keys_at);
    step.is_some_and(|step| engine.journal.step_count() <= step + 1)
}

/// Gives the child an input through `give`, and keeps what later waits need to know of it. A resize
/// has no bytes.
pub(super) fn noted(
    call: &Call,
    bytes: &[u8],
    give: impl FnOnce() -> Result<(), Cause>,
) -> Result<(), Cause> {
    let engine = call.engine();
    let frame = call
        .is_in_lockstep()
        .then(|| engine.painter.frame(call.patience(PATIENCE)));
    let output_end = engine.observer.output_end();
    let outcome = give();
    let is_plain = !bytes.is_empty() && !has_enter(bytes);
    let input = LastInput {
        at: Instant::now(),
        screen: frame.and_then(Result::ok).map(|frame| frame.screen),
        plain_keys_at: is_plain.then(|| engine.journal.step_count()),
    };
    engine.observer.note_input(input, output_end, bytes.len());
    outcome
}

/// Waits until the child has read Escape, and has stopped waiting for the rest of a sequence.
pub(super) fn escape_gap(call: &Call, patience: Duration) -> Result<(), Cause> {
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
        let timers: Vec<_> = seen.activity.timers_within(ESCAPE_TIMER).collect();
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
    match bytes {
        [] => deliver(call, turn, bytes),
        _ => {
            noted(call, bytes, || deliver(call, turn, bytes)).and_then(|()| idle::after_input(call))
        }
    }
}

fn deliver(call: &Call, turn: &mut Turn<'_>, bytes: &[u8]) -> Result<(), Cause> {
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
