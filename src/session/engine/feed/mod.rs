//! The feed: owns what the child has written, and how it ended.
//!
//! The reader thread takes output in as it comes, and a call that must be current drains it too.
//! Every read happens under the feed's lock, so bytes enter the history in order whoever reads.

mod guards;
mod silences;
mod update_timer;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitStatus;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{io, mem};

pub(crate) use guards::Hold;
use guards::{Held, Pause};
use parking_lot::{Condvar, Mutex, MutexGuard};
use silences::Silences;
use update_timer::UpdateTimer;

use super::intake::Intake;
use super::journal::Journal;
use super::keyboard::Keyboard;
use super::settings::Settings;
use crate::cause::Cause;
use crate::output::{Form, Output, Outputs, Stream};
use crate::pty::{Backend, Deadline, Source};
use crate::spec::Spec;

/// How far past a full history a drain may read. It is more than the OS holds of a terminal's output.
const DRAIN_ALLOWANCE: u64 = 256 << 10;
/// ConPTY sends the parts of one frame closer together than this.
const CONPTY_SILENCE: Duration = Duration::from_millis(50);

pub(crate) struct Feed {
    backend: Arc<Backend>,
    intake: Intake,
    keyboard: Arc<Keyboard>,
    journal: Arc<Journal>,
    state: Mutex<State>,
    /// For waiters: `News::changes` has moved.
    changed: Condvar,
    /// For waiters that output need not wake: `News::alarms` has moved.
    alarmed: Condvar,
    /// For the reader thread: it may be able to go on.
    unblocked: Condvar,
}

struct State {
    outputs: Outputs,
    buffer: Vec<u8>,
    /// In the child's time, as are the silences.
    last_output: Option<Instant>,
    silences: Silences,
    update_timer: UpdateTimer,
    news: News,
    holds: Vec<Held>,
    /// The latest value of `News::changes` that a call has slept on, and how many calls wait for an alarm. The
    /// intake uses both to pace shaken output.
    awaited: Option<u64>,
    alarm_waiters: usize,
    paused: bool,
    closing: bool,
}

/// How far things had got at one moment. A waiter takes this before it looks, so that it cannot
/// sleep through what happens next.
#[derive(Clone, Default)]
pub(crate) struct News {
    /// Goes up with output, a resize, the timeout of an update, room in the history and each alarm.
    changes: u64,
    /// Goes up at the end, and when a wait is cancelled.
    alarms: u64,
    /// Why no more output will come. An exit is set only once all the output is in.
    pub(crate) end: Option<Cause>,
    /// The test has closed the terminal. The pipes and the child may go on.
    is_terminal_closed: bool,
}

impl News {
    pub(crate) fn is_closed(&self, source: Source) -> bool {
        self.is_terminal_closed && source == Source::Terminal
    }

    /// Why no more output will come from this source.
    pub(crate) fn end_of(&self, source: Source) -> Option<Cause> {
        let closed = self.is_closed(source).then_some(Cause::TerminalClosed);
        closed.or_else(|| self.end.clone())
    }
}

/// How much each source may still hold of what was written before a drain began.
pub(crate) struct Backlog([usize; 3]);

impl Backlog {
    pub(crate) fn new() -> Self {
        Self(Source::ALL.map(Source::capacity))
    }

    /// For a child that has ended. ConPTY's queue has no limit while the console closes, but it then
    /// stops growing.
    fn after_exit() -> Self {
        if cfg!(windows) {
            Self([usize::MAX; 3])
        } else {
            Self::new()
        }
    }
}

impl Feed {
    pub(super) fn new(
        spec: &Spec,
        settings: &Settings,
        backend: Arc<Backend>,
        keyboard: Arc<Keyboard>,
        journal: Arc<Journal>,
    ) -> Arc<Self> {
        let state = |feed: &Weak<Self>| State {
            outputs: Outputs::new(spec),
            buffer: vec![0; 8192],
            last_output: None,
            silences: Silences::default(),
            update_timer: UpdateTimer::new(feed.clone(), settings.limits.update),
            news: News::default(),
            holds: Vec::new(),
            awaited: None,
            alarm_waiters: 0,
            paused: false,
            closing: false,
        };
        Arc::new_cyclic(|feed| Self {
            intake: Intake::new(backend.clone(), settings.shake),
            backend,
            keyboard,
            journal,
            state: Mutex::new(state(feed)),
            changed: Condvar::new(),
            alarmed: Condvar::new(),
            unblocked: Condvar::new(),
        })
    }

