//! Synchronized updates that the child leaves open.

use std::time::Duration;

use expectty::{ErrorKind, Screen, Session, Spec, require_pty, session};

use crate::installed::new_shell;
use crate::support::{fails, puppet, reran_at_scale, sh, under_each_setting};

/// It replaces `old` with `half` in an update that it never closes.
fn left_open() -> Spec {
    puppet(&["say=old\x1b[?2026h\rhalf", "wait"])
}

/// A shell that is back at its prompt, after a program has died within an update.
fn after_a_crash(shell: Spec) -> Session {
    after_printing(shell, "\x1b[?2026h\x1b[2J\x1b[H")
}

/// The same for a program that prints this and then `half`.
fn after_printing(shell: Spec, text: &str) -> Session {
    let crash = format!("echo '{text}half'; exit 3");
    let app = Session::spawn(shell.env("CRASH", crash)).unwrap();
    app.expect("sh> ");
    app.send_line(r#"sh -c "$CRASH""#);
    app.expect("half");
    app.expect("sh> ");
    app
}

#[test]
fn the_screen_goes_on_after_a_program_has_died_within_an_update() {
    require_pty!();
    for shell in [new_shell("sh"), new_shell("sh").lockstep(true)] {
        let app = after_a_crash(shell);
        assert_eq!(app.expect_screen("half").text(), "half\nsh>");
        app.send_line("echo $((6 * 7))");
        app.expect("42\n");
        assert_eq!(app.lockstep(false).screen().row(2), "42");
    }
}

#[test]
fn a_line_editor_can_be_asked_before_the_update_has_timed_out() {
    require_pty!();
    need!("bash");
    // The new prompt is above the cursor of the screen that the update has frozen, or below it.
    for before in ["\n\n\n\n\x1b[?2026h\x1b[2J\x1b[H", "\x1b[?2026h\n\n\n\n"] {
        let app = after_printing(new_shell("bash"), before);
        assert_eq!(app.ask("echo hi", "sh> "), "hi\n");

        let app = after_printing(new_shell("bash"), before);
        app.send_line("true typed; echo $((6 * 7))");
        assert_eq!(app.expect(expectty::re("typed|42")).as_str(), "42");
    }
}

#[test]
fn the_report_and_assert_restored_tell_of_an_update_that_timed_out() {
    require_pty!();
    let app = after_a_crash(new_shell("sh"));
    app.expect_screen("half");
    let left = "but it was left with: in a synchronized update";
    let report = fails(app.try_assert_restored(), ErrorKind::Invalid, left);
    let terminal = "echo on, an unclosed synchronized update has timed out\n";
    assert!(report.contains(terminal), "{report}");
    assert!(report.contains("0 │ half"), "{report}");
}

#[test]
fn a_wait_for_the_screen_wakes_when_the_update_times_out() {
    for spec in under_each_setting(left_open()) {
        assert_eq!(session!(spec).expect_screen("half").text(), "half");
    }
}

#[test]
fn text_goes_when_the_update_that_replaced_it_times_out() {
    let app = session!(left_open());
    app.expect("half");
    assert_eq!(app.expect_gone("old").text(), "half");
    assert_eq!(app.transcript().text(), "half");
}

/// Gives the screen that fails `assert_stays`, if the puppet runs `then` once that has begun.
fn first_error(start: &str, then: &[&str]) -> String {
    let spec = puppet(&[start, "wait"]).args(then).arg("wait");
    let app = Session::spawn(spec.echo(false).history(1000)).unwrap();
    app.expect_screen("Paused");
    let mut go = Some(|| app.lockstep(false).send_line(""));
    let outcome = app.try_assert_stays(Duration::from_secs(30), |screen| {
        go.take().into_iter().for_each(|go| go());
        !screen.contains("Error!")
    });
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Changed, "{error}");
    error.text().into()
}

#[test]
fn assert_stays_judges_an_update_that_times_out() {
    require_pty!();
    let screen = first_error("say=Paused", &["say=\x1b[?2026h\rError!"]);
    assert_eq!(screen, "Error!");
}

