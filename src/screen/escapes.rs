//! Draws a screen on a real terminal.

use std::fmt::Write;

use super::cell::Cell;
use super::picture::Picture;

pub(super) fn render(picture: &Picture) -> String {
    let mut escapes = String::from("\x1b[m\x1b[2J");
    for run in picture.runs() {
        if run.col == 0 {
            let _ = write!(escapes, "\x1b[{}H", run.row + 1);
        }
        escapes += &run.cells[0].style().to_escape();
        escapes.extend(run.cells.iter().map(Cell::text));
    }
    let ((col, row), show) = (
        picture.cursor,
        if picture.cursor_visible { 'h' } else { 'l' },
    );
    escapes + &format!("\x1b[m\x1b[{};{}H\x1b[?25{show}", row + 1, col + 1)
}
