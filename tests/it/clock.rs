//! The virtual clock.

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod due;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod outside;
#[cfg(target_os = "linux")]
mod waits;

use std::time::{Duration, UNIX_EPOCH};

use expectty::{ErrorKind, Session, session};

use crate::support::{fails, puppet};

#[test]
fn without_it_time_is_real_and_cannot_be_moved() {
    let app = session!(puppet(&["nap=30", "say=rested", "wait"]));
    app.expect("rested");
    assert!(app.elapsed() >= Duration::from_millis(30));
    let moved = app.try_advance(Duration::from_secs(1));
    fails(moved, ErrorKind::Invalid, "add virtual_clock(true)");
}

#[test]
fn settings_that_it_cannot_keep_are_refused() {
    let spec = puppet(&[]).virtual_clock(true);
    let second = Duration::from_secs(1);
    for (spec, words) in [
        (spec.clone().lockstep(false), "lockstep(false)"),
        (
            spec.clone().clock_starts_at(UNIX_EPOCH - second),
            "from 1970 to 2199",
        ),
        (
            spec.clone()
                .clock_starts_at(UNIX_EPOCH + u32::MAX * second * 2),
            "from 1970 to 2199",
        ),
        #[cfg(unix)]
        (spec.clone().keep_daemons(true), "keep_daemons"),
        #[cfg(not(target_os = "linux"))]
        (spec.clone(), "only on Linux"),
    ] {
        fails(Session::spawn(spec), ErrorKind::Invalid, words);
    }
}
