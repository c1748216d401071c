//! `Call`: one deadline, and the one loop in which every wait runs.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::explain::explain;
use super::pacer::Pacer;
use super::probe::{Pauses, Probe};
use super::reader::Reader;
use super::worker;
use crate::cause::Cause;
use crate::error::{Error, ErrorKind, Result};
use crate::output::Stream;
use crate::pty::{Backend, ClockFault, Deadline, Source};
use crate::report::{Extent, Failure, Outcome, Step, Taken};
use crate::session::engine::{Backlog, Engine, Feed, Journal, News, Painter};
use crate::turn::{Dialogue, Limits, Observation, Reason, Setting};

/// How long a call may go on looking at output that had arrived by its deadline.
const LAST_LOOK: Duration = Duration::from_millis(200);
/// The gaps between the checks of whether a wait in lockstep has become hopeless grow from the first of these
/// to the second.
const FIRST_CHECK: Duration = Duration::from_millis(2);
const LONGEST_CHECK: Duration = Duration::from_millis(100);

/// One call on a view, from its start to its entry in the step log.
pub(crate) struct Call {
    reader: Reader,
    step: Step,
    /// In the child's time.
    began: Instant,
    deadline: Deadline,
    cancelled: AtomicBool,
    /// Why its last wait could not fail before the timeout.
    hope: Mutex<Option<Reason>>,
    /// How far the output had come when it last observed the child or caught up with it.
    seen: Mutex<Option<Extent>>,
    /// Under a virtual clock, the observation that this round of its wait began with.
    pub(super) observed: Mutex<Option<Observation>>,
    /// What the step log will say of it if it passes.
    outcome: Mutex<Outcome>,
}

/// An error that the test has not been given yet, and never will be if its future is dropped.
pub(super) struct UntoldError {
    error: Error,
    /// It says how the child ended.
    names_end: bool,
}

impl UntoldError {
    pub(super) fn hand_over(self, engine: &Engine) -> Error {
        if self.names_end {
            engine.journal.note_end_told();
        }
        self.error
    }
}

/// Cancels a call that waits on another thread.
pub(super) struct CancelOnDrop<C: Deref<Target = Call>>(pub(super) C);

impl<C: Deref<Target = Call>> Drop for CancelOnDrop<C> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn deadline_after(engine: &Engine, duration: Duration) -> Deadline {
    let backend = &engine.backend;
    let now = backend.clock().map(|_| backend.stopwatch().now());
    Deadline::after(duration).and_on_clock(now.and_then(|now| now.checked_add(duration)))
}

impl Call {
    /// A call that shows in the live log. A `quiet` one does not.
    pub(crate) fn new(reader: &Reader, step: Step) -> Self {
        let journal = &reader.engine().journal;
        journal.log(|log, secrets| log.step(&step, secrets));
        Self::quiet(reader, step)
    }

    pub(crate) fn quiet(reader: &Reader, step: Step) -> Self {
        reader.engine().observer.dialogue().note_call();
        Self::part(
            reader.clone(),
            step,
            deadline_after(reader.engine(), reader.timeout()),
        )
    }

    fn part(reader: Reader, step: Step, deadline: Deadline) -> Self {
        Self {
            began: reader.engine().backend.stopwatch().now(),
            reader,
            step,
            deadline,
            cancelled: AtomicBool::new(false),
            hope: Mutex::default(),
            seen: Mutex::default(),
            observed: Mutex::default(),
            outcome: Mutex::default(),
        }
    }

    /// The same call with another deadline, for one part of its work.
    pub(crate) fn until(&self, deadline: Deadline) -> Self {
        Self::part(self.reader.clone(), self.step.clone(), deadline)
    }

    /// The same call under another setting.
    pub(super) fn with(&self, setting: Setting) -> Self {
        Self::part(self.reader.with(setting), self.step.clone(), self.deadline)
    }

