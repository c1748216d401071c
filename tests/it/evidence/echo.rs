use expectty::{ErrorKind, line, re, session};

#[cfg(unix)]
use crate::support::{BRIEF, sh};
use crate::support::{fails, panic_message, puppet};

const ONLY_ECHO: &str = "only in the echo of a line that the test typed";

#[test]
fn no_view_of_the_text_passes_on_the_echo_of_a_line() {
    for lockstep in [false, true] {
        for is_entered in [false, true] {
            let spec = puppet(&["say=name? ", "wait", "say=thanks"]);
            let app = session!(if lockstep { spec.lockstep(true) } else { spec });
            let early = app.since(app.mark());
            app.expect("name? ");
            let mark = app.mark();
            if is_entered {
                app.enter("tom 42");
            } else {
                app.send_line("tom 42");
            }
            app.wait_success();
            for view in [&app, &early, &app.since(mark)] {
                for pattern in [re("tom"), re(r"\d+"), re("42\n"), "om 4".into()] {
                    let report = fails(view.try_expect(&pattern), ErrorKind::Exited, "code 0");
                    assert!(report.contains(ONLY_ECHO), "{report}");
                    assert!(panic_message(|| view.contains(&pattern)).contains(ONLY_ECHO));
                    assert!(panic_message(|| view.count(&pattern)).contains(ONLY_ECHO));
                }
                assert!(view.text().contains("tom 42") && view.raw().contains("tom"));
                assert_eq!((view.contains("bob"), view.count("bob")), (false, 0));
            }
        }
    }
}

#[test]
fn an_answer_that_repeats_the_line_counts_and_so_does_a_match_that_takes_in_more() {
    let app = session!(puppet(&["say=name? ", "answer"]));
    let whole = app.since(app.mark());
    let twice = app.within(crate::support::LONG);
    app.expect("name? ");
    let mark = app.mark();
    app.send_line("tom");
    assert_eq!(twice.expect("tom").before(), "tom\ngot <");
    assert_eq!(app.since(mark).expect("tom\ngot").before(), "");
    assert_eq!(whole.expect("? tom").before(), "name");
    assert_eq!((app.contains("tom"), app.count("tom")), (true, 2));
}

#[test]
fn the_echo_of_send_counts_and_with_lockstep_off_any_echo_does() {
    let app = session!(puppet(&["say=> ", "wait", "say=> ", "wait"]));
    app.expect("> ");
    app.send("one\r");
    app.expect("one");
    app.expect("> ");
    app.send_line("two");
    app.lockstep(false).expect("two");
    assert!(app.lockstep(false).contains("two"));
    app.wait_success();
}

#[test]
fn an_async_wait_passes_over_the_echo_too() {
    let app = session!(puppet(&["say=> ", "answer"]));
    app.expect("> ");
    app.send_line("tom");
    let found = pollster::block_on(app.expect_async("tom")).unwrap();
    assert_eq!(found.before(), "tom\ngot <");
}

#[test]
fn each_of_many_lines_is_answered_once() {
    let app = session!(puppet(&["say=> ", "answer"]));
    app.expect("> ");
    for _ in 0..20 {
        app.send_line("same");
    }
    app.send_line("quit");
    app.wait_success();
    let found = std::iter::from_fn(|| app.try_expect("same").ok());
    let ends = Vec::from_iter(found.map(|it| it.before().ends_with("got <")));
    assert_eq!(ends, [true; 20]);
    assert!(app.contains(line("got <same>")));
}

#[test]
#[cfg(unix)]
fn a_command_that_did_not_run_does_not_pass_at_any_shell() {
    use crate::installed::{has, shell};
    let home = tempfile::tempdir().unwrap();
    for name in ["bash", "dash", "zsh", "fish"]
        .into_iter()
        .filter(|it| has(it))
    {
        let app = session!(shell(name, home.path()));
        app.expect("sh> ");
        app.send_line("false && echo OK");
        app.wait_idle();
        fails(app.within(BRIEF).try_expect("OK"), ErrorKind::Timeout, "OK");
        app.send_line("true && echo OK");
        assert!(app.expect("OK").before().contains("true"), "{name}");
    }
}

#[test]
#[cfg(unix)]
fn a_full_screen_program_may_show_the_line_away_from_its_cursor() {
    need!("vim");
    let vim = crate::installed::system("vim").args(["-u", "NONE", "-N", "-n", "-i", "NONE"]);
    let app = session!(vim);
    app.send_line(":let x = 'NOPE'");
    app.send_line(":echo 'YES'");
    app.send_line(":q");
    app.wait_success();
    fails(app.try_expect("NOPE"), ErrorKind::Exited, "code 0");
    assert!(app.expect("YES").before().contains("'YES'"));
}

