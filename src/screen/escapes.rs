//! Draws a screen on a real terminal.

use std::fmt::Write;

use super::cell::{Cell, Color};
use super::picture::Picture;

pub(super) fn render(picture: &Picture) -> String {
    let mut escapes = String::from("\x1b[m\x1b[2J");
    for run in picture.runs() {
        if run.col == 0 {
            let _ = write!(escapes, "\x1b[{}H", run.row + 1);
        }
        escapes += &colour_sequence(&run.cells[0]);
        escapes.extend(run.cells.iter().map(Cell::text));
    }
    let ((col, row), show) = (
        picture.cursor,
        if picture.cursor_visible { 'h' } else { 'l' },
    );
    escapes + &format!("\x1b[m\x1b[{};{}H\x1b[?25{show}", row + 1, col + 1)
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
