//! The terminal and the two pipes.

/// A place that the child's output comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Terminal,
    Stdout,
    Stderr,
}

impl Source {
    pub(crate) const ALL: [Self; 3] = [Self::Terminal, Self::Stdout, Self::Stderr];

    /// More than the OS can hold of this source. Whatever follows was written after a drain began,
    /// so a drain that stops here is complete, and ends even if a grandchild prints for ever.
    pub(crate) fn capacity(self) -> usize {
        match self {
            // Linux holds about 20 KB of a terminal's output, the BSDs less, and ConPTY's queue 72 KB.
            Self::Terminal => 128 << 10,
            Self::Stdout | Self::Stderr => 1 << 20,
        }
    }
}
