use expectty::{ErrorKind, session};

#[cfg(unix)]
use crate::support::BRIEF;
use crate::support::{fails, puppet};

#[test]
fn enter_passes_over_the_echo() {
    let app = session!(puppet(&["say=> ", "answer"]).size(20, 10));
    app.expect("> ");
    for typed in [
        "short".to_owned(),
        "wide".repeat(12),
        "x".repeat(20),
        String::new(),
    ] {
        app.enter(&typed);
        assert_eq!(app.expect("got <").before().trim(), "", "after {typed:?}");
        app.expect(">\n");
    }
    fails(app.try_enter("two\nlines"), ErrorKind::Invalid, "one line");
}

#[test]
#[cfg(unix)]
fn enter_is_not_fooled_by_earlier_output() {
    let app = session!(puppet(&["lines=3000", "answer"]));
    app.enter("marker");
    assert!(app.expect("marker").before().ends_with("got <"));
}

#[test]
#[cfg(unix)]
fn enter_with_echo_off_says_to_use_send_line() {
    let app = session!(puppet(&["answer"]).echo(false));
    fails(app.try_enter("lost"), ErrorKind::Invalid, "use send_line");
    app.send_line("kept");
    assert_eq!(app.expect("got <kept>").before(), "");
}

#[test]
#[cfg(unix)]
fn send_secret_waits_for_echo_to_go_off() {
    let app = session!(puppet(&[
        "say=password: ",
        "stty=-echo",
        "wait",
        "say=thanks"
    ]));
    app.send_secret("hunter2");
    app.wait_exit();
    assert_eq!(app.text(), "password: thanks");
}

#[test]
#[cfg(unix)]
fn a_password_prompt_with_echo_on_fails_the_test() {
    let app = session!(puppet(&["say=password: ", "answer"]));
    app.expect("password: ");
    fails(
        app.within(BRIEF).try_send_secret("hunter2"),
        ErrorKind::Timeout,
        "the child did not turn echo off",
    );
    app.send_line("next");
    assert_eq!(app.expect("got <next>").before(), "next\n");
}

#[test]
#[cfg(unix)]
fn wait_foreground_names_what_is_there_instead() {
    let app = session!(puppet(&["say=ready", "hang"]));
    app.expect("ready");
    app.wait_foreground("puppet");
    let words = "expected \"vim\" in the foreground, but it did not replace \"puppet\"";
    fails(
        app.within(BRIEF).try_wait_foreground("vim"),
        ErrorKind::Timeout,
        words,
    );
}
