//! The modes that a child turns on, which change what keys send and what it must undo.

use std::fmt::Write;

use super::cursor::{Cursor, PerScreen};
use super::kitty::FlagStack;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modes {
    pub(super) application_cursor: bool,
    pub(crate) hidden_cursor: bool,
    pub(super) alternate_screen: bool,
    pub(crate) bracketed_paste: bool,
    /// Mode 2026 as the child's bytes have left it. See also `is_updating`.
    pub(crate) synchronized: bool,
    pub(crate) update_timeout: UpdateTimeout,
    pub(super) backspace_sends_bs: bool,
    pub(super) focus: bool,
    pub(super) reverse_video: bool,
    pub(super) scheme_reports: bool,
    pub(super) size_reports: bool,
    /// Mode 69. There are no such margins, but it changes what `CSI s` means.
    pub(super) side_margins: bool,
    /// Printing shifts the rest of the row.
    pub(crate) insert: bool,
    /// A line feed also returns the carriage.
    pub(crate) new_line: bool,
    /// The number of the mode that asked for mouse events, or 0.
    pub(super) mouse: u16,
    /// The number of the mode that chose their encoding, or 0.
    pub(super) mouse_encoding: u16,
    /// The level of xterm's `modifyOtherKeys`.
    pub(super) other_keys: usize,
    /// Whether the terminal has the kitty keyboard protocol. Its flags are followed either way.
    pub(super) has_kitty: bool,
    pub(super) kitty: PerScreen<FlagStack>,
}

/// Whether a synchronized update has timed out since the child last closed one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum UpdateTimeout {
    #[default]
    None,
    Passed,
    /// The child has opened another since.
    Reopened,
}

impl Modes {
    /// The field for a DEC private mode that is simply on or off.
    fn flag(&mut self, number: u16) -> Option<&mut bool> {
        match number {
            1 => Some(&mut self.application_cursor),
            5 => Some(&mut self.reverse_video),
            47 | 1047 | 1049 => Some(&mut self.alternate_screen),
            67 => Some(&mut self.backspace_sends_bs),
            1004 => Some(&mut self.focus),
            2004 => Some(&mut self.bracketed_paste),
            2031 => Some(&mut self.scheme_reports),
            2048 => Some(&mut self.size_reports),
            _ => None,
        }
    }

    /// Sets a DEC private mode.
    pub(super) fn set(&mut self, number: u16, on: bool) {
        match number {
            25 => self.hidden_cursor = !on,
            69 => self.side_margins = on,
            2026 => self.set_synchronized(on),
            9 | 1000 | 1002 | 1003 => self.mouse = if on { number } else { 0 },
            1005 | 1006 | 1015 if on => self.mouse_encoding = number,
            _ if number == self.mouse_encoding => self.mouse_encoding = 0,
            _ => {
                if let Some(flag) = self.flag(number) {
                    *flag = on;
                }
            }
        }
    }

    fn set_synchronized(&mut self, on: bool) {
        self.synchronized = on;
        if !on {
            self.update_timeout = UpdateTimeout::None;
        } else if self.update_timeout == UpdateTimeout::Passed {
            self.update_timeout = UpdateTimeout::Reopened;
        }
    }

    /// Whether a synchronized update is open, and has not timed out.
    pub(crate) fn is_updating(&self) -> bool {
        self.synchronized && self.update_timeout != UpdateTimeout::Passed
    }

    /// `None` for a DEC private mode that this terminal does not have.
    pub(super) fn get(mut self, number: u16, cursor: &Cursor) -> Option<bool> {
        match number {
            6 => Some(cursor.origin),
            7 => Some(!cursor.no_wrap),
            25 => Some(!self.hidden_cursor),
            45 => Some(cursor.reverse_wrap),
            2026 => Some(self.is_updating()),
            9 | 1000 | 1002 | 1003 => Some(self.mouse == number),
            1005 | 1006 | 1015 => Some(self.mouse_encoding == number),
            _ => self.flag(number).copied(),
        }
    }

    /// The mouse has one mode and one encoding at a time. If `number` is either, this gives the one of
    /// its kind that is in force.
    pub(super) fn chosen_instead(&self, number: u16) -> Option<u16> {
        let chosen = match number {
            9 | 1000 | 1002 | 1003 => self.mouse,
            1005 | 1006 | 1015 => self.mouse_encoding,
            _ => 0,
        };
        (chosen != 0).then_some(chosen)
    }

