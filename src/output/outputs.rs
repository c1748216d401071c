//! The terminal's output and that of both pipes, side by side.

use std::ops::{Index, IndexMut};

use super::history::Output;
use super::stream::{Ends, Stream};
use super::tape::Tape;
use crate::pty::Source;
use crate::spec::Spec;
use crate::term::{Terminal, Theme};

/// One [`Output`] for each source. That of a stream which is not piped stays empty.
pub(crate) struct Outputs([Output; 3]);

impl Outputs {
    pub(crate) fn new(spec: &Spec) -> Self {
        Self(Source::ALL.map(|source| {
            let answers = spec.answer_queries && source == Source::Terminal;
            let terminal = Terminal::new(spec.size, answers);
            let terminal = terminal
                .with_kitty_keyboard(spec.kitty_keyboard)
                .with_theme(Theme::new(spec.background));
            Output::new(terminal, spec.history)
        }))
    }

    pub(crate) fn tape(&self, stream: Stream) -> &Tape {
        self[stream.source].tape(stream.form)
    }

    pub(crate) fn ends(&self) -> Ends {
        Ends(self.0.each_ref().map(Output::ends))
    }

    /// The terminal that the child is on.
    pub(crate) fn terminal(&self) -> &Terminal {
        &self[Source::Terminal].view.terminal
    }
}

impl Index<Source> for Outputs {
    type Output = Output;

    fn index(&self, source: Source) -> &Output {
        &self.0[source as usize]
    }
}

impl IndexMut<Source> for Outputs {
    fn index_mut(&mut self, source: Source) -> &mut Output {
        &mut self.0[source as usize]
    }
}
