//! Learns where a panic of the test's own began, and what it said.
//!
//! The hook is the whole process's. So ours is installed once, only for an explorer or a trace page, and
//! passes on every panic that is not being caught here.

// For windows-gnu, clippy does not see that the initializers are `const` already.
#![allow(clippy::missing_const_for_thread_local)]

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;
use std::time::Instant;
use std::{fmt, thread};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// A panic. It prints as the standard hook would have printed it.
#[derive(Clone)]
pub(crate) struct Panic {
    /// Its file, line and column.
    pub(crate) place: Option<SourcePlace>,
    message: String,
    at: Instant,
}

#[derive(Clone)]
pub(crate) struct SourcePlace {
    pub(crate) file: String,
    pub(crate) line: u32,
    column: u32,
}

impl Panic {
    fn new(place: Option<SourcePlace>, payload: &dyn Any) -> Self {
        Self {
            place,
            message: message(payload).to_owned(),
            at: Instant::now(),
        }
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("panicked")?;
        if let Some(SourcePlace { file, line, column }) = &self.place {
            write!(f, " at {file}:{line}:{column}")?;
        }
        write!(f, ":\n{}", self.message)
    }
}

pub(crate) fn message(payload: &dyn Any) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    owned.or(literal).unwrap_or("(a value that is not text)")
}

/// From now on each thread keeps its last panic, unless the test replaces the hook.
pub(crate) fn watch() {
    static HOOK: Once = Once::new();
    // Under `panic = "abort"` nothing is caught or dropped, so the message must be printed.
    if cfg!(panic = "unwind") && !thread::panicking() {
        HOOK.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                keep(info);
                if !IS_CATCHING.get() {
                    earlier(info);
                }
            }));
        });
    }
}

fn keep(info: &PanicHookInfo<'_>) {
    let place = info.location().map(|at| SourcePlace {
        file: at.file().to_owned(),
        line: at.line(),
        column: at.column(),
    });
    // A thread can panic while its locals are being dropped.
    let _ = LAST.try_with(|last| last.replace(Some(Panic::new(place, info.payload()))));
}

/// This thread's last panic, if it came after that moment.
pub(crate) fn last_since(moment: Instant) -> Option<Panic> {
    let last = LAST.try_with(|last| last.borrow().clone()).ok()?;
    last.filter(|panic| panic.at >= moment)
}

/// Catches a panic without printing it, and gives what would have been printed.
pub(crate) fn catch(closure: impl FnOnce()) -> Result<(), String> {
    watch();
    LAST.take();
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(closure));
    IS_CATCHING.set(was_catching);
    let place = LAST.take().and_then(|panic| panic.place);
    outcome.map_err(|payload| Panic::new(place, &*payload).to_string())
}
