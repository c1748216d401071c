//! The person at the terminal is an outer session, which runs the test again inside it.

use expectty::{ErrorKind, require_pty, session};

use crate::support::{BRIEF, fails, is_rerun, outcome, puppet, rerun};

#[test]
fn with_no_terminal_interact_fails_and_attach_is_ignored() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&["hang"]));
        fails(
            app.try_interact(),
            ErrorKind::Invalid,
            "standard input is not a terminal",
        );
        fails(
            app.try_record_test(),
            ErrorKind::Invalid,
            "standard input is not a terminal",
        );
        app.within(BRIEF).expect("never");
    }
    let printed = outcome(rerun().env("EXPECTTY_ATTACH", "1"), false);
    assert!(
        printed.contains("expected \"never\"") && !printed.contains("attached"),
        "{printed}"
    );
}

#[test]
#[cfg(unix)]
fn the_person_sees_types_resizes_and_goes_back() {
    if is_rerun() {
        let script = "printf '\\033[?1049h\\033[?1000h\\033[32m'; read x; echo before $x; read x; \
            trap 'stty size' WINCH; echo typed $x; while :; do read x && echo again $x; done";
        let app = session!(crate::support::sh(script).echo(false).size(70, 20));
        app.send_secret("hunter2");
        app.expect("before hunter2");
        app.interact();
        assert!(app.contains("typed hi"));
        assert_eq!(app.screen().size(), (70, 20));
        return;
    }
    let person = session!(rerun());
    let screen = person.expect_screen("before *******");
    assert_eq!(
        screen.cell(0, 0).unwrap().foreground(),
        expectty::Color::Indexed(2)
    );
    person.send_line("hi");
    person.expect_screen("typed hi");
    person.resize(90, 30);
    // A shell runs its trap only between commands.
    while person.within(BRIEF).try_expect_screen("30 90").is_err() {
        person.send_line("");
    }
    person.send_line("hunter2");
    person.expect_screen("again *******");
    person.press(expectty::Key::Ctrl('\\'));
    person.wait_success();
    person.assert_restored();
    assert!(!person.raw().contains("hunter2"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_virtual_clock_runs_while_the_person_has_the_child() {
    let person = session!(expectty::child!(|| {
        let app = session!(puppet(&["nap=50", "say=rested", "wait"]).virtual_clock(true));
        app.interact();
        let handed_back = app.elapsed();
        std::thread::sleep(BRIEF);
        assert_eq!(app.elapsed(), handed_back);
    }));
    person.expect("rested");
    person.press(expectty::Key::Ctrl('\\'));
    person.wait_success();
}

/// The person's terminal, attached to a child that must get `wanted` and nothing else before they leave.
#[cfg(unix)]
fn attached(wanted: &str) -> expectty::Session {
    let test = expectty::child!(|| {
        let script = ["stty=raw -echo", "say=\x1b[>15uready", "keys"];
        let app = session!(puppet(&script).kitty_keyboard(true));
        app.expect("ready");
        app.interact();
        app.send("!");
        app.expect(format!("keys <{}>", std::env::var("WANTED").unwrap()));
    });
    let test = test.env("WANTED", wanted.as_bytes().escape_ascii().to_string());
    let person = expectty::Session::spawn(test).unwrap();
    person.expect("ready");
    person
}

#[test]
#[cfg(unix)]
fn the_key_that_leaves_is_known_in_every_form() {
    require_pty!();
    // A release, another modifier, no modifier and another key.
    let others = "\x1b[92;5:3u\x1b[92;7u\x1b[92;129u\x1b[93;133u";
    for key in [
        "92;133u",
        "92;69u",
        "92;197:1u",
        "92;5:2u",
        "92:124;5u",
        "55:92;6u",
        "1098::92;133u",
        "27;6;92~",
    ] {
        let person = attached(others);
        person.send(format!("{others}\x1b[{key}"));
        person.wait_success();
    }
}

#[test]
#[cfg(unix)]
fn the_key_that_leaves_may_come_in_two_reads() {
    require_pty!();
    let person = attached("a");
    person.send("a\x1b[92;");
    person.wait_idle();
    person.send("5u");
    person.wait_success();
}

#[test]
#[cfg_attr(wine, ignore = "Wine stores the child's escapes as characters")]
fn the_terminal_is_restored_when_the_child_ends() {
    if is_rerun() {
        let app = session!(puppet(&["say=\x1b[?25l", "greet"]));
        app.interact();
        assert!(app.contains("hello, tom!"));
        return;
    }
    let person = session!(rerun());
    person.expect_screen("name?");
    person.send_line("tom");
    person.expect("hello, tom!");
    person.wait_success();
    person.assert_restored();
}

#[test]
#[cfg_attr(wine, ignore = "Wine stores the child's escapes as characters")]
fn attach_offers_each_failed_wait_in_turn() {
    if is_rerun() {
        let fail = || {
            let app = expectty::Session::spawn(puppet(&["say=stuck> ", "answer"])).unwrap();
            app.expect("stuck> ");
            app.within(BRIEF).expect("never");
        };
        [std::thread::spawn(fail), std::thread::spawn(fail)]
            .map(|thread| thread.join())
            .into_iter()
            .for_each(Result::unwrap);
    }
    let person = session!(rerun().env("EXPECTTY_ATTACH", "1"));
    for word in ["one", "two"] {
        person.expect("expected \"never\"");
        person.expect("Ctrl-\\ goes back to the test");
        person.expect("stuck>");
        person.send_line(word);
        assert!(
            !person
                .expect(format!("got <{word}>"))
                .before()
                .contains("attached")
        );
        person.press(expectty::Key::Ctrl('\\'));
    }
    assert!(!person.wait_exit().success());
    person.assert_restored();
}
