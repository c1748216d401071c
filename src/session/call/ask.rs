//! `ask`: enters a line, and reads the answer off a transcript that begins at the input.

use std::sync::Arc;

use super::base::Call;
use super::enter::{self, Entered};
use super::line;
use super::probe::Probe;
use super::turn::{self, Waiter};
use crate::cause::{Cause, Delay};
use crate::output::{Finder, Showing};
use crate::pattern::{Pattern, floor_boundary};
use crate::screen::Answer;
use crate::session::engine::Playhead;
use crate::turn::{Purpose, Stage};

/// A prompt is looked for in this many bytes before the cursor.
const MAX_PROMPT: usize = 4096;

/// The answer, as far as it is drawn.
struct Draft<'a> {
    call: &'a Call,
    answer: Answer,
    playhead: Playhead,
    /// The raw offset at which the line was typed.
    typed_at: u64,
    /// A shell inside tmux, for one, is on the alternate screen.
    is_alternate: bool,
}

impl<'a> Draft<'a> {
    /// It goes on from the terminal's present state, on blank cells.
    fn new(call: &'a Call) -> Self {
        let feed = call.feed();
        let (mut terminal, from, resizes, typed_at) = feed.with_terminal(|output| {
            let terminal = output.terminal().without_replies();
            (
                terminal,
                output.parsed_until(),
                output.resizes.count(),
                output.ends().raw,
            )
        });
        let is_alternate = terminal.modes.is_alternate();
        terminal.make_screen_main();
        Self {
            call,
            answer: Answer::new(terminal),
            playhead: Playhead::new(feed, from, resizes),
            typed_at,
            is_alternate,
        }
    }

    fn is_current(&self) -> bool {
        let feed = self.call.feed();
        self.playhead.offset() >= feed.with_terminal(|it| it.whole_until())
    }

    /// As [`Playhead::advance`].
    fn advance(&mut self, until: u64, inclusive: bool) -> Result<(), Cause> {
        (self.playhead).advance(&mut self.answer, until, inclusive, || self.call.may_go_on())
    }
}

pub(crate) fn ask(call: &Call, line: &str, prompt: &Arc<Pattern>) -> Result<String, Cause> {
    let feed = call.feed();
    let mut draft = None;
    let entered = enter::enter(call, line, || draft = Some(Draft::new(call)))?;
    let mut draft = draft.expect("the line has been typed");
    if entered.showing.is_on_screen() {
        draft.advance(entered.ends.raw, false)?;
        draft.answer.start_on(entered.row);
    } else {
        draft.advance(draft.typed_at, false)?;
        draft.answer.start_at_cursor();
    }
    let answer = await_prompt(call, &mut draft, &entered, prompt);
    let answer = answer.map_err(|cause| cause.or_delay(Delay::Prompt(Arc::clone(prompt))))?;
    turn::note_progress(call);
    let (is_shown, is_doubtful) = feed.with_terminal(|output| {
        let echoes = &output.echoes;
        let echo = echoes.of(call.reader().id());
        let answer = entered.ends.text..u64::MAX;
        (
            echo.is_some_and(|echo| echo.rows.end > 0),
            echoes.has_doubt_in(&answer),
        )
    });
    match entered.showing {
        _ if is_doubtful => Err(Cause::MayBeEcho),
        _ if draft.is_alternate && draft.answer.may_have_skipped_rows() => {
            Err(Cause::AnswerMayBeCut)
        }
        // The answer starts at the prompt's end, and the rest of that row is not part of it.
        showing if !showing.is_on_screen() && !is_shown => {
            Ok(answer.strip_prefix('\n').unwrap_or(&answer).to_owned())
        }
        _ => Ok(answer),
    }
}

