//! Applies what the parser finds to the terminal's state and to the cells of its two buffers.

mod framing;
mod printing;

use std::mem;

use printing::Unwrapped;

use super::buffer::{Buffer, Edit};
use super::cell::Cell;
use super::recorder::FrameRecorder;
use super::row::Row;
use crate::term::{Handler, Join, Place, Reflowed, Sequence, Style, Terminal, TextRun};

/// After changing this many cells the parser pauses, so that a deadline can be checked.
const CELLS_PER_STEP: usize = 1 << 15;

#[derive(Clone)]
pub(super) struct Emulator {
    pub(super) terminal: Terminal,
    /// The buffer that shows.
    pub(super) buffer: Buffer,
    behind: Behind,
    /// About how many cells have changed in this step.
    work: usize,
    unwrapped: Unwrapped,
    /// Set while frames are wanted.
    pub(super) recorder: Option<FrameRecorder>,
}

/// The buffer that does not show.
#[derive(Clone)]
struct Behind {
    buffer: Buffer,
    /// Set if it is the main screen: where the cursor has left it.
    main_cursor: Option<Place>,
}

impl Emulator {
    pub(super) fn new(terminal: Terminal) -> Self {
        let mut emulator = Self {
            buffer: Buffer::new(&terminal.cursor),
            behind: Behind {
                buffer: Buffer::new(&terminal.cursor),
                main_cursor: None,
            },
            work: 0,
            unwrapped: Unwrapped::Narrow,
            recorder: None,
            terminal,
        };
        emulator.follow_screen(emulator.terminal.cursor.places().saved);
        emulator
    }

    pub(super) fn begin_step(&mut self) {
        self.work = 0;
    }

    pub(super) fn main(&self) -> &Buffer {
        match self.behind.main_cursor {
            Some(_) => &self.behind.buffer,
            None => &self.buffer,
        }
    }

    pub(super) fn main_mut(&mut self) -> &mut Buffer {
        match self.behind.main_cursor {
            Some(_) => &mut self.behind.buffer,
            None => &mut self.buffer,
        }
    }

    pub(super) fn main_cursor(&self) -> Place {
        self.behind.main_cursor.unwrap_or(self.terminal.cursor.at)
    }

    pub(super) fn resize(&mut self, size: (u16, u16)) -> Reflowed {
        let old = self.terminal.cursor.places();
        if size == self.terminal.size() {
            return old;
        }
        self.end_frame_if_reached(Place::default());
        let cols = size.0.into();
        let rows = size.1.into();
        let at = self.main_cursor();
        let mut places = self.main_mut().reflow(cols, rows, Reflowed { at, ..old });
        if let Some(main_cursor) = &mut self.behind.main_cursor {
            *main_cursor = places.at;
            places.at = self.buffer.clip(cols, rows, old.at);
        } else {
            self.behind.buffer.clip(cols, rows, Place::default());
        }
        self.terminal.resize(size, places);
        places
    }

    fn edit(&mut self, edit: Edit) {
        if self.recorder.is_some() {
            self.before_edit(edit);
        }
        let Terminal { cursor, pen, .. } = &self.terminal;
        self.work += self.buffer.edit(edit, cursor, &pen.style);
    }

    /// Changes buffers, if the terminal has just switched screens with the cursor at this place.
    fn follow_screen(&mut self, cursor: Place) {
        let is_alternate = self.terminal.modes.is_alternate();
        if is_alternate != self.behind.main_cursor.is_some() {
            mem::swap(&mut self.buffer, &mut self.behind.buffer);
            self.behind.main_cursor = is_alternate.then_some(cursor);
        }
    }

    /// DECSET and DECRST, for one mode.
    fn set_mode(&mut self, mode: u16, on: bool) {
        let at = self.terminal.cursor.at;
        let clears = self.terminal.modes.would_clear_alternate(mode, on);
        if clears && !on {
            self.edit(Edit::EraseAll);
        }
        self.terminal.set_mode(mode, on);
        self.follow_screen(at);
        if clears && on {
            self.edit(Edit::EraseAll);
        }
    }

