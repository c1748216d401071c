//! Recognizes a render loop, which may work for the whole of each frame and still takes keys.
//!
//! A program that draws a progress bar while it works looks the same. So the loop must have read an input
//! between two frames, or have had a thread that waits for the terminal since before the first input.

use std::time::Instant;

use super::limits::{FRAME, Limits};
use super::observation::{Observation, Rendering};
use crate::pty::Worker;

/// Fewer writes than this may be the parts of one drawing.
pub(super) const FEWEST_FRAMES: u32 = 4;
/// A render loop reads an input within this many frames.
const FRAMES_TO_READ: u32 = 8;

#[derive(Default)]
pub(super) struct RenderLoop {
    /// The end of the whole frames at the last observation.
    written: u64,
    has_had_input: bool,
    streak: Option<FrameStreak>,
}

/// An unbroken run of frames.
struct FrameStreak {
    began: Instant,
    frames: u32,
    last_frame: Observation,
    /// A thread has been seen to wait for the terminal.
    has_reader: bool,
    proof: Proof,
    frames_since_read: u32,
    /// How often it was seen asleep and at work, until it was first asked to take keys.
    asleep: u32,
    at_work: u32,
    /// Each thread that was at work at some frame, as it last was.
    workers: Vec<Worker>,
}

/// Whether the loop is known to take keys.
#[derive(Clone, Copy, PartialEq)]
enum Proof {
    None,
    /// It was given an input, and has so many frames left to read that.
    Asked(u32),
    TakesKeys,
}

impl RenderLoop {
    pub(super) fn is_drawing(&self) -> bool {
        matches!(&self.streak, Some(streak) if streak.frames >= FEWEST_FRAMES)
    }

    pub(super) fn note_input(&mut self, bytes: usize) {
        self.has_had_input |= bytes > 0;
        self.streak.take_if(|streak| !streak.is_steady());
        if let Some(streak) = &mut self.streak {
            streak.frames_since_read = 0;
            if streak.proof == Proof::None && bytes > 0 {
                streak.proof = Proof::Asked(FRAMES_TO_READ);
            }
        }
    }

    pub(super) fn learn(&mut self, seen: &Observation, limits: &Limits) -> Rendering {
        let is_frame = self.written != seen.output_end;
        self.written = seen.output_end;
        self.streak
            .take_if(|streak| streak.is_broken_by(seen, is_frame));
        if is_frame && !seen.is_in_line_mode && !is_blocked(seen) {
            self.streak.get_or_insert_with(|| FrameStreak::new(seen));
        }
        let Some(streak) = &mut self.streak else {
            return Rendering::No;
        };
        streak.has_reader |= seen.activity.has_reader || seen.seems_to_listen();
        if streak.proof == Proof::None || !self.has_had_input {
            streak.asleep += u32::from(seen.is_asleep);
            streak.at_work += u32::from(!seen.is_asleep);
        }
        let is_only_drawing = is_frame && streak.add_frame(seen);
        if !self.has_had_input && streak.has_reader && streak.is_steady() {
            streak.proof = Proof::TakesKeys;
        }
        match streak.proof {
            // The first frame after a read may have been begun before it.
            Proof::TakesKeys if is_only_drawing && streak.frames_since_read >= 2 => {
                Rendering::Listening
            }
            Proof::TakesKeys => Rendering::Working,
            _ if is_only_drawing
                && (streak.has_reader || !self.has_had_input)
                && seen.at - streak.began >= limits.napping =>
            {
                Rendering::Unproven
            }
            _ => Rendering::No,
        }
    }
}

/// Whether it sleeps with no timer for a next frame.
fn is_blocked(seen: &Observation) -> bool {
    let activity = &seen.activity;
    seen.is_undisturbed && activity.doubt.is_none() && !activity.has_timer_within(FRAME)
}

impl FrameStreak {
    fn new(seen: &Observation) -> Self {
        Self {
            began: seen.at,
            frames: 0,
            last_frame: seen.clone(),
            has_reader: false,
            proof: Proof::None,
            frames_since_read: 0,
            asleep: 0,
            at_work: 0,
            workers: Vec::new(),
        }
    }

    fn is_steady(&self) -> bool {
        self.frames >= FEWEST_FRAMES && self.last_frame.at - self.began >= FRAME
    }

    /// A child whose rows scroll away is printing a log, not drawing frames.
    fn is_broken_by(&self, seen: &Observation, is_frame: bool) -> bool {
        seen.is_in_line_mode
            || seen.scrolled != self.last_frame.scrolled
            || is_blocked(seen)
            || (!is_frame && seen.is_asleep && seen.sleep_since(&self.last_frame) > FRAME)
    }

    /// Tells whether all input is read, and each thread at work is one that writes. Any other is at a job
    /// of its own, whose result is still to come.
    fn add_frame(&mut self, seen: &Observation) -> bool {
        self.frames += 1;
        self.frames_since_read += u32::from(seen.has_read_all);
        self.last_frame = seen.clone();
        self.proof = match self.proof {
            Proof::Asked(_) if seen.has_read_all => Proof::TakesKeys,
            Proof::Asked(left) => left.checked_sub(1).map_or(Proof::None, Proof::Asked),
            proof => proof,
        };
        let now = &seen.activity.workers;
        let has_written = |worker: &Worker| {
            let mut earlier = self.workers.iter();
            earlier.any(|it| it.id == worker.id && it.writes != worker.writes)
        };
        // Where writes are not counted, work passes for drawing only in a loop that has hardly ever slept.
        let is_only_drawing = match &now[..] {
            _ if !seen.has_read_all => false,
            [] => self.asleep * 4 < self.at_work,
            now => now.iter().all(has_written),
        };
        let is_alive = |id| seen.activity.threads.iter().any(|thread| thread.id == id);
        self.workers
            .retain(|it| is_alive(it.id) && now.iter().all(|worker| worker.id != it.id));
        self.workers.extend(now);
        is_only_drawing
    }
}
