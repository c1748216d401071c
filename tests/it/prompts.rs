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
    let app =
        session!(puppet(&["say=password: ", "stty=-echo", "wait", "say=thanks"]).lockstep(false));
    app.send_secret("hunter2");
    app.wait_success();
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
    let app = session!(puppet(&[flood]).lockstep(false));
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
    app.wait_success();
    assert_eq!(app.expect("status\n").before(), "");
    fails(app.try_expect("status"), ErrorKind::Exited, "status");
}

#[test]
fn only_the_reader_that_entered_the_line_leaves_its_echo_out_of_what_it_passes() {
    let app = session!(puppet(&["say=> ", "answer"]));
    app.expect("> ");
    let mark = app.mark();
    app.enter("tom");
    assert_eq!(app.expect("tom").before(), "got <");
    assert_eq!(app.since(mark).expect("tom").before(), "tom\ngot <");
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

/// It works for 0.2 s at each key, and breaks the line into rows of its own.
#[test]
#[cfg(target_os = "linux")]
fn an_editor_that_takes_seconds_to_draw_the_line_is_waited_for() {
    need!("perl");
    let script = r#"use Time::HiRes 'time'; $| = 1; system 'stty raw -echo'; print '> ';
        while (sysread STDIN, $key, 1 and $key ne "\r") {
            $until = time + 0.2; 1 while time < $until; print $key; print "\r\n" if ++$keys % 6 == 0 }
        print "\r\ndone"; <STDIN>"#;
    let spec = expectty::Spec::new("perl").args(["-e", script]);
    let app = session!(spec.timeout(std::time::Duration::from_secs(60)));
    app.expect("> ");
    app.enter("quiet_wordy_SUCCESS_x");
    assert_eq!(app.expect("done").before().trim(), "");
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

/// It erases the input and prints the line alone, which a prompt may do as its summary.
#[cfg(unix)]
fn in_doubt() -> expectty::Session {
    let script = r"printf 'Name: '; read x; printf '\033[A\r\033[K%s\nbye %s\n> ' $x $x; read x";
    let app = expectty::Session::spawn(crate::support::sh(script)).unwrap();
    app.expect("Name: ");
    app
}

#[test]
#[cfg(unix)]
fn a_match_that_may_be_echo_or_answer_is_refused_and_is_not_taken_for_absence() {
    expectty::require_pty!();
    let words = "may be either the echo of the entered line or an answer that repeats it";
    let app = in_doubt();
    app.enter("tom");
    app.expect_screen("bye tom\n>");
    let alone = expectty::line("tom");
    fails(
        app.within(BRIEF).try_expect(&alone),
        ErrorKind::Invalid,
        words,
    );
    fails(app.try_expect(alone.or("> ")), ErrorKind::Invalid, words);
    fails(
        app.within(BRIEF).try_expect("other"),
        ErrorKind::Timeout,
        "did not appear",
    );
    // The same text comes again, where it is surely an answer.
    let found = app.expect("tom");
    assert!(crate::support::panic_message(|| found.before().len()).contains(words));
    assert_eq!(app.expect("> ").before(), "\n");
    fails(in_doubt().try_ask("tom", "> "), ErrorKind::Invalid, words);
}

#[test]
fn a_prompt_that_reads_one_key_is_answered_with_send() {
    let mut script = vec!["say=Sure? ", "key", "say=\nName? ", "answer"];
    if cfg!(unix) {
        script.insert(0, "stty=-icanon");
    }
    let app = session!(puppet(&script));
    app.expect("Sure? ");
    // The puppet cannot leave line mode on Windows.
    app.send(if cfg!(unix) { "y" } else { "y\r" });
    app.expect("Name? ");
    app.enter("tom");
    app.expect("got <tom>");
    assert!(cfg!(windows) || !app.contains("got <>"));
}

#[test]
#[cfg(unix)]
fn a_program_that_takes_a_burst_for_a_paste_gets_its_enter_after_a_pause() {
    need!("python3");
    let script = r"
import os, time, tty
tty.setcbreak(0)
os.write(1, b'> ')
line, last = b'', 0
while keys := os.read(0, 99):
    if keys == b'\n' and time.monotonic() - last > 0.15:
        os.write(1, b'\nsent ' + line.upper() + b'\n> ')
        line = b''
    else:
        line, last = line + keys, time.monotonic()
        os.write(1, keys.replace(b'\n', b' (pasted)'))";
    let app = session!(expectty::Spec::new("python3").args(["-c", script]));
    app.expect("> ");
    app.send("hello");
    app.expect_screen("hello");
    app.wait_quiet(std::time::Duration::from_millis(200));
    app.enter("");
    assert_eq!(app.expect("sent HELLO\n").before(), "");
    app.send_line("again");
    app.expect("again (pasted)");
}

#[test]
#[cfg(unix)]
fn enter_keeps_its_deadline_on_a_screen_that_is_full_of_the_line() {
    let script = [
        "stty=raw -echo",
        "repeat=191990,0",
        "say=\x1b[Hready",
        "answer",
    ];
    let app = session!(puppet(&script).size(800, 240).timeout(crate::support::LONG));
    app.expect_screen("ready");
    // A search that is not linear in the screen runs into the deadline.
    let brief = app.within(std::time::Duration::from_secs(3));
    brief.enter("0");
    brief.enter("1".to_owned() + &"0".repeat(3000));
}

#[test]
#[cfg(target_os = "linux")]
fn lines_that_other_calls_typed_ahead_are_echo_too() {
    need!("bash");
    let home = tempfile::tempdir().unwrap();
    let app = session!(crate::installed::shell("bash", home.path()).lockstep(false));
    app.expect("sh> ");
    app.enter("until rm go 2>&-; do sleep 0.05; done; PS1='new> '");
    app.send_line("true SUCCESS1");
    app.send("true SUCCESS2");
    app.enter("; echo FINI''SHED");
    std::fs::write(home.path().join("go"), "").unwrap();
    assert_eq!(app.expect("FINISHED").before(), "");
}

#[test]
#[cfg(unix)]
fn a_program_that_reads_a_line_unseen_may_quote_it_as_an_editor_would() {
    need!("perl");
    // Its timer keeps it from being sure that no echo will come.
    let script = r#"$| = 1; system 'stty raw -echo'; print "\e[?25lready\r\n";
        until ($line =~ s/\r//) { select($in = chr 1, undef, undef, 5) and sysread STDIN, $line, 99, length $line }
        print "Count: $line\r\nTotal: $line\r\n"; <STDIN>"#;
    let app = session!(expectty::Spec::new("perl").args(["-e", script]));
    app.expect("ready\n");
    app.enter("42");
    assert_eq!(app.expect("Total: 42").before(), "Count: 42\n");
}
