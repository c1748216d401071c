//! What the mouse sends: clicks, moves, the wheel, pasted text and changes of focus.

use super::modes::Modes;
use super::mouse::{Gesture, Mouse};

/// The most wheel steps in one call.
const MAX_SCROLL: u32 = 100_000;
/// The modes that report presses alone, moves with a button held, and all moves.
const X10: u16 = 9;
const DRAGS: u16 = 1002;
const ALL_MOVES: u16 = 1003;
/// An event's code is a button, plus the modifiers times four, plus `MOVED`.
const LEFT: u32 = 0;
const NO_BUTTON: u32 = 3;
const MOVED: u32 = 32;
const WHEEL_UP: u32 = 64;
const WHEEL_DOWN: u32 = 65;
/// The final characters of a press or a move, and of a release, in the SGR encoding.
const DOWN: char = 'M';
const UP: char = 'm';

/// Encodes for one terminal's modes and size. An error says why nothing can be sent.
pub(crate) struct Pointer {
    pub(super) modes: Modes,
    pub(super) size: (u16, u16),
}

impl Pointer {
    pub(crate) fn paste(&self, text: &str) -> Vec<u8> {
        let text = text.replace("\r\n", "\r").replace('\n', "\r");
        if !self.modes.bracketed_paste {
            return text.into_bytes();
        }
        // An end marker in the text would end the paste early.
        let text = strip_introducer(&text, '\u{9b}', "201~");
        let text = strip_introducer(&text, '\x1b', "[201~");
        format!("\x1b[200~{text}\x1b[201~").into_bytes()
    }

    pub(crate) fn mouse(&self, mouse: Mouse, at: (u16, u16)) -> Result<Vec<u8>, String> {
        let Gesture { base, modifiers } = mouse.gesture();
        let held = u32::from(modifiers) * 4;
        let button = match base {
            Mouse::Middle => 1,
            Mouse::Right => 2,
            Mouse::Hover => NO_BUTTON + MOVED,
            _ => LEFT,
        };
        let code = button + held;
        let down = self.event(DOWN, code, at)?;
        match (base, self.modes.mouse) {
            (Mouse::Hover, ALL_MOVES) => Ok(down),
            (Mouse::Hover, _) => {
                Err("the child has not asked for moves with no button held".into())
            }
            (_, X10) if held != 0 => {
                Err("the child asked for X10 mouse reporting, which has no modifiers".into())
            }
            (_, X10) => Ok(down),
            _ => Ok([down, self.event(UP, code, at)?].concat()),
        }
    }

    /// As a terminal does, it reports a move for each cell on the straight way.
    pub(crate) fn drag(&self, from: (u16, u16), to: (u16, u16)) -> Result<Vec<u8>, String> {
        let mut bytes = self.event(DOWN, LEFT, from)?;
        let release = self.event(UP, LEFT, to)?;
        if !matches!(self.modes.mouse, DRAGS | ALL_MOVES) {
            return Err("the child has asked only for clicks, not for moves".into());
        }
        let steps = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1));
        for step in 1..=steps {
            let share = f64::from(step) / f64::from(steps);
            let between = |from: u16, to: u16| {
                (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u16
            };
            let at = (between(from.0, to.0), between(from.1, to.1));
            bytes.extend(self.event(DOWN, LEFT + MOVED, at)?);
        }
        Ok([bytes, release].concat())
    }

    pub(crate) fn focus(&self, gained: bool) -> Result<Vec<u8>, String> {
        if !self.modes.focus {
            return Err("the child has not turned focus reports on".into());
        }
        Ok(if gained { b"\x1b[I" } else { b"\x1b[O" }.to_vec())
    }

    pub(crate) fn scroll(&self, at: (u16, u16), lines: i32) -> Result<Vec<u8>, String> {
        if self.modes.mouse == X10 {
            return Err("the child asked for X10 mouse reporting, which has no wheel".into());
        }
        if lines.unsigned_abs() > MAX_SCROLL {
            return Err(format!("one call scrolls at most {MAX_SCROLL} lines"));
        }
        let wheel = if lines < 0 { WHEEL_UP } else { WHEEL_DOWN };
        let step = self.event(DOWN, wheel, at)?;
        Ok(step.repeat(lines.unsigned_abs() as usize))
    }

    fn event(&self, end: char, code: u32, (col, row): (u16, u16)) -> Result<Vec<u8>, String> {
        let (cols, rows) = self.size;
        if self.modes.mouse == 0 {
            return Err("the child has not turned mouse reporting on".into());
        }
        if col >= cols || row >= rows {
            return Err(format!(
                "that is outside the {cols}x{rows} screen, which counts from 0"
            ));
        }
        let x = u32::from(col) + 1;
        let y = u32::from(row) + 1;
        // Only the SGR encoding, 1006, tells which button was released.
        let old_code = if end == UP { code | NO_BUTTON } else { code };
        let codes = [old_code, x, y].map(|number| number + 32);
        Ok(match self.modes.mouse_encoding {
            1006 => format!("\x1b[<{code};{x};{y}{end}").into(),
            1015 => format!("\x1b[{};{x};{y}M", codes[0]).into(),
            1005 => {
                let codes: String = codes.into_iter().filter_map(char::from_u32).collect();
                format!("\x1b[M{codes}").into()
            }
            _ if x.max(y) > 223 => {
                return Err("the child's mouse encoding ends at column and row 222".into());
            }
            _ => [*b"\x1b[M", codes.map(|code| code as u8)].concat(),
        })
    }
}

/// Removes each run of `introducer` that stands before `marker`, which makes that plain text.
fn strip_introducer(text: &str, introducer: char, marker: &str) -> String {
    let strip = |piece: &str| match piece.strip_suffix(marker) {
        Some(head) => head.trim_end_matches(introducer).to_owned() + marker,
        None => piece.to_owned(),
    };
    text.split_inclusive(marker).map(strip).collect()
}
