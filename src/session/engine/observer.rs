//! The observer: looks at the child's threads, and owns the dialogue that it learns from them.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::clock_watch::ClockWatch;
use super::feed::{Backlog, Feed};
use super::keyboard::Keyboard;
use super::settings::{Idleness, Settings};
use crate::cause::Cause;
use crate::output::Form;
use crate::pty::{Activity, Backend, Doing, Source};
use crate::report::ClockFacts;
use crate::turn::{Dialogue, Observation};

pub(crate) struct Observer {
    backend: Arc<Backend>,
    keyboard: Arc<Keyboard>,
    feed: Arc<Feed>,
    hides_waits: bool,
    dialogue: Mutex<Dialogue>,
    /// It is there under a virtual clock.
    clock_watch: Option<Mutex<ClockWatch>>,
}

impl Observer {
    pub(super) fn new(
        settings: &Settings,
        backend: Arc<Backend>,
        keyboard: Arc<Keyboard>,
        feed: Arc<Feed>,
    ) -> Self {
        let started = backend.stopwatch().started;
        let mut dialogue = Dialogue::new(settings.limits);
        dialogue.note_input_time(started);
        let has_clock = backend.clock().is_some();
        Self {
            backend,
            keyboard,
            feed,
            // A virtual clock cannot do without the waits.
            hides_waits: settings.idleness == Idleness::Timed && !has_clock,
            dialogue: Mutex::new(dialogue),
            clock_watch: has_clock.then(|| Mutex::new(ClockWatch::new(&settings.limits, started))),
        }
    }

    /// The child's time. Under a virtual clock it is the latest for which the child has done all that fell due.
    pub(crate) fn settled_time(&self) -> Instant {
        (self.clock_watch.as_ref()).map_or_else(Instant::now, |it| it.lock().settled)
    }

    pub(crate) fn note_outside(&self, could_answer: bool) {
        (self.clock_watch.as_ref()).inspect(|it| it.lock().heeds_outside = could_answer);
    }

    /// What a report says of the virtual clock, if there is one.
    pub(crate) fn clock_facts(&self) -> Option<ClockFacts> {
        let position = self.backend.clock()?.position();
        let watch = self.clock_watch.as_ref()?.lock();
        Some(ClockFacts {
            elapsed: position.now - self.backend.stopwatch().started,
            next_timer: position.next_timer.map(|due| due - position.now),
            let_go_after: watch.has_let_go.then_some(watch.spin_limit),
            heeds_outside: watch.heeds_outside,
        })
    }

    pub(crate) fn dialogue(&self) -> MutexGuard<'_, Dialogue> {
        self.dialogue.lock()
    }

    /// One scan of the child's process tree.
    pub(crate) fn activity(&self) -> Activity {
        match self.backend.activity() {
            activity if self.hides_waits => activity.without_waits(),
            activity => activity,
        }
    }

    pub(crate) fn observe(&self) -> Result<Observation, Cause> {
        let Self { backend, feed, .. } = self;
        let input_count = self.dialogue().input_count();
        let stopwatch = backend.stopwatch();
        let position = backend.clock().map(|clock| clock.position());
        let is_held = position.is_some_and(|it| !it.is_free)
            && (self.clock_watch.as_ref()).is_some_and(|it| !it.lock().is_let_go());
        let is_ticking = !is_held && self.dialogue().habits().is_ticking();
        // The order matters. Output that was read before `news` has had its replies queued. Asking about unread
        // input makes the kernel deliver those. A thread that they wake then shows as working in the scans.
        let at = stopwatch.now();
        let news = feed.news();
        let has_read_all = || !self.keyboard.has_unsent_replies() && !backend.has_unread_input();
        let mut seen = Observation::new(at, input_count, has_read_all(), self.activity());
        let may_sleep = seen.activity.doing != Doing::Working;
        let mut is_current = false;
        if may_sleep || is_ticking {
            if seen.is_napping() && !seen.has_read_all {
                seen.unread = backend.unread_bytes();
            }
            // Shaken output would hold a virtual clock up at every tick.
            is_current = if is_ticking || is_held {
                feed.drain(&mut Backlog::new())?
            } else {
                feed.is_current()?
            };
        }
        feed.with(|outputs| {
            seen.noted_at = stopwatch.now();
            seen.ends = outputs.ends();
            seen.output_end = outputs[Source::Terminal].whole_until();
            seen.scrolled = outputs.terminal().cursor.scrolled;
            seen.is_probing = input_count == 0 && outputs.terminal().queries.unanswered.is_some();
        });
        let is_silent = is_current && !feed.has_changed_since(&news);
        if may_sleep && (is_silent || (is_current && is_ticking)) {
            seen.has_read_all &= is_silent || has_read_all();
            let gap = stopwatch.now() - at;
            let second = if is_silent && seen.activity.is_alone {
                Arc::clone(&seen.activity)
            } else {
                Arc::new(self.activity())
            };
            seen.confirm(second, gap, is_silent, is_ticking);
        }
        if let Some(((watch, clock), position)) =
            self.clock_watch.as_ref().zip(backend.clock()).zip(position)
        {
            watch.lock().judge(&mut seen, clock, position);
        }
        if seen.activity.doing == Doing::Unknown && self.shows_no_life() {
            seen.lifeless_for = Some(at - stopwatch.started);
        }
        seen.is_in_line_mode = backend.discipline().is_some_and(|now| now.line_mode);
        seen.has_ended = feed.status().is_some();
        self.dialogue().learn(&mut seen);
        Ok(seen)
    }

    /// Whether the child has printed nothing and changed no setting. ConPTY's own escapes do not count.
    fn shows_no_life(&self) -> bool {
        let is_blank = self.feed.with(|outputs| {
            let texts = Source::ALL.map(|source| outputs[source].tape(Form::Text).since(0));
            texts.iter().all(|text| text.trim_start().is_empty())
        });
        is_blank && self.backend.unrestored_settings().is_empty()
    }
}
