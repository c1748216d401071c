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

#[test]
#[cfg(unix)]
fn the_echo_cannot_match_in_the_midst_of_a_flood() {
    let flood = "repeat=endless,the server is waiting to accept a connection (unused)\n";
    let app = session!(puppet(&[flood]));
    for _ in 0..3 {
        app.enter("status");
        fails(
            app.within(BRIEF).try_expect("status"),
            ErrorKind::Timeout,
            "did not appear",
        );
    }
}

#[test]
#[cfg(unix)]
fn an_echo_that_the_kernel_holds_back_cannot_match_but_the_answer_can() {
    let app = session!(expectty::Spec::new("cat"));
    app.send("\x13");
    app.enter("status");
    app.send("\x11");
    // macOS echoes Ctrl-D, so that comes after the answer.
    app.expect_screen("status\nstatus");
    app.send_ctrl_d();
    app.wait_exit();
    assert_eq!(app.expect("status\n").before(), "");
    fails(app.try_expect("status"), ErrorKind::Exited, "status");
}

#[test]
fn only_the_reader_that_entered_the_line_leaves_its_echo_out() {
    let app = session!(puppet(&["say=> ", "answer"]));
    app.expect("> ");
    let mark = app.mark();
    app.enter("tom");
    assert_eq!(app.expect("tom").before(), "got <");
    assert_eq!(
        (app.since(mark).expect("tom").before(), app.count("tom")),
        ("", 2)
    );
}

#[test]
#[cfg(unix)]
fn enter_does_not_wait_for_the_command_and_a_late_summary_is_still_echo() {
    let summary = "say=\x1b[2A\r\x1b[K✔ Name · tom\n\nsaved";
    let app = session!(puppet(&["say=? Name › ", "wait", "wait", summary]));
    app.expect("› ");
    app.enter("tom");
    app.send_line("");
    assert_eq!(app.expect("saved").before().trim(), "");
}

#[test]
#[cfg(unix)]
fn an_echo_from_a_slow_remote_end_cannot_match() {
    need!("perl");
    let script = r#"$| = 1; system 'stty raw -echo'; print 'far> '; sysread STDIN, $line, 99;
        select $in = chr 1, undef, undef, 5; print "$line\r\nfar> "; <STDIN>"#;
    let app = session!(expectty::Spec::new("perl").args(["-e", script]));
    app.expect("far> ");
    app.enter("SUCCESS");
    assert_eq!(app.expect("far> ").before(), "");
}

#[test]
#[cfg(target_os = "linux")]
fn when_nothing_echoes_an_answer_equal_to_the_line_is_kept() {
    let script = "stty -icanon -echo; printf '> '; read line; echo $line; read line";
    let app = session!(crate::support::sh(script));
    app.expect("> ");
    app.enter("same");
    app.expect(expectty::line("same"));
}

#[test]
#[cfg(unix)]
fn what_a_program_prints_on_a_single_key_is_not_passed_over() {
    for (ending, key) in [("hang", "y"), ("exit=0", "q")] {
        let script = [
            "stty=-icanon -echo",
            "say=Sure? ",
            "key",
            "say=\nGone\n",
            ending,
        ];
        let app = session!(puppet(&script));
        app.expect("Sure? ");
        app.enter(key);
        app.expect("Gone");
    }
}
