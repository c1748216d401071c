//! A mark that is the session's first call.

use expectty::session;

use crate::support::puppet;

#[test]
fn it_is_the_start_of_the_output_if_the_next_call_reads() {
    let app = session!(puppet(&["greet"]));
    let start = app.mark();
    app.since(start).expect("name?");
    app.send_line("tom");
    app.wait_success();
    assert_eq!(app.since(start).text(), app.text());
}

#[test]
fn it_stands_where_an_input_that_comes_next_begins() {
    let app = session!(puppet(&["greet"]));
    let answer = app.since(app.mark());
    app.send_line("tom");
    assert_eq!(answer.expect("hello, tom!").before(), "tom\n");
    assert!(!answer.contains("name?"));
}

#[test]
#[cfg(unix)]
fn it_stands_where_a_signal_that_comes_next_is_sent() {
    use std::io::Write;

    if crate::support::reran_unshaken() {
        return;
    }
    let app = session!(puppet(&["hang"]).pipe_stderr());
    let mark = app.mark();
    let mut terminal = std::fs::File::options()
        .write(true)
        .open(app.tty_name())
        .unwrap();
    // Neither of these is a call.
    let _pipe = app.stderr();
    write!(terminal, "before").unwrap();
    app.signal(libc::SIGCONT);
    write!(terminal, "after").unwrap();
    assert_eq!(app.since(mark).expect("after").before(), "");
}
