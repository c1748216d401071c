//! `enter`: types a line, waits until the child has shown it, and only then presses Enter.

use super::turn::{self, Waiter};
use super::typing;
use super::wait::{Call, Probe};
use crate::cause::Cause;
use crate::output::{Echo, Form, Input, Origin, Position, Showing, Sight, Stream};
use crate::pty::{Deadline, Source};
use crate::session::engine::Engine;
use crate::turn::{InputKind, Observation, Purpose, Setting, Stage};

const RAW: Stream = Stream::terminal(Form::Raw);
const TEXT: Stream = Stream::terminal(Form::Text);

/// Where the input was when Enter was pressed.
pub(crate) struct Entered {
    pub(super) showing: Showing,
    /// The row beneath it, which counts those that have scrolled away.
    pub(super) row: usize,
    pub(super) has_prompt: bool,
    /// The child was seen to wait for input, so the line was not typed ahead.
    pub(super) was_listening: bool,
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
    let (mut turn, watch) = typing::turn(call, b"\r", InputKind::Other)?;
    let took_turn = watch.stage() >= Stage::Unseen;
    let was_listening = watch.seen().is_some_and(Observation::is_listening);
    let reader = call.reader().id();
    let is_first_line = feed.with(|outputs| outputs[Source::Terminal].echoes.of(reader).is_none());
    let is_reading = took_turn
        || (call.reader().setting() == Setting::Free && await_reading(call, is_first_line)?);
    let line_mode = backend.discipline().filter(|now| now.line_mode);
    if line_mode.is_some_and(|discipline| !discipline.echo) && !backend.has_exited() {
        return Err(Cause::EchoIsOff);
    }
    call.catch_up()?;
    let typed = Typed {
        line,
        whole: turn.lines().open().to_owned() + line,
        before: sight(call)?,
        offset: feed.with(|outputs| outputs.tape(TEXT).end()),
        took_turn,
    };
    before_typing();
    // Out of line mode, earlier lines may wait in the child or behind it.
    let is_behind = line_mode.is_none() || (!was_listening && backend.has_unread_input());
    let mut unread = turn.lines().unentered().to_vec();
    unread.retain(|_| is_behind && !is_reading);
    typing::write(call, &mut turn, line.as_bytes(), InputKind::Other)?;
    let (mut input, now, answer_at) = await_input(call, &typed, line_mode.is_some())?;
    input.add_lines_above(turn.lines().ended(), &now);
    (input.is_behind, input.unread) = (is_behind, unread);
    // An editor that is still to come draws the earlier typing too.
    if input.showing != Showing::Child && typed.whole != line {
        input.unread.push(typed.whole.clone());
    }
    let (showing, row, has_prompt) = (input.showing, input.rows.end, input.has_prompt());
    let ends = feed.change(|output| {
        let is_echoed = output.tape(Form::Text).since(typed.offset).contains(line);
        input.unechoed = (showing == Showing::Kernel && !is_echoed).then(|| line.to_owned());
        output.watch(reader, input);
        output.ends()
    });
    let offset = answer_at.unwrap_or(ends.text);
    let origin = Origin::Entered(call.step().caller);
    call.reader().pass_over(Position { offset, origin });
    let pressed = typing::write(call, &mut turn, typing::line_end(call), InputKind::Other);
    turn.lines().note_entered();
    if showing == Showing::Kernel {
        // Asking makes the kernel take Enter now, before the test's next step can change the child's mode.
        backend.has_unread_input();
        let was_read = is_reading
            && pressed.is_ok()
            && is_read_at_once(call, Purpose::LineRead).unwrap_or(false);
        let note = |echo: &mut Echo, view: &_| echo.note_reading(was_read, view);
        feed.change(|output| output.tell_echo(reader, note));
    }
    match pressed {
        // A prompt that takes a single key may have taken the line as its whole answer.
        Err(Cause::Exited(_)) if !line.is_empty() => {}
        outcome => outcome?,
    }
    Ok(Entered {
        showing,
        row,
        has_prompt,
        was_listening,
        offset: ends.raw,
    })
}

/// What has been typed at the prompt.
struct Typed<'a> {
    line: &'a str,
    /// With what earlier calls have typed, which may have gone to another prompt.
    whole: String,
    /// The screen and the end of the text before the line was typed.
    before: Sight,
    offset: u64,
    /// The line waited until the child was ready for it.
    took_turn: bool,
}

impl Typed<'_> {
    fn find(&self, now: &Sight) -> Option<Input> {
        // An empty line submits what was typed earlier, which may be on the screen already.
        let before = Some(&self.before).filter(|_| !self.line.is_empty());
        let rest = || Input::find(self.line, before, now);
        Input::find(&self.whole, before, now).or_else(|| (self.whole != self.line).then(rest)?)
    }

    /// Whether the child has drawn the start of the line.
    fn is_begun(&self, now: &Sight) -> bool {
        let start: String = self.line.trim_start().chars().take(4).collect();
        Input::find(&start, Some(&self.before), now).is_some()
    }

    /// Whether it has drawn the end, which is all that an editor that scrolls sideways shows.
    fn is_ended(&self, now: &Sight) -> bool {
        let start = self.line.char_indices().nth_back(7).map_or(0, |it| it.0);
        Input::find(&self.line[start..], Some(&self.before), now).is_some()
    }

    fn at_cursor(&self, showing: Showing, now: &Sight) -> Input {
        Input::at_cursor(self.line, showing, &self.before, now)
    }
}

