//! What the mouse sends: clicks, the wheel and pasted text.

use super::Terminal;

/// The most wheel steps in one call.
const MAX_SCROLL: u32 = 100_000;
const X10: u16 = 9;
const LEFT: u32 = 0;
const RELEASED: u32 = 3;
const WHEEL_UP: u32 = 64;
const WHEEL_DOWN: u32 = 65;

impl Terminal {
    pub(crate) fn paste(&self, text: &str) -> Vec<u8> {
        let text = text.replace("\r\n", "\r").replace('\n', "\r");
        if !self.modes.bracketed_paste {
            return text.into_bytes();
        }
        // An end marker in the text loses its introducer, and so becomes plain text.
        let disarm = |text: &str, introducer: char, marker: &str| -> String {
            let pieces =
                text.split_inclusive(marker)
                    .map(|piece| match piece.strip_suffix(marker) {
                        Some(head) => head.trim_end_matches(introducer).to_owned() + marker,
                        None => piece.to_owned(),
                    });
            pieces.collect()
        };
        let text = disarm(&disarm(&text, '\u{9b}', "201~"), '\x1b', "[201~");
        format!("\x1b[200~{text}\x1b[201~").into_bytes()
    }

    pub(crate) fn click(&self, at: (u16, u16)) -> Result<Vec<u8>, String> {
        let mut bytes = self.mouse_event(LEFT, at)?;
        if self.modes.mouse != X10 {
            bytes.extend(self.mouse_event(RELEASED, at)?);
        }
        Ok(bytes)
    }

    pub(crate) fn scroll(&self, at: (u16, u16), lines: i32) -> Result<Vec<u8>, String> {
        if self.modes.mouse == X10 {
            return Err("the child asked for X10 mouse reporting, which has no wheel".into());
        }
        if lines.unsigned_abs() > MAX_SCROLL {
            return Err(format!("one call scrolls at most {MAX_SCROLL} lines"));
        }
        let step = self.mouse_event(if lines < 0 { WHEEL_UP } else { WHEEL_DOWN }, at)?;
        Ok(step.repeat(lines.unsigned_abs() as usize))
    }

    fn mouse_event(&self, button: u32, (col, row): (u16, u16)) -> Result<Vec<u8>, String> {
        let (cols, rows) = self.size();
        if self.modes.mouse == 0 {
            return Err("the child has not turned mouse reporting on".into());
        }
        if col >= cols || row >= rows {
            return Err(format!(
                "that is outside the {cols}x{rows} screen, which counts from 0"
            ));
        }
        let (x, y) = (u32::from(col) + 1, u32::from(row) + 1);
        let codes = [button, x, y].map(|number| number + 32);
        Ok(match self.modes.mouse_encoding {
            1006 if button == RELEASED => format!("\x1b[<{LEFT};{x};{y}m").into(),
            1006 => format!("\x1b[<{button};{x};{y}M").into(),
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
