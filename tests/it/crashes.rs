//! A crash fails the test, unless the test was told of it or brought it about.

use std::pin::pin;
use std::task::{Context, Waker};

use expectty::{ErrorKind, Session, Spec, require_pty, run, session};

#[cfg(unix)]
use crate::support::sh;
use crate::support::{BRIEF, fails, panic_message, puppet};

fn start(spec: Spec) -> Session {
    // A core file goes with the home.
    Session::spawn(spec.isolated(true)).unwrap()
}

/// Waits for the child's end in a way that does not tell the test of it.
fn await_end(app: &Session) {
    let timeout = crate::support::LONG;
    app.within(timeout).wait_quiet(2 * timeout);
}

/// A session whose child has panicked.
fn crashed() -> Session {
    let app = start(puppet(&["panic=out of range"]));
    await_end(&app);
    app
}

#[track_caller]
fn assert_heard(app: Session, how: &str) -> String {
    let report = panic_message(|| drop(app));
    let headline = format!("tried to drop the session, but the child has crashed: it {how}");
    assert!(report.starts_with(&headline), "{report}");
    report
}

#[test]
fn a_test_that_only_checks_for_absence_fails_on_a_crash() {
    require_pty!();
    let line = line!() + 1;
    let app = Session::spawn(puppet(&["say=> ", "wait", "panic=out of range"])).unwrap();
    app.expect("> ");
    app.send_line("x");
    await_end(&app);
    assert!(!app.contains("no such file"));
    let report = assert_heard(app, "");
    assert_eq!(
        report.lines().next().unwrap(),
        "tried to drop the session, but the child has crashed: it exited with code 101. If the test \
         expects that, check the status with wait_exit(), or call close()"
    );
    assert!(report.contains("out of range"), "{report}");
    let step = format!("crashes.rs:{line}  drop the session");
    assert!(report.contains(&step), "{report}");
}

#[test]
fn drop_waits_for_a_child_that_is_at_work_under_every_setting() {
    require_pty!();
    let settings: [fn(Spec) -> Spec; 3] =
        [|it| it, |it| it.lockstep(true), |it| it.lockstep(false)];
    for setting in settings {
        // Drop's wait does not shrink with the timeout.
        let spec = |script| setting(puppet(script)).timeout(BRIEF);
        let app = start(spec(&["say=> ", "work=40", "exit=101"]));
        app.within(crate::support::LONG).expect("> ");
        assert_heard(app, "exited with code 101");

        let app = start(spec(&["say=> ", "wait", "work=40", "exit=101"]));
        app.within(crate::support::LONG).expect("> ");
        app.within(crate::support::LONG).send_line("x");
        assert_heard(app, "exited with code 101");
    }
}

#[test]
fn drop_does_not_wait_for_the_end_of_endless_work() {
    let app = session!(puppet(&["say=> ", "wait", "work=100000", "exit=101"]));
    app.expect("> ");
    app.send_line("x");
}

#[test]
#[cfg(unix)]
fn each_signal_of_a_fault_is_a_crash_and_no_other() {
    require_pty!();
    let ended_by = |signal| {
        let app = start(sh(&format!("ulimit -c 0; kill -{signal} $$")));
        await_end(&app);
        app
    };
    for signal in ["SEGV", "BUS", "ILL", "FPE", "TRAP", "ABRT"] {
        let report = assert_heard(ended_by(signal), "was ended by signal");
        assert!(report.contains(&format!("(SIG{signal})")), "{report}");
    }
    for signal in ["TERM", "INT", "KILL", "PIPE"] {
        drop(ended_by(signal));
    }
}

#[test]
#[cfg(windows)]
fn an_exception_is_a_crash() {
    let app = session!(puppet(&[&format!("exit={}", 0xC000_0005_u32 as i32)]));
    await_end(&app);
    assert_heard(app, "exited with code 0xC0000005");
}

#[test]
fn another_failing_code_is_no_crash() {
    for code in ["exit=1", "exit=100", "exit=139", "exit=-1"] {
        await_end(&session!(puppet(&[code])));
    }
}

