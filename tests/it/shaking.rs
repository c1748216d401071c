//! `EXPECTTY_SHAKE`.

use expectty::{ErrorKind, Session, re, require_pty, session};

use crate::support::{LONG, fails, is_rerun, outcome, puppet, rerun};

/// Each of these is right only if the output happens to come early, or whole.
const RACES: [fn(&Session) -> bool; 6] = [
    |app| app.expect(re(r"total=(\d+)")).get(1) == Some("123"),
    |app| app.expect(re(r"^total=.+$")).as_str() == "total=123 done",
    |app| app.expect("total=").index() == 0 && app.contains("done"),
    |app| app.expect("total=").index() == 0 && app.screen().contains("done"),
    |app| app.expect_screen("total=").contains("done"),
    |app| {
        app.expect("total=");
        let mark = app.mark();
        app.wait_success();
        !app.since(mark).contains("done")
    },
];

#[test]
fn each_racy_test_fails_for_most_seeds() {
    require_pty!();
    if is_rerun() {
        for (index, race) in RACES.iter().enumerate() {
            let spec = puppet(&["say=a first line\ntotal=123 done\n"]);
            let app = Session::spawn(spec.lockstep(false)).unwrap();
            // Written past the capture of the test's output.
            let verdict = format!("race {index} is won: {}\n", race(&app));
            std::io::Write::write_all(&mut std::io::stderr(), verdict.as_bytes()).unwrap();
        }
        return;
    }
    let run = |seed: u64| outcome(rerun().env("EXPECTTY_SHAKE", seed.to_string()), true);
    let printed: String = (0..10).map(run).collect();
    for index in 0..RACES.len() {
        assert!(
            printed
                .matches(&format!("race {index} is won: false"))
                .count()
                >= 8,
            "{printed}"
        );
    }
}

#[test]
fn a_sound_test_still_passes_and_a_report_names_the_seed() {
    require_pty!();
    if !is_rerun() {
        outcome(rerun().env("EXPECTTY_SHAKE", "42"), true);
        return;
    }
    let lines = if cfg!(windows) { 500 } else { 50_000 };
    let app = session!(
        puppet(&["greet", "wait", &format!("lines={lines}")])
            .lockstep(true)
            .timeout(LONG)
    );
    app.send_line("tom");
    assert_eq!(app.screen().text(), "name? tom\nhello, tom!");
    let mark = app.mark();
    app.send_line("");
    let report = fails(app.try_expect("never"), ErrorKind::Exited, "code 0");
    assert!(
        report.contains("\nshaken    EXPECTTY_SHAKE=42:"),
        "{report}"
    );
    let wanted: String = (1..=lines).map(|line| format!("\nline {line}")).collect();
    assert!(app.since(mark).text() == wanted + "\n");
}

#[test]
fn a_bad_seed_is_an_error() {
    if is_rerun() {
        fails(
            Session::spawn(puppet(&[])),
            ErrorKind::Invalid,
            "but must be a whole number from 0, such as 7",
        );
        return;
    }
    for seed in ["yes", "-1", "1.5", "99999999999999999999"] {
        outcome(rerun().env("EXPECTTY_SHAKE", seed), true);
    }
}
