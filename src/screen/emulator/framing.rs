//! Where frames end, while the emulator has a recorder. `View::frames` states the rules.

use super::Emulator;
use crate::screen::buffer::Edit;
use crate::screen::recorder::FrameRecorder;
use crate::term::{Place, Sequence};

impl Emulator {
    fn has_reached(&self, place: Place) -> bool {
        matches!(&self.recorder, Some(recorder) if recorder.has_reached(place))
    }

    /// Ends a frame, even within a synchronized update.
    fn record(&mut self) {
        if let Some(recorder) = &mut self.recorder {
            recorder.record(&self.terminal, &mut self.buffer.rows);
            self.work += self.buffer.rows.len();
        }
    }

    fn end_frame(&mut self) {
        if !self.terminal.modes.synchronized {
            self.record();
        }
    }

    /// A change to a cell that the frame has passed already begins the next frame.
    #[inline(always)]
    pub(super) fn end_frame_if_reached(&mut self, place: Place) {
        if self.has_reached(place) {
            self.end_frame();
        }
    }

    pub(super) fn before_edit(&mut self, edit: Edit) {
        if let Some((first, last)) = edit.extent(&self.terminal.cursor) {
            self.end_frame_if_reached(first);
            self.recorder.iter_mut().for_each(|it| it.note_erased(last));
        } else if let (Edit::ScrollUp(count), Some(recorder)) = (edit, &mut self.recorder) {
            recorder.note_scroll(self.terminal.cursor.region(), count);
        }
    }

    pub(super) fn before_drawing(&mut self, first: Place, last: Place) {
        self.end_frame_if_reached(first);
        self.recorder.iter_mut().for_each(|it| it.note_drawn(last));
    }

    /// Makes a change that replaces the whole screen, with a frame before it and a frame after.
    pub(super) fn replace_screen(&mut self, change: impl FnOnce(&mut Self)) {
        self.end_frame();
        change(self);
        self.recorder.iter_mut().for_each(FrameRecorder::begin);
        self.end_frame();
    }

    /// DECSET, DECRST and the other private sequences.
    pub(super) fn private_sequence(&mut self, sequence: &Sequence<'_>) {
        let at = self.terminal.cursor.at;
        let was = self.terminal.modes;
        let on = sequence.action == 'h';
        let apply = |this: &mut Self| {
            if let 'h' | 'l' = sequence.action {
                sequence
                    .values
                    .iter()
                    .for_each(|&mode| this.set_mode(mode, on));
            } else {
                this.terminal.sequence(sequence);
                this.follow_screen(at);
            }
        };
        if self.recorder.is_none() {
            return apply(self);
        }
        let sets = |mode| matches!(sequence.action, 'h' | 'l') && sequence.values.contains(&mode);
        let names_screen = [47, 1047, 1049].into_iter().any(sets);
        if names_screen && (was.is_alternate() != on || (on && sets(1049))) {
            self.replace_screen(apply);
        } else {
            apply(self);
        }
        let is_updating = self.terminal.modes.synchronized;
        if was.synchronized && !is_updating {
            self.recorder
                .iter_mut()
                .for_each(FrameRecorder::close_update);
            self.record();
        } else if !was.synchronized && is_updating && self.has_reached(Place::default()) {
            // What was drawn before an update shows for as long as that is open.
            self.record();
        } else if sets(25) {
            self.end_frame();
        }
    }
}
