//! Tells the screens that the child has finished from those that it is still at work on.
//!
//! | The child | Has finished |
//! | --- | --- |
//! | Is asleep, as at a prompt or in a `sleep` after a warning | The screen as it stands |
//! | Is at work only on threads that were so before the screen changed, and have written nothing | The same |
//! | Draws again and again, as a render loop does, and may never sleep | Each frame that it has gone on from |
//! | Has slept and drawn while the test was kept from looking | The same |

use std::time::{Duration, Instant};

use super::limits::{DRAWING_PAUSE, FRAME, UNWATCHED};
use super::observation::{Observation, Pace};
use super::render_loop::FEWEST_FRAMES;
use crate::pty::Worker;

/// Follows the child through one `assert_stays`.
#[derive(Default)]
pub(crate) struct FinishWatch {
    last: Option<Observation>,
    /// The threads at work at the observation before `last`. Those of `last` itself would be too recent,
    /// since it may have counted a write whose bytes it had not taken in.
    earlier_workers: Vec<Worker>,
    /// The threads that were at work before the last output, with their counts of writes at that time.
    bystanders: Vec<Worker>,
    /// Since when nothing that could be drawing has been seen at work.
    paused_since: Option<Instant>,
    /// Set if there has been output since the screen was last finished.
    drawing: Option<UnfinishedOutput>,
}

struct UnfinishedOutput {
    began: Instant,
    writes: u32,
}

/// What one observation says of the output up to its end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Finished {
    pub(crate) offset: u64,
    /// The screen there is finished.
    pub(crate) is_finished: bool,
    /// The frames that ended since the last finished screen are finished too.
    pub(crate) has_finished_frames: bool,
}

impl FinishWatch {
    /// `last` is the observation with which the call's look ended.
    pub(crate) fn new(last: Option<Observation>) -> Self {
        Self {
            last,
            ..Self::default()
        }
    }

    /// All output from before the observation must have been taken in.
    pub(crate) fn take_in(&mut self, seen: Observation) -> Finished {
        let last = self.last.take();
        let before_output = last.as_ref().filter(|it| it.output_end != seen.output_end);
        if before_output.is_some() {
            self.note_output(seen.at);
        }
        let has_finished_frames = seen.is_render_loop()
            || self.keeps_drawing(&seen)
            || before_output.is_some_and(|last| was_unwatched(last, &seen));
        let is_finished = self.is_finished(&seen);
        if is_finished {
            self.drawing = None;
        }
        self.earlier_workers = last.map_or_else(Vec::new, |it| it.activity.workers.clone());
        let offset = seen.output_end;
        self.last = Some(seen);
        Finished {
            offset,
            is_finished,
            has_finished_frames,
        }
    }

    fn note_output(&mut self, began: Instant) {
        self.bystanders = std::mem::take(&mut self.earlier_workers);
        self.paused_since = None;
        let drawing = self
            .drawing
            .get_or_insert(UnfinishedOutput { began, writes: 0 });
        drawing.writes += 1;
    }

    fn keeps_drawing(&self, seen: &Observation) -> bool {
        let is_steady =
            |it: &UnfinishedOutput| it.writes >= FEWEST_FRAMES && seen.at - it.began >= FRAME;
        self.drawing.as_ref().is_some_and(is_steady)
    }

    fn is_finished(&mut self, seen: &Observation) -> bool {
        let workers = &seen.activity.workers;
        let is_elsewhere =
            !workers.is_empty() && workers.iter().all(|it| self.bystanders.contains(it));
        if !seen.is_asleep && !is_elsewhere {
            self.paused_since = None;
            return false;
        }
        let paused_for = seen.at - *self.paused_since.get_or_insert(seen.at);
        if seen.is_asleep && (seen.activity.doubt.is_none() || seen.is_on_clock()) {
            // A child that ticks counts as asleep even if it drew during the observation, so it must be
            // seen twice.
            seen.is_undisturbed || paused_for > Duration::ZERO
        } else {
            // What cannot be seen, such as the server of tmux, may be about to draw the rest.
            paused_for >= DRAWING_PAUSE
        }
    }
}

/// Whether the child has slept for long enough between two observations to have shown a screen that
/// neither saw. One that was last seen at work must have slept longer, since it may have been in the
/// middle of a frame. Nothing is missed in one move of a virtual clock.
fn was_unwatched(last: &Observation, seen: &Observation) -> bool {
    let is_next =
        matches!((last.pace, seen.pace), (Pace::Held(a), Pace::Held(b)) if b.moves <= a.moves + 1);
    !is_next && seen.sleep_since(last) >= if last.is_asleep { UNWATCHED } else { FRAME }
}
