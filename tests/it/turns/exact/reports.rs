//! What a report says about taking turns.

use std::time::Duration;

use expectty::{ErrorKind, Key, Spec};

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
fn a_report_names_what_the_child_waits_for_and_what_to_check() {
    let other_end = "if the child is stuck there, check the process that should end that wait. It may be this \
        test, or another that runs beside it";
    let server = "if the text is to come from a server, check that it answers. A mock on the test's own thread \
        runs only during expect_async";
    for (wait, reason, hint) in [
        (
            "held = open('f', 'w'); fcntl.flock(held, fcntl.LOCK_EX); beside(fcntl.flock, open('f'), fcntl.LOCK_EX)",
            "the child waits for a lock on a file",
            other_end,
        ),
        (
            "os.mkfifo('f'); beside(open, 'f')",
            "the child waits for the other end of a FIFO or a device to be opened",
            other_end,
        ),
        (
            "os.mkfifo('f'); beside(os.read, os.open('f', os.O_RDWR), 1)",
            "the child waits for a FIFO, a device or a file",
            other_end,
        ),
        (
            "beside(select.select, [os.pidfd_open(os.getppid())], [], [])",
            "the child waits for the end of a process outside its tree",
            other_end,
        ),
        (
            "import multiprocessing; beside(multiprocessing.Semaphore(0).acquire)",
            "the child waits for a lock or a semaphore that another process could hold",
            other_end,
        ),
        (
            "s = socket.create_server(('127.0.0.1', 0)); beside(socket.create_connection(s.getsockname()).recv, 1)",
            "a socket could wake the child",
            server,
        ),
    ] {
        let spec = python(&format!("import fcntl; {wait}; say('ready'); key()"));
        start!(app = spec.isolated(true).timeout(SECOND));
        app.within(LONG).expect("ready");
        app.within(LONG).wait_idle();
        let report = app.try_expect("never").unwrap_err().to_string();
        let reason = format!("idleness  the wait could not fail early: {reason}");
        assert_has_line(&report, &reason);
        assert_has_line(&report, &format!("hint      {hint}"));
    }
}

#[test]
fn a_look_that_times_out_says_what_to_change() {
    let held = Spec::new("sh").args(["-c", "read line; yes"]);
    start!(app = held.lockstep(true));
    app.press(Key::Ctrl('s'));
    app.send_line("");
    let report = app.within(SECOND).try_screen().unwrap_err().to_string();
    assert_has_line(
        &report,
        "hint      Ctrl-S has stopped the child's output: press Key::Ctrl('q') to let it go on",
    );

    start!(app = python("say('ready')\nwhile True: key(0.05)").settle_time(LONG));
    app.expect("ready");
    let report = app.within(SECOND).try_screen().unwrap_err().to_string();
    assert_has_line(
        &report,
        "hint      make the timeout longer than twice Spec::settle_time",
    );
}

#[test]
fn a_look_at_a_pipe_that_never_falls_silent_says_what_to_write_instead() {
    let spec = python("while True: key(0.02); os.write(2, b'tick\\n')");
    start!(app = spec.pipe_stderr());
    app.stderr().expect("tick");
    let look = app.stderr().within(2 * SECOND).try_wait_idle();
    let report = fails(look, ErrorKind::Timeout, "did not fall silent");
    assert_has_line(
        &report,
        "hint      wait for the text with expect, or look through lockstep(false)",
    );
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
        "hint      the child sleeps again and again, which looks the same whether it checks for keys in \
         between or works. Use expect_screen until you have pressed the first key",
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
