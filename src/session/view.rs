//! `View`: a way of looking at the output, and the calls that answer at once.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::call::{Call, Stop, abandonable};
use super::failure::Subject;
use super::shared::Shared;
use crate::error::or_panic;
use crate::output::{Finder, Form, Mark, Output};
use crate::pattern::Pattern;
use crate::report::{Detail, Step};

/// A reader of a session's output, with a **read position** and a timeout.
///
/// A [`Session`](crate::Session) has all of these calls itself. [`since`](Self::since),
/// [`raw`](Self::raw) and [`within`](Self::within) make other views, and they chain:
///
/// ```no_run
/// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
/// let mark = app.mark();
/// app.send_line("build");
/// app.within(std::time::Duration::from_secs(60)).expect("error");
/// assert!(app.since(mark).raw().contains("\x1b[31merror"));
/// ```
///
/// A call that fails panics at the caller's line with a report. Each that waits has a `try_` twin,
/// which returns the same report as an [`Error`](crate::Error).
#[must_use = "a view does nothing until it is read"]
pub struct View {
    pub(super) shared: Arc<Shared>,
    pub(super) stream: Form,
    pub(super) mark: Option<Mark>,
    pub(super) position: Arc<Mutex<Position>>,
    pub(super) timeout: Duration,
}

#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) offset: u64,
    /// What put it there, and where in the test.
    pub(super) set_by: Option<(&'static str, &'static Location<'static>)>,
}

impl View {
    pub(super) fn new(
        shared: Arc<Shared>,
        stream: Form,
        mark: Option<Mark>,
        timeout: Duration,
    ) -> Self {
        let position = Position {
            offset: mark.map_or(0, |mark| mark.offset(stream)),
            set_by: mark.map(|mark| ("the mark", mark.taken_at)),
        };
        Self {
            shared,
            stream,
            mark,
            position: Arc::new(Mutex::new(position)),
            timeout,
        }
    }

