//! The one error type.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, as a report that is ready to print.
///
/// `Display` and `Debug` print the same text, so `?` and `unwrap` both read well.
pub struct Error(Box<Inner>);

struct Inner {
    kind: ErrorKind,
    report: String,
    text: String,
    printed: Arc<AtomicBool>,
}

/// The cause of an [`Error`], for a test that branches on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program could not be started.
    Spawn,
    /// This host does not allow pseudo-terminals. The only cause of a skip.
    HostBlocked,
    /// The deadline passed.
    Timeout,
    /// The child ended first.
    Exited,
    /// The kernel would have cut the typed line short.
    LineTooLong,
    /// The call needs output that [`Spec::history`](crate::Spec::history) no longer keeps.
    HistoryDropped,
    /// An argument, a setting or the terminal's state rules the call out.
    Invalid,
    /// The operating system reported an error.
    Io,
    /// In [lockstep](crate::Spec::lockstep), the child is waiting for input and nothing else can wake it,
    /// so what the test waits for cannot come. [`within`](crate::View::within) waits all the same.
    Idle,
    /// The function of [`child!`](crate::child!) panicked, returned an error or crashed.
    FunctionFailed,
    /// An [`Explorer`](crate::Explorer) found a fault. [`Error::text`] has the steps that lead to it.
    Finding,
    /// A screen did not pass the check of [`assert_stays`](crate::View::assert_stays). [`Error::text`] has
    /// that screen's text.
    Changed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, report: impl Into<String>) -> Self {
        Self::with_text(kind, report.into(), String::new())
    }

    pub(crate) fn with_text(kind: ErrorKind, report: String, text: String) -> Self {
        let printed = Arc::default();
        Self(Box::new(Inner {
            kind,
            report,
            text,
            printed,
        }))
    }

    pub(crate) fn invalid(report: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, report)
    }

    pub(crate) fn io(action: &str, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("could not {action}: {cause}"))
    }

    /// What went wrong.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text that was searched, uncut and with secrets unmasked, as far as the history has it.
    ///
    /// For a wait on the screen it is the screen's text, and for a call that searches nothing, the
    /// text after the read position.
    #[must_use]
    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub(crate) fn receipt(&self) -> Receipt {
        Receipt(Arc::clone(&self.0.printed))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.printed.store(true, Ordering::Relaxed);
        f.write_str(&self.0.report)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Tells what became of an error: libtest does not say whether a test failed with it.
pub(crate) struct Receipt(Arc<AtomicBool>);

impl Receipt {
    pub(crate) fn was_printed(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// The test dropped the error unread, so it expected it.
    pub(crate) fn was_handled(&self) -> bool {
        Arc::strong_count(&self.0) == 1 && !self.was_printed()
    }
}

/// Turns a `try_` call into its panicking twin. A closure would lose the caller's line.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
