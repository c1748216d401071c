//! `assert_stays`: judges each screen that the child finishes, for a time.
//!
//! Only an observation at the right moment tells that the child slept on a screen. So a thread of its own
//! observes, and the caller's thread draws and checks, however long those take. Under a virtual clock the child
//! waits for the check, so one thread does both.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use super::base::{Call, CancelOnDrop};
use super::probe::Probe;
use super::redraw::Follower;
use super::{look, turn};
use crate::cause::Cause;
use crate::pty::{Deadline, HORIZON};
use crate::screen::Screen;
use crate::turn::{FinishWatch, Finished, Purpose};

/// The pause between observations while the child is drawing a screen.
const WHILE_DRAWING: Duration = Duration::from_millis(1);
/// The same once it has finished. Output cuts this pause short. It has a limit only so that a stall of the
/// observing thread can be told from a silence of the child.
const WHILE_FINISHED: Duration = Duration::from_millis(10);
/// A virtual clock that goes at real pace stands while the child works, and so falls behind. It may lose this
/// many times the duration.
const MOST_LAG: u32 = 9;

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
    let mut deadline = call.deadline().plus(duration);
    if call.limits().has_clock {
        deadline = deadline
            .plus(duration.saturating_mul(MOST_LAG))
            .and_on_clock(deadline.on_clock);
    }
    let judging = call.until(deadline);
    let observing = call.until(deadline);
    let mut checker = ScreenChecker {
        call: &judging,
        follower: Follower::new(&judging, start)?,
        passes,
        duration,
        frames: Vec::new(),
        judged: None,
        suspicion: None,
    };
    let showing = FinishWatch::new(watch.seen().cloned());
    if call.limits().has_clock {
        let outcome = observe(&observing, showing, start, duration, |it| {
            checker.take_in(it)
        });
        return outcome.map_err(|cause| checker.explain(cause));
    }
    let (sender, sightings) = mpsc::channel();
    let send_all = move |call| {
        let send = |sighting| Ok(sender.send(Ok(sighting)).is_err());
        if let Err(cause) = observe(call, showing, start, duration, send) {
            let _ = sender.send(Err(cause));
        }
    };
    thread::scope(|scope| {
        // This ends the observing thread, also if the test's check panics.
        let _stop = CancelOnDrop(&observing);
        let thread = thread::Builder::new().name("expectty observer".into());
        thread
            .spawn_scoped(scope, || send_all(&observing))
            .map_err(|error| Cause::failed("starting a thread", error))?;
        checker.run(&sightings)
    })
}

/// Hands on each change, and after the duration every observation, until `is_last` has had enough.
fn observe(
    call: &Call,
    mut showing: FinishWatch,
    start: u64,
    duration: Duration,
    is_last: impl FnMut(Sighting) -> Result<bool, Cause>,
) -> Result<(), Cause> {
    let began = call.backend().stopwatch().now();
    let is_last = RefCell::new(is_last);
    let has_clock = call.limits().has_clock;
    let mut last = None;
    call.wait(|| {
        let after = call.engine().observer.settled_time() - began;
        // The checker holds the history, so it is told to draw on.
        call.catch_up_making_room(|| {
            let shown = Finished {
                offset: call.feed().with_terminal(|it| it.whole_until()),
                is_finished: false,
                has_finished_frames: false,
            };
            let _ = is_last.borrow_mut()(Sighting { shown, after });
        })?;
        let shown = showing.take_in(turn::glance(call)?);
        // The check itself, or another thread, may have moved a virtual clock on past some screens.
        let mut from = last.map_or(start, |it: Finished| it.offset);
        let next_sleep =
            |from| has_clock.then(|| call.feed().silence_after(from, Duration::from_nanos(1)))?;
        while let Some(offset) = next_sleep(from).filter(|&it| it < shown.offset) {
            let shown = Finished {
                offset,
                is_finished: true,
                has_finished_frames: false,
            };
            is_last.borrow_mut()(Sighting { shown, after })?;
            from = offset;
        }
        let is_news = last.replace(shown) != Some(shown) || after >= duration;
        let left = duration.saturating_sub(after);
        Ok(
            if is_news && is_last.borrow_mut()(Sighting { shown, after })? {
                Probe::Done(())
            } else if has_clock && !left.is_zero() {
                Probe::Until(began + duration.min(HORIZON))
            } else if has_clock {
                Probe::Soon
            } else if shown.is_finished && !left.is_zero() {
                Probe::AfterOutputOr(Deadline::after(WHILE_FINISHED.min(left)))
            } else {
                Probe::At(Deadline::after(WHILE_DRAWING))
            },
        )
    })
}

struct ScreenChecker<'a, F> {
    call: &'a Call,
    follower: Follower<'a>,
    passes: F,
    duration: Duration,
    /// The frames since the last finished screen.
    frames: Vec<Screen>,
    /// The offset of the last finished screen.
    judged: Option<u64>,
    /// The failure of a screen that the child may still be at work on, and that screen's offset.
    suspicion: Option<(Cause, u64)>,
}

impl<F: FnMut(&Screen) -> bool> ScreenChecker<'_, F> {
    fn run(&mut self, sightings: &Receiver<Result<Sighting, Cause>>) -> Result<(), Cause> {
        loop {
            let sighting = sightings.recv();
            let sighting = sighting.map_err(|error| Cause::failed("observing the child", error))?;
            if self.take_in(sighting.map_err(|cause| self.explain(cause))?)? {
                return Ok(());
            }
        }
    }

    /// At a timeout, a screen that was still in doubt counts as finished.
    fn explain(&self, cause: Cause) -> Cause {
        match (cause, &self.suspicion) {
            (Cause::Timeout(_), Some((failure, _))) => failure.clone(),
            (cause, _) => cause,
        }
    }

    /// Tells whether the call has passed. It goes on past the duration until a screen has been judged, since it
    /// must not pass without judging any.
    fn take_in(&mut self, Sighting { shown, after }: Sighting) -> Result<bool, Cause> {
        self.call.may_go_on()?;
        self.frames.extend(self.follower.advance(shown.offset)?);
        let has_frames = shown.has_finished_frames && !self.frames.is_empty();
        if shown.has_finished_frames {
            for frame in std::mem::take(&mut self.frames) {
                self.check(frame, after)?;
            }
        }
        if shown.is_finished && self.judged.replace(shown.offset) != Some(shown.offset) {
            self.frames.clear();
            self.check(self.follower.screen(), after)?;
        }
        if after >= self.duration && (has_frames || self.judged == Some(shown.offset)) {
            return Ok(true);
        }
        // A child that never sleeps may have finished its screen long ago. If that passes, all is well.
        let overtime = self.duration.saturating_add(self.call.limits().half_second);
        if after >= overtime
            && self
                .suspicion
                .as_ref()
                .is_none_or(|it| it.1 != shown.offset)
        {
            match self.check(self.follower.screen(), after) {
                Ok(()) => return Ok(true),
                Err(failure) => self.suspicion = Some((failure, shown.offset)),
            }
        }
        Ok(false)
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