    /// The same reader, for another thread to own.
    pub(super) fn alias(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            position: Arc::clone(&self.position),
            ..*self
        }
    }

    /// Names the present end of the output. It changes nothing.
    ///
    /// Take it just before a `send`. One taken straight after the start races with the first prompt.
    #[track_caller]
    pub fn mark(&self) -> Mark {
        let offsets = self.shared.current().output.ends();
        Mark {
            session: self.shared.id,
            offsets,
            taken_at: Location::caller(),
        }
    }

    /// A new reader that sees only what followed `mark`, with a read position of its own there.
    ///
    /// # Panics
    ///
    /// If the mark is from another session.
    #[track_caller]
    pub fn since(&self, mark: Mark) -> View {
        let place = mark.taken_at;
        assert!(
            mark.session == self.shared.id,
            "the mark taken at {place} is from another Session"
        );
        let later = self
            .mark
            .filter(|own| own.offsets > mark.offsets)
            .unwrap_or(mark);
        Self::new(
            Arc::clone(&self.shared),
            self.stream,
            Some(later),
            self.timeout,
        )
    }

    /// A new reader whose patterns match over [`raw_text`](Self::raw_text), escapes included.
    ///
    /// Its own read position starts at the mark, or else at the first byte.
    pub fn raw(&self) -> View {
        Self::new(Arc::clone(&self.shared), Form::Raw, self.mark, self.timeout)
    }

    /// The same reader with another timeout, which `EXPECTTY_TIMEOUT_SCALE` also multiplies.
    pub fn within(&self, timeout: Duration) -> View {
        Self {
            timeout: self.shared.settings.scaled(timeout),
            ..self.alias()
        }
    }

    /// All the output so far, without escape sequences.
    ///
    /// Line ends are `\n`, each repaint of a line is a new line, and cursor moves ahead become
    /// spaces and newlines. See [the text view](crate::guide::reading#the-text-view).
    #[track_caller]
    pub fn text(&self) -> String {
        self.read_all("read the text", Form::Text, |output, from| {
            output.tape(Form::Text).since(from).to_owned()
        })
    }

    /// All the output so far, with its escapes. Invalid UTF-8 becomes U+FFFD.
    #[track_caller]
    pub fn raw_text(&self) -> String {
        self.read_all("read the raw text", Form::Raw, |output, from| {
            output.tape(Form::Raw).since(from).to_owned()
        })
    }

    /// All the output so far, byte for byte.
    #[track_caller]
    pub fn raw_bytes(&self) -> Vec<u8> {
        self.read_all("read the raw bytes", Form::Raw, Output::raw_bytes)
    }

    /// Whether the pattern is in the output so far, wherever the read position is. It does not wait.
    #[track_caller]
    pub fn contains(&self, pattern: impl Into<Pattern>) -> bool {
        self.search_all("look for", pattern.into(), |finder, text, from| {
            finder.find(text, from).is_some()
        })
    }

    /// How many matches, not overlapping, are in the output so far. It does not wait.
    #[track_caller]
    pub fn count(&self, pattern: impl Into<Pattern>) -> usize {
        self.search_all("count", pattern.into(), Finder::count)
    }

    /// Gives `read` the offset that this view starts at, if the history still goes back to it.
    pub(super) fn with_all<T>(
        &self,
        stream: Form,
        read: impl FnOnce(&Output, u64) -> T,
    ) -> Result<T, Stop> {
        let (state, from) = (
            self.shared.current(),
            self.mark.map_or(0, |mark| mark.offset(stream)),
        );
        if let Some(fault) = &state.fault {
            return Err(Stop::Refused(crate::ErrorKind::Io, fault.clone()));
        }
        if from < state.output.oldest(stream) {
            Err(Stop::Dropped)
        } else {
            Ok(read(&state.output, from))
        }
    }

    /// A call that is in the step log only if it fails.
    #[track_caller]
    pub(super) fn silent_call(&self, verb: &'static str, detail: Detail) -> Call<'_> {
        let step = Step {
            caller: Location::caller(),
            verb,
            detail,
        };
        self.resume(step, crate::pty::Deadline::after(self.timeout), None)
    }

    #[track_caller]
    fn read_all<T>(
        &self,
        verb: &'static str,
        stream: Form,
        read: impl FnOnce(&Output, u64) -> T,
    ) -> T {
        let call = self.silent_call(verb, Detail::None);
        or_panic(call.check(self.with_all(stream, read)))
    }

    #[track_caller]
    fn search_all<T: Send + 'static>(
        &self,
        verb: &'static str,
        pattern: Pattern,
        search: fn(&mut Finder, &str, usize) -> T,
    ) -> T {
        or_panic(pattern.check());
        let pattern = Arc::new(pattern);
        let call = self.silent_call(verb, Detail::Pattern(Arc::clone(&pattern)));
        let copied = self.with_all(self.stream, |output, from| {
            let (context, tape) = (
                output.tape(self.stream).context(from),
                output.tape(self.stream),
            );
            ([context, tape.since(from)].concat(), context.len())
        });
        let outcome = copied.and_then(|(text, from)| {
            let is_short = text.len() < 256 << 10;
            let search = move || search(&mut Finder::new(pattern), &text, from);
            if is_short {
                Ok(search())
            } else {
                abandonable(call.last_moment(), search)
            }
        });
        or_panic(call.check(outcome))
    }
}

impl Call<'_> {
    /// Ends a silent call.
    pub(super) fn check<T>(self, outcome: Result<T, Stop>) -> crate::Result<T> {
        outcome.map_err(|stop| {
            let words = self.tried("that did not finish");
            self.fail(stop, words, Subject::Nothing)
        })
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("pid", &self.shared.backend.pid())
            .field("stream", &self.stream)
            .field("position", &self.position.lock().offset)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
