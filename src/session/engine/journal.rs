//! The journal: owns what is kept for a person to read, and the secrets that it must not show.

use std::path::{self, PathBuf};
use std::{fs, io, thread};

use parking_lot::Mutex;

use super::settings::Settings;
use crate::error::{Error, Receipt};
use crate::output::{Form, Offsets, Output};
use crate::panics;
use crate::pty::Stopwatch;
use crate::report::{
    Facts, Files, Log, LookRecord, Looks, MAX_PICTURE, Recording, SaveOutcome, Steps, Taken,
    Timeline,
};
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::spec::Spec;

/// Of the errors that a test keeps, only so many are followed.
const MAX_RECEIPTS: usize = 64;

pub(crate) struct Journal {
    /// The name of the thread that started the session, which under libtest is the test's.
    test: String,
    stopwatch: Stopwatch,
    log: Option<Log>,
    recordings: Option<Recordings>,
    state: Mutex<State>,
}

struct Recordings {
    dir: PathBuf,
    recording: Mutex<Recording>,
    timeline: Mutex<Timeline>,
    files: Mutex<Option<Files>>,
}

#[derive(Default)]
struct State {
    secrets: Secrets,
    steps: Steps,
    looks: Looks,
    /// For the errors that the test has not quietly dropped.
    receipts: Vec<Receipt>,
    steps_at_last_error: u64,
    /// The test has been given the child's status, or an error that names it.
    has_told_end: bool,
}

impl Journal {
    pub(super) fn new(spec: &Spec, settings: &Settings, stopwatch: &Stopwatch) -> Self {
        let test = thread::current().name().unwrap_or("unnamed").to_owned();
        let recordings = settings.record.as_ref().map(|dir| Recordings {
            dir: path::absolute(dir).unwrap_or_else(|_| dir.clone()),
            recording: Mutex::new(Recording::new(spec.size, stopwatch.clone())),
            timeline: Mutex::default(),
            files: Mutex::default(),
        });
        if recordings.is_some() {
            panics::watch();
        }
        Self {
            log: settings.log.then(|| Log::new(&test, stopwatch.clone())),
            test,
            stopwatch: stopwatch.clone(),
            recordings,
            state: Mutex::default(),
        }
    }

    pub(crate) fn test(&self) -> &str {
        &self.test
    }

    /// The session's own secrets, for what a test may store. That must not depend on other tests.
    pub(crate) fn secrets(&self) -> Secrets {
        self.state.lock().secrets.clone()
    }

    /// Those and every other that the process has typed, for what a person reads.
    pub(crate) fn all_secrets(&self) -> Secrets {
        self.secrets().and_those_of_process()
    }

    pub(crate) fn add_secret(&self, secret: &str) {
        self.state.lock().secrets.add(secret);
    }

    pub(crate) fn steps(&self) -> Steps {
        self.state.lock().steps.clone()
    }

    /// `seen_until` is the raw offset up to which a look saw the output.
    pub(crate) fn add_step(&self, taken: Taken, seen_until: Option<u64>) {
        let ended = self.stopwatch.elapsed();
        self.trace(|timeline| timeline.step(&taken, ended, seen_until, &self.all_secrets()));
        self.state.lock().steps.push(taken, ended);
    }

    pub(crate) fn add_look(&self, look: LookRecord) {
        self.state.lock().looks.push(look);
    }

    pub(crate) fn looks(&self) -> Looks {
        self.state.lock().looks.clone()
    }

    /// This thread is panicking for a reason of the test's own, and these are the facts of its report.
    pub(crate) fn add_panic(&self, facts: &Facts<'_>) {
        self.trace(|timeline| {
            let panic = panics::last_since(self.stopwatch.started);
            timeline.panic(panic.as_ref(), self.stopwatch.elapsed(), facts);
        });
    }

    /// Writes to the live log, if it is on.
    pub(crate) fn log(&self, write: impl FnOnce(&Log, &Secrets)) {
        if let Some(log) = &self.log {
            write(log, &self.all_secrets());
        }
    }

    fn record(&self, add: impl FnOnce(&mut Recording)) {
        if let Some(recordings) = &self.recordings {
            add(&mut recordings.recording.lock());
        }
    }

    fn trace(&self, add: impl FnOnce(&mut Timeline)) {
        if let Some(recordings) = &self.recordings {
            add(&mut recordings.timeline.lock());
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
        self.trace(|timeline| timeline.output(output.whole_until(), output.ends().raw));
    }

    pub(super) fn input(&self, bytes: &[u8]) {
        self.record(|recording| recording.input(bytes));
        self.trace(Timeline::input);
    }

    pub(super) fn resize(&self, size: (u16, u16)) {
        self.record(|recording| recording.resize(size));
        self.trace(Timeline::resize);
    }

    /// Writes the recording and the picture, over those of the session's earlier failure.
    pub(crate) fn save(&self, screen: Option<&Screen>) -> Option<SaveOutcome> {
        let recordings = self.recordings.as_ref()?;
        let recording = recordings.recording.lock().clone();
        let cut = recording.cut;
        let cast = recording.into_cast(&self.test, &self.all_secrets());
        let screen = screen.filter(|screen| screen.filled_cells() <= MAX_PICTURE);
        let svg = screen.map(Screen::to_svg);
        let mut files = recordings.files.lock();
        let claimed = files
            .take()
            .map_or_else(|| Files::claim(&recordings.dir, &self.test), Ok);
        let saved = claimed.and_then(|claimed| {
            let files = files.insert(claimed);
            files.write(&cast, svg.as_deref())?;
            let picture = svg.map(|_| files.svg.clone());
            Ok(SaveOutcome::Files {
                page: files.page.clone(),
                cast: files.cast.clone(),
                picture,
                cut,
            })
        });
        Some(saved.unwrap_or_else(|error| SaveOutcome::Failed {
            dir: recordings.dir.clone(),
            error,
        }))
    }

    /// Gives `None` unless `save` has saved files, which a page can go with.
    pub(crate) fn timeline(&self) -> Option<Timeline> {
        let recordings = self.recordings.as_ref()?;
        let is_saved = recordings.files.lock().is_some();
        is_saved.then(|| recordings.timeline.lock().clone())
    }

    pub(crate) fn write_page(&self, html: &str) -> io::Result<()> {
        let files = self.recordings.as_ref().map(|it| it.files.lock());
        match files.as_deref() {
            Some(Some(files)) => fs::write(&files.page, html),
            _ => Ok(()),
        }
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

    /// The test is being given the child's status, or an error that names it.
    pub(crate) fn note_end_told(&self) {
        self.state.lock().has_told_end = true;
    }

    pub(crate) fn has_told_end(&self) -> bool {
        self.state.lock().has_told_end
    }

    /// Removes the saved files if the test expected each of its errors.
    pub(crate) fn discard_unneeded_files(&self) {
        if self.state.lock().receipts.iter().all(Receipt::was_handled) {
            let files = self
                .recordings
                .as_ref()
                .and_then(|it| it.files.lock().take());
            files.into_iter().for_each(Files::remove);
        }
    }
}
