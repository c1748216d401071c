//! The lines that were not read at once. An editor may still draw each of them, anywhere.

use super::spelling::{InputLine, Piece, Prompt, squeezed, words};
use crate::output::printed::PrintedLine;

/// This many lines are remembered once the child has read them.
const MAX_READ: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Ahead {
    pub(super) lines: Vec<Due>,
    /// How many of those came after the last line in the same call, as in `send_line("a\nb")`.
    following: usize,
    /// The last prompts at which an editor took a line, and at which one was read in line mode.
    editor: Prompt,
    pub(super) line_mode: Prompt,
}

#[derive(Clone)]
pub(super) struct Due {
    /// It is [`squeezed`].
    pub(super) typed: String,
    /// A line that has been read can still be drawn by an editor behind `ssh` or tmux, but only after its known prompt.
    pub(super) is_read: bool,
    has_appeared: bool,
}

impl Ahead {
    pub(super) fn push(&mut self, line: &str) {
        let due = Due {
            typed: squeezed(line),
            is_read: false,
            has_appeared: false,
        };
        self.lines.extend((!due.typed.is_empty()).then_some(due));
    }

    pub(super) fn push_with<'a>(&mut self, line: &str, following: impl Iterator<Item = &'a str>) {
        self.push(line);
        let count = self.lines.len();
        following.for_each(|line| self.push(line));
        self.following = self.lines.len() - count;
    }

    /// The last line was read as soon as it was typed at this prompt.
    pub(super) fn note_read_at_once(&mut self, prompt: Prompt, line_mode: bool) {
        let count = self.lines.len().saturating_sub(self.following);
        if line_mode && prompt.is_blank() {
            // With no prompt yet, an editor may have come just in time to read it.
            self.lines.drain(..self.lines.len().saturating_sub(1));
            self.note_read(self.lines.len());
        } else if line_mode {
            self.lines.clear();
            self.line_mode = prompt;
        } else if prompt.is_blank() {
            // Behind `ssh` or tmux, only the lack of a prompt shows that a line is typed ahead.
            self.note_read(count);
        } else {
            self.lines.drain(..count);
            self.editor = prompt;
        }
    }

    /// All of this line has been drawn.
    pub(super) fn note_drawn(&mut self, line: &InputLine) {
        let is_next = self
            .lines
            .first()
            .is_some_and(|due| due.typed == line.typed);
        if is_next && self.is_editor(&line.prompt.head) {
            self.lines.remove(0);
        } else if is_next {
            self.note_read(1);
        }
    }

    pub(super) fn unread(&self) -> usize {
        self.lines.iter().filter(|due| !due.is_read).count()
    }

    /// The first `count` lines have been read.
    pub(super) fn note_read(&mut self, count: usize) {
        self.lines[..count]
            .iter_mut()
            .for_each(|it| it.is_read = true);
        let kept = if self.editor.is_blank() { 0 } else { MAX_READ };
        self.lines.drain(..count.saturating_sub(kept));
    }

    /// If an editor is plainly drawing one of the lines here, this gives that line's index and the piece of it.
    pub(super) fn drawn<'a>(
        &self,
        text: &'a str,
        at: &PrintedLine,
        is_near: bool,
    ) -> Option<(usize, Piece<'a>)> {
        let is_edited = at.is_edited || at.is_overdrawn;
        let mut lines = self.lines.iter().enumerate();
        lines.find_map(|(index, due)| {
            let is_drawing = |it: &Piece<'_>| {
                if self.is_editor(it.head) {
                    return it.left == 0 || self.editor.covers(it.tail);
                }
                let has_prompt = it.place.start + at.place.col > 0;
                let is_apart = !it.head.ends_with(char::is_alphanumeric);
                let is_last = words(it.tail).next().is_none() && (has_prompt || it.left == 0);
                is_edited && (is_near || !due.is_read) && is_apart && is_last
            };
            let window = || {
                (at.is_edited && !due.is_read).then(|| Piece::window(text, &due.typed, at.cols))?
            };
            Some((
                index,
                Piece::find(text, &due.typed, &is_drawing).or_else(window)?,
            ))
        })
    }

    /// An editor has begun to draw the line at this index, after this prompt, so it is done with the earlier ones.
    pub(super) fn take_line(&mut self, index: usize, head: &str) -> InputLine {
        self.lines.drain(..index);
        // A relay may have read the later ones, but what is behind it has not.
        self.lines[1..].iter_mut().for_each(|it| it.is_read = false);
        let known = self.is_editor(head).then(|| self.editor.clone());
        InputLine {
            prompt: known.unwrap_or_else(|| Prompt::new(head, "")),
            typed: self.lines[0].typed.clone(),
        }
    }

    /// Whether this ends in the editor's prompt. An earlier command may have left an unfinished line before that.
    fn is_editor(&self, head: &str) -> bool {
        let known = &self.editor;
        known.is(head) || (!known.is_blank() && head.trim_end().ends_with(known.head.trim()))
    }

    /// The next appearance of an unread line, as in `got tom`. An editor that is new to us could have
    /// drawn that too, unless it follows a prompt that reads in line mode.
    pub(super) fn take_appearance<'a>(&mut self, text: &'a str) -> Option<Piece<'a>> {
        let mut unread = self
            .lines
            .iter_mut()
            .filter(|it| !it.is_read && !it.has_appeared);
        let (piece, due) = unread
            .find_map(|due| Some((Piece::find(text, &due.typed, &Piece::ends_line)?, due)))?;
        self.line_mode.strip(text).is_none().then(|| {
            // `happy` may be a prompt and `y`, but is too weak a sign to stop watching.
            due.has_appeared = !piece.head.ends_with(char::is_alphanumeric);
            piece
        })
    }
}