#[test]
fn a_test_that_was_told_of_the_crash_passes() {
    require_pty!();
    let ways: &[fn(Session) -> Option<i32>] = &[
        |app| app.wait_exit().code(),
        |app| app.try_wait_exit().unwrap().code(),
        |app| pollster::block_on(app.wait_exit_async()).unwrap().code(),
        |app| app.exit_status().unwrap().code(),
        |app| app.close().unwrap().code(),
    ];
    for status_of in ways {
        assert_eq!(status_of(crashed()), Some(101));
    }
    let errors: &[fn(&Session) -> expectty::Result<()>] = &[
        |app| app.try_wait_success(),
        |app| app.try_send("x"),
        |app| app.try_expect("never").map(drop),
        |app| pollster::block_on(app.expect_async("never")).map(drop),
    ];
    for error_of in errors {
        fails(error_of(&crashed()), ErrorKind::Exited, "code 101");
    }
    assert_eq!(run(puppet(&["exit=101"])).unwrap().status.code(), Some(101));
}

#[test]
fn what_the_test_learnt_before_the_crash_is_no_excuse() {
    let app = session!(puppet(&["say=> ", "wait", "exit=101"]));
    app.expect("> ");
    assert_eq!(app.exit_status(), None);
    fails(
        app.within(BRIEF).try_wait_exit(),
        ErrorKind::Timeout,
        "exit",
    );
    app.send_line("x");
    await_end(&app);
    assert_heard(app, "exited with code 101");
}

#[test]
fn a_future_that_is_dropped_tells_the_test_nothing() {
    let app = session!(puppet(&["say=> ", "wait", "exit=101"]));
    app.expect("> ");
    {
        let mut context = Context::from_waker(Waker::noop());
        let mut exit = pin!(app.wait_exit_async());
        let mut text = pin!(app.expect_async("never"));
        assert!(exit.as_mut().poll(&mut context).is_pending());
        assert!(text.as_mut().poll(&mut context).is_pending());
        app.send_line("x");
        await_end(&app);
        assert!(!app.contains("never"));
    }
    assert_heard(app, "exited with code 101");
}

#[test]
fn ending_a_child_that_has_crashed_is_no_excuse() {
    require_pty!();
    for end in [Session::kill, Session::hang_up] {
        let app = crashed();
        end(&app);
        assert_heard(app, "exited with code 101");
    }
}

/// A shell that ends as a panic does when it gets this signal.
#[cfg(unix)]
fn panicking_on(signal: &str) -> Session {
    let app = start(sh(&format!(
        "trap 'exit 101' {signal}; echo ready; while :; do read x; done"
    )));
    app.expect("ready");
    app.wait_idle();
    app
}

#[test]
#[cfg(unix)]
fn an_end_after_a_hang_up_or_in_the_cleanup_is_no_crash() {
    require_pty!();
    assert_eq!(panicking_on("HUP").close().unwrap().code(), Some(101));
    drop(panicking_on("HUP"));
    let app = panicking_on("HUP");
    app.hang_up();
    await_end(&app);
}

#[test]
#[cfg(unix)]
fn only_death_by_the_very_signal_that_the_test_sent_is_no_crash() {
    require_pty!();
    let waiting = || {
        // Where `sh` is bash, as on macOS, the shell itself would ignore Ctrl-\.
        let script = sh(r#"ulimit -c 0; exec "$0" say=ready wait"#);
        let app = start(script.arg(env!("CARGO_BIN_EXE_puppet")));
        app.expect("ready");
        app
    };
    let app = waiting();
    app.signal(libc::SIGABRT);
    await_end(&app);
    drop(app);

    let app = waiting();
    app.press(expectty::Key::Ctrl('\\'));
    await_end(&app);
    drop(app);

    let app = start(sh(
        "ulimit -c 0; trap 'kill -SEGV $$' ABRT; echo ready; while :; do read x; done",
    ));
    app.expect("ready");
    app.wait_idle();
    app.signal(libc::SIGABRT);
    await_end(&app);
    assert_heard(app, "was ended by signal 11");
}

#[test]
#[cfg(unix)]
fn a_panic_on_ctrl_c_is_a_crash() {
    require_pty!();
    let app = panicking_on("INT");
    app.send_ctrl_c();
    assert_heard(app, "exited with code 101");
}

#[test]
fn a_test_that_is_failing_already_keeps_its_own_message() {
    require_pty!();
    let own = panic_message(|| {
        let _app = crashed();
        panic!("{}", "my own".to_owned());
    });
    assert_eq!(own, "my own");
}
