//! Applies escape sequences to the cursor, the pen, the modes and the title.

use std::sync::Arc;

use super::cluster::LastCell;
use super::command::{Command, Payload, first_field};
use super::cursor::{Cursor, Reflowed};
use super::modes::{Modes, names};
use super::palette::Palette;
use super::pointer::Pointer;
use super::query::Queries;
use super::sequence::Sequence;
use super::status::{CursorShape, WindowStatus};
use super::style::{Pen, Style};
use super::theme::Theme;
use super::unsupported::Unsupported;
use crate::secrets::from_base64;

const MAX_TITLE_CHARS: usize = 1024;
/// The depth of xterm's stack of titles.
const MAX_SAVED_TITLES: usize = 10;

#[derive(Clone)]
pub(crate) struct Terminal {
    pub(crate) cursor: Cursor,
    pub(crate) pen: Pen,
    pub(crate) modes: Modes,
    /// The target of the link that is open. It is no part of the pen, since no SGR ends it.
    pub(crate) link: Option<Payload>,
    pub(crate) status: WindowStatus,
    pub(crate) queries: Queries,
    pub(crate) unsupported: Unsupported,
    pub(crate) last: LastCell,
    palette: Palette,
    /// The window shows a progress indicator (OSC 9;4).
    shows_progress: bool,
    saved_titles: Vec<Arc<str>>,
    saved_modes: Vec<SavedMode>,
}

/// What XTSAVE keeps for the mode `name`: XTRESTORE turns `mode` on or off. The two differ if `name` is
/// a mouse mode and another was in force.
#[derive(Clone, Copy)]
struct SavedMode {
    name: u16,
    mode: u16,
    on: bool,
}

impl Terminal {
    pub(crate) fn new((cols, rows): (u16, u16), answer_queries: bool) -> Self {
        Self {
            cursor: Cursor::new(cols.into(), rows.into()),
            pen: Pen::default(),
            modes: Modes::default(),
            link: None,
            status: WindowStatus::default(),
            queries: Queries::new(answer_queries),
            unsupported: Unsupported::default(),
            last: LastCell::default(),
            palette: Palette::default(),
            shows_progress: false,
            saved_titles: Vec::new(),
            saved_modes: Vec::new(),
        }
    }

    /// Gives the terminal the kitty keyboard protocol, or not.
    pub(crate) fn with_kitty_keyboard(mut self, on: bool) -> Self {
        self.modes.has_kitty = on;
        self
    }

    pub(crate) fn with_theme(mut self, theme: Theme) -> Self {
        self.status.theme = theme;
        self
    }

    /// A copy to draw with, which answers no query.
    pub(crate) fn without_replies(&self) -> Self {
        Self {
            queries: Queries::new(false),
            ..self.clone()
        }
    }

    /// Treats the screen that shows as the main one, so that a transcript keeps its rows.
    pub(crate) fn make_screen_main(&mut self) {
        self.modes.alternate_screen = false;
    }

    pub(crate) fn size(&self) -> (u16, u16) {
        (self.cursor.cols as u16, self.cursor.rows as u16)
    }

    pub(crate) fn pointer(&self) -> Pointer {
        Pointer {
            modes: self.modes,
            size: self.size(),
        }
    }

    pub(crate) fn resize(&mut self, (cols, rows): (u16, u16), places: Reflowed) {
        if (cols, rows) != self.size() {
            self.last.close();
            self.cursor.resize(cols.into(), rows.into(), places);
        }
    }

