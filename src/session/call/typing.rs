//! Delivers input to the child: one call at a time, whole, and by the deadline.

use std::io;
use std::time::Duration;

use super::base::Call;
use super::probe::Probe;
use super::{look, turn};
use crate::cause::{Cause, Delay};
use crate::output::{Echo, Outputs};
use crate::pty::Deadline;
use crate::session::engine::{Engine, KeyboardGuard};
use crate::term::{Key, Pointer, Terminal};
use crate::turn::{EscapeGap, Input, InputKind, KEY_GAP, Purpose, Setting, Watch};

const CTRL_C: u8 = 3;

pub(crate) fn send(call: &Call, bytes: &[u8]) -> Result<(), Cause> {
    let kind = InputKind::of_text(bytes);
    write(call, &mut prepare(call, bytes, kind)?.0, bytes, kind)
}

/// Sends a person's keys, which wait for nothing.
pub(crate) fn pass_on(call: &Call, bytes: &[u8]) -> Result<(), Cause> {
    let mut keyboard = call.engine().keyboard.lock(call.deadline())?;
    let call = &call.with(Setting::Free);
    write(call, &mut keyboard, bytes, InputKind::Other)
}

/// What Enter sends after a line of text.
pub(super) fn line_end(call: &Call) -> &'static [u8] {
    let feed = call.feed();
    if feed.with_terminal(|it| it.terminal().modes.new_line) {
        b"\r\n"
    } else {
        b"\r"
    }
}

/// Sends what the terminal makes of an event under the modes that the child has set.
pub(crate) fn send_event(
    call: &Call,
    kind: InputKind,
    encode: impl FnOnce(Pointer) -> Result<Vec<u8>, String>,
) -> Result<(), Cause> {
    let (mut keyboard, _) = prepare(call, b"\x1b", kind)?;
    let bytes = encoded(call, |terminal| encode(terminal.pointer()))?;
    write(call, &mut keyboard, &bytes, kind)
}

pub(crate) fn paste(call: &Call, text: &str) -> Result<(), Cause> {
    send_event(call, InputKind::Other, |pointer| Ok(pointer.paste(text)))
}

pub(crate) fn press(call: &Call, key: Key) -> Result<(), Cause> {
    let feed = call.feed();
    // The child may change its modes before it listens, so the key is encoded again after the wait.
    let early = feed.with_terminal(|it| key.encode(&it.terminal().modes));
    let early = early.as_deref().unwrap_or("\x1b").as_bytes();
    let (mut keyboard, _) = prepare(call, early, InputKind::of_key(early))?;
    write_key(call, &mut keyboard, key)
}

fn write_key(call: &Call, keyboard: &mut KeyboardGuard<'_>, key: Key) -> Result<(), Cause> {
    let bytes = encoded(call, |terminal| Ok(key.encode(&terminal.modes)?.into()))?;
    write(call, keyboard, &bytes, InputKind::of_key(&bytes))?;
    if bytes.ends_with(b"\x1b") {
        keyboard.note_escape();
    }
    Ok(())
}

/// Types each character as a key of its own, and keeps the keyboard until the last.
pub(crate) fn type_keys(call: &Call, text: &str) -> Result<(), Cause> {
    call.require_terminal()?;
    let mut keyboard = call.engine().keyboard.lock(call.deadline())?;
    let mut part = call.with(Setting::Lockstep);
    for (count, c) in text.char_indices() {
        let bytes = &text.as_bytes()[count..][..c.len_utf8()];
        let kind = InputKind::of_key(bytes);
        let purpose = match call.reader().setting() {
            Setting::Free => Purpose::NextInput,
            _ => call.dialogue().purpose_of(kind),
        };
        let typed = await_child(&part, &keyboard, bytes, purpose).and_then(|_| match c {
            '\r' => write_key(&part, &mut keyboard, Key::Enter),
            '\t' => write_key(&part, &mut keyboard, Key::Tab),
            '\x1b' => write_key(&part, &mut keyboard, Key::Esc),
            _ if c.is_control() => write(&part, &mut keyboard, bytes, kind),
            _ => write_key(&part, &mut keyboard, Key::Char(c)),
        });
        let length = text.len();
        typed.map_err(|cause| match count {
            0 => cause,
            _ => cause.or_delay(Delay::Delivery { count, length }),
        })?;
        // A text that fits in the timeout where idleness is exact should fit where it is timed.
        if call.dialogue().timed().is_some() {
            part = part.until(part.deadline().plus(call.limits().timed_settle));
        }
    }
    Ok(())
}

fn encoded(
    call: &Call,
    encode: impl FnOnce(&Terminal) -> Result<Vec<u8>, String>,
) -> Result<Vec<u8>, Cause> {
    call.catch_up()?;
    let feed = call.feed();
    match feed.status() {
        Some(status) => Err(Cause::Exited(status)),
        None => feed
            .with_terminal(|it| encode(it.terminal()))
            .map_err(Cause::Unsupported),
    }
}

/// Takes the keyboard, and waits until the child can be given these bytes or others like them.
pub(super) fn prepare<'a>(
    call: &'a Call,
    bytes: &[u8],
    kind: InputKind,
) -> Result<(KeyboardGuard<'a>, Watch), Cause> {
    call.require_terminal()?;
    let keyboard = call.engine().keyboard.lock(call.deadline())?;
    let purpose = call.dialogue().purpose_of(kind);
    let watch = await_child(call, &keyboard, bytes, purpose)?;
    Ok((keyboard, watch))
}

