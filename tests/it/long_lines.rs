use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use expectty::{ErrorKind, Session, session};

use crate::support::{fails, puppet};

const LIMIT: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};

/// The child's side of the terminal, for the test to act in its place.
fn childs_side(app: &Session) -> std::fs::File {
    let mut options = std::fs::File::options();
    options
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(app.tty_name())
        .unwrap()
}

#[allow(unsafe_code)]
fn flush_input(app: &Session) {
    let terminal = childs_side(app);
    // SAFETY: it takes no pointers.
    let result =
        unsafe { libc::tcflush(std::os::fd::AsRawFd::as_raw_fd(&terminal), libc::TCIFLUSH) };
    assert_eq!(result, 0);
}

#[test]
fn a_line_that_the_child_flushed_does_not_count() {
    let app = session!(puppet(&["answer"]).echo(false).lockstep(false));
    app.send("x".repeat(LIMIT - 2));
    flush_input(&app);
    app.send_line("short");
    app.expect("got <short>");

    // What is typed after a flush does count, however late the news of the flush comes.
    for _ in 0..50 {
        flush_input(&app);
        app.send("x".repeat(LIMIT));
        fails(app.try_send("y"), ErrorKind::LineTooLong, "a line of");
    }
}

#[test]
fn a_line_that_follows_ctrl_c_counts() {
    let app = session!(crate::support::sh("trap '' INT; echo ready; cat"));
    app.expect("ready");
    app.send(format!("old\x03{}", "x".repeat(500)));
    // The echo follows the news of the flush.
    app.expect("x".repeat(500));
    fails(
        app.try_send("y".repeat(LIMIT - 499)),
        ErrorKind::LineTooLong,
        &format!("a line of {} bytes", LIMIT + 1),
    );
}

#[test]
fn an_unread_reply_is_part_of_the_line() {
    let app = session!(puppet(&["answer"]).echo(false));
    childs_side(&app).write_all(b"\x1b[5nasked").unwrap();
    app.expect("asked");
    let reply = "\x1b[0n".len();
    fails(
        app.try_send_line("x".repeat(LIMIT)),
        ErrorKind::LineTooLong,
        &format!("a line of {} bytes", LIMIT + reply),
    );
    app.send_line("x".repeat(LIMIT - reply - 1) + "!");
    app.expect("x!>");
}