    /// The names of the settings that would harm the next program if the child ended now.
    pub(crate) fn unrestored(&self) -> Vec<&'static str> {
        let others = names(&[
            (self.cursor.has_margins(), "scroll region set"),
            (self.cursor.no_wrap, "wrapping off"),
            (self.cursor.origin, "origin mode on"),
            (self.pen.charsets.are_switched(), "line drawing on"),
            (self.pen.style != Style::PLAIN, "colour or attribute on"),
            (self.link.is_some(), "link open"),
            (self.shows_progress, "progress indicator on"),
        ]);
        let colours = names(&self.palette.unrestored());
        [self.modes.unrestored(), others, colours].concat()
    }

    /// Applies a backspace, tab, line feed or carriage return.
    pub(crate) fn control(&mut self, byte: u8) {
        match byte {
            0x08 => self.cursor.back(1),
            b'\t' => self.cursor.tab(1),
            b'\r' => self.cursor.go_to_col(0),
            _ => {
                self.cursor.index();
                if self.modes.new_line {
                    self.cursor.at.col = 0;
                }
            }
        }
    }

    pub(crate) fn sequence(&mut self, sequence: &Sequence<'_>) {
        let cursor = &mut self.cursor;
        let first = sequence.parameter(0, 0);
        let count = sequence.parameter(0, 1);
        let action = sequence.action;
        match (sequence.intermediates, action) {
            ([], 'H' | 'f') => {
                cursor.go_to_col(sequence.parameter(1, 1) - 1);
                cursor.go_to_row(count - 1);
            }
            ([], 'A') => cursor.up(count),
            ([], 'B') => cursor.down(count),
            ([], 'C') => cursor.go_to_col(cursor.col() + count),
            ([], 'D') => cursor.back(count),
            ([], 'E') => {
                cursor.down(count);
                cursor.at.col = 0;
            }
            ([], 'F') => {
                cursor.up(count);
                cursor.at.col = 0;
            }
            // CHA and HPA, then HPR. Like CUP, they bring the cursor into the region in origin mode.
            ([], 'G' | '`' | 'a') => {
                let from = if action == 'a' { cursor.col() + 1 } else { 0 };
                cursor.go_to_col(from + count - 1);
                cursor.go_to_row(cursor.row());
            }
            ([], 'I') => cursor.tab(count),
            ([], 'S') => cursor.scrolled += count.min(cursor.rows),
            ([], 'Z') => cursor.tab_back(count),
            ([], '@' | 'P') => cursor.go_to_col(cursor.col()),
            ([], 'L' | 'M') => cursor.go_to_col(0),
            ([], 'J' | 'K') if first <= 2 => cursor.before_erase(),
            ([], 'X') => cursor.before_erase(),
            ([], 'd') => cursor.go_to_row(count - 1),
            ([], 'e') => cursor.go_to_row(cursor.row() + count),
            ([], 'g') if first == 0 => cursor.set_tab(false),
            ([], 'g') if first == 3 => cursor.clear_tabs(),
            ([], 'r') => cursor.set_margins(count - 1, sequence.parameter(1, cursor.rows) - 1),
            // DECSLRM. It sets no margins here, but moves the cursor as it would if it did.
            ([], 's') if self.modes.side_margins => {
                if count < sequence.parameter(1, cursor.cols).min(cursor.cols) {
                    cursor.home();
                }
            }
            ([], 's') => self.cursor.save(self.modes.alternate_screen, self.pen),
            ([], 'u') => self.restore_cursor(),
            ([], 'h' | 'l') => {
                for mode in sequence.values {
                    match mode {
                        4 => self.modes.insert = action == 'h',
                        20 => self.modes.new_line = action == 'h',
                        _ => {}
                    }
                }
            }
            (b"?", 'h' | 'l' | 's' | 'r') => {
                for &mode in sequence.values {
                    match action {
                        's' => self.save_mode(mode),
                        'r' => self.restore_mode(mode),
                        _ => self.set_mode(mode, action == 'h'),
                    }
                }
            }
            (b">", 'm' | 'n') if first == 0 => self.modes.other_keys = 0,
            (b">", 'm' | 'n') if first == 4 => self.modes.other_keys = sequence.parameter(1, 0),
            (b">", 'u') => self.modes.kitty().push(first),
            (b"<", 'u') => self.modes.kitty().pop(count),
            (b"=", 'u') => self.modes.kitty().change(first, sequence.parameter(1, 1)),
            // A second number of 1 means the icon's title, which is not kept.
            ([], 't') if first == 22 && sequence.parameter(1, 0) != 1 => self.push_title(),
            ([], 't') if first == 23 && sequence.parameter(1, 0) != 1 => self.pop_title(),
            (b" ", 'q') => self.status.cursor_shape.select(first),
            (b"#", 'P') => self.palette.push(),
            (b"#", 'Q') => self.palette.pop(),
            (b"!", 'p') => self.soft_reset(),
            // DECSCL. The terminal keeps its level, but is reset as xterm is.
            (b"\"", 'p') if (61..=64).contains(&first) => self.soft_reset(),
            _ => {
                self.unsupported.sequence(sequence);
                self.queries
                    .sequence(sequence, &self.cursor, &self.modes, self.status.theme);
            }
        }
    }

    /// DECSET and DECRST.
    pub(crate) fn set_mode(&mut self, mode: u16, on: bool) {
        let was_alternate = self.modes.alternate_screen;
        let clears = self.modes.would_clear_alternate(mode, on);
        self.modes.set(mode, on);
        match mode {
            6 => {
                self.cursor.origin = on;
                self.cursor.home();
            }
            7 => self.cursor.no_wrap = !on,
            45 => self.cursor.reverse_wrap = on,
            1048 | 1049 if on => self.cursor.save(was_alternate, self.pen),
            1048 | 1049 => self.restore_cursor(),
            _ => self.unsupported.mode(mode, on),
        }
        if clears {
            self.cursor.go_to_col(self.cursor.col());
        }
    }

    fn save_mode(&mut self, name: u16) {
        if let Some(on) = self.modes.get(name, &self.cursor) {
            let (mode, on) = match self.modes.chosen_instead(name) {
                Some(other) => (other, true),
                None => (name, on),
            };
            self.saved_modes.retain(|saved| saved.name != name);
            self.saved_modes.push(SavedMode { name, mode, on });
        }
    }

    fn restore_mode(&mut self, name: u16) {
        let saved = self.saved_modes.iter().find(|saved| saved.name == name);
        if let Some(&SavedMode { mode, on, .. }) = saved {
            // This changes screens as mode 47 does, and neither clears one nor restores the cursor.
            self.set_mode(if let 1047 | 1049 = mode { 47 } else { mode }, on);
        }
    }

    fn restore_cursor(&mut self) {
        let saved = self.cursor.restore(self.modes.alternate_screen);
        self.pen.style = saved.style;
        self.pen.charsets.restore(saved.charsets);
    }

    fn push_title(&mut self) {
        if self.saved_titles.len() == MAX_SAVED_TITLES {
            self.saved_titles.remove(0);
        }
        self.saved_titles.push(self.status.title.clone());
    }

    fn pop_title(&mut self) {
        if let Some(title) = self.saved_titles.pop() {
            self.status.title = title;
        }
    }

    /// DECSTR.
    fn soft_reset(&mut self) {
        self.cursor.soft_reset(self.modes.alternate_screen);
        self.modes.soft_reset();
        self.palette.reset_indexed();
        self.pen = Pen::default();
        self.link = None;
        self.status.cursor_shape = CursorShape::Default;
    }

    pub(crate) fn escape(&mut self, intermediates: &[u8], action: u8) {
        match (intermediates, action) {
            ([], b'7') => self.cursor.save(self.modes.alternate_screen, self.pen),
            ([], b'8') => self.restore_cursor(),
            ([], b'D') => self.cursor.index(),
            ([], b'E') => b"\n\r".iter().for_each(|&byte| self.control(byte)),
            ([], b'H') => self.cursor.set_tab(true),
            ([], b'M') => self.cursor.up(1),
            ([], b'l' | b'm') => self.cursor.lock_rows_above(action == b'l'),
            // DECALN.
            (b"#", b'8') => {
                self.cursor.clear_margins();
                self.cursor.home();
                self.pen.style = self.pen.style.without_attributes();
            }
            ([], b'Z') => self.queries.identify(),
            ([], b'c') => {
                self.soft_reset();
                self.cursor.reset();
                self.modes.reset();
                self.palette.reset();
                self.shows_progress = false;
            }
            _ => {}
        }
    }

    pub(super) fn command(&mut self, command: &Command) {
        let (number, rest) = command.split();
        match (number, first_field(rest)) {
            (b"0" | b"2", _) => {
                let title = String::from_utf8_lossy(rest);
                self.status.title = String::from_iter(title.chars().take(MAX_TITLE_CHARS)).into();
            }
            (b"8", None) if command.is_cut => self.link = Some(Payload::TooLong),
            (b"8", Some((_, b""))) if !command.is_cut => self.link = None,
            (b"8", Some((_, target))) => self.link = Some(Payload::new(target, command.is_cut)),
            (b"52", Some((_, b"?"))) => self.queries.leave_unanswered("the clipboard"),
            // As in xterm, what is not base64 empties the clipboard.
            (b"52", Some((_, digits))) => {
                self.status.clipboard =
                    from_base64(digits).map(|it| Payload::new(&it, command.is_cut));
            }
            (b"9", Some((b"4", fields))) => match first_field(fields).map_or(fields, |it| it.0) {
                b"" | b"0" => self.shows_progress = false,
                [b'1'..=b'4'] => self.shows_progress = true,
                _ => {}
            },
            (b"9", None) if rest == b"4" => self.shows_progress = false,
            _ => self
                .palette
                .command(command, self.status.theme, &mut self.queries),
        }
    }
}
