//! What a report says about taking turns.

use std::time::Duration;

use expectty::{ErrorKind, Spec};

use super::support::{python, start};
use crate::support::{LONG, fails, is_rerun, outcome, rerun};

const SECOND: Duration = Duration::from_secs(1);

#[track_caller]
fn assert_has_line(report: &str, line: &str) {
    assert!(
        report.lines().any(|it| it == line),
        "no {line:?} in: {report}"
    );
}

#[test]
fn a_wait_that_ran_to_its_deadline_says_what_kept_it_from_failing_early() {
    for (script, reason) in [
        (
            "libc.poll((ctypes.c_int * 2)(0, 1), 1, 900)",
            "the child has a timer, of at most 900ms",
        ),
        (
            "select.select([0, server], [], [])",
            "a socket could wake the child",
        ),
        ("time.sleep(600)", "the child was not waiting for input"),
        (
            "signal.setitimer(0, 0.05, 0.05); key()",
            "a timer's signal could wake the child",
        ),
    ] {
        let script = format!(
            "import ctypes; libc, server = ctypes.CDLL(None), socket.create_server(('127.0.0.1', 0))
signal.signal(signal.SIGALRM, lambda *_: 0); say('ready')
while True: {script}"
        );
        start!(app = python(&script).timeout(SECOND));
        app.within(LONG).expect("ready");
        let report = fails(
            app.try_expect("never"),
            ErrorKind::Timeout,
            "did not appear",
        );
        assert_has_line(
            &report,
            &format!("idleness  the wait could not fail early: {reason}"),
        );
    }
}

#[test]
fn only_a_wait_in_lockstep_says_why_it_did_not_fail_early() {
    start!(app = python("key()"));
    let brief = app.within(Duration::from_millis(50));
    let report = brief.try_expect("never").unwrap_err().to_string();
    assert_has_line(
        &report,
        "idleness  the wait could not fail early: a wait through within(…) never does",
    );
    let report = brief
        .lockstep(false)
        .try_expect("never")
        .unwrap_err()
        .to_string();
    assert!(!report.contains("\nidleness"), "{report}");
}

#[test]
fn a_look_at_a_child_that_may_be_polling_says_to_wait_with_expect_screen() {
    start!(app = python("show('menu')\nwhile not key(0): time.sleep(0.05)"));
    app.expect_screen("menu");
    let report = fails(
        app.within(SECOND).try_screen(),
        ErrorKind::Timeout,
        "the child was sleeping",
    );
    assert_has_line(
        &report,
        "hint      the child naps, and may check for keys in between or be at work. Only an input in \
         lockstep tells which, so until then wait with expect_screen",
    );
}

#[test]
fn expectty_idle_exact_refuses_to_time_idleness() {
    need!("script");
    if !is_rerun() {
        outcome(rerun().env("EXPECTTY_IDLE", "exact"), true);
        return;
    }
    start!(exact = python("say('ready'); key()"));
    assert_eq!(exact.screen().text(), "ready");
    let relay = Spec::new("script").args(["-qc", "echo ready; cat", "/dev/null"]);
    start!(app = relay.lockstep(true));
    app.expect("ready");
    let reason = "EXPECTTY_IDLE is exact, and idleness would be timed, since the child passes the keys \
        on to a second terminal";
    fails(app.try_wait_idle(), ErrorKind::Invalid, reason);
    fails(app.try_send("x"), ErrorKind::Invalid, reason);
}
