//! A control sequence, taken apart.

use std::fmt;

/// The most numbers that vte takes in one sequence.
pub(super) const MAX_VALUES: usize = 32;

pub(crate) struct Sequence<'a> {
    /// Its numbers, of which there is at least one. An omitted one is 0.
    pub(crate) values: &'a [u16],
    /// One bit for each value that followed a colon, and so belongs to the one before.
    pub(super) after_colon: u64,
    /// Whether anything stands for its numbers, so that a lone 0 was written and not left out.
    pub(super) has_numbers: bool,
    /// A private marker such as `?`, and whatever stands between the numbers and the action.
    pub(crate) intermediates: &'a [u8],
    pub(crate) action: char,
}

impl Sequence<'_> {
    /// The sequence with the same numbers, no marker and this action.
    pub(super) fn as_plain(&self, action: char) -> Self {
        Self {
            intermediates: &[],
            action,
            ..*self
        }
    }

    /// One of the numbers. A missing one, or 0, means `default`.
    #[inline(always)]
    pub(crate) fn parameter(&self, index: usize, default: usize) -> usize {
        if index < self.values.len() && self.values[index] != 0 {
            self.values[index] as usize
        } else {
            default
        }
    }
}

/// What follows the escape. A number that was left out is written as 0, unless it is the only one.
impl fmt::Display for Sequence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let intermediates = String::from_utf8_lossy(self.intermediates);
        let (marker, rest) = intermediates.split_at(usize::from(intermediates.starts_with('?')));
        let values = self.values.iter().filter(|_| self.has_numbers);
        let values: Vec<_> = values.map(u16::to_string).collect();
        write!(f, "[{marker}{}{rest}{}", values.join(";"), self.action)
    }
}
