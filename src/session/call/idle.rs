//! Waits for what the child is doing: until it is asleep, listens or is idle.

use std::time::{Duration, Instant};

use super::wait::{Call, Probe};
use crate::cause::{Cause, Delay, Obstacle};
use crate::pty::{Deadline, Timer};
use crate::screen::Screen;
use crate::session::engine::Observation;

/// A timer that fires within this is taken for part of the answer to the last key.
const SHORT_TIMER: Duration = Duration::from_millis(120);
/// Where the system does not show what the child waits for, a screen that stays the same for this
/// long, times the timeout scale, passes for idle.
pub(super) const STILLNESS: Duration = Duration::from_millis(100);
/// How long a call waits for a child that may never stop working.
pub(super) const PATIENCE: Duration = Duration::from_millis(500);

/// In lockstep waits until the child is idle, and otherwise only takes in what it has written.
pub(crate) fn before_look(call: &Call) -> Result<(), Cause> {
    match call.engine().spec.lockstep {
        true => idle(call).map(drop),
        false => call.freshen(),
    }
}

pub(crate) fn idle(call: &Call) -> Result<Screen, Cause> {
    let mut stillness = Stillness::default();
    let outcome = call.wait(|| stillness.look(call, &call.engine().observe()?));
    outcome.map_err(|cause| cause.or_delay(stillness.delay()))
}

/// Gives the child a moment to become idle, and gives its screen if it does.
pub(super) fn idle_soon(call: &Call) -> Option<Screen> {
    let limit = call.patience(call.engine().settings.scaled(PATIENCE));
    idle(&call.until(limit)).ok()
}

/// Waits until the child is listening.
pub(super) fn listening(call: &Call) -> Result<(), Cause> {
    let (engine, mut stillness) = (call.engine(), Stillness::default());
    // Where that cannot be seen it has to be idle, unless it animates and so never is.
    let animation = Deadline::after(engine.settings.scaled(PATIENCE));
    let outcome = call.wait(|| {
        let seen = engine.observe()?;
        if seen.is_listening() || (seen.may_be_listening() && animation.has_passed()) {
            return Ok(Probe::Done(()));
        }
        Ok(stillness.look(call, &seen)?.map(drop))
    });
    outcome.map_err(|cause| cause.or_delay(stillness.delay()))
}

/// Gives the child a moment to finish what it is doing, and with `reading`, to read its input.
pub(super) fn asleep(call: &Call, reading: bool) -> Result<Observation, Cause> {
    let limit = call.patience(PATIENCE);
    call.wait(|| {
        let seen = call.engine().observe()?;
        let is_done = seen.is_asleep && (seen.has_read_all || !reading);
        Ok(
            Probe::poll(is_done || limit.has_passed() || call.engine().backend.has_exited())
                .map(|()| seen),
        )
    })
}

/// Follows the child from look to look, until its screen has been still for long enough.
#[derive(Default)]
pub(super) struct Stillness {
    spell: Option<Spell>,
    /// When it was last seen waiting, if it has not been seen doing anything else since.
    waiting_at: Option<Instant>,
    last_delay: Option<Delay>,
}

/// A time in which the screen has not changed.
struct Spell {
    screen: Screen,
    /// Only time spent waiting counts, or a busy machine could use it all up.
    length: Duration,
    /// The short timers that were running when it began.
    timers: Vec<Timer>,
}

impl Stillness {
    /// Gives the screen if the child is idle, or has ended.
    pub(super) fn look(&mut self, call: &Call, seen: &Observation) -> Result<Probe<Screen>, Cause> {
        let (engine, activity) = (call.engine(), &seen.activity);
        if engine.feed.status().is_some() {
            return Ok(Probe::Done(
                engine.painter.frame(call.last_moment())?.screen,
            ));
        } else if engine.backend.has_exited() {
            return Ok(Probe::AfterExit);
        } else if !seen.seems_to_listen() {
            self.waiting_at = None;
            self.note(
                seen,
                if seen.has_read_all {
                    Obstacle::Activity
                } else {
                    Obstacle::UnreadInput
                },
            );
            return Ok(Probe::Soon);
        }
        let frame = engine.painter.frame(call.last_moment())?;
        if engine.feed.has_changed_since(&seen.news) {
            return Ok(Probe::Soon);
        }
        let timers = activity
            .timers
            .iter()
            .filter(|timer| timer.at_most <= SHORT_TIMER);
        let timers: Vec<_> = timers.cloned().collect();
        if seen.is_listening() && timers.is_empty() {
            return Ok(Probe::Done(frame.screen));
        }
        let (now, needed) = match seen.is_listening() {
            true => (Instant::now(), SHORT_TIMER),
            false => (Instant::now(), engine.settings.scaled(STILLNESS)),
        };
        let waited = self
            .waiting_at
            .replace(now)
            .map_or(Duration::ZERO, |then| now - then);
        self.note(seen, Obstacle::Screen);
        match &mut self.spell {
            Some(spell) if spell.screen == frame.screen => {
                spell.length += waited;
                if spell.length >= needed
                    && spell.timers.iter().all(|timer| !activity.is_pending(timer))
                {
                    return Ok(Probe::Done(frame.screen));
                }
            }
            _ => {
                self.spell = Some(Spell {
                    screen: frame.screen,
                    length: Duration::ZERO,
                    timers,
                })
            }
        }
        Ok(Probe::Soon)
    }

    fn note(&mut self, seen: &Observation, obstacle: Obstacle) {
        // A child that animates is caught at work now and then, which is not the news.
        let animates = self.spell.is_some() && !seen.is_asleep;
        if !animates || self.last_delay.is_none() {
            self.last_delay = Some(Delay::NotIdle(obstacle, seen.activity.clone()));
        }
    }

    fn delay(self) -> Delay {
        self.last_delay.unwrap_or(Delay::Aim)
    }
}
