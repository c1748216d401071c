//! `ask`: enters a line, and reads the answer off a transcript that begins at the input.

use std::sync::Arc;

use super::idle::PATIENCE;
use super::transcript::Drawing;
use super::wait::{Call, Probe};
use super::{enter, text};
use crate::cause::{Cause, Delay};
use crate::output::Showing;
use crate::pattern::{Pattern, floor_boundary};
use crate::pty::Source;

/// A prompt is looked for in this many bytes before the cursor.
const MAX_PROMPT: usize = 4096;

pub(crate) fn ask(call: &Call, line: &str, prompt: &Arc<Pattern>) -> Result<String, Cause> {
    let (engine, feed) = (call.engine(), &call.engine().feed);
    let (mut drawing, mut typed_at) = (None, 0);
    let entered = enter::enter(call, line, || {
        let checkpoint = feed.with(|outputs| {
            typed_at = outputs[Source::Terminal].ends().raw;
            outputs[Source::Terminal].checkpoint()
        });
        drawing = checkpoint.map(|mut checkpoint| {
            // A shell inside tmux, for one, is on the alternate screen.
            checkpoint.terminal.make_screen_main();
            Drawing::new(call, checkpoint)
        });
    })?;
    let mut drawing = drawing.ok_or(Cause::HistoryDropped)?;
    if entered.showing == Showing::Shown {
        drawing.advance(entered.offset, false)?;
        drawing.transcript.start_below(entered.last_row);
    } else {
        drawing.advance(typed_at, false)?;
        drawing.transcript.start_at_cursor();
    }
    let mut doubt = None;
    let prompt_length = call.wait_on_child(|_| {
        let Some(length) = prompt_before_cursor(call, &mut drawing, prompt)? else {
            doubt = None;
            return Ok(Probe::AfterOutput);
        };
        // The answer may hold the prompt's text too, so the child gets a moment to come to its read.
        let doubt = doubt.get_or_insert_with(|| call.patience(engine.settings.scaled(PATIENCE)));
        let is_sure = doubt.has_passed()
            || feed.status().is_some()
            || (engine.observe()?.seems_to_listen() && drawing.is_current());
        Ok(Probe::poll(is_sure).map(|()| length))
    });
    let prompt_length =
        prompt_length.map_err(|cause| cause.or_delay(Delay::Prompt(Arc::clone(prompt))))?;
    let answer = drawing.transcript.all_before_prompt(prompt_length)?;
    Ok(without_input(answer, line, entered.showing))
}

/// Draws what is new, and gives the length of the prompt if it now ends at the cursor.
fn prompt_before_cursor(
    call: &Call,
    drawing: &mut Drawing<'_>,
    prompt: &Arc<Pattern>,
) -> Result<Option<usize>, Cause> {
    drawing.advance(drawing.end(), true)?;
    let Some(mut tail) = drawing.transcript.screen_before_cursor()? else {
        return Ok(None);
    };
    tail.drain(..floor_boundary(&tail, tail.len().saturating_sub(MAX_PROMPT)));
    let (cost, prompt) = (prompt.cost(tail.len()), Arc::clone(prompt));
    text::bounded(call, cost, move || prompt.length_at_end(&tail))
}

/// Where the line had not shown before Enter, the answer starts at the prompt's end. Its first line
/// is then the input's if it is empty, or if it is a late echo.
fn without_input(answer: String, line: &str, showing: Showing) -> String {
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    match (showing, answer.split_once('\n')) {
        (Showing::Never | Showing::Unknown, Some(("", rest))) => rest.to_owned(),
        (Showing::Unknown, Some((first, rest))) if letters(first) == letters(line) => {
            rest.to_owned()
        }
        _ => answer,
    }
}
