use expectty::{ErrorKind, session};

#[cfg(unix)]
use crate::support::{BRIEF, LONG};
use crate::support::{fails, puppet};

#[test]
fn ctrl_c_ends_a_child() {
    let app = session!(puppet(&["say=ready", "hang"]));
    app.expect("ready");
    app.send_ctrl_c();
    let status = app.wait_exit();
    // Under Wine it exits with 0.
    assert!(cfg!(wine) || !status.success());
}

#[test]
fn typing_at_an_ended_child_gives_its_status_and_last_output() {
    let app = session!(puppet(&["say=last words", "exit=4"]));
    assert_eq!(app.wait_exit().code(), Some(4));
    let report = fails(
        app.try_send_line("x"),
        ErrorKind::Exited,
        "tried to send_line \"x\", but the child exited with code 4",
    );
    assert!(report.contains("│ last words"), "{report}");
    fails(app.try_enter("x"), ErrorKind::Exited, "code 4");
    fails(app.try_send_secret("x"), ErrorKind::Exited, "code 4");
    fails(
        app.try_press(expectty::Key::Up),
        ErrorKind::Exited,
        "code 4",
    );
}

#[test]
#[cfg(unix)]
fn ctrl_d_is_end_of_file_and_raw_mode_reads_both_as_keys() {
    let app = session!(puppet(&["answer", "stty=raw -echo", "say=raw", "keys"]));
    app.send_ctrl_d();
    app.expect("raw");
    app.send_ctrl_c();
    app.send_ctrl_d();
    app.send("!");
    app.expect(r"keys <\x03\x04>");
}

#[test]
#[cfg(unix)]
fn in_newline_mode_every_way_to_end_a_line_sends_two_bytes() {
    let app = session!(puppet(&["stty=raw -echo", "say=\x1b[20h> ", "keys"]));
    app.expect("> ");
    app.send_line("one");
    app.send_secret("hunter2");
    app.enter("");
    app.press(expectty::Key::Enter);
    app.send("!");
    app.wait_success();
    assert_eq!(app.text(), "> keys <one\\r\\nhunter2\\r\\n\\r\\n\\r\\n>\n");
}

#[test]
#[cfg(unix)]
fn a_child_that_never_reads_times_out_with_the_count() {
    let app = session!(puppet(&["stty=raw -echo", "say=ready", "hang"]));
    app.expect("ready");
    let report = fails(
        app.within(BRIEF).try_send(vec![b'x'; 1 << 20]),
        ErrorKind::Timeout,
        "of 1048576 bytes were delivered",
    );
    assert!(!report.contains("only 0 of"), "{report}");
}

#[test]
#[cfg(unix)]
fn a_blocked_send_ends_when_the_child_does() {
    let app = session!(puppet(&["stty=raw -echo", "say=ready", "copy=10"]).timeout(LONG));
    app.expect("ready");
    fails(
        app.try_send(vec![b'x'; 1 << 20]),
        ErrorKind::Exited,
        "exited with code 0",
    );
}

#[test]
#[cfg(unix)]
fn a_megabyte_comes_back_without_deadlock() {
    let app = session!(puppet(&["stty=raw -echo", "say=ready", "copy=1000000"]).timeout(LONG));
    app.expect("ready");
    let mark = app.mark();
    let sent = "0123456789".repeat(100_000);
    app.send(&sent);
    app.wait_success();
    assert!(app.since(mark).raw_text() == sent);
}

#[test]
#[cfg(unix)]
fn a_line_that_the_kernel_would_cut_is_refused_whole_or_in_pieces() {
    let limit = if cfg!(target_os = "linux") {
        4095
    } else {
        1023
    };
    let app = session!(puppet(&["answer"]).echo(false));
    fails(
        app.try_send_line("x".repeat(limit + 1)),
        ErrorKind::LineTooLong,
        &format!("only {limit}"),
    );
    app.send("y".repeat(limit - 1));
    fails(
        app.try_send("zz"),
        ErrorKind::LineTooLong,
        &format!("a line of {} bytes", limit + 1),
    );
    app.send_line("z");
    assert_eq!(
        app.expect(format!("got <{}z>", "y".repeat(limit - 1)))
            .before(),
        ""
    );
    app.send("short\r".repeat(1000) + "quit\r");
    app.wait_success();
    assert_eq!(app.count("got <short>"), 1000);
}

#[test]
#[cfg(unix)]
fn unread_replies_do_not_stop_the_output() {
    let script = [
        "stty=raw -echo",
        "repeat=100000,\x1b[6n",
        "say=through",
        "hang",
    ];
    session!(puppet(&script).timeout(LONG)).expect("through");
}

#[test]
#[cfg(unix)]
fn replies_that_had_to_wait_all_arrive() {
    let script = [
        "stty=raw -echo",
        "repeat=10000,\x1b[5n",
        "say=asked",
        "copy=40000",
    ];
    let app = session!(puppet(&script).timeout(LONG));
    app.wait_success();
    assert_eq!(app.raw().count("\x1b[0n"), 10_000);
}

#[test]
#[cfg(unix)]
fn backspace_in_line_mode_erases_a_whole_character() {
    let app = session!(puppet(&["answer"]));
    app.send_line("aé\x7fb");
    app.expect("got <ab>");
}

#[test]
#[cfg(unix)]
fn ctrl_c_and_other_keys_go_through_after_an_escape_that_nobody_reads() {
    let app = session!(puppet(&["stty=-icanon", "say=ready", "hang"]));
    app.expect("ready");
    app.press(expectty::Key::Esc);
    app.within(4 * BRIEF).send("x");
    app.press(expectty::Key::Esc);
    app.send_ctrl_c();
    assert!(!app.wait_exit().success());
}

#[test]
#[cfg(unix)]
fn ctrl_c_loses_none_of_what_was_written_before_it() {
    use std::io::Write;
    let text: String = (0..20_000).map(|line| format!("line {line}\n")).collect();
    for _ in 0..5 {
        let app = session!(puppet(&["say=ready\n", "hang"]).timeout(LONG));
        app.expect("ready");
        let terminal = std::fs::File::options().write(true).open(app.tty_name());
        terminal.unwrap().write_all(text.as_bytes()).unwrap();
        app.send_ctrl_c();
        assert!(!app.wait_exit().success());
        assert_eq!(app.count("line "), 20_000);
    }
}

#[test]
#[cfg(unix)]
fn typing_on_after_an_answer_ends_the_earlier_lines_echo() {
    let redraw = "say=\x1b[H\x1b[Kname? tom\r\n";
    for answer in ["say=hello, tom!\n", "say=hello, tom!"] {
        let app = session!(puppet(&[
            "say=name? ",
            "wait",
            answer,
            "wait",
            redraw,
            "wait"
        ]));
        app.expect("name? ");
        app.enter("tom");
        app.expect("hello, tom!");
        app.send_line("");
        app.expect("name? tom");
    }
}
