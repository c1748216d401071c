//! Draws a screen on a real terminal.

use std::fmt::Write;

use super::Screen;

pub(super) fn render(screen: &Screen) -> String {
    let mut escapes = String::from("\x1b[m\x1b[2J");
    for run in screen.runs() {
        if run.col == 0 {
            let _ = write!(escapes, "\x1b[{}H", run.row + 1);
        }
        escapes += &run.cells[0].style().to_escape();
        escapes += &run.text();
    }
    let (col, row) = screen.cursor();
    let show = if screen.cursor_visible { 'h' } else { 'l' };
    escapes + &format!("\x1b[m\x1b[{};{}H\x1b[?25{show}", row + 1, col + 1)
}