#[test]
#[cfg(unix)]
fn several_lines_in_one_call_are_all_echo() {
    use crate::installed::{has, shell};
    let home = tempfile::tempdir().unwrap();
    for name in ["bash", "dash"].into_iter().filter(|it| has(it)) {
        let app = session!(shell(name, home.path()));
        app.expect("sh> ");
        app.send_line(": ONE\n: TWO\necho THREE; exit");
        app.wait_success();
        fails(app.try_expect(re("ONE|TWO")), ErrorKind::Exited, "code 0");
        app.expect("THREE");
        fails(app.try_expect("THREE"), ErrorKind::Exited, "code 0");
    }
}

#[test]
#[cfg(unix)]
fn in_line_mode_with_echo_off_the_first_appearance_is_an_answer() {
    let app = session!(expectty::Spec::new("cat").echo(false));
    app.send_line("hi");
    assert_eq!(app.expect(line("hi")).before(), "");
}

#[test]
#[cfg(unix)]
fn any_bytes_arrive_in_one_burst_and_their_echo_is_known() {
    let bytes = b"caf\xe9 \x01 OK";
    let app = session!(sh("printf '> '; dd bs=99 count=1 2>&- | od -An -tx1"));
    app.send_line(bytes);
    app.wait_success();
    fails(app.try_expect(re("OK|caf")), ErrorKind::Exited, "code 0");
    app.expect(re("e9 +20 +01 +20 +4f +4b +0a"));

    let app = session!(sh(
        "stty raw -echo; printf '> '; dd bs=99 count=1 2>&- | od -An -tx1"
    ));
    app.expect("> ");
    app.send_line(bytes);
    app.expect(re("e9 +20 +01 +20 +4f +4b +0d"));
}

#[test]
#[cfg(unix)]
fn a_program_that_reads_keys_unseen_may_quote_the_line() {
    let app = session!(puppet(&["stty=-icanon -echo", "say=> ", "answer"]));
    app.expect("> ");
    for typed in ["go", "tom", "got"] {
        app.send_line(typed);
        app.expect(line(format!("got <{typed}>")).or(format!("<{typed}")));
        assert!(app.contains(format!("{typed}>")) && app.contains(typed));
    }
}

#[test]
#[cfg(unix)]
fn the_next_appearance_of_a_line_that_was_typed_ahead_is_refused() {
    let script = "echo busy; until [ -e go ]; do sleep 0.02; done; read x; echo got $x";
    let app = session!(sh(script).isolated(true));
    app.expect("busy\n");
    let mark = app.mark();
    app.lockstep(false).send_line("tom");
    std::fs::write(app.home().join("go"), "").unwrap();
    app.wait_success();
    let words = "may be either the echo";
    fails(app.since(mark).try_expect("tom"), ErrorKind::Invalid, words);
    assert!(panic_message(|| app.contains("tom")).contains(words));
    assert_eq!(app.expect("got tom").before(), "tom\n");
}

/// The editor draws half of the line after Enter, and works until the test lets it go on.
#[test]
#[cfg(target_os = "linux")]
fn a_half_drawn_echo_is_kept_back() {
    need!("python3");
    let script = r"
import os, tty
tty.setraw(0)
os.write(1, b'Name? ')
while (key := os.read(0, 1)) != b'\r': os.write(1, key)
os.write(1, b'\r\x1b[KName: SUCC')
while not os.path.exists('go'): pass
os.write(1, b'ESS\r\nNo SUCCESS here')";
    for is_entered in [false, true] {
        let app = session!(
            expectty::Spec::new("python3")
                .args(["-c", script])
                .isolated(true)
        );
        app.expect("Name? ");
        if is_entered {
            app.enter("SUCCESS");
        } else {
            app.send_line("SUCCESS");
        }
        app.raw().expect("Name: SUCC");
        let patient = app.within(std::time::Duration::from_millis(1500));
        fails(patient.try_expect("SUCC"), ErrorKind::Timeout, "SUCC");
        std::fs::write(app.home().join("go"), "").unwrap();
        assert!(app.expect("SUCC").before().ends_with("No "));
    }
}

/// The terminal shows keys that come before an editor has left line mode, and the editor shows them again.
#[test]
#[cfg(target_os = "linux")]
fn a_summary_is_echo_though_earlier_keys_were_shown_twice() {
    const EDITOR: &str = r#"go=; line=; trap go=1 USR1; printf 'Value: '; until [ "$go" ]; do :; done
        stty -icanon -echo
        while IFS= read -rsn1 key && [ "$key" ]; do printf %s "$key"; line+=$key; done
        printf '\n\e[1A\r\e[2KValue: %s\nok\n' "$line""#;
    for (early, later, rest) in [
        ("hi tom", "", ""),
        ("hi t", "", "om"),
        ("hi", " t", "om"),
        ("hi", " tom", ""),
    ] {
        let app = session!(expectty::Spec::new("bash").args(["-c", EDITOR]));
        app.expect("Value: ");
        app.lockstep(false).send(early);
        app.expect(early);
        app.signal(libc::SIGUSR1);
        app.expect(early);
        app.send(later);
        app.expect(later);
        app.enter(rest);
        assert_eq!(app.expect("ok").before(), "", "{early:?} {later:?}");
    }
}
