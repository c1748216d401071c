//! Turns what the parser finds into changes to the main and the alternate sheet.

use std::mem;

use super::glyphs::{Glyphs, KEPT_SPACE, StandIns};
use super::pen;
use super::rewrap::{self, Size};
use super::row::Row;
use super::sheet::{Edit, Sheet};
use crate::term::{
    Attribute, Handler, Join, MAX_CLUSTER, Place, Reflowed, Run, Sequence, Style, Terminal,
};

/// After changing this many cells the parser pauses, so that a deadline can be checked.
const CELLS_PER_STEP: usize = 1 << 15;

pub(super) struct Canvas {
    pub(super) terminal: Terminal,
    main: Sheet,
    alternate: Option<Alternate>,
    stand_ins: StandIns,
    /// About how many cells have changed in this step.
    work: usize,
    /// What has been erased wholesale since this was last taken.
    cleared: Cleared,
}

struct Alternate {
    sheet: Sheet,
    /// Where the cursor was on the main screen.
    left_at: Place,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cleared {
    /// The whole of the main screen.
    pub(super) screen: bool,
    /// The rows that had left its top.
    pub(super) departed: bool,
}

impl Canvas {
    pub(super) fn new(terminal: Terminal) -> Self {
        let mut canvas = Self {
            main: Sheet::new(terminal.cursor.cols),
            alternate: None,
            stand_ins: StandIns::default(),
            work: 0,
            cleared: Cleared::default(),
            terminal,
        };
        canvas.follow_screen(canvas.terminal.cursor.places().saved);
        canvas
    }

    pub(super) fn begin_step(&mut self) {
        (self.work, self.main.grown) = (0, 0);
        self.sheet().grown = 0;
    }

    pub(super) fn glyphs(&self) -> Glyphs {
        self.stand_ins.glyphs.clone()
    }

    /// The rows that show, down to the lowest that was drawn on.
    pub(super) fn rows(&mut self) -> Vec<Row> {
        self.sheet().rows()
    }

    pub(super) fn main_rows(&mut self) -> Vec<Row> {
        self.main.rows()
    }

    pub(super) fn main_cursor(&self) -> Place {
        self.alternate
            .as_ref()
            .map_or(self.terminal.cursor.at, |it| it.left_at)
    }

    /// From now on, keeps the rows that leave the top of the main screen.
    pub(super) fn keep_departed(&mut self) {
        (self.main.departed, self.cleared) = (Some(Vec::new()), Cleared::default());
    }

    pub(super) fn keeps_departed(&self) -> bool {
        self.main.departed.is_some()
    }

    pub(super) fn take_departed(&mut self) -> Vec<Row> {
        self.main
            .departed
            .as_mut()
            .map(mem::take)
            .unwrap_or_default()
    }

    pub(super) fn take_cleared(&mut self) -> Cleared {
        mem::take(&mut self.cleared)
    }

    pub(super) fn resize(&mut self, size: (u16, u16)) -> Reflowed {
        let mut places = self.terminal.cursor.places();
        if size == self.terminal.size() {
            return places;
        }
        let old_cols = self.terminal.cursor.cols;
        let new = Size {
            cols: size.0.into(),
            rows: size.1.into(),
        };
        let on_main = Reflowed {
            at: self.main_cursor(),
            ..places
        };
        let mut departed = self.main.departed.take();
        // The old cells go before the new ones are made.
        let rows = mem::replace(&mut self.main, Sheet::new(1)).rows();
        let main = rewrap::reflow(rows, old_cols, new, on_main);
        self.main = Sheet::with_rows(new.cols, &main.shown);
        if let Some(departed) = &mut departed {
            departed.extend(main.departed);
        }
        self.main.departed = departed;
        let at = mem::replace(&mut places, main.places).at;
        if let Some(Alternate { sheet, left_at }) = &mut self.alternate {
            let alternate =
                rewrap::clip(mem::replace(sheet, Sheet::new(1)).rows(), old_cols, new, at);
            *sheet = Sheet::with_rows(new.cols, &alternate.shown);
            *left_at = mem::replace(&mut places.at, alternate.places.at);
        }
        self.terminal.resize(size, places);
        places
    }

    fn sheet(&mut self) -> &mut Sheet {
        sheet_of(&mut self.main, &mut self.alternate)
    }

