//! What a child wrote to a pipe.

/// How much of an overlong pipe stays for the report.
const TAIL: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Piped {
    bytes: Vec<u8>,
    dropped: bool,
}

impl Piped {
    pub(crate) fn push(&mut self, bytes: &[u8], history: usize) {
        self.bytes.extend_from_slice(bytes);
        self.dropped |= self.bytes.len() > history;
        // No call answers from a part, so there is no use in keeping much of it.
        if self.dropped && self.bytes.len() > 2 * TAIL {
            self.bytes = self.tail().to_vec();
        }
    }

    pub(crate) fn whole(&self) -> Option<&[u8]> {
        (!self.dropped).then_some(&self.bytes)
    }

    pub(crate) fn tail(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(TAIL)..]
    }

    pub(crate) fn tail_is_all(&self) -> bool {
        !self.dropped && self.bytes.len() <= TAIL
    }
}
