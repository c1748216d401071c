//! Where frames end, while the emulator has a recorder. `View::frames` states the rules.

use super::Emulator;
use crate::screen::recorder::Recorder;
use crate::term::{Place, Sequence};

impl Emulator {
    pub(super) fn has_reached(&self, place: Place) -> bool {
        self.recorder
            .as_ref()
            .is_some_and(|it| it.has_reached(place))
    }

    /// Ends a frame, even within a synchronized update.
    fn record(&mut self) {
        if let Some(recorder) = &mut self.recorder {
            recorder.record(&self.terminal, &mut self.buffer.rows);
            self.work += self.buffer.rows.len();
        }
    }

    pub(super) fn end_frame(&mut self) {
        if !self.terminal.modes.synchronized {
            self.record();
        }
    }

    /// Comes before the cells from `first` to `last` are erased or moved.
    pub(super) fn touch_to_erase(&mut self, first: Place, last: Place) {
        if self.has_reached(first) {
            self.end_frame();
        }
        self.recorder.iter_mut().for_each(|it| it.erase(last));
    }

    /// Comes before the cells from `first` to `last` are drawn.
    pub(super) fn touch(&mut self, first: Place, last: Place) {
        if self.has_reached(first) {
            self.end_frame();
        }
        self.recorder.iter_mut().for_each(|it| it.reach(last));
    }

    /// Makes a change that replaces the whole screen, with a frame before it and a frame after.
    pub(super) fn replace_screen(&mut self, change: impl FnOnce(&mut Self)) {
        self.end_frame();
        change(self);
        self.recorder.iter_mut().for_each(Recorder::begin);
        self.end_frame();
    }

    /// DECSET, DECRST and the other private sequences.
    pub(super) fn private(&mut self, sequence: &Sequence<'_>) {
        let at = self.terminal.cursor.at;
        let was = self.terminal.modes;
        let apply = |this: &mut Self| {
            this.terminal.sequence(sequence);
            this.follow_screen(at);
        };
        if self.recorder.is_none() {
            return apply(self);
        }
        let sets = |mode| matches!(sequence.action, 'h' | 'l') && sequence.values.contains(&mode);
        if [47, 1047, 1049].into_iter().any(sets) && was.is_alternate() != (sequence.action == 'h')
        {
            self.replace_screen(apply)
        } else {
            apply(self)
        }
        match (was.synchronized, self.terminal.modes.synchronized) {
            // What was drawn before an update shows for as long as that is open.
            (false, true) if self.has_reached(Place::default()) => self.record(),
            (true, false) => {
                self.recorder.iter_mut().for_each(Recorder::close_update);
                self.record();
            }
            _ if sets(25) => self.end_frame(),
            _ => {}
        }
    }
}
