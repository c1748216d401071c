//! The check that a timer fires when it is due. `fixtures/apps` shares this file.

use std::time::Duration;

use expectty::{Session, Spec, session};

pub(crate) fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The child must print `armed` as it sets a timer of 30 s, and `fired` at its end.
#[track_caller]
pub(crate) fn assert_fires_in_30_s(spec: Spec) {
    let app = session!(spec.virtual_clock(true));
    app.expect("armed");
    assert_fires_at(&app, app.elapsed() + ms(30_000));
}

/// Some runtimes round their timers up to the next millisecond, and add one.
#[track_caller]
pub(crate) fn assert_fires_at(app: &Session, due: Duration) {
    advance_to(app, due - ms(1));
    assert!(!app.screen().contains("fired"), "it fired before {due:?}");
    app.advance(ms(3));
    assert!(app.screen().contains("fired"), "it did not fire at {due:?}");
}

/// The first `advance` gives the last input its time.
#[track_caller]
pub(crate) fn advance_to(app: &Session, moment: Duration) {
    app.advance(Duration::ZERO);
    app.advance(moment - app.elapsed());
}
