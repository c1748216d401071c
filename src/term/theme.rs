//! The default colours, as queries report them and as an SVG shows them.

pub(super) type Rgb = [u8; 3];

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

    /// Whether the background is light by the luma of BT.601, or `None` if the test chose none.
    pub(super) fn is_light(self) -> Option<bool> {
        let [r, g, b] = self.chosen?.map(u32::from);
        Some(299 * r + 587 * g + 114 * b >= 127_500)
    }
}