    /// Looks at the output. Reading waits meanwhile, so `look` should copy rather than search.
    pub(crate) fn with<T>(&self, look: impl FnOnce(&Outputs) -> T) -> T {
        look(&self.state.lock().outputs)
    }

    /// The same for the terminal's output alone.
    pub(crate) fn with_terminal<T>(&self, look: impl FnOnce(&Output) -> T) -> T {
        self.with(|outputs| look(&outputs[Source::Terminal]))
    }

    /// Changes how the terminal takes further output, and wakes the waiters.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Output) -> T) -> T {
        let mut state = self.state.lock();
        state.news.changes += 1;
        self.changed.notify_all();
        change(&mut state.outputs[Source::Terminal])
    }

    pub(crate) fn news(&self) -> News {
        self.state.lock().news.clone()
    }

    pub(crate) fn has_changed_since(&self, seen: &News) -> bool {
        self.state.lock().news.changes != seen.changes
    }

    pub(crate) fn status(&self) -> Option<ExitStatus> {
        match self.state.lock().news.end {
            Some(Cause::Exited(status)) => Some(status),
            _ => None,
        }
    }

    pub(crate) fn last_output(&self) -> Option<Instant> {
        self.state.lock().last_output
    }

    /// The first raw offset after `from` at which the terminal has lately been silent for this long.
    pub(crate) fn silence_after(&self, from: u64, length: Duration) -> Option<u64> {
        self.state.lock().silences.next(from, length)
    }

    pub(crate) fn await_change(&self, seen: &News, deadline: Deadline) {
        let mut state = self.state.lock();
        state.awaited = state.awaited.max(Some(seen.changes));
        while state.news.changes == seen.changes && deadline.wait(&self.changed, &mut state) {}
    }

    pub(crate) fn await_alarm(&self, seen: &News, deadline: Deadline) {
        let mut state = self.state.lock();
        state.alarm_waiters += 1;
        while state.news.alarms == seen.alarms && deadline.wait(&self.alarmed, &mut state) {}
        state.alarm_waiters -= 1;
    }

    /// Wakes every waiter.
    pub(crate) fn alarm(&self) {
        self.wake_all(&mut self.state.lock());
    }

    fn wake_all(&self, state: &mut State) {
        state.news.changes += 1;
        state.news.alarms += 1;
        self.changed.notify_all();
        self.alarmed.notify_all();
        self.unblocked.notify_one();
    }

    /// Ends the feed, unless it has ended already.
    pub(crate) fn end(&self, cause: Cause) -> Cause {
        let mut state = self.state.lock();
        state.news.end.get_or_insert_with(|| cause.clone());
        self.wake_all(&mut state);
        cause
    }

    /// Does work that could leave the session's state half changed. If it fails or panics, the feed
    /// ends, so that every wait reports that.
    pub(crate) fn guard<T>(
        &self,
        what: &'static str,
        work: impl FnOnce() -> io::Result<T>,
    ) -> Result<T, Cause> {
        match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(self.end(Cause::failed(what, error))),
            Err(panic) => Err(self.end(Cause::failed(what, panic_text(&*panic)))),
        }
    }

    /// Keeps the history of a stream from an offset on, until the hold is dropped. Once the history is
    /// full, that holds the child up, as a slow terminal would.
    pub(crate) fn hold(self: &Arc<Self>, stream: Stream, from: u64) -> Hold {
        Hold::new(self, stream, from)
    }

    #[cfg(all(test, unix))]
    pub(crate) fn hold_count(&self) -> usize {
        self.state.lock().holds.len()
    }

    /// Takes in what is there, and then nothing until the pause is dropped.
    pub(super) fn pause(&self) -> Result<Pause<'_>, Cause> {
        self.drain(&mut Backlog::new())?;
        Ok(Pause::new(self))
    }

    /// Takes in what the child has already written. It gives `false` if a pause or a full history
    /// stopped it short, and can then go on after the next change.
    pub(crate) fn drain(&self, backlog: &mut Backlog) -> Result<bool, Cause> {
        let complete = self.guard("reading the child's output", || {
            let mut state = self.state.lock();
            match &state.news.end {
                None => {}
                Some(Cause::Exited(_)) => return Ok(Ok(true)),
                Some(fault) => return Ok(Err(fault.clone())),
            }
            let at_once = Deadline::after(Duration::ZERO);
            let ended = self.backend.await_output(at_once)?.ended;
            if ended {
                // An earlier part of this drain may have been before the child's last words.
                *backlog = Backlog::after_exit();
            }
            let complete = self.read_backlog(&mut state, backlog)?;
            if ended && complete {
                self.note_exit(&mut state)?;
            }
            Ok(Ok(complete))
        });
        self.changed.notify_all();
        complete?
    }

    /// Drains, and closes the terminal before anything else can read. It gives `false`, and leaves the
    /// terminal open, where `drain` would stop short.
    pub(crate) fn close_terminal(&self, backlog: &mut Backlog) -> Result<bool, Cause> {
        self.guard("closing the terminal", || {
            let mut state = self.state.lock();
            if state.news.is_terminal_closed {
                return Ok(true);
            } else if state.news.end.is_none() && !self.read_backlog(&mut state, backlog)? {
                self.changed.notify_all();
                return Ok(false);
            }
            self.backend.close_terminal()?;
            self.finish(&mut state, Source::Terminal);
            state.news.is_terminal_closed = true;
            self.wake_all(&mut state);
            Ok(true)
        })
    }

    /// Tells whether all that the child has written is taken in. It drains, unless output is being
    /// shaken, which that would undo.
    pub(crate) fn is_current(&self) -> Result<bool, Cause> {
        let state = self.state.lock();
        let shaken = self.intake.is_shaken_out();
        let shaken = shaken.filter(|_| state.news.end.is_none());
        drop(state);
        shaken.map_or_else(|| self.drain(&mut Backlog::new()), Ok)
    }

    /// The reader thread. `draw` draws some of the screen towards a raw offset that is about to be
    /// cut from the history, and tells whether it got there.
    pub(super) fn read_to_end(&self, draw: impl Fn(u64) -> bool) {
        let mut last_words = Backlog::after_exit();
        let mut silence = Deadline::NEVER;
        let _ = self.guard("reading the child's output", || {
            loop {
                let is_awaited = || self.state.lock().is_awaited();
                let ready = self.intake.await_output(silence, is_awaited)?;
                let mut state = self.state.lock();
                self.make_room(&mut state, &draw);
                if state.news.end.is_some() {
                    return Ok(());
                } else if ready.ended && self.read_backlog(&mut state, &mut last_words)? {
                    return self.note_exit(&mut state);
                }
                for source in Source::ALL {
                    if ready.has(source) && !ready.ended {
                        let count = self.intake.read_piece(source, &mut state.buffer)?;
                        self.take_in(&mut state, source, count)?;
                    }
                }
                silence = self.note_silence(&mut state, ready.has(Source::Terminal));
                // Unlocked first, or a waiter would wake only to wait for the lock.
                drop(state);
                self.changed.notify_all();
            }
        });
        let timer = self.state.lock().update_timer.take_thread();
        timer.map(JoinHandle::join);
    }

    /// Lets through the text that is held back for ConPTY's sake, once the terminal has been silent for
    /// long enough. Until then, it tells when that will be.
    fn note_silence(&self, state: &mut State, had_output: bool) -> Deadline {
        let output = &mut state.outputs[Source::Terminal];
        let Some(last) = state.last_output.filter(|_| output.awaits_silence()) else {
            return Deadline::NEVER;
        };
        let due = Deadline::at(last, CONPTY_SILENCE);
        if had_output || !due.has_passed() {
            return due;
        }
        let before = output.ends();
        output.note_silence();
        self.journal.output(output, before);
        state.news.changes += 1;
        Deadline::NEVER
    }

    fn read_backlog(&self, state: &mut State, backlog: &mut Backlog) -> io::Result<bool> {
        for (source, left) in Source::ALL.into_iter().zip(&mut backlog.0) {
            while *left > 0 {
                let is_full = state.outputs[source].is_overfull(DRAIN_ALLOWANCE);
                if !state.closing && (state.paused || is_full) {
                    return Ok(false);
                }
                let count = self.intake.read(source, &mut state.buffer)?;
                self.take_in(state, source, count)?;
                *left = match count {
                    0 => 0,
                    _ => left.saturating_sub(count),
                };
            }
        }
        Ok(true)
    }

    /// Adds the first `count` bytes of the buffer to the source's output, unless that is closed.
    fn take_in(&self, state: &mut State, source: Source, count: usize) -> io::Result<()> {
        if count > 0 && !state.news.is_closed(source) {
            let now = self.backend.stopwatch().now();
            let last = state.last_output.replace(now);
            state.news.changes += 1;
            let output = &mut state.outputs[source];
            if let Some(last) = last.filter(|_| source == Source::Terminal) {
                state.silences.add(output.whole_until(), now - last);
            }
            let before = output.ends();
            #[cfg(windows)]
            if self.backend.passes_output_through() {
                output.expect_no_repaints();
            }
            output.push(&state.buffer[..count]);
            if source == Source::Terminal {
                self.journal.output(output, before);
                self.keyboard
                    .reply(mem::take(&mut output.view.terminal.queries.pending))?;
                state.update_timer.follow(output.updates.open())?;
            }
        }
        Ok(())
    }

    /// Lets through what was held back for the sake of output that will now never come.
    fn finish(&self, state: &mut State, source: Source) {
        let output = &mut state.outputs[source];
        let before = output.ends();
        output.finish();
        if source == Source::Terminal {
            self.journal.output(output, before);
        }
    }

    fn note_exit(&self, state: &mut State) -> io::Result<()> {
        for source in Source::ALL {
            self.finish(state, source);
        }
        let status = self.backend.status()?;
        let status = status.ok_or_else(|| io::Error::other("it has no exit status"))?;
        state.news.end = Some(Cause::Exited(status));
        self.wake_all(state);
        Ok(())
    }

    /// Waits out a pause, and cuts a full history once no hold needs what goes.
    fn make_room(&self, state: &mut MutexGuard<'_, State>, draw: impl Fn(u64) -> bool) {
        while state.is_blocked() {
            let terminal = &state.outputs[Source::Terminal];
            let mut is_drawn = true;
            if terminal.is_overfull(0) && !state.paused && !state.closing {
                let until = terminal.cut_point(Form::Raw);
                is_drawn = MutexGuard::unlocked(state, || draw(until));
            }
            state.cut();
            self.changed.notify_all();
            if state.closing {
                return;
            } else if is_drawn && state.is_blocked() {
                self.unblocked.wait(state);
            }
        }
    }

    /// From now on nothing holds the child up, since a child that cannot write cannot finish.
    pub(crate) fn begin_closing(&self) {
        self.intake.stop_shaking();
        self.state.lock().closing = true;
        self.unblocked.notify_one();
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.state.lock().closing
    }

    /// Waits for the child to exit. If reading has failed, its output is thrown away meanwhile.
    pub(crate) fn await_exit(&self, deadline: Deadline) {
        let mut state = self.state.lock();
        while state.news.end.is_none() && deadline.wait(&self.alarmed, &mut state) {}
        drop(state);
        let has_more = || matches!(self.backend.await_output(deadline), Ok(it) if !it.ended);
        while self.status().is_none() && !deadline.has_passed() && has_more() {
            for source in Source::ALL {
                let _ = self.backend.read(source, &mut [0; 4096]);
            }
        }
    }
}

impl State {
    fn is_awaited(&self) -> bool {
        self.closing || self.alarm_waiters > 0 || self.awaited == Some(self.news.changes)
    }

    fn is_blocked(&self) -> bool {
        let is_full = self.outputs[Source::Terminal].is_overfull(0)
            || self.outputs[Source::Stdout].is_overfull(0)
            || self.outputs[Source::Stderr].is_overfull(0);
        self.news.end.is_none() && (self.paused || is_full)
    }

    fn cut(&mut self) {
        for source in Source::ALL {
            self.outputs[source].cut(|form| {
                let holds = self.holds.iter();
                let holds = holds.filter(|held| held.stream == Stream { source, form });
                let held = holds.map(|held| held.from).min();
                held.filter(|_| !self.closing).unwrap_or(u64::MAX)
            });
        }
        self.news.changes += 1;
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> String {
    format!("expectty panicked: {}", crate::panics::message(panic))
}
