//! The colours, as queries report them and as an SVG shows them.

pub(super) type Rgb = [u8; 3];

/// xterm's first 16 colours.
const PALETTE: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Theme {
    /// The background that the test has chosen.
    chosen: Option<Rgb>,
}

impl Theme {
    pub(crate) fn new(background: Option<(u8, u8, u8)>) -> Self {
        Self {
            chosen: background.map(Rgb::from),
        }
    }

    pub(crate) fn background(self) -> Rgb {
        self.chosen.unwrap_or_default()
    }

    pub(crate) fn foreground(self) -> Rgb {
        let is_light = self.is_light() == Some(true);
        if is_light { [0; 3] } else { [0xe5; 3] }
    }

    /// One of xterm's 256 colours.
    pub(crate) fn indexed(index: u8) -> Rgb {
        match index {
            ..16 => [16, 8, 0].map(|shift| (PALETTE[usize::from(index)] >> shift) as u8),
            232.. => [8 + 10 * (index - 232); 3],
            _ => [36, 6, 1].map(|place| match (index - 16) / place % 6 {
                0 => 0,
                level => 55 + 40 * level,
            }),
        }
    }

    /// Whether the background is light by the luma of BT.601, or `None` if the test chose none.
    pub(super) fn is_light(self) -> Option<bool> {
        let [r, g, b] = self.chosen?.map(u32::from);
        Some(299 * r + 587 * g + 114 * b >= 127_500)
    }
}
