//! Gathers the facts for a report, and saves the recording.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::View;
use super::call::abandonable;
use super::shared::State;
use crate::error::{Error, ErrorKind, Receipt};
use crate::output::{Form, strip_ansi};
use crate::pattern::Pattern;
use crate::pty::Source;
use crate::pty::{Deadline, describe_exit};
use crate::report::{self, Evidence, Excerpt, Files, Report};
use crate::screen::Screen;

/// With these two, a report is ready within half a second.
const SCREEN_LIMIT: Duration = Duration::from_millis(200);
const HINT_LIMIT: Duration = Duration::from_millis(100);
/// How far back a hint looks.
const HINT_REACH: u64 = 256 << 10;

/// What a failed call was looking for, and where.
pub(super) enum Subject {
    Nothing,
    Text(Arc<Pattern>),
    Screen(Option<Arc<Pattern>>),
}

/// What became of a session's errors.
#[derive(Default)]
pub(super) struct Failures {
    /// Those that the test has not quietly dropped.
    open: Vec<Receipt>,
    /// How many steps there were at the last one.
    steps: u64,
    files: Option<Files>,
}

impl View {
    pub(super) fn error(&self, kind: ErrorKind, headline: String, subject: Subject) -> Error {
        let (report, text) = self.report(headline, &subject);
        let error = Error::with_text(kind, report, text);
        let steps = self.shared.state.lock().steps.count;
        let mut failures = self.shared.failures.lock();
        failures.open.retain(|receipt| !receipt.was_handled());
        failures.open.truncate(64);
        failures.open.push(error.receipt());
        failures.steps = steps;
        error
    }

    /// For Drop: explains a panic that no report has, and removes the files of a test that passed.
    pub(super) fn conclude(&self, panicking: bool) {
        let steps = self.shared.state.lock().steps.count;
        let mut failures = self.shared.failures.lock();
        if !panicking {
            if failures.open.iter().all(Receipt::was_handled) {
                failures.files.take().into_iter().for_each(Files::remove);
            }
        } else if failures.steps != steps || !failures.open.last().is_some_and(Receipt::was_printed)
        {
            drop(failures);
            let headline = "the test panicked while this session was open".to_owned();
            eprintln!("\n{}", self.report(headline, &Subject::Nothing).0);
        }
    }

    /// Gives the report, and the text that was searched.
    fn report(&self, headline: String, subject: &Subject) -> (String, String) {
        let screen = self
            .shared
            .look(Deadline::after(SCREEN_LIMIT))
            .ok()
            .map(|look| look.screen);
        let state = self.shared.state.lock();
        let position = *self.position.lock();
        let tape = state.output.tape(self.stream);
        let from = tape.boundary(position.offset.max(state.output.oldest(self.stream)));
        let mut facts = vec![
            ("command", self.describe_child(&state)),
            ("terminal", self.describe_terminal(&state)),
        ];
        let mut excerpts = Vec::new();
        let budget = Report::TEXT_BUDGET
            / (1 + Source::ALL
                .iter()
                .filter(|&&source| self.shared.spec.is_piped(source))
                .count());

        let text = match (subject, &screen) {
            (Subject::Screen(_), Some(screen)) => screen.text(),
            _ => {
                let what = if let Subject::Text(_) = subject {
                    "searched"
                } else {
                    "unread"
                };
                let raw = if self.stream == Form::Raw {
                    " raw output"
                } else {
                    ""
                };
                let since = position
                    .set_by
                    .map_or("from the start".to_owned(), |(event, at)| {
                        format!("since {event} at {}:{}", at.file(), at.line())
                    });
                let gone = match from - position.offset {
                    0 => String::new(),
                    gone => format!(" (its first {gone} bytes are no longer kept)"),
                };
                let excerpt = Excerpt::new(tape.since(from), budget, &state.secrets);
                excerpts.push((format!("{what}{raw}, {since}{gone}"), excerpt));
                tape.since(from).to_owned()
            }
        };
        for (index, name) in ["stdout", "stderr"].into_iter().enumerate() {
            if self.shared.spec.is_piped(Source::ALL[index + 1]) {
                let pipe = &state.piped[index];
                let title = format!(
                    "{}piped {name}",
                    if pipe.tail_is_all() {
                        ""
                    } else {
                        "the end of "
                    }
                );
                excerpts.push((
                    title,
                    Excerpt::new(&strip_ansi(pipe.tail()), budget, &state.secrets),
                ));
            }
        }
        let evidence = self.evidence(&state, subject, position.offset, screen.as_ref());
        let unanswered = state.output.view.terminal.queries.unanswered;
        let (steps, secrets) = (state.steps.lines(&state.secrets), state.secrets.clone());
        drop(state);

        let hint = evidence.and_then(|evidence| match evidence.size() {
            ..32_768 => evidence.hint(),
            _ => abandonable(Deadline::after(HINT_LIMIT), || evidence.hint()).ok()?,
        });
        let query = unanswered
            .map(|subject| format!("the child's last query, for {subject}, went unanswered"));
        let masked = excerpts.iter().any(|(_, excerpt)| excerpt.masked)
            || screen
                .iter()
                .map(Screen::text)
                .any(|text| secrets.mask(&text) != text);
        let leak = masked
            .then(|| "the child printed a secret, or part of one: it is masked with *".into());
        facts.extend(
            [hint, query, leak]
                .into_iter()
                .flatten()
                .map(|hint| ("hint", hint)),
        );
        if let Some(dir) = &self.shared.settings.record {
            facts.extend(self.save(dir, screen.as_ref()));
        }
        (
            Report {
                headline,
                facts,
                excerpts,
                screen,
                steps,
            }
            .to_string(),
            text,
        )
    }

