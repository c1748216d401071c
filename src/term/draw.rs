//! Draws a screen on a real terminal.

use std::fmt::Write;

use super::{Cell, Color, Screen};

impl Screen {
    /// The escapes that replace a terminal's contents with this screen, secrets masked.
    pub(crate) fn to_escapes(&self) -> String {
        let mut escapes = String::from("\x1b[m\x1b[2J");
        for (index, row) in self.masked_rows().iter().enumerate() {
            let _ = write!(escapes, "\x1b[{}H", index + 1);
            for run in row.chunk_by(|a, b| a.pen == b.pen) {
                escapes += &colour_sequence(&run[0]);
                escapes.extend(run.iter().map(Cell::text));
            }
        }
        let ((col, row), show) = (self.cursor, if self.cursor_visible { 'h' } else { 'l' });
        escapes + &format!("\x1b[m\x1b[{};{}H\x1b[?25{show}", row + 1, col + 1)
    }
}

fn colour_sequence(cell: &Cell) -> String {
    let mut sequence = String::from("\x1b[0");
    for (_, number) in cell.attributes() {
        let _ = write!(sequence, ";{number}");
    }
    for (number, color) in [(38, cell.foreground()), (48, cell.background())] {
        let _ = match color {
            Color::Default => Ok(()),
            Color::Indexed(index) => write!(sequence, ";{number};5;{index}"),
            Color::Rgb(r, g, b) => write!(sequence, ";{number};2;{r};{g};{b}"),
        };
    }
    sequence + "m"
}
