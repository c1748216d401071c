//! Draws raw output, in steps that each take a bounded time.

use super::Screen;
use super::emulator::Emulator;
use super::skip;
use super::surface::{Surface, TooLong};
use crate::pattern::floor_boundary;
use crate::secrets::Secrets;
use crate::term::{Cursor, Parser, Reflowed, Terminal, scan};

/// A terminal with its cells, on which raw output is drawn.
pub(crate) struct Grid {
    parser: Parser,
    pub(super) emulator: Emulator,
    /// How many of the coming bytes have been scanned already, and cannot be skipped.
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
        let Cursor { cols, rows, .. } = *cursor;
        let may_skip = self.parser.is_between_sequences()
            && !cursor.has_margins()
            && !cursor.reverse_wrap
            && self.emulator.terminal.pen.charsets.are_plain()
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
        let piece = &raw[..floor_boundary(raw, length)];
        let taken = self.parser.feed(piece, &mut self.emulator);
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

    pub(crate) fn screen(&self, secrets: Secrets) -> Screen {
        let rows = self.emulator.buffer.rows.clone();
        Screen::of(&self.emulator.terminal, rows, secrets)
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