/// Waits until it is time for Enter, and finds the input then. If the child has answered already, it
/// also gives where that answer begins in the text.
fn await_input(
    call: &Call,
    typed: &Typed<'_>,
    line_mode: bool,
) -> Result<(Input, Sight, Option<u64>), Cause> {
    let Engine { feed, backend, .. } = call.engine();
    let Typed { line, before, .. } = typed;
    if line_mode {
        // There is nothing to wait for, since the child gets none of the line before Enter. Asking
        // makes the kernel take the input, and so echo it.
        backend.has_unread_input();
        call.catch_up()?;
        let now = sight(call)?;
        // An editor that has come to its prompt meanwhile is drawing the line.
        if backend.discipline().is_none_or(|now| now.line_mode) {
            let mut input = typed
                .find(&now)
                .unwrap_or_else(|| typed.at_cursor(Showing::Kernel, &now));
            input.showing = Showing::Kernel;
            return Ok((input, now, None));
        }
    }
    let (input, now) = shown_by_child(call, typed)?;
    // A prompt that takes a single key has answered already.
    if !line_mode && line.chars().count() == 1 && (now.is_below(before) || backend.has_exited()) {
        let text = feed.with(|outputs| outputs.tape(TEXT).since(typed.offset).to_owned());
        let answer_at = typed.offset + before.echo_of_key(&now, line, &text) as u64;
        let input = Input::at_cursor(line, Showing::Never, before, before);
        return Ok((input, now, Some(answer_at)));
    }
    if typed.took_turn {
        turn::wait(call, Purpose::Enter)?;
    }
    if feed.with(|outputs| outputs.tape(RAW).end()) == now.drawn {
        return Ok((input, now, None));
    }
    let now = sight(call)?;
    Ok((typed.find(&now).unwrap_or(input), now, None))
}

/// Whether the child takes the line that has just been ended. One that only seemed to listen, as node
/// does between two questions, sleeps on.
pub(super) fn is_read_at_once(call: &Call, purpose: Purpose) -> Result<bool, Cause> {
    let is_read = || !call.engine().backend.has_unread_input();
    if !is_read() {
        turn::wait_or(call, purpose, |_, _| Ok(is_read()))?;
    }
    Ok(is_read())
}

/// Gives the child a moment to come to its read, since a program may print its prompt before it sets
/// the terminal up, and tells whether it has.
///
/// A line editor shows a line that was typed ahead of it once more, after its prompt. Before the first
/// line that prompt is not known yet, so a child that may still be starting gets longer.
fn await_reading(call: &Call, is_first_line: bool) -> Result<bool, Cause> {
    let backend = &call.engine().backend;
    let mut watch = turn::wait(call, Purpose::Pause)?;
    if is_first_line && watch.stage() < Stage::Unseen {
        watch = turn::wait_or(call, Purpose::FirstPrompt, |_, seen| {
            let is_in_line_mode = backend.discipline().is_some_and(|now| now.line_mode);
            Ok(!is_in_line_mode && seen.lifeless_for.is_none())
        })?;
    }
    Ok(watch.seen().is_some_and(Observation::seems_to_listen))
}

fn sight(call: &Call) -> Result<Sight, Cause> {
    let frame = call.engine().painter.frame(call.last_moment())?;
    Ok(Sight {
        screen: frame.screen,
        scrolled: frame.scrolled,
        drawn: frame.drawn,
        deadline: call.last_moment(),
    })
}

/// Waits until the child has shown the line and stopped working, or is plainly not going to show it.
fn shown_by_child(call: &Call, typed: &Typed<'_>) -> Result<(Input, Sight), Cause> {
    let Typed { line, before, .. } = typed;
    if typed.whole.is_empty() {
        return Ok((typed.at_cursor(Showing::Disguised, before), before.clone()));
    }
    let engine = call.engine();
    let limit = call.patience(call.limits().prompt);
    let last_limit = call.halfway();
    let mut waiter = Waiter::new(call, Purpose::Idle);
    let mut asleep_until = None;
    call.wait(|| {
        let is_idle = waiter.is_over()?;
        let seen = waiter.seen();
        let is_over = limit.has_passed() || engine.feed.status().is_some();
        if !seen.is_asleep && !is_over {
            asleep_until = None;
            return Ok(Probe::Soon);
        }
        let now = sight(call)?;
        let found = typed.find(&now);
        if let Some(input) = found.filter(|_| seen.has_read_all || is_over) {
            return Ok(Probe::Done((input, now)));
        }
        // Enter in the midst of a slow drawing would leave the rest of it to pass for an answer.
        let is_busy = is_over && !seen.seems_to_listen() && !engine.backend.has_exited();
        if is_busy && !last_limit.has_passed() && typed.is_begun(&now) {
            return Ok(Probe::Soon);
        }
        // What reads the terminal may be outside the child's tree, as tmux's server is.
        let has_slept = !seen.seems_to_listen()
            && asleep_until
                .get_or_insert_with(|| Deadline::after(call.limits().quiet))
                .has_passed();
        if !is_over && !has_slept && !is_idle {
            return Ok(Probe::Soon);
        }
        let showing = match turn::hope(call, seen).is_none() {
            _ if line.is_empty() => Showing::Disguised,
            // ConPTY takes input whether or not the child reads it.
            false if !seen.has_read_all || cfg!(windows) => Showing::Unread,
            false if typed.is_ended(&now) => Showing::Disguised,
            false => Showing::Late,
            true if engine.feed.with(|outputs| outputs.tape(RAW).end()) == before.drawn => {
                Showing::Never
            }
            true => Showing::Disguised,
        };
        Ok(Probe::Done((typed.at_cursor(showing, &now), now)))
    })
}
