//! The owners of a session's shared state. Each has its own lock, and none waits on a call's behalf.
//!
//! Locks are taken in this order: the keyboard's turn, its wire, the painter, the feed, the
//! intake, the keyboard's replies, the journal. The observer's is held around no other.

mod feed;
mod intake;
mod journal;
mod keyboard;
mod observer;
mod painter;
mod playhead;
mod settings;
mod typed_lines;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::Duration;

pub(crate) use feed::{Backlog, Feed, Hold, panic_text};
use journal::Journal;
use keyboard::Keyboard;
pub(crate) use keyboard::Turn;
use observer::Observer;
pub(crate) use observer::{LastInput, Observation, Settling, TIMED_SETTLE_TIME, Verdict};
use painter::Painter;
pub(crate) use playhead::Playhead;
use settings::Settings;
pub(crate) use settings::{Idleness, is_on};

use crate::cause::{Cause, Hope};
use crate::error::Result;
use crate::pty::{Backend, Deadline, Waker};
use crate::spec::Spec;

/// What a session, its views and its reader thread share.
pub(crate) struct Engine {
    /// Tells this session's marks from another's.
    pub(crate) id: u64,
    /// The thread that started the session.
    pub(crate) starter: ThreadId,
    pub(crate) spec: Spec,
    pub(crate) settings: Settings,
    pub(crate) backend: Arc<Backend>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) keyboard: Arc<Keyboard>,
    pub(crate) feed: Arc<Feed>,
    pub(crate) painter: Painter,
    pub(crate) observer: Observer,
}

impl Engine {
    pub(crate) fn spawn(spec: Spec) -> Result<Self> {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let settings = Settings::from_env(&spec)?;
        let journal = Arc::new(Journal::new(&spec, &settings));
        let backend = Arc::new(Backend::spawn(&spec)?);
        journal.log(|log, _| log.start(&spec, backend.pid()));
        let keyboard = Arc::new(Keyboard::new(backend.clone(), journal.clone()));
        let feed = Feed::new(
            &spec,
            settings.shake,
            backend.clone(),
            keyboard.clone(),
            journal.clone(),
        );
        #[cfg(windows)]
        feed.change(crate::output::Output::expect_repaints);
        let feed = Arc::new(feed);
        Ok(Self {
            id: SESSIONS.fetch_add(1, Ordering::Relaxed),
            painter: Painter::new(feed.clone(), journal.clone()),
            observer: Observer::new(
                &spec,
                &settings,
                backend.clone(),
                keyboard.clone(),
                feed.clone(),
            ),
            starter: thread::current().id(),
            spec,
            settings,
            backend,
            journal,
            keyboard,
            feed,
        })
    }

    pub(crate) fn observe(&self) -> Result<Observation, Cause> {
        self.observer.observe()
    }

    /// How long a child that does not become idle is given to answer an input.
    pub(crate) fn answer_time(&self) -> Duration {
        let times = self.observer.settle_times;
        let settle_time = self.observer.timed().map_or(times.exact, |_| times.timed);
        let least = self.settings.scaled(Duration::from_millis(500));
        least.max(settle_time.saturating_mul(2))
    }

    /// What could make the child do anything before the deadline, other than input. With `None` it is
    /// certain that nothing can.
    pub(crate) fn hope(&self, seen: &Observation, deadline: Deadline) -> Option<Hope> {
        let activity = &seen.activity;
        let timers = activity.timers.iter();
        let timer = timers.filter(|timer| timer.at_least <= deadline.remaining());
        // Even a program that is said to answer at once may do so on a signal.
        let signal_time = self
            .observer
            .settle_times
            .exact
            .max(observer::DEFAULT_SETTLE_TIME);
        if let Some(doubt) = activity.doubt {
            Some(Hope::Timed(doubt))
        } else if !seen.is_listening() {
            Some(Hope::NotListening)
        } else if let Some(timer) = timer.map(|timer| timer.at_most).min() {
            Some(Hope::Timer(timer))
        } else if !seen.is_undisturbed {
            Some(Hope::Waker(Waker::Work))
        } else {
            let waker = self.backend.waker(activity).map(Hope::Waker);
            waker.or(seen
                .may_be_signalled(signal_time)
                .then_some(Hope::TimerSignal))
        }
    }

    pub(crate) fn is_stuck(&self, seen: &Observation, deadline: Deadline) -> bool {
        self.hope(seen, deadline).is_none()
    }

    /// The reader thread's work.
    pub(crate) fn read_to_end(&self) {
        self.feed.read_to_end(|until| self.painter.draw_some(until));
    }
}
