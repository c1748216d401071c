//! `assert_stays`: judges each screen that the child finishes, for a time.
//!
//! Only an observation at the right moment tells that the child slept on a screen. So a thread of its own
//! observes, and the caller's thread draws and checks, however long those take.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::redraw::Follower;
use super::wait::{Call, CancelOnDrop, Probe};
use super::{look, turn};
use crate::cause::Cause;
use crate::pty::Deadline;
use crate::screen::Screen;
use crate::turn::{FinishWatch, Finished, Purpose};

/// The pause between observations while the child is drawing a screen.
const WHILE_DRAWING: Duration = Duration::from_millis(1);
/// The same once it has finished. Output cuts this pause short. It has a limit only so that a stall of the
/// observing thread can be told from a silence of the child.
const WHILE_FINISHED: Duration = Duration::from_millis(10);

/// What the observing thread has found, and how long after the duration began.
struct Sighting {
    shown: Finished,
    after: Duration,
}

pub(crate) fn assert(
    call: &Call,
    duration: Duration,
    passes: impl FnMut(&Screen) -> bool,
) -> Result<(), Cause> {
    call.require_terminal()?;
    let watch = turn::wait(call, Purpose::ScreenLook)?;
    if watch.seen().is_none() {
        call.catch_up()?;
    }
    let start = call.seen().whole_until;
    let deadline = call.deadline().plus(duration);
    let judging = call.until(deadline);
    let observing = call.until(deadline);
    let checker = ScreenChecker {
        call: &judging,
        follower: Follower::new(&judging, start)?,
        passes,
    };
    let showing = FinishWatch::new(watch.seen().cloned());
    let (sender, sightings) = mpsc::channel();
    thread::scope(|scope| {
        // This ends the observing thread, also if the test's check panics.
        let _stop = CancelOnDrop(&observing);
        let thread = thread::Builder::new().name("expectty observer".into());
        thread
            .spawn_scoped(scope, || observe(&observing, showing, duration, sender))
            .map_err(|error| Cause::failed("starting a thread", error))?;
        checker.run(&sightings, duration)
    })
}

/// Sends each change, and after the duration every observation. Last it sends why it has stopped.
fn observe(
    call: &Call,
    mut showing: FinishWatch,
    duration: Duration,
    sender: Sender<Result<Sighting, Cause>>,
) {
    let began = Instant::now();
    let mut last = None;
    let stopped = call.wait(|| {
        let after = began.elapsed();
        // The checker holds the history, so it is told to draw on.
        call.catch_up_making_room(|| {
            let shown = Finished {
                offset: call.feed().with_terminal(|it| it.whole_until()),
                is_finished: false,
                has_finished_frames: false,
            };
            let _ = sender.send(Ok(Sighting { shown, after }));
        })?;
        let shown = showing.take_in(turn::glance(call)?);
        if last.replace(shown) != Some(shown) || after >= duration {
            let _ = sender.send(Ok(Sighting { shown, after }));
        }
        let left = duration.saturating_sub(after);
        Ok(if shown.is_finished && !left.is_zero() {
            Probe::AfterOutputOr(Deadline::after(WHILE_FINISHED.min(left)))
        } else {
            Probe::At(Deadline::after(WHILE_DRAWING))
        })
    });
    let _ = sender.send(stopped);
}

struct ScreenChecker<'a, F> {
    call: &'a Call,
    follower: Follower<'a>,
    passes: F,
}

impl<F: FnMut(&Screen) -> bool> ScreenChecker<'_, F> {
    /// It goes on past the duration until a screen has been judged, since it must not pass without judging any.
    fn run(
        mut self,
        sightings: &Receiver<Result<Sighting, Cause>>,
        duration: Duration,
    ) -> Result<(), Cause> {
        let overtime = duration.saturating_add(self.call.limits().half_second);
        let mut frames = Vec::new();
        let mut judged = None;
        // The failure of a screen that the child may still be at work on, and that screen's offset.
        let mut suspicion: Option<(Cause, u64)> = None;
        loop {
            let sighting = sightings.recv();
            let sighting = sighting.map_err(|error| Cause::failed("observing the child", error))?;
            let Sighting { shown, after } = match (sighting, &suspicion) {
                (Err(Cause::Timeout(_)), Some((failure, _))) => return Err(failure.clone()),
                (sighting, _) => sighting?,
            };
            self.call.may_go_on()?;
            frames.extend(self.follower.advance(shown.offset)?);
            let has_frames = shown.has_finished_frames && !frames.is_empty();
            if shown.has_finished_frames {
                frames
                    .drain(..)
                    .try_for_each(|frame| self.check(frame, after))?;
            }
            if shown.is_finished && judged.replace(shown.offset) != Some(shown.offset) {
                frames.clear();
                self.check(self.follower.screen(), after)?;
            }
            if after >= duration && (has_frames || judged == Some(shown.offset)) {
                return Ok(());
            }
            // A child that never sleeps may have finished its screen long ago. If that passes, all is well.
            if after >= overtime && suspicion.as_ref().is_none_or(|it| it.1 != shown.offset) {
                match self.check(self.follower.screen(), after) {
                    Ok(()) => return Ok(()),
                    Err(failure) => suspicion = Some((failure, shown.offset)),
                }
            }
        }
    }

    fn check(&mut self, screen: Screen, after: Duration) -> Result<(), Cause> {
        // The check may panic, and the report then shows the screen that it was given.
        let screen = look::give(self.call, screen);
        if (self.passes)(&screen) {
            Ok(())
        } else {
            let screen = Arc::new(screen);
            Err(Cause::Changed { screen, after })
        }
    }
}
