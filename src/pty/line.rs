//! How the kernel treats typed bytes.

/// The terminal's settings at one moment. ConPTY does not tell them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineDiscipline {
    pub(crate) echo: bool,
    pub(crate) line_mode: bool,
    /// The keys that raise a signal, as far as they are active.
    pub(super) signal_keys: [Option<u8>; 3],
    /// The keys that stop and start output, as far as they are active.
    pub(super) flow_keys: [Option<u8>; 2],
    pub(super) signals_flush: bool,
}

impl LineDiscipline {
    /// Whether the kernel acts on the byte itself, whether or not the child is reading.
    pub(crate) fn acts_at_once(&self, byte: u8) -> bool {
        self.signal_keys.contains(&Some(byte)) || self.flow_keys.contains(&Some(byte))
    }

    /// Whether the byte makes the kernel discard the output and the input that are not yet read.
    pub(crate) fn flushes_output(&self, byte: u8) -> bool {
        self.signals_flush && self.signal_keys.contains(&Some(byte))
    }
}

/// A line that the kernel would cut.
pub(crate) struct LongLine {
    pub(crate) length: usize,
    /// The longest line that the kernel keeps, without its ending.
    pub(crate) limit: usize,
}
