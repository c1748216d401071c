//! Each search here would take many minutes if it ran to its end, so to return at all is to pass.

use std::time::Duration;

use expectty::{ErrorKind, Pattern, re, require_pty, session};

use crate::support::{BRIEF, LONG, fails, panic_message, puppet, reran_alone};

/// Runs the test in a process of its own, which takes the searches that are left behind with it.
macro_rules! alone {
    () => {
        require_pty!();
        if reran_alone() {
            return;
        }
    };
}

/// It matches no text of `é`, and is under way in forty thousand ways at each character of one.
fn slow() -> Pattern {
    re(r"(?:(?:é?){200}){200}\b\B")
}

#[test]
fn every_call_keeps_its_deadline_with_a_slow_regex_on_a_short_text() {
    alone!();
    let app = session!(puppet(&["repeat=1000,é", "say=!", "hang"]));
    app.expect_screen("!");
    let brief = app.within(BRIEF);
    let slow = slow();
    fails(brief.try_expect(&slow), ErrorKind::Timeout, "not appear");
    let future = pollster::block_on(brief.expect_async(&slow));
    fails(future, ErrorKind::Timeout, "not appear");
    let on_screen = brief.try_expect_screen(&slow);
    fails(on_screen, ErrorKind::Timeout, "not appear");
    for message in [
        panic_message(|| brief.contains(&slow)),
        panic_message(|| brief.count(&slow)),
    ] {
        assert!(message.contains("did not finish within"), "{message}");
    }
    // Only the hints take this for a regex.
    let literal = brief.try_expect(r"(?:(?:é?){200}){200}\b\B");
    fails(literal, ErrorKind::Timeout, "not appear");
    assert_eq!(app.expect("!").before().len(), 2000);
}

#[test]
fn a_count_that_starts_again_at_each_match_keeps_its_deadline() {
    alone!();
    let app = session!(puppet(&["repeat=24000,compiling\n"]).timeout(LONG));
    app.wait_success();
    let message = panic_message(|| app.within(BRIEF).count(re("(?s)compiling(.*failed)?")));
    assert!(message.contains("did not finish within"), "{message}");
}

#[test]
fn a_search_on_a_thread_has_a_last_look_too() {
    let app = session!(puppet(&["repeat=200,a word ", "say=at 42", "hang"]));
    app.expect_screen("at 42");
    let late = app.within(Duration::ZERO);
    let number = re(r"at \d{2,9}");
    assert_eq!(late.count(&number), 1);
    assert!(late.expect_screen(&number).contains("at 42"));
    assert_eq!(late.expect(&number).as_str(), "at 42");
}

#[test]
fn a_word_boundary_is_found_on_a_large_screen_of_other_scripts() {
    let script = ["repeat=60000,né ", "say=agent 007 "];
    let app = session!(puppet(&script).size(600, 400).timeout(LONG));
    let screen = app.expect_screen(re(r"\b\w+ \w+\d\b"));
    assert_eq!(screen.find(re(r"\b\w+ \w+\d\b")), Some((0, 300)));
}
