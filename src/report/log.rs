//! The live log that `EXPECTTY_LOG` turns on.

use std::io::{self, Write};
use std::panic::Location;

use parking_lot::Mutex;

use super::steps::Step;
use super::words::{command, visible};
use crate::pty::Stopwatch;
use crate::secrets::Secrets;
use crate::spec::Spec;

/// Prints past libtest's capture, which only takes in the printing macros.
pub(crate) fn say(lines: &str) {
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// Says what a check that has passed could not see. It says so once for each line of a test, since a loop or
/// the explorer may come by many times.
pub(crate) fn say_unjudged(step: &Step, hidden: &str) {
    static SAID: Mutex<Vec<&Location<'_>>> = Mutex::new(Vec::new());
    let mut said = SAID.lock();
    if !said.contains(&step.caller) {
        said.push(step.caller);
        say(&format!(
            "\nexpectty: PARTLY SKIPPED {}: Windows' console host hides {hidden}\n",
            step.cite()
        ));
    }
}

/// What a person reads before they take over the child.
pub(crate) fn say_attached(test: &str, report: Option<&crate::error::Error>) {
    let report = report.map_or(String::new(), |report| format!("\n{report}\n"));
    let test = visible(test);
    say(&format!(
        "{report}\nexpectty: attached to {test}. Ctrl-\\ goes back to the test.\n"
    ));
}

/// Prints each line with the test's name and the time.
pub(crate) struct Log {
    test: String,
    stopwatch: Stopwatch,
}

impl Log {
    pub(crate) fn new(test: &str, stopwatch: Stopwatch) -> Self {
        Self {
            test: visible(test),
            stopwatch,
        }
    }

    fn label(&self) -> String {
        let seconds = self.stopwatch.elapsed().as_secs_f64();
        format!("[{} {seconds:.3}s]", self.test)
    }

    pub(crate) fn note(&self, note: &str) {
        say(&format!("{} {note}\n", self.label()));
    }

    pub(crate) fn start(&self, spec: &Spec, pid: u32) {
        let command = command(spec, &Secrets::default().and_those_of_process());
        self.note(&format!("started {command} (pid {pid})"));
    }

    pub(crate) fn step(&self, step: &Step, secrets: &Secrets) {
        self.note(&format!("{}  {}", step.place(), step.describe(secrets)));
    }

    /// `text` is masked already.
    pub(crate) fn output(&self, text: &str) {
        let label = self.label();
        let lines = text
            .split_terminator('\n')
            .map(|line| format!("{label} │ {}\n", visible(line)));
        say(&lines.collect::<String>());
    }
}
