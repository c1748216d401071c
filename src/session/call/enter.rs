//! `enter`: types a line, waits until the child has shown it, and only then presses Enter.

use super::base::Call;
use super::line::{self, sight};
use super::probe::Probe;
use super::turn::{self, Waiter};
use super::typing;
use crate::cause::Cause;
use crate::output::{Form, Offsets, Origin, Position, Progress, Showing, Sight, Stream};
use crate::session::engine::{Engine, KeyboardGuard};
use crate::turn::{InputKind, Observation, Purpose, Setting, Stage};

const TEXT: Stream = Stream::terminal(Form::Text);

/// Where the input was when Enter was pressed.
pub(crate) struct Entered {
    pub(super) showing: Showing,
    /// The row beneath the input, counted from the first row that ever was on the screen.
    pub(super) row: usize,
    pub(super) has_prompt: bool,
    /// The child was seen to wait for input, so the line was not typed ahead.
    pub(super) was_listening: bool,
    pub(super) ends: Offsets,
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
    let (mut keyboard, watch) = typing::prepare(call, b"\r", InputKind::Other)?;
    let took_turn = watch.stage() >= Stage::Unseen;
    let was_listening = watch.seen().is_some_and(Observation::is_listening);
    let reader = call.reader().id();
    let is_first_line = feed.with_terminal(|it| it.echoes.of(reader).is_none());
    let is_reading = took_turn
        || (call.reader().setting() == Setting::Free && await_reading(call, is_first_line)?);
    let discipline = backend.discipline();
    let line_mode = discipline.filter(|now| now.line_mode);
    if line_mode.is_some_and(|discipline| !discipline.echo) && !backend.has_exited() {
        return Err(Cause::EchoIsOff);
    }
    call.catch_up()?;
    let is_key = line_mode.is_none() && line.chars().count() == 1;
    let before = is_key.then(|| sight(call)).transpose()?;
    let start = feed.with_terminal(|it| it.ends());
    before_typing();
    line::follow(call, &mut keyboard, line, discipline, &watch, is_reading)?;
    typing::write(call, &mut keyboard, line.as_bytes(), InputKind::Other)?;
    let progress = || {
        Ok(feed.change(|output| {
            output.decide_echoes();
            let echo = output.echoes.latest();
            echo.map_or(Progress::None, |it| it.progress())
        }))
    };
    let mut showing = match line_mode {
        None if line.is_empty() => Showing::Child,
        _ => await_showing(call, line_mode.is_some(), start, progress)?,
    };
    let answer_at = before
        .map(|it| answer_to_key(call, &it, line, start))
        .transpose()?
        .flatten();
    if answer_at.is_some() {
        showing = Showing::Never;
    } else if took_turn && showing != Showing::Kernel {
        turn::wait(call, Purpose::Enter)?;
    }
    let (ends, row, has_prompt) = feed.change(|output| {
        output.enter_line(reader, showing);
        let echo = output.echoes.of(reader).expect("it has entered a line");
        (output.ends(), echo.rows.end, echo.has_prompt())
    });
    let offset = answer_at.unwrap_or(ends.text);
    let origin = Origin::Entered(call.step().caller);
    call.reader().pass_over(Position { offset, origin });
    let pressed = press_enter(call, &mut keyboard, line);
    keyboard.lines().note_followed();
    if showing == Showing::Kernel {
        line::note_reading(call, is_reading && pressed.is_ok());
    }
    pressed?;
    Ok(Entered {
        showing,
        row,
        has_prompt,
        was_listening,
        ends,
    })
}

pub(super) fn press_enter(
    call: &Call,
    keyboard: &mut KeyboardGuard<'_>,
    line: &str,
) -> Result<(), Cause> {
    match typing::write(call, keyboard, typing::line_end(call), InputKind::Other) {
        // A prompt that takes a single key may have taken the line as its whole answer.
        Err(Cause::Exited(_)) if !line.is_empty() => Ok(()),
        outcome => outcome,
    }
}

