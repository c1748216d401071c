//! Decides whether output is part of a repaint, and passes it to what reads it.

use super::margin::Margin;
use super::repaint::Repaint;
use crate::output::decode::Repaints;
use crate::output::text::TextView;
use crate::screen::{Grid, ScreenLines};
use crate::term::{Handler, Join, Parser, Place, Sequence, Terminal, TextRun};

/// How much output may wait to be drawn. The grid skips most of a plain batch.
const BATCH: usize = 32 << 10;

pub(in crate::output) struct Conpty {
    /// A screen of its own, since the session's may be far behind when a repaint begins.
    grid: Grid,
    undrawn: String,
    margin: Margin,
    /// How many repaints are still to come.
    expected: usize,
    /// The screen before a resize, if nothing has been printed since. It has the rows that the resize
    /// may have pushed off this screen but not off ConPTY's.
    before_resize: Option<ScreenLines>,
    /// The cursor has just gone home from this place to begin a repaint.
    homed_from: Option<Place>,
    repaint: Option<Repaint>,
    /// A sequence has come that ConPTY never paints with, so this one passes the child's output through.
    passes_through: bool,
}

impl Conpty {
    pub(in crate::output) fn new(size: (u16, u16)) -> Self {
        Self {
            grid: Grid::new(size),
            undrawn: String::new(),
            margin: Margin::default(),
            expected: 0,
            before_resize: None,
            homed_from: None,
            repaint: None,
            passes_through: false,
        }
    }

    fn drawn(&mut self) -> &mut Grid {
        let mut rest = self.undrawn.as_str();
        while !rest.is_empty() {
            rest = &rest[self.grid.step(rest)..];
        }
        self.undrawn.clear();
        &mut self.grid
    }
}

impl Repaints for Conpty {
    fn passes_through(&self) -> bool {
        self.passes_through
    }

    fn is_holding(&self) -> bool {
        self.margin.is_holding() || self.repaint.is_some()
    }

    fn feed(&mut self, parser: &mut Parser, text: &str, view: &mut TextView) -> usize {
        let taken = parser.feed(text, &mut Router { conpty: self, view });
        self.undrawn += &text[..taken];
        if let Some(cursor) = self.homed_from.take() {
            let old = self.before_resize.take();
            let old = old.unwrap_or_else(|| ScreenLines::of(self.drawn(), cursor));
            view.leave_at(cursor);
            self.repaint = Some(Repaint::new(old));
        } else if self.undrawn.len() > BATCH {
            self.drawn();
        }
        taken
    }

    fn resize(&mut self, size: (u16, u16), view: &mut TextView) {
        self.release(view);
        if self.before_resize.is_none() {
            self.before_resize = Some(ScreenLines::of(self.drawn(), view.terminal.cursor.at));
        }
        self.drawn().resize(size);
        self.expected += 1;
    }

    fn note_silence(&mut self, view: &mut TextView) {
        self.margin.note_silence(view);
        if let Some(repaint) = &mut self.repaint {
            repaint.note_silence(view);
        }
    }

    fn release(&mut self, view: &mut TextView) -> bool {
        self.margin.release(view);
        let repaint = self.repaint.take();
        repaint.is_some_and(|repaint| repaint.finish(view))
    }
}

/// Passes what the parser finds to the repaint, if one is under way, and otherwise to the margin.
struct Router<'a> {
    conpty: &'a mut Conpty,
    view: &'a mut TextView,
}

