//! `expect_gone`. The puppet erases its one row by writing blanks over it, which every console can do.

use expectty::{ErrorKind, session};

use crate::support::{BRIEF, fails, puppet, under_each_setting};

const ERASE: &str = "say=\r       \r";

#[test]
fn it_gives_the_finished_screen_without_the_text() {
    let script = [
        "say=Loading",
        "wait",
        "work=50",
        "say=\n",
        "lines=50",
        "work=50",
    ];
    for spec in under_each_setting(puppet(&script).args(["say=done", "wait"])) {
        let app = session!(spec);
        app.expect_screen("Loading");
        app.send_line("");
        assert!(app.expect_gone("Loading").text().ends_with("line 50\ndone"));
    }
}

#[test]
fn it_waits_for_text_that_goes_by_itself() {
    let toast = ["spawn", "nap=700", ERASE, "say=Ready", "end"];
    for spec in under_each_setting(puppet(&["say=Saved"]).args(toast).arg("wait")) {
        let app = session!(spec);
        app.expect("Saved");
        assert!(!app.expect_gone("Saved").contains("Saved"));
        app.expect("Ready");
    }
}

#[test]
fn neither_the_blank_before_the_start_nor_one_within_a_repaint_passes() {
    let script = [
        "work=50",
        "say=Loading",
        ERASE,
        "work=50",
        "say=Loading",
        "wait",
    ];
    for spec in under_each_setting(puppet(&script)) {
        let app = session!(spec);
        let outcome = app.within(30 * BRIEF).try_expect_gone("Loading");
        let words = "expected \"Loading\" to be gone from the screen, but ";
        fails(outcome, ErrorKind::Timeout, words);
    }
}

#[test]
fn a_silent_start_does_not_pass_however_long_it_sleeps() {
    for sleep in ["nap=100000", "wait"] {
        let app = session!(puppet(&[sleep, "say=Loading"]));
        let outcome = app.within(10 * BRIEF).try_expect_gone("Loading");
        fails(outcome, ErrorKind::Timeout, "no sign of having started");
    }
}

#[test]
fn it_fails_if_the_child_ends() {
    for spec in under_each_setting(puppet(&["say=Loading", ERASE, "exit=3"])) {
        let app = session!(spec);
        for _ in 0..2 {
            let words = "to be gone from the screen, but the child exited with code 3";
            fails(app.try_expect_gone("Loading"), ErrorKind::Exited, words);
        }
    }
}

#[test]
fn the_report_says_that_the_text_did_not_go() {
    let app = session!(puppet(&["say=Loading", "wait"]).lockstep(false));
    app.expect_screen("Loading");
    let error = app.within(BRIEF).try_expect_gone("Loading").unwrap_err();
    assert_eq!(error.text(), "Loading");
    let words = "expected \"Loading\" to be gone from the screen, but it did not go within";
    let report = fails(Err::<(), _>(error), ErrorKind::Timeout, words);
    assert!(report.contains("  0 │ Loading"), "{report}");
}
