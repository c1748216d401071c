//! `enter`: types a line, waits until the child has shown it, and only then presses Enter.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::idle::{self, STILLNESS, Stillness};
use super::typing;
use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::output::{Echo, Form, Input, Origin, Position, Showing, Sight, Stream};
use crate::pty::Deadline;
use crate::session::engine::Engine;

/// How long a child gets to come to its first prompt, and to show the line, times the timeout scale.
const SHOWING_LIMIT: Duration = Duration::from_secs(2);
const TEXT: Stream = Stream::terminal(Form::Text);

/// Where the input was when Enter was pressed.
pub(crate) struct Entered {
    pub(super) showing: Showing,
    /// It counts the rows that have scrolled away.
    pub(super) last_row: usize,
    /// The end of the raw output.
    pub(super) offset: u64,
}

/// `before_typing` is called once the child is ready for the line.
pub(crate) fn enter(
    call: &Call,
    line: &str,
    before_typing: impl FnOnce(),
) -> Result<Entered, Cause> {
    let Engine { feed, backend, .. } = call.engine();
    if line.contains(['\r', '\n']) {
        return Err(Cause::NotOneLine);
    } else if call.reader().stream().form == Form::Raw {
        return Err(Cause::RawHasNoLines);
    }
    let mut turn = typing::turn(call, b"\r")?;
    let last_echo = call.reader().progress().echo;
    let is_reading = call.is_in_lockstep() || await_reading(call, last_echo.is_none())?;
    let line_mode = backend
        .discipline()
        .filter(|discipline| discipline.line_mode);
    if line_mode.is_some_and(|discipline| !discipline.echo) && !backend.has_exited() {
        return Err(Cause::EchoIsOff);
    }
    call.catch_up()?;
    let (before, typed_at) = (sight(call)?, feed.with(|outputs| outputs.tape(TEXT).end()));
    before_typing();
    // An empty line submits what was typed earlier, which is on the screen already.
    let earlier = Some(turn.earlier_typing().to_owned()).filter(|_| line.is_empty());
    typing::write(call, &mut turn, line.as_bytes())?;
    let mut input = match earlier {
        Some(earlier) => Input::find(&earlier, None, &before)
            .unwrap_or_else(|| Input::at_cursor("", Showing::Shown, &before, &before)),
        None if line_mode.is_some() => echoed_by_kernel(call, line, &before)?,
        None => shown_by_child(call, line, &before)?,
    };
    let mut answer_at = None;
    if line_mode.is_none() && line.chars().count() == 1 {
        let now = sight(call)?;
        // A prompt that takes a single key has answered already.
        if now.is_below(&before) || backend.has_exited() {
            let echo = feed
                .with(|outputs| before.echo_of_key(&now, line, outputs.tape(TEXT).since(typed_at)));
            answer_at = Some(typed_at + echo as u64);
            input = Input::at_cursor(line, Showing::Never, &before, &before);
        }
    }
    if line_mode.is_none() && answer_at.is_none() {
        idle::before_enter(call)?;
    }
    let entered = Entered {
        showing: input.showing(),
        last_row: input.last_row(),
        offset: feed.with(|outputs| outputs.tape(Stream::terminal(Form::Raw)).end()),
    };
    let editors_prompt = last_echo.and_then(|echo| echo.lock().editors_prompt());
    let (echo, offset) = feed.change(|output| {
        let text = output.tape(Form::Text);
        let is_owed = line_mode.is_some() && !text.since(typed_at).contains(line);
        let (offset, owed) = (text.end(), is_owed.then(|| line.to_owned()));
        let mut echo = Echo::new(input, owed, &output.view);
        if line_mode.is_none() {
            echo.typed_at_editor();
        } else if !is_reading {
            echo.typed_ahead(editors_prompt);
        }
        let echo = Arc::new(Mutex::new(echo));
        output.watch(Arc::clone(&echo));
        (echo, answer_at.unwrap_or(offset))
    });
    let origin = Origin::Entered(call.step().caller);
    call.reader().pass_over(Position { offset, origin }, echo);
    match typing::write(call, &mut turn, typing::line_end(call)) {
        // A prompt that takes a single key may have taken the line as its whole answer.
        Err(Cause::Exited(_)) if !line.is_empty() => Ok(entered),
        outcome => outcome.map(|()| entered),
    }
}

/// Gives the child a moment to come to its read, since a program may print its prompt before it sets
/// the terminal up, and tells whether it has.
///
/// A line editor shows a line that was typed ahead of it once more, after its prompt. Before the first
/// line that prompt is not known yet, so a child that may still be starting gets longer.
fn await_reading(call: &Call, is_first_line: bool) -> Result<bool, Cause> {
    let engine = call.engine();
    let limit = call.patience(engine.settings.scaled(SHOWING_LIMIT));
    let was_reading = idle::asleep(call, false)?.seems_to_listen();
    if was_reading || !is_first_line {
        return Ok(was_reading);
    }
    call.wait(|| {
        let is_reading = engine.observe()?.seems_to_listen();
        let may_be_starting = !engine.backend.has_exited()
            && engine.backend.discipline().is_some_and(|now| now.line_mode);
        Ok(Probe::poll(is_reading || !may_be_starting || limit.has_passed()).map(|()| is_reading))
    })
}

fn sight(call: &Call) -> Result<Sight, Cause> {
    let frame = call.engine().painter.frame(call.last_moment())?;
    Ok(Sight {
        screen: frame.screen,
        scrolled: frame.scrolled,
    })
}

/// In line mode there is nothing to wait for: the child gets none of the line before Enter.
fn echoed_by_kernel(call: &Call, line: &str, before: &Sight) -> Result<Input, Cause> {
    // Asking makes the kernel take the input, and so echo it.
    call.engine().backend.has_unread_input();
    call.catch_up()?;
    let now = sight(call)?;
    let found = Input::find(line, Some(before), &now);
    Ok(found.unwrap_or_else(|| Input::at_cursor(line, Showing::Unknown, &now, &now)))
}

/// Waits until the child has shown the line and stopped working, or is plainly not going to show it.
fn shown_by_child(call: &Call, line: &str, before: &Sight) -> Result<Input, Cause> {
    let engine = call.engine();
    let limit = call.patience(engine.settings.scaled(SHOWING_LIMIT));
    let (mut stillness, mut asleep_until) = (Stillness::default(), None);
    call.wait(|| {
        let seen = engine.observe()?;
        let is_over = limit.has_passed() || engine.feed.status().is_some();
        if !seen.is_asleep && !is_over {
            asleep_until = None;
            return Ok(Probe::Soon);
        }
        let now = sight(call)?;
        let found = Input::find(line, Some(before), &now);
        if let Some(input) = found.filter(|_| seen.has_read_all || is_over) {
            return Ok(Probe::Done(input));
        }
        // What reads the terminal may be outside the child's tree, as tmux's server is.
        let has_slept = !seen.seems_to_listen()
            && asleep_until
                .get_or_insert_with(|| Deadline::after(engine.settings.scaled(STILLNESS)))
                .has_passed();
        if !is_over && !has_slept && !matches!(stillness.look(call, &seen)?, Probe::Done(_)) {
            return Ok(Probe::Soon);
        }
        let showing = match engine.is_stuck(&seen, call.deadline()) {
            false => Showing::Unknown,
            true if now.screen == before.screen => Showing::Never,
            true => Showing::Shown,
        };
        Ok(Probe::Done(Input::at_cursor(line, showing, before, &now)))
    })
}
