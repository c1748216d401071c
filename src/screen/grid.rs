//! Draws raw output, in steps that each take a bounded time.

use super::Screen;
use super::emulator::Emulator;
#[cfg(any(windows, test))]
use super::rewrap::InLine;
#[cfg(any(windows, test))]
use super::search::{Blanks, Lines};
use super::skip;
use super::surface::{Surface, TooLong};
use crate::pattern::floor_boundary;
use crate::secrets::Secrets;
#[cfg(any(windows, test))]
use crate::term::Place;
use crate::term::{Parser, Reflowed, Terminal, scan};

/// What a screen says, with wrapped rows joined.
#[cfg(any(windows, test))]
pub(crate) struct Shown {
    /// The cursor's line reaches at least to the cursor.
    pub(crate) lines: Vec<String>,
    /// The number of the cursor's line, and its column in that line.
    pub(crate) cursor: Place,
}

pub(crate) struct Grid {
    parser: Parser,
    pub(super) emulator: Emulator,
    /// How many of the coming bytes are known to be worth drawing.
    unskippable: usize,
}

impl Grid {
    #[cfg(any(windows, test))]
    pub(crate) fn new(size: (u16, u16)) -> Self {
        Self::resume(Terminal::new(size, false))
    }

    /// A blank grid that goes on from a terminal's state.
    pub(crate) fn resume(terminal: Terminal) -> Self {
        Self {
            parser: Parser::default(),
            emulator: Emulator::new(terminal),
            unskippable: 0,
        }
    }

    /// Does a bounded amount of work on the start of `raw`, and tells how many bytes it took.
    pub(crate) fn step(&mut self, raw: &str) -> usize {
        let cursor = &self.emulator.terminal.cursor;
        let cols = cursor.cols;
        let rows = cursor.rows;
        let may_skip = self.parser.is_between_sequences()
            && !cursor.has_margins()
            && self.emulator.main().scrollback.is_none()
            && self.emulator.recorder.is_none();
        if may_skip && self.unskippable == 0 {
            let plain = &raw[..scan::plain_length(raw)];
            let hidden = skip::hidden_length(plain, rows);
            self.unskippable = plain.len() - hidden;
            if hidden > 0 {
                let bells = memchr::memchr_iter(0x07, &plain.as_bytes()[..hidden]).count();
                self.emulator.terminal.status.bells += bells;
                self.draw(&skip::lasting_colours(&plain[..hidden]));
                return hidden;
            }
        }
        // The parser pauses only after a sequence, and each line feed before that can move every row.
        let length = ((1 << 19) / (cols + rows)).min(4096);
        self.emulator.begin_step();
        let taken = self
            .parser
            .feed(&raw[..floor_boundary(raw, length)], &mut self.emulator);
        self.unskippable = self.unskippable.saturating_sub(taken);
        taken
    }

    /// Draws all of `raw`, and skips nothing.
    pub(super) fn draw(&mut self, mut raw: &str) {
        while !raw.is_empty() {
            self.emulator.begin_step();
            raw = &raw[self.parser.feed(raw, &mut self.emulator)..];
        }
    }

    pub(crate) fn resize(&mut self, size: (u16, u16)) -> Reflowed {
        self.emulator.resize(size)
    }

    /// The lines, with the cursor taken to be at this place.
    #[cfg(any(windows, test))]
    pub(crate) fn shown(&mut self, cursor: Place) -> Shown {
        let screen = Screen {
            cursor,
            ..self.screen(Secrets::default())
        };
        let text = Lines::new(&screen, Blanks::BeforeCursor).text;
        let InLine { line, col } = InLine::of(cursor, &screen.rows);
        Shown {
            lines: text.lines().map(str::to_owned).collect(),
            cursor: Place { row: line, col },
        }
    }

    pub(crate) fn screen(&self, secrets: Secrets) -> Screen {
        let Emulator {
            terminal, buffer, ..
        } = &self.emulator;
        Screen::of(terminal, buffer.rows.clone(), secrets)
    }

    pub(crate) fn cells(&self) -> usize {
        let cursor = &self.emulator.terminal.cursor;
        cursor.cols * cursor.rows
    }

    /// A grid that shares these rows and goes on from here, unless that is within a sequence.
    pub(crate) fn fork(&self) -> Option<Self> {
        self.parser.is_between_sequences().then(|| Self {
            parser: Parser::default(),
            emulator: self.emulator.clone(),
            unskippable: 0,
        })
    }
}

impl Surface for Grid {
    fn step(&mut self, raw: &str) -> Result<usize, TooLong> {
        Ok(self.step(raw))
    }

    fn resize(&mut self, size: (u16, u16)) -> Result<(), TooLong> {
        self.resize(size);
        Ok(())
    }
}

#[cfg(test)]
pub(super) mod tests;