    /// ED.
    fn erase_display(&mut self, scope: usize) {
        let is_home = self.terminal.cursor.at == Place::default();
        match scope {
            0 if !is_home => self.edit(Edit::EraseBelow),
            1 => self.edit(Edit::EraseAbove),
            0 | 2 => self.replace_screen(|this| this.edit(Edit::EraseAll)),
            3 => self.main_mut().clear_scrollback(),
            _ => {}
        }
    }

    /// RIS.
    fn reset(&mut self) {
        self.terminal.escape(&[], b'c');
        self.follow_screen(Place::default());
        let cursor = &self.terminal.cursor;
        self.work += self.buffer.edit(Edit::EraseAll, cursor, &Style::PLAIN);
        self.buffer.clear_scrollback();
    }

    /// DECALN.
    fn fill_with_e(&mut self) {
        let cursor = &self.terminal.cursor;
        let row = Row::new(vec![Cell::BLANK.with_text("E"); cursor.cols], false);
        self.buffer.rows.fill(row);
        self.work += cursor.cols * cursor.rows;
    }
}

impl Handler for Emulator {
    #[inline(always)]
    fn terminal(&mut self) -> &mut Terminal {
        &mut self.terminal
    }

    #[inline(always)]
    fn print(&mut self, run: TextRun<'_>) {
        self.draw(run, &self.model());
    }

    fn repeat(&mut self, run: TextRun<'_>) {
        let cell = self.model().with_text(run.text);
        self.draw_copies(&cell, run.count, run.width);
    }

    fn join(&mut self, join: Join) {
        let Terminal { cursor, last, .. } = &mut self.terminal;
        if cursor.no_wrap && last.is_open() && self.unwrapped == Unwrapped::Dropped {
            return cursor.join(join);
        }
        // A cell that grows is not drawn twice, so this ends no frame.
        let recorder = self.recorder.take();
        self.extend_cell(join);
        self.recorder = recorder;
        if let Some(recorder) = &mut self.recorder {
            let at = self.terminal.cursor.at;
            recorder.note_drawn(at.with_col(at.col.saturating_sub(1)));
        }
    }

    fn control(&mut self, byte: u8) {
        if matches!(byte, b'\n' | 0x0b | 0x0c) && self.terminal.cursor.is_at_bottom() {
            self.edit(Edit::ScrollUp(1));
        }
        self.terminal.control(byte);
    }

    fn sequence(&mut self, sequence: &Sequence<'_>) {
        if let b"?" = sequence.intermediates {
            return self.private_sequence(sequence);
        }
        self.terminal.sequence(sequence);
        let edit: fn(usize) -> Edit = match (sequence.intermediates, sequence.action) {
            ([], 'J') => return self.erase_display(sequence.parameter(0, 0)),
            ([], 'K') => match sequence.parameter(0, 0) {
                0 => |_| Edit::EraseRight,
                1 => |_| Edit::EraseLeft,
                2 => |_| Edit::EraseRow,
                _ => return,
            },
            ([], 'X') => Edit::EraseCells,
            ([], '@') => Edit::InsertCells,
            ([], 'P') => Edit::DeleteCells,
            ([], 'L') => Edit::InsertRows,
            ([], 'M') => Edit::DeleteRows,
            ([], 'S') => Edit::ScrollUp,
            ([], 'T') => Edit::ScrollDown,
            _ => return,
        };
        self.edit(edit(sequence.parameter(0, 1)));
    }

    fn escape(&mut self, intermediates: &[u8], action: u8) {
        let cursor = &self.terminal.cursor;
        match (intermediates, action) {
            ([], b'D' | b'E') if cursor.is_at_bottom() => self.edit(Edit::ScrollUp(1)),
            ([], b'M') if cursor.is_at_top() => self.edit(Edit::ScrollDown(1)),
            ([], b'c') => return self.replace_screen(Self::reset),
            (b"#", b'8') => self.replace_screen(Self::fill_with_e),
            _ => {}
        }
        self.terminal.escape(intermediates, action);
    }

    fn wants_pause(&self) -> bool {
        self.work > CELLS_PER_STEP
    }
}

#[cfg(test)]
mod tests;
