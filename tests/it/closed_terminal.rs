//! `Session::close_terminal`.

use std::{io, thread};

use expectty::{ErrorKind, Key, Session, child, re, require_pty, session};

use crate::support::{BRIEF, LONG, Lifeline, fails, puppet, under_each_setting};

const CLOSED: &str = "the test has closed the terminal, so nothing more can be typed or shown";

/// A script that outlives the hang-up.
#[cfg(unix)]
fn stubborn(script: &str) -> expectty::Spec {
    crate::support::sh(&format!("trap '' HUP; {script}"))
}

#[test]
fn a_child_that_reads_ends() {
    let app = session!(puppet(&["say=ready", "wait"]));
    app.expect("ready");
    app.close_terminal();
    app.try_wait_exit().unwrap();
    app.close_terminal();
    assert_eq!(app.screen().text(), "ready");
}

#[test]
#[cfg(unix)]
fn the_child_gets_the_hang_up_once_it_has_started() {
    use std::os::unix::process::ExitStatusExt;
    let app = session!(puppet(&["hang"]));
    app.close_terminal();
    assert_eq!(app.wait_exit().signal(), Some(libc::SIGHUP));

    let slow = r#""$0" work=300; trap 'exit 7' HUP; sleep 1000 & wait"#;
    let app = session!(crate::support::sh(slow).arg(env!("CARGO_BIN_EXE_puppet")));
    app.close_terminal();
    assert_eq!(app.wait_exit().code(), Some(7));
}

#[test]
fn what_was_written_before_is_kept() {
    let lifeline = Lifeline::new();
    let spec = puppet(&["lines=500", "say=last 42", &lifeline.step(), "hang"]);
    let app = session!(spec.lockstep(false));
    let _written = lifeline.holder();
    app.close_terminal();
    let lines: String = (1..=500).map(|line| format!("line {line}\n")).collect();
    assert_eq!(app.text(), format!("{lines}last 42"));
    assert_eq!(
        app.lockstep(true).expect(re(r"last \d+")).as_str(),
        "last 42"
    );
    app.expect_screen("last 42");
}

#[test]
fn inputs_and_hopeless_waits_fail_and_say_why() {
    let specs = [
        puppet(&["say=ready", "wait"]),
        #[cfg(unix)]
        stubborn("echo ready; read line; exec sleep 1000"),
    ];
    for spec in specs.into_iter().flat_map(under_each_setting) {
        let app = session!(spec);
        app.expect("ready");
        app.close_terminal();
        let outcomes = [
            app.try_send("a"),
            app.try_send(""),
            app.try_send_line("a"),
            app.try_send_secret("hunter2"),
            app.try_press(Key::Up),
            app.try_type_keys("ab"),
            app.try_paste("a"),
            app.try_enter("a"),
            app.try_ask("a", "> ").map(drop),
            app.try_resize(50, 10),
            app.try_press_until(Key::Down, |_| false).map(drop),
            app.try_expect("never").map(drop),
            pollster::block_on(app.expect_async("never")).map(drop),
            app.try_expect_screen("never").map(drop),
            app.try_expect_gone("ready").map(drop),
            app.try_expect_gone("never").map(drop),
            app.try_assert_stays(BRIEF, |_| true),
            #[cfg(unix)]
            app.try_wait_foreground("never"),
        ];
        for outcome in outcomes {
            fails(outcome, ErrorKind::Invalid, CLOSED);
        }
        assert!(app.contains("ready"));
        assert_eq!(app.screen().size(), (120, 40));
    }
}

#[test]
fn it_ends_the_wait_of_another_thread() {
    let app = session!(puppet(&["say=ready", "hang"]));
    app.expect("ready");
    thread::scope(|scope| {
        let waiter = scope.spawn(|| app.within(LONG).try_expect("never"));
        app.close_terminal();
        fails(waiter.join().unwrap(), ErrorKind::Invalid, CLOSED);
    });
}