    fn edit(&mut self, edit: Edit) {
        let Terminal { cursor, pen, .. } = &self.terminal;
        self.work += sheet_of(&mut self.main, &mut self.alternate).edit(edit, cursor, &pen.style);
    }

    /// Makes or drops the alternate sheet, if the terminal has just switched with the cursor at `left_at`.
    fn follow_screen(&mut self, left_at: Place) {
        if !self.terminal.modes.is_alternate() {
            self.alternate = None;
        } else if self.alternate.is_none() {
            let sheet = Sheet::new(self.terminal.cursor.cols);
            self.alternate = Some(Alternate { sheet, left_at });
            self.edit(Edit::EraseAll);
        }
    }

    /// Draws a run that has one `char` for each cell, a row at a time.
    fn draw(&mut self, mut run: Run<'_>, style: &Style) {
        loop {
            let cursor = &mut self.terminal.cursor;
            if cursor.at.col + run.count * run.width <= cursor.cols {
                return self.draw_on_row(run, style);
            }
            let room = (cursor.cols - cursor.at.col) / run.width;
            let no_wrap = cursor.no_wrap;
            if room > 0 {
                self.draw_on_row(run.take_cells(room), style);
            }
            let cursor = &mut self.terminal.cursor;
            if run.width > cursor.cols {
                // A wide character has no room on a screen of one column.
                if !no_wrap {
                    self.wrap(run.width, style);
                }
                self.terminal.cursor.print(usize::from(no_wrap), run.width);
                run.take_cells(1);
                if run.count == 0 {
                    return;
                }
            } else if no_wrap {
                // Each character that is left overwrites the one before it.
                cursor.at.col = cursor.cols - run.width;
                let hidden = run.count - 1;
                run.take_cells(hidden);
            } else {
                self.wrap(run.width, style);
            }
        }
    }

    fn draw_on_row(&mut self, run: Run<'_>, style: &Style) {
        let sheet = sheet_of(&mut self.main, &mut self.alternate);
        let at = self.terminal.cursor.at;
        sheet.set_inserting(self.terminal.modes.insert);
        sheet.print(run.text, at, at.col + run.count * run.width, style);
        self.work += run.count * if self.terminal.modes.insert { 64 } else { 8 };
        self.terminal.cursor.print(run.count, run.width);
    }

    /// Goes to the start of the next row, for a cell of `width` columns.
    fn wrap(&mut self, width: usize, style: &Style) {
        let sheet = sheet_of(&mut self.main, &mut self.alternate);
        let Terminal { cursor, modes, .. } = &mut self.terminal;
        sheet.set_inserting(false);
        if width == 2 && cursor.at.col == cursor.cols {
            let last = sheet.cell_before(cursor.at.row, cursor.cols);
            if let Some((cell, col)) = last.filter(|(cell, _)| cell.char() == ' ') {
                let space = KEPT_SPACE.to_string();
                let at = Place { col, ..cursor.at };
                sheet.print(&space, at, cursor.cols, &pen::style(cell.pen(), false));
            }
        }
        let row = cursor.at.row;
        let onto_text = modes.insert && !cursor.is_at_bottom() && row + 1 < cursor.rows;
        sheet.set_inserting(onto_text);
        sheet.wrap(cursor, style);
        cursor.wrap(1);
        cursor.at.col = 0;
        self.work += 256 + cursor.cols;
        if onto_text {
            self.edit(Edit::DeleteCells(1));
        }
    }

    fn erase_display(&mut self, scope: usize) {
        let from_home = self.terminal.cursor.at == Place::default();
        match scope {
            0 => self.edit(Edit::EraseBelow),
            1 => self.edit(Edit::EraseAbove),
            2 | 22 => self.edit(Edit::EraseAll),
            3 => self.cleared.departed = true,
            _ => {}
        }
        let is_whole = matches!(scope, 2 | 22) || (scope == 0 && from_home);
        self.cleared.screen |= is_whole && self.alternate.is_none();
    }

    fn fill_with_e(&mut self) {
        self.edit(Edit::EraseAll);
        let (cols, rows) = (self.terminal.cursor.cols, self.terminal.cursor.rows);
        self.sheet().set_inserting(false);
        for row in 0..rows {
            self.sheet().print(
                &"E".repeat(cols),
                Place { row, col: 0 },
                cols,
                &Style::PLAIN,
            );
        }
        self.work += 8 * cols * rows;
    }
}

#[inline(always)]
fn sheet_of<'a>(main: &'a mut Sheet, alternate: &'a mut Option<Alternate>) -> &'a mut Sheet {
    match alternate {
        Some(alternate) => &mut alternate.sheet,
        None => main,
    }
}

impl Handler for Canvas {
    #[inline(always)]
    fn terminal(&mut self) -> &mut Terminal {
        &mut self.terminal
    }

