//! How long a call waits by default, given what the test has done and seen.

use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use expectty::{ErrorKind, Key, View, line};

use super::support::{plain, start};
use crate::support::{fails, panic_message, sh};

const SHORT: Duration = Duration::from_secs(2);

/// After a line it prints a dot every 50 ms, and never listens again.
const LOG: &str = "read x; echo $x; echo begun; while :; do printf .; sleep 0.05; done";

/// Whether an answer is still owed after the wait, so that a look fails.
fn is_owed_after(wait: impl FnOnce(&View)) -> bool {
    let app = expectty::Session::spawn(sh(LOG)).unwrap();
    app.send_line("go on");
    wait(&app);
    app.within(SHORT).try_screen().is_err()
}

#[test]
fn a_wait_that_passes_on_the_answer_is_progress_and_one_that_passes_on_the_echo_is_not() {
    expectty::require_pty!();
    let free = |app: &View| app.lockstep(false);
    assert!(is_owed_after(|app| drop(free(app).expect("go"))));
    assert!(is_owed_after(|app| drop(free(app).expect(line("go on")))));
    assert!(is_owed_after(|app| drop(app.expect_screen("go on"))));
    assert!(!is_owed_after(|app| drop(app.expect("go on"))));
    assert!(!is_owed_after(|app| drop(app.expect_screen("begun"))));
    assert!(!is_owed_after(|app| drop(
        app.wait_screen(|it| it.contains("begun"))
    )));
    assert!(!is_owed_after(|app| drop(pollster::block_on(
        app.expect_async("begun")
    ))));
    assert!(!is_owed_after(|app| app.wait_foreground("sh")));
}

#[test]
fn a_look_that_is_owed_an_answer_says_what_to_write_instead() {
    start!(app = sh(LOG));
    app.send_line("");
    let report = panic_message(|| app.within(SHORT).count("error"));
    let hint = "\nhint      a look waits until the child has answered the last input. If it never comes back for \
        more, first expect something that it prints, or look through lockstep(false)\n";
    assert!(report.contains(hint), "{report}");
}

#[test]
fn a_resize_owes_no_answer() {
    let script = "def log(*_):\n while True: say('.'); time.sleep(0.05)
signal.signal(signal.SIGWINCH, log); key()";
    start!(app = plain(script));
    app.wait_idle();
    app.resize(50, 10);
    assert!(app.within(SHORT).screen().contains("."));
}

#[test]
fn the_start_is_waited_for_once() {
    start!(app = sh("sleep 6; echo late; read x"));
    assert_eq!(app.within(SHORT).screen().text(), "");
    assert_eq!(app.within(30 * SHORT).screen().text(), "");
}

#[test]
fn a_child_that_naps_on_past_the_deadline_does_not_rest() {
    start!(app = sh("read x; while :; do sleep 0.7; done"));
    app.send_line("");
    fails(
        app.within(SHORT).try_screen(),
        ErrorKind::Timeout,
        "the child was sleeping",
    );
}

#[test]
fn a_child_that_waits_for_a_file_a_signal_or_its_own_pipe_rests() {
    for wait in [
        "tail -f /etc/passwd >/dev/null",
        "sleep 600 | cat",
        "python3 -c 'import signal; signal.pause()'",
    ] {
        start!(app = sh(&format!("read x; sleep 0.7; echo done; {wait}")).timeout(15 * SHORT));
        app.send_line("");
        assert_eq!(app.count("done"), 1, "{wait}");
    }
}

#[test]
fn an_input_does_not_starve_a_mock_on_the_tests_own_thread() {
    let mock = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = mock.local_addr().unwrap().port();
    let script = format!(
        "s = socket.create_connection(('127.0.0.1', {port}), timeout=10)
show(s.recv(9).decode(), ' ', key()); key()"
    );
    start!(app = plain(&script).timeout(30 * SHORT));
    app.press(Key::Char('k'));
    mock.accept().unwrap().0.write_all(b"served").unwrap();
    assert_eq!(app.screen().text(), "served k");
}

#[test]
fn the_blank_before_the_start_is_an_old_frame() {
    start!(app = plain("work(1); show('loading'); key(); show('ready'); key()"));
    let blank = app
        .within(4 * SHORT)
        .try_wait_screen(|it| !it.contains("loading"));
    fails(blank, ErrorKind::Timeout, "none appeared");
}