#[test]
#[cfg(unix)]
fn it_ends_an_input_that_the_child_does_not_read() {
    let script = "stty raw -echo; echo ready; head -c1; exec sleep 1000";
    let app = session!(crate::support::sh(script));
    app.expect("ready");
    thread::scope(|scope| {
        let typist = scope.spawn(|| app.within(LONG).try_send("x".repeat(1 << 20)));
        app.within(LONG).expect("x");
        app.close_terminal();
        // The typist is in `poll`, and would keep the hang-up from the child until its own deadline.
        assert!(!app.wait_exit().success());
        fails(typist.join().unwrap(), ErrorKind::Invalid, CLOSED);
    });
}

/// The session's reader thread is in `poll` at that moment, which keeps the terminal open.
#[test]
#[cfg(unix)]
fn the_read_of_a_child_that_ignores_the_hang_up_ends() {
    for _ in 0..20 {
        let app = session!(stubborn("echo ready; read line || exit 5"));
        app.expect("ready");
        app.close_terminal();
        assert_eq!(app.wait_exit().code(), Some(5));
    }
}

#[test]
#[cfg(unix)]
fn its_writes_fail_and_a_pipe_is_still_read() {
    let script = "while echo more; do :; done 2>/dev/null; echo gave up >&2; exit 5";
    let app = session!(stubborn(script).pipe_stderr().lockstep(false));
    app.expect("more");
    app.close_terminal();
    let text = app.text();
    app.stderr().expect("gave up");
    assert_eq!(app.wait_exit().code(), Some(5));
    assert!(app.text() == text);
}

#[test]
#[cfg(unix)]
fn a_child_that_spins_is_shown_to_and_can_be_looked_at_and_ended() {
    let spinner = stubborn("echo ready; while :; do read line; done");
    for spec in under_each_setting(spinner) {
        let app = session!(&spec);
        app.expect("ready");
        app.send("unanswered");
        app.close_terminal();
        let waited = app.within(BRIEF).try_wait_exit();
        let report = fails(waited, ErrorKind::Timeout, "expected the child to exit");
        assert!(report.contains("close_terminal"), "{report}");
        assert!(app.screen().contains("ready"));
        assert_eq!(app.count("ready"), 1);
        app.wait_idle();
        app.wait_quiet(LONG);
        app.kill();
        assert!(!app.wait_exit().success());

        let app = session!(spec);
        app.expect("ready");
        app.close_terminal();
        assert!(!app.close().unwrap().success());
    }
}

#[test]
#[cfg(unix)]
fn the_settings_are_judged_as_they_were_at_the_closing() {
    let app = session!(stubborn("stty -echo; echo ready; read line"));
    app.expect("ready");
    app.close_terminal();
    fails(app.try_assert_restored(), ErrorKind::Invalid, "echo");
}

#[test]
#[cfg(unix)]
fn an_end_afterwards_is_no_crash() {
    let app = session!(stubborn("echo ready; read line; exit 101").pipe_stderr());
    app.expect("ready");
    app.close_terminal();
    // This waits for the end in a way that does not tell the test of it.
    app.stderr().within(LONG).wait_quiet(2 * LONG);
}

#[test]
fn a_crash_before_is_still_heard() {
    require_pty!();
    let app = Session::spawn(puppet(&["panic=early"])).unwrap();
    app.within(LONG).wait_quiet(2 * LONG);
    app.close_terminal();
    let report = crate::support::panic_message(|| drop(app));
    assert!(report.contains("the child has crashed"), "{report}");
}

#[test]
#[cfg_attr(wine, ignore = "Wine ends the child of a closed console with code 0")]
#[allow(unsafe_code)]
fn a_function_that_panics_over_the_closed_terminal_has_not_failed() {
    let app = session!(child!(|| {
        // SAFETY: it takes no pointers.
        #[cfg(unix)]
        unsafe {
            libc::signal(libc::SIGHUP, libc::SIG_IGN)
        };
        println!("ready");
        assert_eq!(io::stdin().lines().next().unwrap().unwrap(), "an answer");
    }));
    app.expect("ready");
    app.close_terminal();
    assert!(!app.wait_exit().success());
}
