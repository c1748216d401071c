//! The cells, on avt.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use avt::ansi::{AnsiMode, Function, ParserState};
use unicode_width::UnicodeWidthChar;

use super::cell::Clusters;
use super::scrolled;
use super::snapshot::{Row, Screen};
use crate::secrets::Secrets;
use crate::term::{MAX_REPEAT, Place, scan};

pub(crate) struct Grid {
    parser: avt::Parser,
    cells: Cells,
    /// How many of the coming bytes are known to be worth drawing.
    unskippable: usize,
}

struct Cells {
    terminal: avt::Terminal,
    has_margins: bool,
    inserting: bool,
    clusters: Arc<Clusters>,
    stand_ins: HashMap<String, char>,
}

impl Grid {
    pub(crate) fn new((cols, rows): (u16, u16)) -> Self {
        let cells = Cells {
            terminal: avt::Terminal::new(cols.into(), rows.into()).expect("sizes are validated"),
            has_margins: false,
            inserting: false,
            clusters: Arc::default(),
            stand_ins: HashMap::new(),
        };
        Self {
            parser: avt::Parser::new(),
            cells,
            unskippable: 0,
        }
    }

    /// Does a bounded amount of work on the start of `raw`, and tells how many bytes it took.
    pub(crate) fn step(&mut self, raw: &str) -> usize {
        let (cols, rows) = self.cells.terminal.size();
        let may_skip = self.parser.state == ParserState::Ground && !self.cells.has_margins;
        if may_skip && self.unskippable == 0 {
            let plain = &raw[..scan::plain_length(raw)];
            let hidden = scrolled::hidden_length(plain, rows);
            self.unskippable = plain.len() - hidden;
            if hidden > 0 {
                self.draw(&scrolled::lasting_colours(&plain[..hidden]));
                return hidden;
            }
        }
        // A few bytes can clear every cell, so a larger screen takes fewer at a time.
        let mut length = ((4 << 20) / (cols * rows)).clamp(4, 1024).min(raw.len());
        while !raw.is_char_boundary(length) {
            length += 1;
        }
        self.draw(&raw[..length]);
        self.unskippable = self.unskippable.saturating_sub(length);
        length
    }

    pub(super) fn draw(&mut self, raw: &str) {
        // avt obeys C1 controls, which a UTF-8 xterm and the text view ignore.
        let raw = match raw.as_bytes().contains(&0xC2) {
            true => Cow::Owned(raw.replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "")),
            false => Cow::Borrowed(raw),
        };
        for function in self.parser.feed(&raw) {
            self.cells.apply(function);
        }
    }

    /// Gives the cursor's new place.
    pub(crate) fn resize(&mut self, (cols, rows): (u16, u16)) -> Place {
        let terminal = &mut self.cells.terminal;
        self.cells.has_margins &= terminal.size() == (cols.into(), rows.into());
        terminal.resize(cols.into(), rows.into());
        Place {
            row: terminal.cursor().row,
            col: terminal.cursor().col,
        }
    }

    pub(crate) fn screen(&self, title: String, secrets: Secrets) -> Screen {
        let terminal = &self.cells.terminal;
        let rows = terminal.screen().visible_rows();
        let rows = rows.map(|row| Row {
            cells: row.cells().to_vec(),
            wraps: row.wraps_to_next(),
        });
        let (cursor, (cols, _)) = (terminal.cursor(), terminal.size());
        Screen {
            rows: rows.collect(),
            clusters: Arc::clone(&self.cells.clusters),
            cursor: (cursor.col.min(cols - 1) as u16, cursor.row as u16),
            cursor_visible: cursor.visible,
            title,
            secrets,
        }
    }
}

impl Cells {
    fn apply(&mut self, mut function: Function<'_>) {
        match &mut function {
            Function::Print(text) if !text.is_ascii() => return self.print(text),
            Function::Rep(count) => *count = MAX_REPEAT.min(*count),
            &mut Function::Decstbm(top, bottom) => {
                let rows = self.terminal.size().1;
                self.has_margins = top > 1 || (bottom != 0 && usize::from(bottom) != rows);
            }
            Function::Sm(modes) if modes.as_slice().contains(&AnsiMode::Insert) => {
                self.inserting = true;
            }
            Function::Rm(modes) if modes.as_slice().contains(&AnsiMode::Insert) => {
                self.inserting = false;
            }
            Function::Ris | Function::Decstr => (self.has_margins, self.inserting) = (false, false),
            _ => {}
        }
        self.terminal.execute(function);
    }

    /// avt would give a combining mark a cell of its own, and shift the rest of the row.
    fn print(&mut self, text: &str) {
        let mut start = 0;
        for (at, mark) in text.match_indices(|c: char| c.width() == Some(0)) {
            self.terminal
                .execute(Function::Print(text[start..at].into()));
            self.join_to_last_cell(mark);
            start = at + mark.len();
        }
        self.terminal.execute(Function::Print(text[start..].into()));
    }

    fn join_to_last_cell(&mut self, mark: &str) {
        let cursor = self.terminal.cursor();
        let Some(row) = self.terminal.screen().row(cursor.row) else {
            return;
        };
        let behind = &row.cells()[..cursor.col];
        let Some(col) = behind.iter().rposition(|cell| cell.width() > 0) else {
            return;
        };
        let base = behind[col];
        if col + usize::from(base.width()) != cursor.col {
            return;
        }
        let mut cluster = String::new();
        self.clusters.push_text(base.char(), &mut cluster);
        cluster.push_str(mark);
        let stand_in = match self.stand_ins.get(&cluster) {
            Some(&known) => known,
            None => match Clusters::add(&mut self.clusters, &cluster, base.width() == 2) {
                Some(new) => *self.stand_ins.entry(cluster).or_insert(new),
                None => return,
            },
        };
        self.terminal.execute(Function::Cha(col as u16 + 1));
        if self.inserting {
            self.terminal.execute(Function::Dch(base.width().into()));
        }
        self.terminal
            .execute(Function::Print(stand_in.to_string().into()));
    }
}