    /// The same call on another stream.
    pub(super) fn on(&self, stream: Stream) -> Self {
        let reader = self.reader.branch(stream, None);
        Self::part(reader, self.step.clone(), self.deadline)
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.engine().settings.limits
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.reader.engine()
    }

    pub(crate) fn feed(&self) -> &Arc<Feed> {
        &self.engine().feed
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.engine().backend
    }

    pub(crate) fn painter(&self) -> &Painter {
        &self.engine().painter
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.engine().journal
    }

    pub(crate) fn dialogue(&self) -> MutexGuard<'_, Dialogue> {
        self.engine().observer.dialogue()
    }

    pub(crate) fn reader(&self) -> &Reader {
        &self.reader
    }

    pub(super) fn is_in_lockstep(&self) -> bool {
        self.reader.setting() == Setting::Lockstep
    }

    pub(super) fn step(&self) -> &Step {
        &self.step
    }

    pub(crate) fn deadline(&self) -> Deadline {
        self.deadline
    }

    /// When work on output that has already arrived must stop.
    pub(crate) fn last_moment(&self) -> Deadline {
        self.deadline.plus(LAST_LOOK)
    }

    /// The end of a wait that the call can do without: `limit` from now, or half its time if that is less.
    pub(super) fn soft_deadline(&self, limit: Duration) -> Deadline {
        let now = self.backend().stopwatch().now();
        let halfway = Deadline::after(self.deadline.remaining() / 2);
        let halfway = halfway.and_on_clock(self.deadline.on_clock.map(|end| now + (end - now) / 2));
        self.after(limit).min(halfway)
    }

    /// A deadline that holds in real time and in the child's.
    pub(crate) fn after(&self, duration: Duration) -> Deadline {
        deadline_after(self.engine(), duration)
    }

    /// Whether a deadline has passed in real time, or the child has done all that fell due by it.
    pub(super) fn has_passed(&self, deadline: Deadline) -> bool {
        deadline.has_passed() || self.has_passed_on_clock(deadline)
    }

    fn has_passed_on_clock(&self, deadline: Deadline) -> bool {
        (deadline.on_clock).is_some_and(|end| self.engine().observer.settled_time() >= end)
    }

    pub(super) fn halfway(&self) -> Deadline {
        self.soft_deadline(Duration::MAX)
    }

    /// Fails on a pipe's view, for a call that types or looks at the screen.
    pub(super) fn require_terminal(&self) -> Result<(), Cause> {
        match self.reader.stream().source {
            Source::Terminal => Ok(()),
            pipe => Err(Cause::OnPipe(pipe)),
        }
    }

    /// Whether this is a view of the terminal, and the test has closed that.
    pub(super) fn is_closed(&self) -> bool {
        let news = self.feed().news();
        news.is_closed(self.reader.stream().source)
    }

    pub(super) fn require_open(&self) -> Result<(), Cause> {
        if self.is_closed() {
            Err(Cause::TerminalClosed)
        } else {
            Ok(())
        }
    }

    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.feed().alarm();
    }

    /// For a probe whose one look has many parts: fails if it must stop between two of them.
    pub(crate) fn may_go_on(&self) -> Result<(), Cause> {
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Cause::Cancelled)
        } else if self.last_moment().has_passed() {
            Err(Cause::TIMEOUT)
        } else {
            Ok(())
        }
    }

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
        mut is_stuck: Option<&mut dyn FnMut() -> Result<bool, Cause>>,
        mut probe: impl FnMut(bool) -> Result<Probe<T>, Cause>,
    ) -> Result<T, Cause> {
        let Engine { feed, observer, .. } = self.engine();
        let mut pauses = Pauses::default();
        let mut pacer = Pacer::new(self.engine(), self.deadline.on_clock);
        let mut check_gap = FIRST_CHECK;
        let mut next_check = match is_stuck {
            Some(_) => Deadline::after(FIRST_CHECK),
            None => Deadline::NEVER,
        };
        // Most waits end in their first round, which therefore observes nothing.
        let mut seen: Option<Observation> = None;
        loop {
            let is_late = self.deadline.has_passed();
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
            let is_closed = news.is_closed(self.reader.stream().source);
            let is_out_of_time = may_jump && self.has_passed_on_clock(self.deadline);
            let next =
                probe(is_late || is_out_of_time || is_hopeless || is_closed || news.end.is_some());
            // A wait within the probe that has observed nothing leaves this round's observation in place.
            if seen.is_some() {
                *self.observed.lock() = None;
            }
            self.check_clock()?;
            let next = match (next?, &news.end) {
                (Probe::Done(value), _) => return Ok(value),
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
            let until = self.deadline.min(next_check);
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
    fn pause<T>(
        &self,
        next: &Probe<T>,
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

    pub(super) fn note_hope(&self, hope: Option<Reason>) {
        *self.hope.lock() = hope;
    }

    pub(super) fn note_outcome(&self, outcome: Outcome) {
        *self.outcome.lock() = outcome;
    }

    pub(super) fn note_seen(&self, extent: Extent) {
        *self.seen.lock() = Some(extent);
    }

    /// How far the output had come when an immediate look stopped waiting. It has seen all of that.
    pub(super) fn seen(&self) -> Extent {
        let seen = *self.seen.lock();
        seen.unwrap_or_else(|| self.feed().with(Extent::of))
    }

    /// Runs a search within the call's time.
    pub(super) fn bounded<T: Send + 'static>(
        &self,
        could_be_slow: bool,
        search: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Cause> {
        let outcome = worker::bounded(could_be_slow, self.last_moment(), search);
        outcome.map_err(|cause| match cause {
            Cause::Timeout(_) => cause,
            fault => self.feed().end(fault),
        })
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

    /// Does the call's work, and enters it in the step log.
    pub(crate) fn run<T>(self, work: impl FnOnce(&Self) -> Result<T, Cause>) -> Result<T> {
        let value = work(&self).map_err(|cause| self.fail(cause))?;
        self.pass();
        Ok(value)
    }

    /// Enters it in the step log as a call that has passed.
    pub(super) fn pass(&self) {
        let outcome = *self.outcome.lock();
        self.add_step(outcome);
    }

    fn add_step(&self, outcome: Outcome) {
        let taken = Taken {
            step: self.step.clone(),
            outcome,
            waited: self.backend().stopwatch().now() - self.began,
        };
        let seen_until = outcome.is_look().then(|| self.seen().whole_until);
        self.journal().add_step(taken, seen_until);
    }

    /// Like `run`, for a call that is in the step log only if it fails.
    pub(crate) fn look<T>(self, work: impl FnOnce(&Self) -> Result<T, Cause>) -> Result<T> {
        work(&self).map_err(|cause| self.fail(cause))
    }

    /// Gives the error, for a caller that passes it on to the test.
    pub(crate) fn fail(&self, cause: Cause) -> Error {
        self.report(cause).hand_over(self.engine())
    }

    pub(super) fn report(&self, cause: Cause) -> UntoldError {
        let Engine { journal, spec, .. } = self.engine();
        let kind = cause.kind();
        let hope = self.hope.lock().take();
        let failure = Failure {
            step: self.step.clone(),
            cause,
            timeout: self.reader.timeout(),
            hope: hope.filter(|_| kind == ErrorKind::Timeout),
        };
        if let Cause::Cancelled = failure.cause {
            return UntoldError {
                error: Error::new(kind, failure.headline(spec, &journal.all_secrets())),
                names_end: false,
            };
        }
        self.add_step(Outcome::Failed(kind));
        journal.log(|log, secrets| log.note(&failure.headline(spec, secrets)));
        let facts = explain(&self.reader, Some(&failure));
        let report = facts.to_string();
        (self.reader.on_failure.save_page)(self.engine(), &report, &facts);
        let names_end = facts.child.status.is_some();
        let error = Error::with_text(kind, report, facts.into_text());
        journal.add_error(&error);
        UntoldError { error, names_end }
    }
}
