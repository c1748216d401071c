//! Applies escape sequences to the cursor, the modes and the title.

use vte::Params;

use super::cursor::Cursor;
use super::modes::Modes;
use super::query::Queries;

/// The most times that one sequence repeats a character: the width of the widest terminal.
pub(crate) const MAX_REPEAT: u16 = crate::spec::MAX_SIDE;
const MAX_TITLE_CHARS: usize = 1024;

pub(crate) struct Terminal {
    pub(crate) cursor: Cursor,
    pub(crate) modes: Modes,
    pub(crate) title: String,
    pub(crate) queries: Queries,
}

/// One parameter of a control sequence. A missing one, or 0, means `default`.
pub(crate) fn parameter(params: &Params, index: usize, default: usize) -> usize {
    match params.iter().nth(index) {
        Some(&[value @ 1..=u16::MAX, ..]) => value as usize,
        _ => default,
    }
}

impl Terminal {
    pub(crate) fn new((cols, rows): (u16, u16), answer_queries: bool) -> Self {
        Self {
            cursor: Cursor::new(cols.into(), rows.into()),
            modes: Modes::default(),
            title: String::new(),
            queries: Queries::new(answer_queries),
        }
    }

    pub(crate) fn size(&self) -> (u16, u16) {
        (self.cursor.cols as u16, self.cursor.rows as u16)
    }

    pub(crate) fn control(&mut self, params: &Params, intermediates: &[u8], action: char) {
        let cursor = &mut self.cursor;
        let count = parameter(params, 0, 1);
        match (intermediates, action) {
            ([], 'A') => cursor.up(count),
            ([], 'B' | 'e') => cursor.down(count),
            ([], 'C' | 'a') => cursor.go_to_col(cursor.at.col + count),
            ([], 'D') => cursor.back(count),
            ([], 'E') => {
                cursor.down(count);
                cursor.go_to_col(0);
            }
            ([], 'F') => {
                cursor.up(count);
                cursor.go_to_col(0);
            }
            ([], 'G' | '`') => cursor.go_to_col(count - 1),
            ([], 'H' | 'f') => {
                cursor.go_to_col(parameter(params, 1, 1) - 1);
                cursor.go_to_row(count - 1);
            }
            ([], 'I') => cursor.tab(count),
            ([], 'S') => cursor.scrolled += count.min(cursor.rows),
            ([], 'Z') => cursor.tab_back(count),
            ([], '@' | 'P') => cursor.go_to_col(cursor.at.col),
            ([], 'd') => cursor.go_to_row(count - 1),
            ([], 'g') if count == 3 => cursor.clear_tabs(),
            ([], 'g') if parameter(params, 0, 0) == 0 => cursor.set_tab(false),
            ([], 'r') => cursor.set_margins(count - 1, parameter(params, 1, cursor.rows) - 1),
            ([], 's') => cursor.save(self.modes.alternate_screen),
            ([], 'u') => cursor.restore(self.modes.alternate_screen),
            ([], 'h' | 'l') if params.iter().any(|mode| mode == [20]) => {
                self.modes.new_line = action == 'h';
            }
            (b"?", 'h' | 'l') => params
                .iter()
                .for_each(|mode| self.set(mode[0], action == 'h')),
            (b">", 'm' | 'n') if count == 4 => self.modes.other_keys = parameter(params, 1, 0),
            (b"!", 'p') => {
                cursor.soft_reset(self.modes.alternate_screen);
                (self.modes.hidden_cursor, self.modes.application_cursor) = (false, false);
            }
            _ => self.control_query(params, intermediates, action),
        }
    }

    fn set(&mut self, mode: u16, on: bool) {
        let (cursor, was_alternate) = (&mut self.cursor, self.modes.alternate_screen);
        self.modes.set(mode, on);
        match mode {
            6 => {
                cursor.origin = on;
                cursor.home();
            }
            7 => cursor.no_wrap = !on,
            1048 | 1049 if on => cursor.save(was_alternate),
            1048 | 1049 => cursor.restore(self.modes.alternate_screen),
            _ => {}
        }
    }

    pub(crate) fn escape(&mut self, action: u8) {
        match action {
            b'7' => self.cursor.save(self.modes.alternate_screen),
            b'8' => self.cursor.restore(self.modes.alternate_screen),
            b'H' => self.cursor.set_tab(true),
            b'c' => {
                self.cursor = Cursor::new(self.cursor.cols, self.cursor.rows);
                self.modes = Modes::default();
            }
            _ => {}
        }
    }

    /// An operating system command, split at its semicolons.
    pub(crate) fn command(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
        if let [b"0" | b"2", title @ ..] = parts {
            let title = title.join(&b';');
            self.title = String::from_utf8_lossy(&title)
                .chars()
                .take(MAX_TITLE_CHARS)
                .collect();
        } else if parts.contains(&&b"?"[..]) {
            self.command_query(parts, ended_by_bell);
        }
    }
}
