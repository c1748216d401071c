//! `ask`: enters a line, and reads the answer off a transcript that begins at the input.

use std::sync::Arc;

use super::transcript::Drawing;
use super::wait::{Call, Probe};
use super::{enter, text};
use crate::output::Showing;
use crate::pattern::{Pattern, floor_boundary};
use crate::pty::Source;
use crate::report::{Cause, Delay};

/// A prompt is looked for in this many bytes before the cursor.
const MAX_PROMPT: usize = 4096;

pub(crate) fn ask(call: &Call, line: &str, prompt: &Arc<Pattern>) -> Result<String, Cause> {
    let feed = &call.engine().feed;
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
    let prompt_length = call.wait_on_child(|| {
        drawing.advance(
            feed.with(|outputs| outputs[Source::Terminal].whole_until()),
            true,
        )?;
        let Some(mut tail) = drawing.transcript.screen_before_cursor()? else {
            return Ok(Probe::AfterOutput);
        };
        tail.drain(..floor_boundary(&tail, tail.len().saturating_sub(MAX_PROMPT)));
        let (cost, prompt) = (prompt.cost(tail.len()), Arc::clone(prompt));
        let length = text::bounded(call, cost, move || prompt.length_at_end(&tail))?;
        Ok(length.map_or(Probe::AfterOutput, Probe::Done))
    });
    let prompt_length =
        prompt_length.map_err(|cause| cause.or_delay(Delay::Prompt(Arc::clone(prompt))))?;
    let answer = drawing.transcript.all_before_prompt(prompt_length)?;
    Ok(without_input(answer, line, entered.showing))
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
