//! The journal: owns what is kept for a person to read, and the secrets that it must not show.

use std::path::{self, PathBuf};
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;

use super::settings::Settings;
use crate::error::{Error, ErrorKind, Receipt};
use crate::output::{Form, Offsets, Output};
use crate::report::{Files, Log, Recording, Saved, Step, Steps};
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::spec::Spec;

/// The most cells in a picture. A larger one would take a report past its half second.
const MAX_PICTURE: usize = 100_000;
/// Of the errors that a test keeps, only so many are followed.
const MAX_RECEIPTS: usize = 64;

pub(crate) struct Journal {
    /// The name of the thread that started the session, which under libtest is the test's.
    test: String,
    started: Instant,
    log: Option<Log>,
    recorder: Option<Recorder>,
    state: Mutex<State>,
}

struct Recorder {
    dir: PathBuf,
    recording: Mutex<Recording>,
    files: Mutex<Option<Files>>,
}

#[derive(Default)]
struct State {
    secrets: Secrets,
    steps: Steps,
    /// For the errors that the test has not quietly dropped.
    receipts: Vec<Receipt>,
    steps_at_last_error: u64,
}

impl Journal {
    pub(super) fn new(spec: &Spec, settings: &Settings) -> Self {
        let test = thread::current().name().unwrap_or("unnamed").to_owned();
        let started = Instant::now();
        let recorder = settings.record.as_ref().map(|dir| Recorder {
            dir: path::absolute(dir).unwrap_or_else(|_| dir.clone()),
            recording: Mutex::new(Recording::new(spec.size, started)),
            files: Mutex::default(),
        });
        Self {
            log: settings.log.then(|| Log::new(&test, started)),
            test,
            started,
            recorder,
            state: Mutex::default(),
        }
    }

    pub(crate) fn test(&self) -> &str {
        &self.test
    }

    pub(crate) fn secrets(&self) -> Secrets {
        self.state.lock().secrets.clone()
    }

    pub(crate) fn add_secret(&self, secret: &str) {
        self.state.lock().secrets.add(secret);
    }

    /// See [`Secrets::excuse`].
    pub(crate) fn excuse(&self, earlier: &str) {
        self.state.lock().secrets.excuse(earlier);
    }

    pub(crate) fn steps(&self) -> Steps {
        self.state.lock().steps.clone()
    }

    pub(crate) fn step_count(&self) -> u64 {
        self.state.lock().steps.count()
    }

    pub(crate) fn add_step(&self, step: Step, failure: Option<ErrorKind>) {
        self.state
            .lock()
            .steps
            .push(step, self.started.elapsed(), failure);
    }

    /// Writes to the live log, if it is on.
    pub(crate) fn log(&self, write: impl FnOnce(&Log, &Secrets)) {
        if let Some(log) = &self.log {
            write(log, &self.secrets());
        }
    }

    fn record(&self, add: impl FnOnce(&mut Recording)) {
        if let Some(recorder) = &self.recorder {
            add(&mut recorder.recording.lock());
        }
    }

    /// Takes the terminal's output that follows `from`.
    pub(super) fn output(&self, output: &Output, from: Offsets) {
        self.log(|log, secrets| {
            let text = output.tape(Form::Text);
            let kept = text.since(0);
            log.output(&secrets.mask_live(kept, kept.len() - text.since(from.text).len()));
        });
        self.record(|recording| recording.output(output.tape(Form::Raw).since(from.raw)));
    }

    pub(super) fn input(&self, bytes: &[u8]) {
        self.record(|recording| recording.input(bytes));
    }

    pub(super) fn note_futile_ctrl_z(&self) {
        self.state.lock().steps.note_futile_ctrl_z();
    }

    pub(super) fn resize(&self, size: (u16, u16)) {
        self.record(|recording| recording.resize(size));
    }

    /// Writes the recording and the picture, over those of the session's earlier failure.
    pub(crate) fn save(&self, screen: Option<&Screen>) -> Option<Saved> {
        let recorder = self.recorder.as_ref()?;
        let recording = recorder.recording.lock().clone();
        let cut = recording.cut;
        let cast = recording.into_cast(&self.test, &self.secrets());
        let screen = screen.filter(|screen| screen.filled_cells() <= MAX_PICTURE);
        let (svg, mut files) = (screen.map(Screen::to_svg), recorder.files.lock());
        let claimed = files
            .take()
            .map_or_else(|| Files::claim(&recorder.dir, &self.test), Ok);
        let saved = claimed.and_then(|claimed| {
            let files = files.insert(claimed);
            files.write(&cast, svg.as_deref())?;
            let picture = svg.map(|_| files.svg.clone());
            Ok(Saved::Files {
                cast: files.cast.clone(),
                picture,
                cut,
            })
        });
        Some(saved.unwrap_or_else(|error| Saved::Failed {
            dir: recorder.dir.clone(),
            error,
        }))
    }

    /// Follows what the test does with an error.
    pub(crate) fn add_error(&self, error: &Error) {
        let mut state = self.state.lock();
        state.receipts.retain(|receipt| !receipt.was_handled());
        state.receipts.truncate(MAX_RECEIPTS);
        state.receipts.push(error.receipt());
        state.steps_at_last_error = state.steps.count();
    }

    /// Whether the last thing that happened is an error that has been printed.
    pub(crate) fn ends_in_printed_error(&self) -> bool {
        let state = self.state.lock();
        state.steps_at_last_error == state.steps.count()
            && state.receipts.last().is_some_and(Receipt::was_printed)
    }

    /// Removes the saved files if the test expected each of its errors.
    pub(crate) fn discard_unneeded_files(&self) {
        let files = self
            .recorder
            .as_ref()
            .and_then(|recorder| recorder.files.lock().take());
        if self.state.lock().receipts.iter().all(Receipt::was_handled) {
            files.into_iter().for_each(Files::remove);
        }
    }
}
