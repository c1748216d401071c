//! Follows the line that the kernel is collecting, to refuse one that it would cut.

/// How the kernel treats typed bytes at this moment. ConPTY does not tell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineDiscipline {
    pub(crate) echo: bool,
    pub(crate) line_mode: bool,
    /// The longest line, without its ending.
    pub(crate) limit: usize,
    /// The bytes that submit or discard the line, filled up with `\n`.
    pub(super) enders: [u8; 8],
    pub(super) erase: u8,
}

/// How many bytes of an unfinished line have been typed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TypedLine(usize);

impl TypedLine {
    /// The line after `bytes`, and the length of the longest line on the way there.
    pub(crate) fn after(self, bytes: &[u8], discipline: &LineDiscipline) -> (Self, usize) {
        if !discipline.line_mode {
            return (Self(0), 0);
        }
        let (mut length, mut longest) = (self.0.min(discipline.limit), 0);
        for byte in bytes {
            if discipline.enders.contains(byte) {
                length = 0;
            } else if *byte == discipline.erase {
                length = length.saturating_sub(1);
            } else {
                length += 1;
                if length > longest {
                    longest = length;
                }
            }
        }
        (Self(length), longest)
    }
}
