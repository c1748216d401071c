//! The owners of a session's shared state. Each has its own lock, and none waits on a call's behalf.
//!
//! Locks are taken in this order: the keyboard, its wire, the painter, the feed, the
//! intake, the keyboard's replies, the journal. The observer's, and that of the screen before the
//! last input, are held around no other.

mod clock_watch;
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

pub(crate) use feed::{Backlog, Feed, Hold, News, panic_text};
pub(crate) use journal::Journal;
use keyboard::Keyboard;
pub(crate) use keyboard::KeyboardGuard;
use observer::Observer;
pub(crate) use painter::{Painted, Painter};
pub(crate) use playhead::{Playhead, StepBudget};
pub(crate) use settings::{Idleness, Settings, is_on};

use crate::error::Result;
use crate::pty::Backend;
use crate::pty::prepared::Prepared;
use crate::spec::Spec;

/// What a session, its views and its reader thread share.
pub(crate) struct Engine {
    /// Tells this session's marks from another's.
    pub(crate) id: u64,
    /// The thread that started the session.
    starter: ThreadId,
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
    pub(crate) fn spawn(mut prepared: Prepared, settings: Settings) -> Result<Self> {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let spec = prepared.spec.clone();
        prepared.spec.half_second = settings.scaled(spec.half_second);
        let backend = Arc::new(Backend::start(prepared)?);
        let journal = Arc::new(Journal::new(&spec, &settings, backend.stopwatch()));
        journal.log(|log, _| log.start(&spec, backend.pid()));
        let keyboard = Arc::new(Keyboard::new(backend.clone(), journal.clone()));
        let feed = Feed::new(
            &spec,
            &settings,
            backend.clone(),
            keyboard.clone(),
            journal.clone(),
        );
        #[cfg(windows)]
        feed.change(crate::output::Output::expect_repaints);
        Ok(Self {
            id: SESSIONS.fetch_add(1, Ordering::Relaxed),
            painter: Painter::new(feed.clone(), journal.clone()),
            observer: Observer::new(&settings, backend.clone(), keyboard.clone(), feed.clone()),
            starter: thread::current().id(),
            spec,
            settings,
            backend,
            journal,
            keyboard,
            feed,
        })
    }

    /// Whether this is the thread that started the session. A wait on another may be watching while that one types.
    pub(crate) fn is_on_starter(&self) -> bool {
        thread::current().id() == self.starter
    }

    /// The reader thread's work.
    pub(crate) fn read_to_end(&self) {
        self.feed.read_to_end(|until| self.painter.draw_some(until));
    }
}
