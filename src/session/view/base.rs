//! `View`, and the ways to make one from another.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, panic};

use crate::error::{ErrorKind, Result, or_panic};
use crate::output::{Form, Mark};
use crate::pattern::Pattern;
use crate::report::{self, Aim, Step};
use crate::session::call::{Call, Reader, look};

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
/// [`mark`](Self::mark), [`text`](Self::text), [`contains`](Self::contains), [`screen`](Self::screen)
/// and the other **looks** answer from the output so far. They first
/// [wait for the child](crate::guide::turns) to finish its answer, as each input does.
///
/// A call that fails panics at the caller's line with a report. Each that types or waits has a `try_`
/// twin, which returns the same report as an [`Error`](crate::Error). The looks at the text have none, so
/// call [`try_wait_idle`](Self::try_wait_idle) before them.
#[must_use = "a view does nothing until it is read"]
pub struct View {
    pub(in crate::session) reader: Reader,
}

impl View {
    /// Names the present end of the output. It changes nothing.
    ///
    /// Take it just before a `send`. It first waits as [`screen`](Self::screen) does. By default, one that
    /// is the session's first call waits for nothing: if an input or a signal comes next, it stands where
    /// that began, and otherwise at the start of the output.
    #[track_caller]
    pub fn mark(&self) -> Mark {
        or_panic(self.quiet_call("take a mark", Aim::ACTION).look(look::mark))
    }

    /// A new reader that sees only what followed `mark`, with a read position of its own there.
    ///
    /// # Panics
    ///
    /// If the mark is from another session, or from another of its streams.
    #[track_caller]
    pub fn since(&self, mark: Mark) -> View {
        let place = mark.taken_at;
        assert!(
            mark.session == self.reader.engine().id,
            "the mark taken at {place} is from another Session"
        );
        let source = self.reader.stream().source;
        assert!(
            mark.source == source,
            "the mark taken at {place} is of {}, but this view is of {}",
            report::stream(mark.source),
            report::stream(source)
        );
        Self {
            reader: self.reader.branch(self.reader.stream(), Some(mark)),
        }
    }

    /// A new reader whose patterns match over [`raw_text`](Self::raw_text), escapes included.
    ///
    /// Its own read position starts at the mark, or else at the first byte.
    pub fn raw(&self) -> View {
        let raw = self.reader.stream().in_form(Form::Raw);
        Self {
            reader: self.reader.branch(raw, None),
        }
    }

    /// The same reader with another timeout, which `EXPECTTY_TIMEOUT_SCALE` also multiplies.
    pub fn within(&self, timeout: Duration) -> View {
        Self {
            reader: self.reader.within(timeout),
        }
    }

    /// The same reader, with its read position, under this setting of [`Spec::lockstep`](crate::Spec::lockstep).
    /// `app.lockstep(false).screen()` looks without waiting.
    pub fn lockstep(&self, on: bool) -> View {
        Self {
            reader: self.reader.lockstep(on),
        }
    }

    /// The pattern, if it is valid, ready for a call to share with its report.
    pub(super) fn checked(&self, pattern: impl Into<Pattern>) -> Result<Arc<Pattern>> {
        let pattern = pattern.into();
        pattern.check(&self.reader.engine().journal.secrets())?;
        Ok(Arc::new(pattern))
    }

    #[track_caller]
    pub(in crate::session) fn call(&self, verb: &'static str, aim: Aim) -> Call {
        Call::new(&self.reader, Step::new(verb, aim))
    }

    #[track_caller]
    pub(in crate::session) fn quiet_call(&self, verb: &'static str, aim: Aim) -> Call {
        Call::quiet(&self.reader, Step::new(verb, aim))
    }

    /// Turns a `try_` call into its panicking twin, after offering the child if `EXPECTTY_ATTACH` asks.
    #[track_caller]
    pub(super) fn or_panic<T>(&self, result: Result<T>) -> T {
        match &result {
            Err(error)
                if self.reader.engine().settings.attach && error.kind() == ErrorKind::Timeout =>
            {
                (self.reader.on_failure.attach)(&self.reader, error);
            }
            _ => {}
        }
        or_panic(result)
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("pid", &self.reader.engine().backend.pid())
            .field("stream", &self.reader.stream())
            .field("position", &self.reader.position().offset)
            .field("timeout", &self.reader.timeout())
            .finish_non_exhaustive()
    }
}

// parking_lot's locks do not poison, and a panic in the middle of a change ends the feed.
impl panic::UnwindSafe for View {}
impl panic::RefUnwindSafe for View {}
