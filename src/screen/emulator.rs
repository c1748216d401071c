//! Applies what the parser finds to the terminal's state and to the cells of its two buffers.

mod framing;

use std::mem;

use super::buffer::{Buffer, Edit};
use super::cell::Cell;
use super::recorder::FrameRecorder;
use super::row::Row;
use crate::term::{
    Handler, Join, MAX_CLUSTER, Place, Reflowed, Sequence, Style, Terminal, TextRun,
};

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
    /// What became of the last character, while wrapping is off.
    unwrapped: Unwrapped,
    /// Set while frames are wanted.
    pub(super) recorder: Option<FrameRecorder>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unwrapped {
    Narrow,
    Wide,
    /// It was wide, and had no room.
    Dropped,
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

    /// A space with the current style and link, of which printed cells are copies.
    #[inline(always)]
    fn model(&self) -> Cell {
        let cell = Cell::styled(self.terminal.pen.style);
        match &self.terminal.link {
            Some(link) => cell.with_link(link),
            None => cell,
        }
    }

    /// Draws a run that has one `char` for each cell, a row at a time, in cells that are like `model`.
    fn draw(&mut self, mut run: TextRun<'_>, model: &Cell) {
        if self.terminal.cursor.no_wrap {
            return self.draw_without_wrapping(run, model);
        }
        loop {
            let cursor = &self.terminal.cursor;
            if cursor.at.col + run.count * run.width <= cursor.cols {
                return self.draw_on_row(run, model);
            }
            let room = (cursor.cols - cursor.at.col) / run.width;
            if room > 0 {
                self.draw_on_row(run.take_cells(room), model);
            }
            self.wrap(run.width, model);
            // A wide character has no room on a screen of one column.
            if run.width > self.terminal.cursor.cols {
                self.terminal.cursor.print(0, run.width);
                run.take_cells(1);
            }
        }
    }

    /// Each character that has no room overwrites the one before it. A wide one is dropped instead,
    /// unless it comes straight after a wide one that shows.
    fn draw_without_wrapping(&mut self, mut run: TextRun<'_>, model: &Cell) {
        if run.width == 1 || !self.terminal.last.is_fresh() {
            self.unwrapped = Unwrapped::Narrow;
        }
        while run.count > 0 {
            let cursor = &mut self.terminal.cursor;
            cursor.at = cursor.shown_at();
            let room = (cursor.cols - cursor.at.col) / run.width;
            if room > 0 {
                self.draw_on_row(run.take_cells(room.min(run.count)), model);
                if run.width == 2 {
                    self.unwrapped = Unwrapped::Wide;
                }
            } else {
                let cell = run.take_cells(1);
                if let (Unwrapped::Wide, Some(end @ 2..)) = (self.unwrapped, cursor.printed_to()) {
                    cursor.at.col = end - 2;
                    self.draw_on_row(cell, model);
                } else {
                    self.unwrapped = Unwrapped::Dropped;
                }
                self.terminal.cursor.at.col = self.terminal.cursor.cols - 1;
            }
            if self.recorder.is_none() && !self.terminal.modes.insert && run.count > 1 {
                run.take_cells(run.count - 1);
            }
        }
    }

    /// Draws `count` copies of a cell, at this width.
    fn draw_copies(&mut self, cell: &Cell, count: usize, width: usize) {
        let first = cell.text().chars().next().unwrap_or(' ');
        let text = &first.to_string().repeat(count);
        self.draw(TextRun::new(text, count, width), cell);
    }

    #[inline(always)]
    fn draw_on_row(&mut self, run: TextRun<'_>, model: &Cell) {
        if self.recorder.is_some() && run.count > 0 {
            let at = self.terminal.cursor.at;
            self.before_drawing(at, at.with_col(at.col + run.count * run.width - 1));
        }
        let Terminal { cursor, modes, .. } = &mut self.terminal;
        let row = self.buffer.rows[cursor.at.row].edit();
        let col = cursor.at.col;
        let stored = row.cells.len();
        if modes.insert {
            row.insert(col..cursor.cols, run.count * run.width, model.style());
            self.work += cursor.cols;
        }
        row.print(col, run, model);
        self.work += 4 * run.count + row.cells.len() - stored;
        cursor.print(run.count, run.width);
    }

    /// Goes to the start of the next row, for a cell of `width` columns.
    fn wrap(&mut self, width: usize, model: &Cell) {
        let from = self.terminal.cursor.at;
        let scrolls = self.terminal.cursor.is_at_bottom();
        self.before_drawing(from, from);
        let cursor = &mut self.terminal.cursor;
        if let Some(recorder) = self.recorder.as_mut().filter(|_| scrolls) {
            recorder.note_scroll(cursor.region(), 1);
        }
        if width == 2 && from.col == cursor.cols {
            let row = self.buffer.rows[from.row].edit();
            row.pad(cursor.cols);
            row.keep_last_space();
        }
        // On the last row, below the scrolling region, the cursor wraps to the start of the same row.
        if scrolls || from.row + 1 < cursor.rows {
            self.buffer.wrap(cursor, model.style());
        }
        cursor.wrap(1);
        cursor.at.col = 0;
        self.work += 64 + cursor.cols;
    }

    /// Adds a character to a cell that is already drawn.
    fn extend_cell(&mut self, join: Join) {
        let row = self.terminal.cursor.at.row;
        let new_width = self.terminal.cursor.return_to_joined(join);
        let Some(col) = self.buffer.cell_before(row, join.end) else {
            if let Some(width) = new_width {
                let blank = Cell::BLANK.with_text(if width == 2 { "\u{3000}" } else { " " });
                self.draw_copies(&blank, 1, width);
            }
            return;
        };
        // The cell keeps its own style, whatever the pen is by now.
        let old = self.buffer.rows[row].cell(col);
        let mut text = old.text().to_owned();
        if text.len() + join.mark.len_utf8() <= MAX_CLUSTER {
            text.push(join.mark);
        }
        let cell = old.with_text(&text);
        let Some(width) = new_width else {
            let row = self.buffer.rows[row].edit();
            row.pad(join.end);
            row.cells[col] = cell;
            return;
        };
        self.edit(if self.terminal.modes.insert {
            Edit::DeleteCells(cell.width())
        } else {
            Edit::EraseCells(cell.width())
        });
        self.draw_copies(&cell, 1, width);
        if col == 0 && width <= self.terminal.cursor.cols {
            let first = &mut self.buffer.rows[row].edit().cells[0];
            *first = first.with_printed_wide(cell.was_printed_wide());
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
