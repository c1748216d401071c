//! Where the terminal's output has lately fallen silent. The child had finished its screen at each such place, so
//! a look that comes late can still learn of the screens that it has missed.

use std::collections::VecDeque;
use std::time::Duration;

/// A shorter gap is taken to lie within one drawing.
const SHORTEST: Duration = Duration::from_millis(1);
const KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Silences(VecDeque<Silence>);

struct Silence {
    /// The raw offset that it followed.
    offset: u64,
    length: Duration,
}

impl Silences {
    pub(super) fn add(&mut self, offset: u64, length: Duration) {
        if length >= SHORTEST {
            self.0.drain(..self.0.len().saturating_sub(KEPT - 1));
            self.0.push_back(Silence { offset, length });
        }
    }

    /// The first offset after `from` at which there was a silence of this length.
    pub(super) fn next(&self, from: u64, length: Duration) -> Option<u64> {
        let mut all = self.0.iter();
        let found = all.find(|it| it.offset > from && it.length >= length);
        found.map(|silence| silence.offset)
    }
}
