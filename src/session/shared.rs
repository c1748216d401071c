//! What a session's views and its reader share.
//!
//! Locks are taken in this order: `entering`, `keyboard`, `grid`, `state`, a view's position. Nothing
//! slow is done under `state`, so taking it needs no deadline.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::failure::Failures;
use super::keyboard::Keyboard;
use super::settings::Settings;
use crate::error::Result;
use crate::output::{Form, Output, Piped};
use crate::pty::Backend;
use crate::report::{Log, Recording, Steps};
use crate::screen::Grid;
use crate::secrets::Secrets;
use crate::spec::Spec;
use crate::term::Terminal;

pub(super) type Locked<'a> = MutexGuard<'a, State>;

pub(super) struct Shared {
    pub(super) id: u64,
    pub(super) backend: Backend,
    pub(super) spec: Spec,
    pub(super) settings: Settings,
    /// The name of the thread that started it, which under libtest is the test's.
    pub(super) test: String,
    pub(super) started: Instant,
    pub(super) log: Option<Log>,
    pub(super) entering: Mutex<()>,
    pub(super) keyboard: Mutex<Keyboard>,
    /// Made when first needed.
    pub(super) grid: Mutex<Option<Grid>>,
    pub(super) state: Mutex<State>,
    /// Output came, the size changed or the child ended.
    pub(super) changed: Condvar,
    /// The child ended, or a future was dropped: for waits that output need not wake.
    pub(super) ended: Condvar,
    /// The reader may be able to go on.
    pub(super) room: Condvar,
    pub(super) failures: Mutex<Failures>,
}

pub(super) struct State {
    pub(super) output: Output,
    pub(super) piped: [Piped; 2],
    pub(super) buffer: Vec<u8>,
    pub(super) last_output: Option<Instant>,
    /// Set once the child has ended and all that it wrote is taken in.
    pub(super) status: Option<ExitStatus>,
    /// Why output can no longer be read.
    pub(super) fault: Option<String>,
    /// The raw offset up to which the grid is drawn.
    pub(super) drawn: u64,
    /// What each running search still needs, by its number.
    pub(super) pins: Vec<(u64, Form, u64)>,
    pub(super) searches: u64,
    /// Nothing is read while a resize is under way.
    pub(super) paused: bool,
    pub(super) closing: bool,
    /// The thread that writes replies when the reader cannot, and whether it still does.
    pub(super) replier: Option<JoinHandle<()>>,
    pub(super) replying: bool,
    pub(super) secrets: Secrets,
    pub(super) steps: Steps,
    pub(super) recording: Option<Recording>,
}

impl Shared {
    pub(super) fn spawn(spec: Spec) -> Result<Arc<Self>> {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let (settings, started) = (Settings::from_env()?, Instant::now());
        let backend = Backend::spawn(&spec)?;
        let test = thread::current().name().unwrap_or("unnamed").to_owned();
        let state = State {
            output: Output::new(Terminal::new(spec.size, spec.answer_queries), spec.history),
            piped: Default::default(),
            buffer: vec![0; 8192],
            last_output: None,
            status: None,
            fault: None,
            drawn: 0,
            pins: Vec::new(),
            searches: 0,
            paused: false,
            closing: false,
            replier: None,
            replying: false,
            secrets: Secrets::default(),
            steps: Steps::default(),
            recording: settings
                .record
                .as_ref()
                .map(|_| Recording::new(spec.size, started)),
        };
        Ok(Arc::new(Self {
            id: SESSIONS.fetch_add(1, Ordering::Relaxed),
            log: settings.log.then(|| Log::new(&test, started)),
            backend,
            spec,
            settings,
            test,
            started,
            entering: Mutex::default(),
            keyboard: Mutex::default(),
            grid: Mutex::default(),
            state: Mutex::new(state),
            changed: Condvar::new(),
            ended: Condvar::new(),
            room: Condvar::new(),
            failures: Mutex::default(),
        }))
    }

    pub(super) fn wake_all(&self) {
        self.changed.notify_all();
        self.ended.notify_all();
    }
}

impl State {
    pub(super) fn is_over(&self) -> bool {
        self.status.is_some() || self.fault.is_some()
    }

    pub(super) fn terminal(&mut self) -> &mut Terminal {
        &mut self.output.view.terminal
    }
}