/// If a prompt that takes a single key has answered it already, where that answer begins in the text.
fn answer_to_key(
    call: &Call,
    before: &Sight,
    key: &str,
    start: Offsets,
) -> Result<Option<u64>, Cause> {
    let now = sight(call)?;
    let is_at_margin = before.screen.cursor().0 + 2 >= before.screen.size().0;
    let is_below = now.cursor() > before.cursor() + usize::from(is_at_margin);
    if !is_below && !call.backend().has_exited() {
        return Ok(None);
    }
    let text = call
        .feed()
        .with(|it| it.tape(TEXT).since(start.text).to_owned());
    let rest = text.trim_start();
    let line = rest.split_inclusive('\n').next().unwrap_or_default();
    let is_shown = before.row(before.cursor()) != now.row(before.cursor()) && line.contains(key);
    let echo = usize::from(is_shown) * (text.len() - rest.len() + line.len());
    Ok(Some(start.text + echo as u64))
}

/// Gives the child a moment to come to its read, since a program may print its prompt before it sets
/// the terminal up, and tells whether it has.
///
/// A line editor shows a line that was typed ahead of it once more, after its prompt. Before the first
/// line that prompt is not known yet, so a child that may still be starting gets longer.
fn await_reading(call: &Call, is_first_line: bool) -> Result<bool, Cause> {
    let backend = call.backend();
    let mut watch = turn::wait(call, Purpose::Pause)?;
    if is_first_line && watch.stage() < Stage::Unseen {
        watch = turn::wait_or(call, Purpose::FirstPrompt, &mut |_, seen| {
            let is_in_line_mode = backend.discipline().is_some_and(|now| now.line_mode);
            Ok(!is_in_line_mode && seen.lifeless_for.is_none())
        })?;
    }
    Ok(watch.seen().is_some_and(Observation::seems_to_listen))
}

/// Waits until the child has shown the line and stopped working, or is plainly not going to show it.
/// `start` is where the output ended before the typing.
pub(super) fn await_showing(
    call: &Call,
    line_mode: bool,
    start: Offsets,
    progress: impl Fn() -> Result<Progress, Cause>,
) -> Result<Showing, Cause> {
    let Engine { feed, backend, .. } = call.engine();
    if line_mode {
        // The child gets none of the line before Enter. Asking makes the kernel take it, and so echo it.
        backend.has_unread_input();
        call.catch_up()?;
        // An editor that has come to its prompt meanwhile is drawing the line.
        if backend.discipline().is_none_or(|now| now.line_mode) {
            return Ok(Showing::Kernel);
        }
    }
    let limit = call.soft_deadline(call.limits().prompt);
    let last_limit = call.halfway();
    let mut waiter = Waiter::new(call, Purpose::Idle);
    let mut asleep_until = None;
    call.wait(|| {
        let is_idle = waiter.is_over()?;
        let seen = waiter.seen();
        let is_over = call.has_passed(limit) || feed.status().is_some();
        if !seen.is_asleep && !is_over {
            asleep_until = None;
            return Ok(Probe::Soon);
        }
        let progress = progress()?;
        if progress == Progress::Whole && (seen.has_read_all || is_over) {
            return Ok(Probe::Done(Showing::Child));
        }
        // Enter in the midst of a slow drawing would leave the rest of it to pass for an answer.
        let is_busy = is_over && !seen.seems_to_listen() && !backend.has_exited();
        if is_busy && !call.has_passed(last_limit) && progress == Progress::Begun {
            return Ok(Probe::Soon);
        }
        // What reads the terminal may be outside the child's tree, as tmux's server is.
        let has_slept = !seen.seems_to_listen()
            && call
                .has_passed(*asleep_until.get_or_insert_with(|| call.after(call.limits().quiet)));
        if !is_over && !has_slept && !is_idle {
            return Ok(Probe::Soon);
        }
        Ok(Probe::Done(match turn::why_it_may_act(call, seen) {
            // ConPTY takes input whether or not the child reads it.
            Some(_) if !seen.has_read_all || cfg!(windows) => Showing::Unread,
            Some(_) => Showing::Late,
            None if feed.with_terminal(|it| it.ends()) == start => Showing::Never,
            None => Showing::Child,
        }))
    })
}
