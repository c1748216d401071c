//! The modes that a child turns on, which change what keys send and what it must undo.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modes {
    pub(super) application_cursor: bool,
    pub(crate) hidden_cursor: bool,
    pub(super) alternate_screen: bool,
    pub(super) bracketed_paste: bool,
    pub(crate) synchronized: bool,
    pub(super) backspace_sends_bs: bool,
    /// A line feed also returns the carriage.
    pub(crate) new_line: bool,
    /// The number of the mode that asked for mouse events, or 0.
    pub(super) mouse: u16,
    /// The number of the mode that chose their encoding, or 0.
    pub(super) mouse_encoding: u16,
    /// The level of xterm's `modifyOtherKeys`.
    pub(super) other_keys: usize,
}

impl Modes {
    /// Undoes on a real terminal whatever a child may have set, short of the alternate screen.
    pub(crate) const RESET: &str = "\x1b[?1;9;67;1000;1002;1003;1004;1005;1006;1015;2004;2026l\
        \x1b[?7;25h\x1b[4l\x1b[>4;0m\x1b[r\x1b[m\x1b(B\x0f";

    fn switch(&mut self, number: u16) -> Option<&mut bool> {
        match number {
            1 => Some(&mut self.application_cursor),
            47 | 1047 | 1049 => Some(&mut self.alternate_screen),
            67 => Some(&mut self.backspace_sends_bs),
            2004 => Some(&mut self.bracketed_paste),
            2026 => Some(&mut self.synchronized),
            _ => None,
        }
    }

    /// Sets a DEC private mode.
    pub(super) fn set(&mut self, number: u16, on: bool) {
        match number {
            25 => self.hidden_cursor = !on,
            9 | 1000 | 1002 | 1003 => self.mouse = if on { number } else { 0 },
            1005 | 1006 | 1015 if on => self.mouse_encoding = number,
            _ if number == self.mouse_encoding => self.mouse_encoding = 0,
            _ => self
                .switch(number)
                .into_iter()
                .for_each(|switch| *switch = on),
        }
    }

    /// `None` for a DEC private mode that this terminal does not have.
    pub(super) fn get(mut self, number: u16) -> Option<bool> {
        match number {
            25 => Some(!self.hidden_cursor),
            9 | 1000 | 1002 | 1003 => Some(self.mouse == number),
            1005 | 1006 | 1015 => Some(self.mouse_encoding == number),
            _ => self.switch(number).copied(),
        }
    }

    pub(crate) fn is_alternate(&self) -> bool {
        self.alternate_screen
    }

    /// The names of those that a program must turn off before it ends.
    pub(crate) fn unrestored(&self) -> Vec<&'static str> {
        names([
            (self.hidden_cursor, "cursor hidden"),
            (self.alternate_screen, "alternate screen"),
            (self.mouse != 0, "mouse reporting on"),
            (self.bracketed_paste, "bracketed paste on"),
        ])
    }

    /// The names of all that bear on a failure.
    pub(crate) fn active(&self) -> Vec<&'static str> {
        let others = names([
            (self.application_cursor, "application cursor keys"),
            (self.synchronized, "in a synchronized update"),
        ]);
        [self.unrestored(), others].concat()
    }

    /// The escapes that put a real terminal in these modes.
    pub(crate) fn to_escapes(self) -> String {
        let mut escapes = format!("\x1b[>4;{}m", self.other_keys);
        for number in [1049, 1, 67, 2004, self.mouse, self.mouse_encoding] {
            if self.get(number) == Some(true) {
                let _ = write!(escapes, "\x1b[?{number}h");
            }
        }
        escapes
    }
}

fn names<const N: usize>(modes: [(bool, &'static str); N]) -> Vec<&'static str> {
    modes
        .into_iter()
        .filter_map(|(on, name)| on.then_some(name))
        .collect()
}
