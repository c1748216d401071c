//! Catches the panics of a test's closures without printing them.
//!
//! The hook is the whole process's, so ours is installed once, and passes on every panic but those.

// For windows-gnu, clippy does not see that the initializers are `const` already.
#![allow(clippy::missing_const_for_thread_local)]

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    /// Where the last panic that was kept quiet began.
    static PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Gives the panic as the standard hook would have printed it.
pub(super) fn catch(closure: impl FnOnce()) -> Result<(), String> {
    static HOOK: Once = Once::new();
    // Under `panic = "abort"` nothing is caught, so the message must be printed.
    if cfg!(panic = "unwind") && !thread::panicking() {
        HOOK.call_once(install_hook);
    }
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(closure));
    IS_CATCHING.set(was_catching);
    let place = PLACE.take();
    outcome.map_err(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied());
        format!(
            "panicked{}:\n{}",
            place.map_or(String::new(), |place| format!(" at {place}")),
            message.unwrap_or("(a value that is not text)")
        )
    })
}

fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match IS_CATCHING.get() {
        true => PLACE.set(panic.location().map(ToString::to_string)),
        false => earlier(panic),
    }));
}
