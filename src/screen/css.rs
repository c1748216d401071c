//! A cell's colours in the notation of CSS, for the SVG and the trace page.

use super::Screen;
use super::cell::Cell;
use crate::term::{Color, Theme};

impl Screen {
    /// The colours of a cell's text and of its background, or with `None` those of a plain cell.
    pub(crate) fn ink_and_paper(&self, cell: Option<&Cell>) -> (String, String) {
        let blank = Cell::BLANK;
        let cell = cell.unwrap_or(&blank);
        let ink = hex(cell.foreground(), self.status.theme.foreground());
        let paper = hex(cell.background(), self.status.theme.background());
        if cell.is_inverse() {
            (paper, ink)
        } else {
            (ink, paper)
        }
    }
}

fn hex(color: Color, default: [u8; 3]) -> String {
    let [r, g, b] = match color {
        Color::Default => default,
        Color::Rgb(r, g, b) => [r, g, b],
        Color::Indexed(index) => Theme::indexed(index),
    };
    format!("#{r:02x}{g:02x}{b:02x}")
}