fn await_child(
    call: &Call,
    keyboard: &KeyboardGuard<'_>,
    bytes: &[u8],
    purpose: Purpose,
) -> Result<Watch, Cause> {
    let Engine { backend, feed, .. } = call.engine();
    call.require_open()?;
    // The kernel acts on some keys itself, and a test sends them at a child that is not listening.
    let is_control = bytes.iter().all(u8::is_ascii_control) && !bytes.contains(&b'\r');
    let is_urgent = || {
        is_control
            && match backend.discipline() {
                Some(discipline) => bytes.iter().all(|&byte| discipline.acts_at_once(byte)),
                None => bytes == [CTRL_C],
            }
    };
    await_escape(call, keyboard, || bytes == [CTRL_C] || is_urgent())?;
    let purpose = || {
        if is_urgent() {
            Purpose::UrgentKey
        } else {
            purpose
        }
    };
    // The child can enter or leave raw mode meanwhile, which changes what the key means.
    let first = purpose();
    let mut watch = turn::wait_or(call, first, &mut |_, _| Ok(purpose() != first))?;
    if watch.seen().is_some() && purpose() != first {
        watch = turn::wait(call, purpose())?;
    }
    if first == Purpose::NextInput && watch.seen().is_some() && call.dialogue().timed().is_some() {
        let end = backend.stopwatch().now() + KEY_GAP;
        let is_over = || call.engine().observer.settled_time() >= end;
        let _ = call.wait(|| Ok(Probe::done_or(is_over(), Probe::Until(end))));
    }
    if feed.with_terminal(|output| output.echoes.all().any(Echo::is_watching)) {
        feed.change(|output| output.tell_echoes(Echo::finish_if_answered));
    }
    Ok(watch)
}

/// Gives the child an input through `give`, and keeps what later waits need to know of it. A resize
/// has no bytes.
pub(super) fn as_input(
    call: &Call,
    bytes: &[u8],
    kind: InputKind,
    give: impl FnOnce() -> Result<(), Cause>,
) -> Result<(), Cause> {
    look::place_first_mark(call)?;
    call.painter().note_input();
    let input = Input::new(bytes, call.feed().with(Outputs::ends));
    call.dialogue().begin_input(input, kind, bytes.len());
    let now = call.backend().stopwatch().now();
    call.dialogue().note_input_time(now);
    let outcome = give();
    call.dialogue().end_input();
    outcome
}

/// If the last key was Escape, waits until the child has stopped waiting for the rest of a sequence.
pub(super) fn await_escape(
    call: &Call,
    keyboard: &KeyboardGuard<'_>,
    is_urgent: impl Fn() -> bool,
) -> Result<(), Cause> {
    if keyboard.follows_escape() {
        let mut gap = EscapeGap::default();
        let purpose = Purpose::AfterEscape {
            is_urgent: is_urgent(),
        };
        let limits = call.limits();
        turn::wait_or(call, purpose, &mut |_, seen| Ok(gap.is_over(seen, limits)))?;
    }
    Ok(())
}

pub(super) fn write(
    call: &Call,
    keyboard: &mut KeyboardGuard<'_>,
    bytes: &[u8],
    kind: InputKind,
) -> Result<(), Cause> {
    if bytes.is_empty() {
        return deliver(call, keyboard, bytes);
    }
    as_input(call, bytes, kind, || deliver(call, keyboard, bytes))?;
    // A child that only sleeps for short times may be checking for keys in between. It is if it takes this input.
    let is_on_trial = || call.dialogue().habits().is_on_trial();
    if is_on_trial() {
        let outcome = turn::wait_or(call, Purpose::Trial, &mut |_, _| Ok(!is_on_trial()));
        call.dialogue().habits().end_trial();
        outcome?;
    }
    Ok(())
}

fn deliver(call: &Call, keyboard: &mut KeyboardGuard<'_>, bytes: &[u8]) -> Result<(), Cause> {
    let backend = call.backend();
    let mut delivery = keyboard.deliver(bytes, call.deadline())?;
    // At a key that raises a signal, the kernel throws away the output that we have not read.
    let discipline = backend.discipline();
    if discipline.is_some_and(|now| bytes.iter().any(|&byte| now.flushes_output(byte))) {
        call.catch_up()?;
    }
    let outcome = call.wait(|| {
        call.require_open()?;
        if backend.has_exited() {
            return Ok(Probe::AfterExit);
        }
        let before = delivery.count();
        match delivery.advance() {
            Ok(true) => Ok(Probe::Done(())),
            // The child has more to read now, so a virtual clock must not take it for asleep.
            Ok(false) if delivery.count() > before => {
                Ok(Probe::At(Deadline::after(Duration::ZERO)))
            }
            Ok(false) => Ok(Probe::AfterReading),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe || backend.has_exited() => {
                Ok(Probe::AfterExit)
            }
            Err(error) => Err(Cause::failed("writing to the terminal", error)),
        }
    });
    outcome.map_err(|cause| cause.or_delay(delivery.delay()))
}