    fn print(&mut self, run: Run<'_>) {
        let style = self.terminal.pen.style;
        if !style.has(Attribute::Hidden) {
            return self.draw(run, &style);
        }
        let hide = |c: char| {
            self.stand_ins
                .stand_in(c.encode_utf8(&mut [0; 4]), run.width, true)
        };
        let text = &run.text.chars().map(hide).collect::<String>();
        self.draw(Run { text, ..run }, &style);
    }

    fn repeat(&mut self, run: Run<'_>) {
        let style = self.terminal.pen.style;
        let c = self
            .stand_ins
            .char_for(run.text, run.width, style.has(Attribute::Hidden));
        let text = &c.to_string().repeat(run.count);
        self.draw(Run { text, ..run }, &style);
    }

    fn join(&mut self, join: Join) {
        let row = self.terminal.cursor.at.row;
        let base = self.sheet().cell_before(row, join.end);
        let new_width = self.terminal.cursor.return_to_joined(join);
        let glyphs = &self.stand_ins.glyphs;
        let Some((cell, col)) = base else {
            if let Some(width) = new_width {
                let text = if width == 2 { "\u{3000}" } else { " " };
                self.draw(
                    Run {
                        text,
                        count: 1,
                        width,
                    },
                    &Style::PLAIN,
                );
            }
            return;
        };
        // The cell keeps its own style, whatever the pen is by now.
        let hidden = glyphs.is_hidden(cell.char());
        let (style, mut text) = (pen::style(cell.pen(), hidden), String::new());
        glyphs.push_text(cell.char(), &mut text);
        if text.len() + join.mark.len_utf8() <= MAX_CLUSTER {
            text.push(join.mark);
        }
        let old_width = u16::from(cell.width());
        let width = new_width.unwrap_or(old_width.into());
        let text = &self.stand_ins.stand_in(&text, width, hidden).to_string();
        if new_width.is_none() {
            self.sheet().set_inserting(false);
            return self
                .sheet()
                .print(text, Place { row, col }, join.end, &style);
        }
        self.edit(match self.terminal.modes.insert {
            true => Edit::DeleteCells(old_width),
            false => Edit::EraseCells(old_width),
        });
        self.draw(
            Run {
                text,
                count: 1,
                width,
            },
            &style,
        );
    }

    fn control(&mut self, byte: u8) {
        if matches!(byte, b'\n' | 0x0b | 0x0c) && self.terminal.cursor.is_at_bottom() {
            self.edit(Edit::ScrollUp(1));
        }
        self.terminal.control(byte);
    }

    fn sequence(&mut self, sequence: &Sequence<'_>) {
        let at = self.terminal.cursor.at;
        self.terminal.sequence(sequence);
        let edit: fn(u16) -> Edit = match (sequence.intermediates, sequence.action) {
            (b"?", _) => return self.follow_screen(at),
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
        self.edit(edit(sequence.parameter(0, 1) as u16));
    }

    fn escape(&mut self, intermediates: &[u8], action: u8) {
        let cursor = &self.terminal.cursor;
        match (intermediates, action) {
            ([], b'D' | b'E') if cursor.is_at_bottom() => self.edit(Edit::ScrollUp(1)),
            ([], b'M') if cursor.is_at_top() => self.edit(Edit::ScrollDown(1)),
            ([], b'c') => {
                let departed = self.main.departed.take();
                (self.main, self.alternate) = (Sheet::new(cursor.cols), None);
                self.main.departed = departed;
                self.cleared = Cleared {
                    screen: true,
                    departed: true,
                };
                self.work += 256 + cursor.cols;
            }
            (b"#", b'8') => self.fill_with_e(),
            _ => {}
        }
        self.terminal.escape(intermediates, action);
    }

    fn wants_pause(&self) -> bool {
        // Whoever keeps the departed rows must learn of an erasure before more rows come.
        let cleared = self.cleared.screen || self.cleared.departed;
        let grown = self.main.grown + self.alternate.as_ref().map_or(0, |it| it.sheet.grown);
        self.work + grown > CELLS_PER_STEP || (cleared && self.keeps_departed())
    }
}
