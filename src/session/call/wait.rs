//! The one loop in which every wait runs.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::base::Call;
use super::pacer::Pacer;
use super::probe::{Pauses, Probe};
use crate::cause::Cause;
use crate::pty::{ClockFault, Deadline};
use crate::report::Extent;
use crate::session::engine::{Backlog, Engine, News};
use crate::turn::Observation;

/// The gaps between the checks of whether a wait in lockstep has become hopeless grow from the first of these
/// to the second.
const FIRST_CHECK: Duration = Duration::from_millis(2);
const LONGEST_CHECK: Duration = Duration::from_millis(100);

impl Call {
    /// Asks `probe` until it is done. Before the wait fails for the child's end or for the deadline,
    /// the probe has one look at all that the child had written by then.
    pub(crate) fn wait<T>(
        &self,
        mut probe: impl FnMut() -> Result<Probe<T>, Cause>,
    ) -> Result<T, Cause> {
        self.wait_unless(None, |_| probe())
    }

    /// Like `wait`, and also fails once `is_stuck` says that the child can do nothing more. The probe is
    /// told when a look is its last.
    pub(super) fn wait_unless<T>(
        &self,
        is_stuck: Option<&mut dyn FnMut() -> Result<bool, Cause>>,
        mut probe: impl FnMut(bool) -> Result<Probe<T>, Cause>,
    ) -> Result<T, Cause> {
        let mut value = None;
        self.repeat(is_stuck, &mut |is_last| {
            Ok(probe(is_last)?.leave_in(&mut value))
        })?;
        Ok(value.expect("the probe was done"))
    }

    /// The loop is not generic, so that it is compiled once.
    fn repeat(
        &self,
        mut is_stuck: Option<&mut dyn FnMut() -> Result<bool, Cause>>,
        probe: &mut dyn FnMut(bool) -> Result<Probe<()>, Cause>,
    ) -> Result<(), Cause> {
        let Engine { feed, observer, .. } = self.engine();
        let mut pauses = Pauses::default();
        let mut pacer = Pacer::new(self.engine(), self.deadline().on_clock);
        let mut check_gap = FIRST_CHECK;
        let mut next_check = match is_stuck {
            Some(_) => Deadline::after(FIRST_CHECK),
            None => Deadline::NEVER,
        };
        // Most waits end in their first round, which therefore observes nothing.
        let mut seen: Option<Observation> = None;
        loop {
            let is_late = self.deadline().has_passed();
            if is_late {
                // On a busy machine the reader thread may not have run yet.
                feed.drain(&mut Backlog::new())?;
            }
            let mut is_hopeless = false;
            let may_jump = seen.as_ref().is_some_and(|it| it.is_asleep);
            if let Some(is_stuck) = is_stuck
                .as_mut()
                .filter(|_| may_jump || next_check.has_passed())
            {
                is_hopeless = is_stuck()?;
                check_gap = (2 * check_gap).min(LONGEST_CHECK);
                next_check = Deadline::after(check_gap);
            }
            let news = feed.news();
            let is_closed = news.is_closed(self.reader().stream().source);
            let is_out_of_time = may_jump && self.has_passed_on_clock(self.deadline());
            let next =
                probe(is_late || is_out_of_time || is_hopeless || is_closed || news.end.is_some());
            // A wait within the probe that has observed nothing leaves this round's observation in place.
            if seen.is_some() {
                *self.observed.lock() = None;
            }
            self.check_clock()?;
            let next = match (next?, &news.end) {
                (Probe::Done(()), _) => return Ok(()),
                _ if self.cancelled.load(Ordering::Relaxed) => return Err(Cause::Cancelled),
                (next, _)
                    if is_closed
                        && !matches!(
                            next,
                            Probe::AfterExit | Probe::AfterRoom | Probe::Leap(_)
                        ) =>
                {
                    return Err(Cause::TerminalClosed);
                }
                (_, Some(end)) => return Err(end.clone()),
                _ if is_hopeless => return Err(Cause::Idle),
                (next, _) if is_late || (is_out_of_time && !matches!(next, Probe::Owed(_))) => {
                    return Err(Cause::TIMEOUT);
                }
                (next, _) => next,
            };
            let until = self.deadline().min(next_check);
            match &mut pacer {
                None => self.pause(&next, &news, until, &mut pauses)?,
                Some(pacer) => {
                    let pause = seen.map_or(Duration::ZERO, |seen| pacer.pass(&seen, &next));
                    let until = Deadline::after(pause).min(until);
                    match next {
                        Probe::AfterReading | Probe::At(_) => {
                            self.pause(&next, &news, until, &mut pauses)?
                        }
                        _ => feed.await_change(&news, until),
                    }
                    seen = Some(observer.observe()?);
                    self.observed.lock().clone_from(&seen);
                }
            }
        }
    }

    /// Lets real time pass until the probe should look again.
    fn pause(
        &self,
        next: &Probe<()>,
        news: &News,
        until: Deadline,
        pauses: &mut Pauses,
    ) -> Result<(), Cause> {
        let Engine { feed, backend, .. } = self.engine();
        match *next {
            Probe::Done(_) => {}
            Probe::AfterOutput | Probe::AfterRoom => feed.await_change(news, until),
            Probe::AfterOutputOr(moment) => feed.await_change(news, moment.min(until)),
            Probe::AfterExit => feed.await_alarm(news, until),
            Probe::AfterReading => backend
                .await_writable(until)
                .map_err(|error| Cause::failed("waiting for the terminal", error))?,
            Probe::At(moment) => feed.await_alarm(news, moment.min(until)),
            Probe::Soon => feed.await_alarm(news, Deadline::after(pauses.next()).min(until)),
            Probe::Until(moment) | Probe::Owed(moment) | Probe::Leap(moment) => {
                feed.await_alarm(news, Deadline::at(moment, Duration::ZERO).min(until));
            }
        }
        Ok(())
    }

    /// Fails if there is a virtual clock, and it no longer holds.
    fn check_clock(&self) -> Result<(), Cause> {
        match self.backend().clock().and_then(|clock| clock.fault()) {
            None => Ok(()),
            Some(ClockFault::Refused(why)) => Err(Cause::ClockDoesNotHold(why)),
            Some(ClockFault::Failed(error)) => {
                Err(Cause::failed("the virtual clock's tracer", error))
            }
        }
    }

    /// Takes in all that the child had written when this began.
    pub(crate) fn catch_up(&self) -> Result<(), Cause> {
        self.catch_up_making_room(|| {})
    }

    /// The same for a call that itself holds the history. `make_room` is called whenever that is full.
    pub(super) fn catch_up_making_room(&self, make_room: impl Fn()) -> Result<(), Cause> {
        let mut backlog = Backlog::new();
        self.wait(|| {
            let is_current = self.feed().drain(&mut backlog)?;
            if !is_current {
                make_room();
            }
            Ok(Probe::done_or(is_current, Probe::AfterRoom))
        })
    }

    /// `catch_up` for an immediate look. Under `EXPECTTY_SHAKE` it leaves output behind, as Windows can.
    pub(super) fn freshen(&self) -> Result<(), Cause> {
        let Engine { feed, settings, .. } = self.engine();
        match settings.shake {
            Some(_) => feed.is_current().map(drop)?,
            None => self.catch_up()?,
        }
        self.note_seen(feed.with(Extent::of));
        Ok(())
    }
}
