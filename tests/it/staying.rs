//! `assert_stays`.

use std::time::{Duration, Instant};

use expectty::{ErrorKind, Screen, session};

use crate::support::{BRIEF, LONG, fails, panic_message, puppet, under_each_setting};

fn is_paused(screen: &Screen) -> bool {
    screen.contains("Paused")
}

/// The puppet runs `then` once the check has been given its first screen, so that no look waits that out.
fn stays_through(then: &[&str], duration: Duration) -> Vec<expectty::Result<()>> {
    let spec = puppet(&["say=Paused"]).arg("wait").args(then).arg("wait");
    let check = |spec: expectty::Spec| {
        let app = expectty::Session::spawn(spec).unwrap();
        app.expect_screen("Paused");
        let mut go = Some(|| app.lockstep(false).send_line(""));
        app.try_assert_stays(duration, |screen| {
            go.take().into_iter().for_each(|go| go());
            is_paused(screen) && !screen.contains("Error")
        })
    };
    under_each_setting(spec).map(check).into()
}

#[test]
fn it_takes_the_whole_duration_which_is_added_to_the_timeout() {
    let app = session!(puppet(&["say=Paused", "wait"]).lockstep(false));
    app.expect_screen("Paused");
    let began = Instant::now();
    app.within(20 * BRIEF).assert_stays(24 * BRIEF, is_paused);
    assert!(began.elapsed() >= 24 * BRIEF);
}

#[test]
fn the_first_screen_is_judged_even_if_the_duration_is_zero() {
    for spec in under_each_setting(puppet(&["say=Playing", "wait"])) {
        let app = session!(spec);
        app.expect("Playing");
        let words = "expected every screen to pass the check for 0ms, but one did not, after";
        let outcome = app.try_assert_stays(Duration::ZERO, is_paused);
        fails(outcome, ErrorKind::Changed, words);
    }
}

#[test]
fn a_wrong_screen_that_the_child_slept_on_fails_and_is_the_one_in_the_report() {
    expectty::require_pty!();
    for outcome in stays_through(&["say=Error", "nap=200", "say=\rFixed"], LONG) {
        let error = outcome.unwrap_err();
        assert_eq!(error.text(), "Paused\nError");
        let report = fails(Err::<(), _>(error), ErrorKind::Changed, "one did not");
        let screen = "screen, as it failed the check\n  0 │ Paused\n  1 │ Error";
        assert!(report.contains(screen), "{report}");
    }
}

#[test]
#[cfg_attr(wine, ignore = "Wine shows no thread as at work")]
fn a_screen_that_the_child_is_at_work_on_is_not_judged() {
    expectty::require_pty!();
    let repaint = ["work=200", "say=Error", "work=200", "say=\rFixed"];
    for outcome in stays_through(&repaint, 12 * BRIEF) {
        outcome.unwrap();
    }
}

#[test]
fn a_screen_that_is_finished_only_after_the_duration_is_still_judged() {
    expectty::require_pty!();
    for outcome in stays_through(&["say=Error", "work=1500"], 10 * BRIEF) {
        fails(outcome, ErrorKind::Changed, "one did not");
    }
}

#[test]
fn a_child_that_never_sleeps_is_judged_by_the_screen_that_it_leaves_standing() {
    let app = session!(puppet(&["say=Paused", "work=100000"]).lockstep(false));
    app.expect_screen("Paused");
    app.assert_stays(BRIEF, is_paused);
    let outcome = app
        .within(30 * BRIEF)
        .try_assert_stays(BRIEF, |it| !is_paused(it));
    fails(outcome, ErrorKind::Changed, "one did not");
}

#[test]
fn a_slow_check_misses_no_screen() {
    let script = [
        "say=Paused",
        "wait",
        "say=Error",
        "nap=200",
        "say=\rFixed",
        "wait",
    ];
    let app = session!(puppet(&script));
    app.expect_screen("Paused");
    let mut is_first = true;
    let outcome = app.try_assert_stays(LONG, |screen| {
        if std::mem::take(&mut is_first) {
            app.send_line("");
            app.expect("Fixed");
        }
        !screen.contains("Error")
    });
    let report = fails(outcome, ErrorKind::Changed, "one did not");
    assert!(
        report.contains("screen, later\n  0 │ Paused\n  1 │ Fixed"),
        "{report}"
    );
}

#[test]
fn it_fails_if_the_child_ends() {
    expectty::require_pty!();
    for outcome in stays_through(&["exit=3"], Duration::MAX) {
        fails(
            outcome,
            ErrorKind::Exited,
            "but the child exited with code 3",
        );
    }
}

#[test]
fn a_panic_in_the_check_reaches_the_test_and_the_session_goes_on() {
    let app = session!(puppet(&["say=Paused", "answer"]));
    let check = |screen: &Screen| panic!("{screen}");
    assert_eq!(panic_message(|| app.assert_stays(LONG, check)), "Paused");
    app.send_line("x");
    app.expect("got <x>");
}

#[test]
#[cfg(unix)]
fn an_open_synchronized_update_is_not_judged() {
    expectty::require_pty!();
    if crate::support::reran_at_scale(10) {
        return;
    }
    let update = ["say=\x1b[?2026hError", "nap=200", "say=\rFixed\x1b[?2026l"];
    for outcome in stays_through(&update, 10 * BRIEF) {
        outcome.unwrap();
    }
}