    pub(super) fn kitty(&mut self) -> &mut FlagStack {
        self.kitty.of(self.alternate_screen)
    }

    /// The kitty flags that keys are encoded for.
    pub(super) fn kitty_flags(mut self) -> u8 {
        if self.has_kitty {
            self.kitty().flags()
        } else {
            0
        }
    }

    pub(super) fn soft_reset(&mut self) {
        self.hidden_cursor = false;
        self.application_cursor = false;
        self.insert = false;
        self.other_keys = 0;
        self.side_margins = false;
    }

    pub(super) fn reset(&mut self) {
        *self = Self {
            has_kitty: self.has_kitty,
            ..Self::default()
        };
    }

    pub(crate) fn is_alternate(&self) -> bool {
        self.alternate_screen
    }

    /// Whether setting this mode would clear the alternate screen: 1049 does on the way in, and 1047 on
    /// the way out. Otherwise that screen keeps its cells for the next visit.
    pub(crate) fn would_clear_alternate(&self, number: u16, on: bool) -> bool {
        matches!(
            (number, on, self.alternate_screen),
            (1049, true, _) | (1047, false, true)
        )
    }

    /// The names of those that a program must turn off before it ends.
    pub(super) fn unrestored(&self) -> Vec<&'static str> {
        let kitty = self.kitty.main.flags() | self.kitty.alternate.flags();
        names(&[
            (self.hidden_cursor, "cursor hidden"),
            (self.alternate_screen, "alternate screen"),
            (self.mouse != 0, "mouse reporting on"),
            (self.bracketed_paste, "bracketed paste on"),
            // ConPTY turns these on for itself, and leaves them on.
            (self.focus && !cfg!(windows), "focus reports on"),
            (self.scheme_reports, "colour scheme reports on"),
            (self.size_reports, "size reports on"),
            (self.reverse_video, "reverse video on"),
            (kitty != 0, "kitty keys on"),
            (self.other_keys != 0, "modifyOtherKeys on"),
            (self.backspace_sends_bs, "Backspace sends Ctrl-H"),
            (self.insert, "insert mode on"),
            (self.new_line, "newline mode on"),
            (self.synchronized, "in a synchronized update"),
        ])
    }

    /// The names of the modes that a failure report lists.
    pub(crate) fn active(&self) -> Vec<&'static str> {
        let mut in_force = *self;
        in_force.synchronized = self.is_updating();
        let mut names = in_force.unrestored();
        let has_timed_out = self.update_timeout != UpdateTimeout::None;
        names.extend(has_timed_out.then_some("an unclosed synchronized update has timed out"));
        names.extend(self.application_cursor.then_some("application cursor keys"));
        names
    }

    /// The escapes that undo, on a real terminal, whatever a child in these modes may have set.
    pub(crate) fn to_undoing_escapes(self) -> String {
        // Each screen has its own stack of kitty flags.
        let leave = if self.alternate_screen {
            "\x1b[<8u\x1b[?1049l"
        } else {
            ""
        };
        format!(
            "{leave}\x1b[<8u\x1b[?1;5;6;9;45;67;1000;1002;1003;1004;1005;1006;1015;2004;2026;2031;2048l\
             \x1b[?7;25h\x1b[4;20l\x1b[>4;0m\x1b[r\x1b[m\x1b]8;;\x1b\\\x1b(B\x0f"
        )
    }

    /// The escapes that put a real terminal in these modes.
    pub(crate) fn to_escapes(mut self) -> String {
        let mut escapes = format!("\x1b[>4;{}m", self.other_keys);
        for number in [1049, 1, 67, 1004, 2004, self.mouse, self.mouse_encoding] {
            if number != 0 && self.flag(number).is_none_or(|on| *on) {
                let _ = write!(escapes, "\x1b[?{number}h");
            }
        }
        escapes + &self.kitty().to_escapes()
    }
}

/// The names of those that are on.
pub(super) fn names(modes: &[(bool, &'static str)]) -> Vec<&'static str> {
    let on = modes.iter().filter(|(is_on, _)| *is_on);
    on.map(|(_, name)| *name).collect()
}
