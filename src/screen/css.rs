//! A cell's colours in the notation of CSS, for the SVG and the trace page.

use super::Screen;
use super::cell::Cell;
use crate::term::Color;

/// xterm's first 16 colours.
const PALETTE: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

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
        Color::Indexed(index @ ..16) => return format!("#{:06x}", PALETTE[usize::from(index)]),
        Color::Indexed(index @ 232..) => [8 + 10 * (index - 232); 3],
        Color::Indexed(index) => [36, 6, 1].map(|place| match (index - 16) / place % 6 {
            0 => 0,
            level => 55 + 40 * level,
        }),
    };
    format!("#{r:02x}{g:02x}{b:02x}")
}
