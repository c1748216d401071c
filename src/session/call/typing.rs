//! Delivers input to the child: one call at a time, whole, and by the deadline.

use std::io;
use std::time::Instant;

use super::turn;
use super::wait::{Call, Probe};
use crate::cause::{Cause, Delay};
use crate::pty::{LineDiscipline, Source};
use crate::session::engine::{Engine, Turn};
use crate::term::{Key, Pointer, Terminal};
use crate::turn::{EscapeGap, LastInput, Purpose};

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
        if engine.observer.dialogue().timed().is_some() {
            deadline = deadline.plus(call.limits().timed_settle);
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
    let is_next_key = !has_enter(bytes) && follows_plain_keys(call);
    await_child(call, &turn, bytes, is_next_key)?;
    Ok(turn)
}

fn await_child(call: &Call, turn: &Turn<'_>, bytes: &[u8], is_next_key: bool) -> Result<(), Cause> {
    let Engine { backend, feed, .. } = call.engine();
    // The kernel acts on some keys itself, and a test sends them at a child that is not listening.
    let acts_at_once =
        |discipline: LineDiscipline| bytes.iter().all(|&byte| discipline.acts_at_once(byte));
    let is_urgent = || backend.discipline().map_or(bytes == [CTRL_C], acts_at_once);
    await_escape(call, turn, bytes == [CTRL_C] || is_urgent())?;
    let purpose = match is_next_key {
        _ if is_urgent() => Purpose::UrgentKey,
        true => Purpose::NextKey,
        false => Purpose::Input,
    };
    turn::wait(call, purpose)?;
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

fn follows_plain_keys(call: &Call) -> bool {
    call.engine().observer.dialogue().follows_plain_keys()
}

/// Gives the child an input through `give`, and keeps what later waits need to know of it. A resize
/// has no bytes.
pub(super) fn noted(
    call: &Call,
    bytes: &[u8],
    give: impl FnOnce() -> Result<(), Cause>,
) -> Result<(), Cause> {
    let engine = call.engine();
    let frame = call.is_in_lockstep().then(|| {
        engine
            .painter
            .frame(call.patience(call.limits().half_second))
    });
    let output_end = (engine.feed).with(|outputs| outputs[Source::Terminal].whole_until());
    let outcome = give();
    let input = LastInput {
        at: Instant::now(),
        screen: frame.and_then(Result::ok).map(|frame| frame.screen),
        output_end,
        bytes: bytes.len(),
        is_plain_keys: !bytes.is_empty() && !has_enter(bytes),
    };
    engine.observer.dialogue().note_input(input);
    outcome
}

/// If the last key was Escape, waits until the child has stopped waiting for the rest of a sequence.
pub(super) fn await_escape(call: &Call, turn: &Turn<'_>, is_urgent: bool) -> Result<(), Cause> {
    if turn.follows_escape() {
        let mut gap = EscapeGap::default();
        let purpose = Purpose::AfterEscape { is_urgent };
        turn::wait_or(
            call,
            purpose,
            |_, seen| Ok(gap.is_over(seen, call.limits())),
        )?;
    }
    Ok(())
}

pub(super) fn write(call: &Call, turn: &mut Turn<'_>, bytes: &[u8]) -> Result<(), Cause> {
    if bytes.is_empty() {
        return deliver(call, turn, bytes);
    }
    noted(call, bytes, || deliver(call, turn, bytes))?;
    // Whether a napping child takes the input tells whether it polls.
    let observer = &call.engine().observer;
    let is_on_trial = || observer.dialogue().habits().is_on_trial();
    if is_on_trial() {
        let outcome = turn::wait_or(call, Purpose::Trial, |_, _| Ok(!is_on_trial()));
        observer.dialogue().habits().end_trial();
        outcome?;
    }
    Ok(())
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
