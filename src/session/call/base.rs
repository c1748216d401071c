//! `Call`: one deadline, and one entry in the step log.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::explain::explain;
use super::reader::Reader;
use super::worker;
use crate::cause::Cause;
use crate::error::{Error, ErrorKind, Result};
use crate::output::Stream;
use crate::pty::{Backend, Deadline, Source};
use crate::report::{Extent, Failure, Outcome, Step, Taken};
use crate::session::engine::{Engine, Feed, Journal, Painter};
use crate::turn::{Dialogue, Limits, Observation, Reason, Setting};

/// How long a call may go on looking at output that had arrived by its deadline.
const LAST_LOOK: Duration = Duration::from_millis(200);

/// One call on a view, from its start to its entry in the step log.
pub(crate) struct Call {
    reader: Reader,
    step: Step,
    /// In the child's time.
    began: Instant,
    deadline: Deadline,
    pub(super) cancelled: AtomicBool,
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

    pub(super) fn has_passed_on_clock(&self, deadline: Deadline) -> bool {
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