#[test]
fn assert_stays_judges_each_frame_after_a_timeout() {
    require_pty!();
    let mut frames = vec!["say=\rError!"];
    frames.extend(["say=\rPaused", "work=20"].repeat(500));
    assert_eq!(first_error("say=\x1b[?2026hPaused", &frames), "Error!");
}

#[test]
fn an_update_that_fills_the_history_times_out_while_a_call_holds_that() {
    require_pty!();
    let flood = format!("repeat=30000,{}\n", "x".repeat(70));
    let then = ["say=\x1b[?2026h", &flood, "say=Error!"];
    assert!(first_error("say=Paused", &then).ends_with("Error!"));
}

#[test]
fn neither_more_output_nor_another_opening_puts_the_timeout_off() {
    for again in ["\rhalf", "\x1b[?2026h\rhalf"] {
        let script = format!("printf '\x1b[?2026h'; while printf '{again}'; do sleep 0.1; done");
        session!(sh(&script).lockstep(false)).expect_screen("half");
    }
}

#[test]
fn after_a_timeout_the_mode_is_off_and_the_next_update_hides_again() {
    if reran_at_scale(5) {
        return;
    }
    let app = session!(
        puppet(&[
            "stty=raw -echo",
            "say=\x1b[?2026hfirst",
            "key",
            "say=\x1b[?2026$p\x1b[?2026h\rhalf \x1b[?2026$p",
            "keys",
            "say=\x1b[?2026l\x1b[?2026lend",
            "hang",
        ])
        .lockstep(false)
    );
    app.expect_screen("first");
    app.send("x");
    app.raw().expect("half \x1b[?2026$p");
    assert_eq!(app.screen().text(), "first");
    app.send("!");
    app.expect("end");
    let replies = r"\x1b[?2026;2$y\x1b[?2026;1$y";
    assert_eq!(app.screen().text(), format!("half keys <{replies}>\nend"));
}

#[test]
fn the_frames_are_the_same_whether_or_not_an_update_has_timed_out() {
    let start = "say=old\x1b[?2026h\rhalf";
    let cases: [(&str, &[&str]); 3] = [
        ("\rmore", &["old"]),
        ("\x1b[?2026h\rmore", &["old"]),
        ("\rsome\x1b[?2026l\rmore", &["old", "some", "more"]),
    ];
    for (rest, expected) in cases {
        for times_out in [false, true] {
            let spec = puppet(&[start, "wait", &format!("say={rest}"), "wait"]);
            let app = session!(spec.echo(false).lockstep(false));
            app.expect("half");
            if times_out {
                app.expect_screen("half");
            }
            app.send_line("");
            app.expect("more");
            let frames = Vec::from_iter(app.frames().iter().map(Screen::text));
            assert_eq!(frames, expected, "{rest:?}, {times_out}");
        }
    }
}

/// The child stops the test's process for longer than an update may take, and meanwhile writes the rest of one.
/// That is more than one read takes, or more than the terminal holds.
#[test]
#[cfg(target_os = "linux")]
fn a_stall_of_the_test_does_not_end_an_update() {
    if reran_at_scale(2) {
        return;
    }
    let script = r#"
        [ "$TEST" -gt 1 ] || exit
        stty raw -echo
        printf '\033[?2026h\033[5n'
        head -c 4 >/dev/null
        kill -STOP "$TEST"
        printf "%${LENGTH}s\033[?2026\$p\033[?2026l" '' &
        sleep 4
        kill -CONT "$TEST"
        head -c 11 | tr '\033' E
    "#;
    for length in ["10000", "300000"] {
        let spec = sh(script).env("TEST", std::process::id().to_string());
        let app = session!(spec.env("LENGTH", length).timeout(crate::support::LONG));
        app.wait_success();
        assert_eq!(app.text().trim(), "E[?2026;1$y", "{length}");
    }
}
