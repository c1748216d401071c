//! Tells the screens that the child has finished from those that it is still at work on.
//!
//! | The child | Has finished |
//! | --- | --- |
//! | Is asleep, as at a prompt or in a `sleep` after a warning | The screen as it stands |
//! | Is at work only on threads that were so before the screen changed, and have written nothing | The same |
//! | Draws again and again, as a render loop does, and may never sleep | Each frame that it has gone on from |
//! | Has slept and drawn while the test was kept from looking | The same |

use std::time::{Duration, Instant};

use super::limits::Limits;
use super::observation::Observation;
use super::render_loop::FEWEST_FRAMES;
use crate::pty::Worker;

/// Follows the child through one `assert_stays`.
pub(crate) struct Showing {
    limits: Limits,
    last: Option<Observation>,
    /// The threads at work at the observation before that one. The last one may have counted a write whose
    /// bytes it had not taken in.
    earlier_workers: Vec<Worker>,
    /// Those from before the last output.
    bystanders: Vec<Worker>,
    /// Since when nothing that could be drawing has been seen at work.
    paused_since: Option<Instant>,
    /// Set if there has been output since the screen was last finished.
    drawing: Option<Drawing>,
}

struct Drawing {
    began: Instant,
    writes: u32,
}

/// What one observation says of the output up to its end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shown {
    pub(crate) offset: u64,
    /// The screen there is finished.
    pub(crate) is_finished: bool,
    /// So are the frames that ended since the last finished screen.
    pub(crate) has_finished_frames: bool,
}

impl Showing {
    /// `last` is the observation with which the call's look ended.
    pub(crate) fn new(limits: Limits, last: Option<Observation>) -> Self {
        Self {
            limits,
            last,
            earlier_workers: Vec::new(),
            bystanders: Vec::new(),
            paused_since: None,
            drawing: None,
        }
    }

    /// All output from before the observation must have been taken in.
    pub(crate) fn take_in(&mut self, seen: Observation) -> Shown {
        let last = self.last.take();
        let before_output = last.as_ref().filter(|it| it.output_end != seen.output_end);
        if before_output.is_some() {
            self.note_output(seen.at);
        }
        let has_finished_frames = seen.is_render_loop()
            || self.keeps_drawing(&seen)
            || before_output.is_some_and(|last| self.was_unwatched(last, &seen));
        let is_finished = self.is_finished(&seen);
        if is_finished {
            self.drawing = None;
        }
        self.earlier_workers = last.map_or_else(Vec::new, |it| it.activity.workers.clone());
        let offset = seen.output_end;
        self.last = Some(seen);
        Shown {
            offset,
            is_finished,
            has_finished_frames,
        }
    }

    fn note_output(&mut self, began: Instant) {
        self.bystanders = std::mem::take(&mut self.earlier_workers);
        self.paused_since = None;
        let drawing = self.drawing.get_or_insert(Drawing { began, writes: 0 });
        drawing.writes += 1;
    }

    fn keeps_drawing(&self, seen: &Observation) -> bool {
        (self.drawing.as_ref())
            .is_some_and(|it| it.writes >= FEWEST_FRAMES && seen.at - it.began >= self.limits.frame)
    }

    /// A child that was last seen at work gets longer, since the frame that it was at may have been no more
    /// than a step towards the next.
    fn was_unwatched(&self, last: &Observation, seen: &Observation) -> bool {
        let limit = if last.is_asleep {
            self.limits.unwatched
        } else {
            self.limits.frame
        };
        seen.sleep_since(last) >= limit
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
        if seen.is_asleep && seen.activity.doubt.is_none() {
            // One that ticks passes for asleep even if it drew during the observation, so that takes two.
            seen.is_undisturbed || paused_for > Duration::ZERO
        } else {
            // What cannot be seen, such as the server of tmux, may be about to draw the rest.
            paused_for >= self.limits.drawing
        }
    }
}