    fn describe_child(&self, state: &State) -> String {
        let life = match (state.status, state.last_output) {
            (Some(status), _) => describe_exit(status),
            (None, Some(last)) => {
                format!("running, silent for {}", report::duration(last.elapsed()))
            }
            (None, None) => "running, has printed nothing".to_owned(),
        };
        let command = report::command(&self.shared.spec, &state.secrets);
        format!("{command}   (pid {}, {life})", self.shared.backend.pid())
    }

    fn describe_terminal(&self, state: &State) -> String {
        let terminal = &state.output.view.terminal;
        let size = format!("{}x{}", terminal.size().0, terminal.size().1);
        let mut parts = vec![&*size];
        if let Some(discipline) = self.shared.backend.discipline() {
            parts.push(if discipline.line_mode {
                "line mode"
            } else {
                "raw mode"
            });
            parts.push(if discipline.echo {
                "echo on"
            } else {
                "echo off"
            });
        }
        parts.extend(terminal.modes.active());
        parts.join(", ")
    }

    fn evidence(
        &self,
        state: &State,
        subject: &Subject,
        position: u64,
        screen: Option<&Screen>,
    ) -> Option<Evidence> {
        // The end of a stream, from no earlier than `from`, after one character of context.
        let recent = |stream: Form, from: u64, to: u64| {
            let tape = state.output.tape(stream);
            let from = tape.boundary(from.max(to.saturating_sub(HINT_REACH)));
            (
                [tape.context(from), tape.between(from, to)].concat(),
                tape.context(from).len(),
            )
        };
        let start = |stream| self.mark.map_or(0, |mark| mark.offset(stream));
        let end = |stream| state.output.tape(stream).end();
        let place = |(text, from): (String, usize), hint: &str| (text, from, hint.to_owned());
        let whole = |stream, hint| place(recent(stream, start(stream), end(stream)), hint);
        let secrets = state.secrets.clone();
        match subject {
            Subject::Text(pattern) => {
                let stream = self.stream;
                // A little past the position, for a match that began before it.
                let near = end(stream).min(position + 1024);
                let mut elsewhere = vec![
                    place(
                        recent(stream, start(stream), near),
                        "it came before the read position, so an earlier step passed over it",
                    ),
                    place(
                        recent(stream, 0, end(stream).min(start(stream) + 1024)),
                        "it came before the mark",
                    ),
                    match stream {
                        Form::Text => whole(Form::Raw, "it is in the raw output only: use raw()"),
                        Form::Raw => whole(
                            Form::Text,
                            "it is in the text, but escapes or line ends split it in the raw output",
                        ),
                    },
                ];
                for (index, name) in ["stdout", "stderr"].into_iter().enumerate() {
                    let text = strip_ansi(state.piped[index].tail());
                    elsewhere.extend(
                        (!text.is_empty())
                            .then(|| (text, 0, format!("it went to the piped {name}"))),
                    );
                }
                let (text, from) = recent(stream, position, end(stream));
                let (pattern, screen) = (Arc::clone(pattern), screen.cloned());
                Some(Evidence {
                    pattern,
                    text,
                    from,
                    elsewhere,
                    screen,
                    secrets,
                })
            }
            Subject::Screen(Some(pattern)) => {
                let screen = screen.filter(|screen| screen.locate(pattern).is_none())?;
                let printed = whole(
                    Form::Text,
                    "it was printed, but is not on the screen now: use expect",
                );
                let (pattern, text) = (Arc::clone(pattern), screen.text());
                Some(Evidence {
                    pattern,
                    text,
                    from: 0,
                    elsewhere: vec![printed],
                    screen: None,
                    secrets,
                })
            }
            _ => None,
        }
    }

    /// Gives the report's lines about the files.
    fn save(&self, dir: &Path, screen: Option<&Screen>) -> Vec<(&'static str, String)> {
        let state = self.shared.state.lock();
        let (Some(recording), secrets) = (state.recording.clone(), state.secrets.clone()) else {
            return Vec::new();
        };
        drop(state);
        let cut = match recording.cut {
            0 => String::new(),
            cut => format!("   (without the first {cut} bytes of output)"),
        };
        let (cast, svg) = (
            recording.into_cast(&self.shared.test, &secrets),
            screen.map(Screen::to_svg),
        );
        let name = |path: &Path| {
            report::visible(
                &std::path::absolute(path)
                    .as_deref()
                    .unwrap_or(path)
                    .to_string_lossy(),
            )
        };
        let mut failures = self.shared.failures.lock();
        let saved = failures
            .files
            .take()
            .map_or_else(|| Files::claim(dir, &self.shared.test), Ok)
            .and_then(|files| {
                let files = failures.files.insert(files);
                files.write(&cast, svg.as_deref())?;
                let picture = svg.map(|_| ("picture", name(&files.svg)));
                Ok([("recording", name(&files.cast) + &cut)]
                    .into_iter()
                    .chain(picture)
                    .collect())
            });
        saved.unwrap_or_else(|cause| {
            vec![(
                "recording",
                format!("could not be saved in {}: {cause}", name(dir)),
            )]
        })
    }
}
