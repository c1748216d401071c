//! Names the places in a session's output: which stream, in which form, at which offset.

use std::ops::Index;

use crate::pty::Source;

/// The two forms in which output is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Without escape sequences.
    Text,
    Raw,
}

/// One form of what came from one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stream {
    pub(crate) source: Source,
    pub(crate) form: Form,
}

impl Stream {
    pub(crate) const fn terminal(form: Form) -> Self {
        Self {
            source: Source::Terminal,
            form,
        }
    }

    pub(crate) fn in_form(self, form: Form) -> Self {
        Self { form, ..self }
    }
}

/// One point in a source's output, as an offset into each form. A later point is the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Offsets {
    pub(crate) raw: u64,
    pub(crate) text: u64,
}

impl Offsets {
    pub(crate) fn of(self, form: Form) -> u64 {
        match form {
            Form::Text => self.text,
            Form::Raw => self.raw,
        }
    }
}

/// Where the output of each source ended at one moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ends(pub(super) [Offsets; 3]);

impl Index<Source> for Ends {
    type Output = Offsets;

    fn index(&self, source: Source) -> &Offsets {
        &self.0[source as usize]
    }
}