/// Waits for the prompt that follows the line's own answer, and gives what comes before it.
fn await_prompt(
    call: &Call,
    draft: &mut Draft<'_>,
    entered: &Entered,
    prompt: &Arc<Pattern>,
) -> Result<String, Cause> {
    let may_be_unread = matches!(entered.showing, Showing::Kernel | Showing::Unread);
    let is_ahead =
        may_be_unread && !entered.was_listening && !line::is_read_at_once(call, Purpose::Pause)?;
    let is_in_queue = is_ahead || (entered.showing == Showing::Kernel && !entered.has_prompt);
    let mut at_prompt = None;
    let mut until_idle = Waiter::new(call, Purpose::Idle);
    turn::wait_on_child(call, |_| {
        let Some(length) = prompt_before_cursor(call, draft, prompt)? else {
            at_prompt = None;
            return Ok(Probe::AfterOutput);
        };
        // The answer may hold the prompt's text too, so the child gets a moment to come to its read.
        let waiter = at_prompt.get_or_insert_with(|| Waiter::new(call, Purpose::NextPrompt));
        waiter.is_over()?;
        let seen = waiter.seen();
        let is_waiting = seen.seems_to_listen() && draft.is_current();
        let has_finished = waiter.stage() == Stage::Resting && draft.is_current();
        let is_final = ((waiter.is_overdue() || has_finished) && !is_ahead)
            || (seen.has_ended && draft.is_current());
        if !is_final && !is_waiting {
            return Ok(Probe::Soon);
        }
        let answer = draft.answer.all_before_prompt(length)?;
        if !is_in_queue {
            return Ok(Probe::Done(answer));
        }
        let (answer, whose) = own_part(call, answer, entered.showing, prompt)?;
        if is_final {
            return Ok(Probe::Done(answer));
        }
        let is_done = match whose {
            Whose::Own => true,
            // Where idleness is timed, a slow command looks idle too.
            Whose::Earlier if !seen.is_listening() => false,
            // An editor may have read the line, and be about to draw it.
            _ => until_idle.is_over()?,
        };
        // If more output has come since `answer` was drawn, `whose` may rest on it, so both are taken again.
        Ok(if is_done && draft.is_current() {
            Probe::Done(answer)
        } else {
            Probe::Soon
        })
    })
}

/// Whose answer a prompt follows, after a line was typed ahead.
enum Whose {
    Own,
    /// Fewer prompts have come than lines were waiting, at a program that is known to prompt for each.
    Earlier,
    Unknown,
}

/// Cuts the answers to earlier lines off the text, for a line that was typed ahead. An editor draws such a line
/// when it comes to it, and the answer begins beneath that. In line mode nothing draws it, so the answer begins
/// after one prompt for each line that was waiting.
fn own_part(
    call: &Call,
    mut text: String,
    showing: Showing,
    prompt: &Arc<Pattern>,
) -> Result<(String, Whose), Cause> {
    let (mut count, last_prompt) = call.feed().with_terminal(|output| {
        let echo = output.echoes.of(call.reader().id());
        let (count, last_prompt) = echo.map(|echo| echo.lines_ahead()).unwrap_or_default();
        (count, last_prompt.to_owned())
    });
    if count > 0 && showing != Showing::Kernel {
        return Ok((text, Whose::Unknown));
    }
    let finder = Finder::new(Arc::clone(prompt));
    call.bounded(prompt.could_be_slow(text.len()), move || {
        let mut start = 0;
        while let Some((_, found)) = (count > 0).then(|| finder.find(&text, start)).flatten() {
            start = found.end;
            count -= 1;
        }
        let whose = match count {
            0 => Whose::Own,
            _ if finder.find(&last_prompt, 0).is_some() => Whose::Earlier,
            _ => Whose::Unknown,
        };
        (text.split_off(start), whose)
    })
}

/// Draws what is new, and gives the length of the prompt if it now ends at the cursor.
fn prompt_before_cursor(
    call: &Call,
    draft: &mut Draft<'_>,
    prompt: &Arc<Pattern>,
) -> Result<Option<usize>, Cause> {
    let (end, rows) = call.feed().with_terminal(|output| {
        (
            output.whole_until(),
            output
                .echoes
                .of(call.reader().id())
                .map(|it| it.rows.clone()),
        )
    });
    draft.advance(end, true)?;
    if let Some(rows) = rows {
        draft.answer.leave_out(rows.end, rows.moved);
    }
    let Some(mut tail) = draft.answer.screen_before_cursor()? else {
        return Ok(None);
    };
    tail.drain(..floor_boundary(&tail, tail.len().saturating_sub(MAX_PROMPT)));
    let prompt = Arc::clone(prompt);
    call.bounded(prompt.could_be_slow(tail.len()), move || {
        prompt.length_at_end(&tail)
    })
}