impl Router<'_> {
    fn sequence_in_repaint(&mut self, sequence: &Sequence<'_>) {
        let conpty = &mut *self.conpty;
        let view = &mut *self.view;
        let row = view.terminal.cursor.at.row;
        let to = sequence.parameter(0, 1) - 1;
        match (sequence.intermediates, sequence.action, &mut conpty.repaint) {
            ([], 'H', Some(repaint)) if to > row && to < view.terminal.cursor.rows => {
                repaint.go_down(to - row, view);
                view.terminal.sequence(sequence);
            }
            ([], 'K' | 'X' | 'C' | 't', _) => view.terminal.sequence(sequence),
            (b"?", 'l', _) if sequence.values == [25] => view.terminal.sequence(sequence),
            // Anything else comes after the last row, as the move to the cursor's place does.
            _ => {
                let has_written = conpty.release(view);
                self.sequence(sequence);
                if has_written && sequence.action == 'H' && self.conpty.homed_from.is_none() {
                    self.view.fill_gap();
                }
            }
        }
    }
}

impl Handler for Router<'_> {
    fn terminal(&mut self) -> &mut Terminal {
        &mut self.view.terminal
    }

    fn print(&mut self, run: TextRun<'_>) {
        self.conpty.before_resize = None;
        let cursor = &self.view.terminal.cursor;
        // Text that would scroll the screen is past the repaint's end.
        if self.conpty.repaint.is_some() && cursor.would_scroll(run.count * run.width) {
            self.conpty.release(self.view);
        }
        match &mut self.conpty.repaint {
            Some(repaint) => repaint.print(run, self.view),
            None => self.conpty.margin.print(run, self.view),
        }
    }

    fn repeat(&mut self, run: TextRun<'_>) {
        if run.count == 1 && run.text.chars().count() == 1 {
            return self.print(run);
        }
        self.conpty.release(self.view);
        self.conpty.passes_through = true;
        self.view.repeat(run);
    }

    fn join(&mut self, join: Join) {
        match &mut self.conpty.repaint {
            Some(repaint) => repaint.join(join, self.view),
            None => self.conpty.margin.join(join, self.view),
        }
    }

    fn control(&mut self, byte: u8) {
        let is_last_row = self.view.terminal.cursor.is_at_bottom();
        match (&mut self.conpty.repaint, byte) {
            (Some(_), b'\r') if !is_last_row => self.view.terminal.control(byte),
            (Some(repaint), b'\n') if !is_last_row => {
                repaint.go_down(1, self.view);
                self.view.terminal.control(byte);
            }
            (Some(_), _) => {
                self.conpty.release(self.view);
                self.control(byte);
            }
            (None, _) => self.conpty.margin.control(byte, self.view),
        }
    }

    fn sequence(&mut self, sequence: &Sequence<'_>) {
        if self.conpty.repaint.is_some() {
            return self.sequence_in_repaint(sequence);
        }
        let conpty = &mut *self.conpty;
        let view = &mut *self.view;
        let from = view.terminal.cursor.at;
        let modes = view.terminal.modes;
        let is_home = sequence.parameter(0, 1) == 1 && sequence.parameter(1, 1) == 1;
        match (sequence.intermediates, sequence.action) {
            ([], 'H') if is_home && conpty.expected > 0 && modes.hidden_cursor => {
                conpty.margin.release(view);
                conpty.expected -= 1;
                conpty.homed_from = Some(from);
                return view.terminal.sequence(sequence);
            }
            // ConPTY announces a size that the child has set, too.
            ([], 't') if sequence.parameter(0, 0) == 8 => conpty.expected = conpty.expected.max(1),
            ([], 'J') => conpty.before_resize = None,
            ([], 'c' | 'r') => conpty.passes_through = true,
            _ => {}
        }
        conpty.margin.sequence(sequence, view);
        if modes.is_alternate() != view.terminal.modes.is_alternate() {
            // ConPTY repaints after the alternate screen is left.
            conpty.expected = usize::from(modes.is_alternate());
            conpty.before_resize = None;
        }
    }

    fn escape(&mut self, intermediates: &[u8], action: u8) {
        // The end of a title or a link changes nothing.
        if action != b'\\' {
            self.conpty.release(self.view);
            self.view.escape(intermediates, action);
        }
    }

    fn wants_pause(&self) -> bool {
        self.view.wants_pause() || self.conpty.homed_from.is_some() || self.conpty.passes_through
    }
}
