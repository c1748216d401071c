//! The echo of each reader that has entered a line. The output owns them all, under its own lock.

use std::mem;
use std::sync::{Arc, Weak};

use super::echo::{Echo, Input};
use super::gaps::{Gaps, RowGaps};
use super::text::TextView;

/// An echo that is late is followed from the start of its line, if that is no further back than this.
const LONGEST_START: u64 = 64 << 10;

/// Names a reader. Its echo is kept for as long as a clone of this lives.
#[derive(Clone, Default)]
pub(crate) struct ReaderId(Arc<()>);

/// The latest is last.
#[derive(Default)]
pub(crate) struct Echoes(Vec<(Weak<()>, Echo)>);

impl Echoes {
    fn index(&self, reader: &ReaderId) -> Option<usize> {
        let wanted = Arc::as_ptr(&reader.0);
        self.0.iter().position(|(id, _)| id.as_ptr() == wanted)
    }

    pub(crate) fn of(&self, reader: &ReaderId) -> Option<&Echo> {
        Some(&self.0[self.index(reader)?].1)
    }

    pub(super) fn of_mut(&mut self, reader: &ReaderId) -> Option<&mut Echo> {
        self.index(reader).map(|index| &mut self.0[index].1)
    }

    pub(crate) fn gaps(&self, reader: &ReaderId) -> Option<&Gaps> {
        self.of(reader).map(|echo| &echo.gaps)
    }

    pub(crate) fn rows(&self, reader: &ReaderId) -> Option<&RowGaps> {
        self.of(reader).map(|echo| &echo.rows)
    }

    pub(super) fn has_answered(&self, view: &TextView) -> bool {
        self.0.iter().any(|(_, echo)| echo.is_answered(view))
    }

    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut Echo> {
        self.0.iter_mut().map(|(_, echo)| echo)
    }

    /// Begins at the end of the text, where Enter is about to be pressed.
    pub(super) fn begin(&mut self, reader: &ReaderId, input: Input, view: &mut TextView) {
        let (text, end) = (&view.text, view.text.end());
        let begun = match input.showing.is_to_come() {
            true => text
                .since(end.saturating_sub(LONGEST_START))
                .rsplit('\n')
                .next(),
            false => None,
        };
        let is_carried_over = !matches!(text.context(end), "" | "\n");
        let start = end - begun.map_or(0, str::len) as u64;
        view.log
            .get_or_insert_default()
            .restart(start, is_carried_over);
        self.follow_events(view);
        let echo = Echo::new(
            input,
            self.0.last().map(|(_, echo)| echo),
            self.of(reader),
            view,
        );
        let id = Arc::downgrade(&reader.0);
        self.0
            .retain(|(other, _)| other.strong_count() > 0 && !other.ptr_eq(&id));
        self.0.push((id, echo));
    }

    /// Takes in what has been printed since the last call.
    pub(super) fn follow(&mut self, view: &mut TextView) {
        self.follow_events(view);
        if !self.all().any(|echo| echo.is_watching()) {
            view.log = None;
        }
    }

    fn follow_events(&mut self, view: &mut TextView) {
        if let Some(events) = view.log.as_mut().map(|log| mem::take(&mut log.events)) {
            self.all().for_each(|echo| echo.follow(view, &events));
        }
    }
}
