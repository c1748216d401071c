use expectty::{ErrorKind, session};

#[cfg(unix)]
use crate::support::sh;
use crate::support::{BRIEF, LONG, fails, puppet};

#[test]
fn every_byte_of_a_quick_child_arrives() {
    let lines = if cfg!(windows) { 2000 } else { 20_000 };
    let wanted: String = (1..=lines).map(|line| format!("line {line}\n")).collect();
    for _ in 0..5 {
        let app = session!(puppet(&[&format!("lines={lines}"), "exit=3"]).timeout(LONG));
        assert_eq!(app.wait_exit().code(), Some(3));
        assert!(
            app.text() == wanted,
            "{} bytes of {}",
            app.text().len(),
            wanted.len()
        );
    }
}

#[test]
fn exit_codes_come_back_whole() {
    let codes: &[i32] = if cfg!(windows) {
        &[0, 259, 70_000, -1]
    } else {
        &[0, 1, 137, 255]
    };
    for &code in codes {
        let app = session!(puppet(&[&format!("exit={code}")]));
        let status = app.wait_exit();
        assert_eq!(status.code(), Some(code));
        assert_eq!((app.wait_exit(), app.exit_status()), (status, Some(status)));
        assert_eq!(app.close().unwrap(), status);
    }
}

#[test]
fn a_running_child_has_no_status() {
    let app = session!(puppet(&["hang"]));
    fails(
        app.within(BRIEF).try_wait_exit(),
        ErrorKind::Timeout,
        "expected the child to exit, but it did not",
    );
    assert_eq!(app.exit_status(), None);
    app.kill();
    assert!(!app.wait_exit().success());
    app.kill();
}

#[test]
fn expect_fails_at_once_when_the_child_has_ended() {
    let app = session!(puppet(&["say=bye", "exit=2"]).timeout(std::time::Duration::MAX));
    fails(
        app.try_expect("more"),
        ErrorKind::Exited,
        "expected \"more\", but the child exited with code 2",
    );
    app.expect("bye");
}

#[test]
fn a_grandchild_that_holds_the_terminal_does_not_delay_the_exit() {
    for grandchild in ["hang", "repeat=endless,noise\n"] {
        let spec = puppet(&[
            "spawn",
            "say=up\n",
            grandchild,
            "end",
            "wait",
            "say=<the end>\n",
            "exit=5",
        ]);
        let app = session!(spec.timeout(LONG));
        app.expect("up\n");
        app.send_line("");
        assert_eq!(app.wait_exit().code(), Some(5));
        assert!(app.contains("<the end>"));
    }
}

#[test]
#[cfg(unix)]
fn a_grandchild_that_survives_the_hang_up_does_not_delay_the_exit() {
    let app = session!(sh("trap '' HUP; yes & read x; echo the end; exit 5").timeout(LONG));
    app.expect("y\n");
    app.send_line("");
    assert_eq!(app.wait_exit().code(), Some(5));
    assert!(app.contains("the end"));
}

#[test]
#[cfg(unix)]
fn a_child_that_closes_its_streams_is_still_heard() {
    let app = session!(sh(
        "exec <&- >&- 2>&-; echo closed >/dev/tty; read x </dev/tty; echo later >/dev/tty; exit 6"
    ));
    app.expect("closed");
    app.wait_quiet(BRIEF);
    app.send_line("");
    app.expect("later");
    assert_eq!(app.wait_exit().code(), Some(6));
}

#[test]
#[cfg(unix)]
fn a_signal_is_not_an_exit_code() {
    use std::os::unix::process::ExitStatusExt;
    let app = session!(puppet(&["hang"]));
    assert!(crate::support::panic_message(|| app.signal(9999)).starts_with("tried to signal 9999"));
    app.signal(15);
    let status = app.wait_exit();
    assert_eq!((status.signal(), status.code()), (Some(15), None));
    fails(
        app.try_expect("x"),
        ErrorKind::Exited,
        "the child was ended by signal 15 (SIGTERM)",
    );
}

#[test]
fn hang_up_ends_an_ordinary_child() {
    let app = session!(puppet(&["say=ready", "wait", "hang"]));
    app.expect("ready");
    app.hang_up();
    if cfg!(wine) {
        // Wine's console sends no close event.
        app.kill();
    }
    assert!(!app.wait_exit().success());
}

#[test]
#[cfg(unix)]
fn last_words_after_a_hang_up_can_be_read() {
    let app = session!(sh("trap 'echo saving; exit 7' HUP; echo ready; read x"));
    app.expect("ready");
    app.hang_up();
    // The signal may come before the shell blocks, and a shell runs traps between commands.
    let _ = app.try_send_line("");
    app.expect("saving");
    assert_eq!(app.wait_exit().code(), Some(7));
}

#[test]
fn wait_success_fails_with_the_report_unless_the_child_succeeds() {
    session!(puppet(&["exit=0"])).wait_success();

    let app = session!(puppet(&["say=no such file", "exit=3"]));
    let report = fails(
        app.try_wait_success(),
        ErrorKind::Exited,
        "expected the child to exit with success, but the child exited with code 3",
    );
    assert!(report.contains("no such file"), "{report}");

    let app = session!(puppet(&["hang"]));
    fails(
        app.within(BRIEF).try_wait_success(),
        ErrorKind::Timeout,
        "expected the child to exit with success, but it did not exit within",
    );
}
