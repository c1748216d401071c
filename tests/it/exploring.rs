//! `Explorer`'s rules. `fixtures/apps` has it find planted bugs in a full-screen program.

mod functions;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

use expectty::{Error, ErrorKind, Explorer, Key, Spec, require_pty};

use crate::support::{Lifeline, fails, is_rerun, outcome, puppet, rerun};

/// It answers each line, and ends at `quit` with the rest of the script.
fn answering(rest: &[&str]) -> Spec {
    puppet(&["say=ready\n", "answer"]).args(rest)
}

/// Fails once `b` has been answered.
fn dislikes_b(explorer: Explorer<'_>) -> Explorer<'_> {
    let explorer = explorer.texts(["a\r", "b\r", "c\r"]);
    explorer.check(|_, screen| assert!(!screen.contains("got <b>"), "no b, please"))
}

#[track_caller]
fn finding(explorer: Explorer<'_>, words: &str) -> Error {
    let error = explorer.try_run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Finding, "{error}");
    assert!(
        error.to_string().contains(words),
        "no {words:?} in: {error}"
    );
    error
}

#[test]
fn steps_that_make_no_sense_are_refused_before_any_start() {
    let explorer = || Explorer::new(Spec::new("no-such-program"));
    for (explorer, words) in [
        (explorer(), "no steps to choose from"),
        (explorer().keys([]).clicks(false), "no steps to choose from"),
        (explorer().keys([Key::Up]).steps(0), "steps is 0"),
        (explorer().texts(["a", ""]), "an empty text"),
        (explorer().resizes(0..=9, 1..=9), "the columns 0..=9"),
        (explorer().resizes(.., 5..5), "the rows 5..=4"),
        (explorer().resizes(1..=2001, ..), "within 1..=2000"),
    ] {
        fails(explorer.try_run(), ErrorKind::Invalid, words);
    }
}

#[test]
fn what_is_not_the_childs_fault_is_no_finding() {
    require_pty!();
    let missing = Explorer::new(Spec::new("no-such-program")).keys([Key::Up]);
    fails(missing.try_run(), ErrorKind::Spawn, "no-such-program");
    let explorer = || Explorer::new(answering(&[]));
    fails(
        explorer().keys([Key::F(99)]).try_run(),
        ErrorKind::Invalid,
        "1 to 24",
    );
    fails(
        explorer().clicks(true).try_run(),
        ErrorKind::Invalid,
        "only clicks",
    );
}

#[test]
fn a_child_that_ends_before_its_first_step_is_a_finding() {
    require_pty!();
    let explorer = Explorer::new(puppet(&[])).keys([Key::Up]);
    let error = finding(explorer, "exited with code 0 before its first step");
    assert_eq!(error.text(), "assert_eq!(app.try_wait_exit().ok(), None);");
}

#[test]
fn another_exit_code_is_a_finding_and_an_allowed_one_starts_it_again() {
    require_pty!();
    let explorer = || {
        Explorer::new(answering(&["exit=3"]))
            .texts(["quit\r"])
            .steps(3)
    };
    let error = finding(explorer().exit_codes([1, 2]), "exited with code 3");
    let lines = "app.type_keys(\"quit\\r\");\nassert!(app.try_wait_exit().ok()\
        .is_none_or(|end| [1, 2].map(Some).contains(&end.code())));";
    assert_eq!(error.text(), lines);

    let starts = Cell::new(0);
    let counting = explorer().setup(|_| starts.set(starts.get() + 1));
    counting.exit_codes([3]).run();
    assert_eq!(starts.get(), 3);
    let zero = Explorer::new(answering(&[])).texts(["quit\r"]);
    finding(zero.exit_codes([3]), "exited with code 0");
}

#[test]
#[cfg(unix)]
fn only_the_signal_of_a_typed_key_may_end_the_child() {
    require_pty!();
    let sh = |script| crate::support::sh(&format!("echo ready; {script}"));
    let explorer = |script| Explorer::new(sh(script)).steps(4);
    explorer("exec cat").keys([Key::Ctrl('c')]).run();
    explorer("exec cat").texts(["a\x03"]).run();
    finding(
        explorer("read x; kill -INT $$").keys([Key::Enter]),
        "SIGINT",
    );
    let script = "trap 'kill -TERM $$' INT; read x";
    finding(explorer(script).keys([Key::Ctrl('c')]), "SIGTERM");
}

#[test]
fn a_failed_check_is_named_and_the_set_up_is_not_shortened() {
    require_pty!();
    let explorer = Explorer::new(puppet(&["greet", "answer"])).setup(|app| {
        app.expect("name?");
        app.send_line("tom");
    });
    let line = line!() + 1;
    let explorer = explorer.check(|_, screen| assert!(!screen.contains("got <b>"), "\x1b[2Jb!"));
    let explorer = explorer.check(|_, screen| assert!(screen.contains("hello, tom")));
    let error = finding(
        explorer.texts(["a\r", "b\r"]).seed(2),
        "seed      2, after ",
    );
    let todo = format!("put the check at {}:{line} here", file!());
    assert_eq!(
        error.text(),
        format!("app.type_keys(\"b\\r\");\ntodo!({todo:?});")
    );
    let report = error.to_string();
    assert!(
        report.contains("[2Jb!\n") && !report.contains('\x1b'),
        "{report}"
    );
    assert!(report.contains("│ got <b>"), "{report}");
    assert!(
        !report.contains("run.rs") && !report.contains("turn.rs"),
        "{report}"
    );
}

#[test]
fn a_check_sees_the_start_and_the_end_and_a_set_up_can_fail() {
    require_pty!();
    let explorer = || Explorer::new(answering(&["say=bye"])).texts(["quit\r"]);
    let without = |text| explorer().check(move |_, screen| assert!(!screen.contains(text)));
    finding(without("ready"), "shortened to 0 steps");
    finding(without("bye"), "hint      the child had ended");
    let error = finding(explorer().setup(|_| panic!("no login")), "the set-up at ");
    assert!(error.text().starts_with("todo!(\"put the set-up at "));
}

#[test]
#[cfg(unix)]
fn a_secret_stays_out_of_the_report() {
    require_pty!();
    let explorer = Explorer::new(answering(&[]).echo(false))
        .keys([Key::Enter])
        .setup(|app| app.send_secret("Xq7vKz2Jw9"))
        .check(|app, _| panic!("saw {}", app.text()));
    let report = finding(explorer, "saw ready").to_string();
    assert!(!report.contains("Xq7vKz2Jw9"), "{report}");
}

#[test]
#[cfg(unix)]
fn a_check_can_read_all_that_the_history_keeps() {
    require_pty!();
    let spec = puppet(&["repeat=100000,working\r", "answer"]).timeout(crate::support::LONG);
    Explorer::new(spec)
        .keys([Key::Enter])
        .steps(1)
        .check(|app, _| assert!(app.try_transcript().is_ok()))
        .run();
}

#[test]
fn a_finding_that_does_not_repeat_keeps_all_its_steps() {
    require_pty!();
    let checks = Cell::new(0);
    let explorer = Explorer::new(answering(&[])).keys([Key::Char('a'), Key::Char('b')]);
    let explorer = explorer.check(|_, _| assert_ne!(checks.replace(checks.get() + 1), 5));
    let error = finding(explorer, "the finding did not repeat");
    assert_eq!(error.text().matches("app.press(").count(), 5);
}

#[test]
fn it_types_only_what_is_listed_and_a_seed_repeats_it() {
    require_pty!();
    let typed = |seed| {
        let row = RefCell::new(String::new());
        Explorer::new(answering(&[]))
            .keys([Key::Char('a')])
            .texts(["b"])
            .keys([Key::Char('c')])
            .check(|_, screen| _ = row.replace(screen.row(1)))
            .steps(12)
            .seed(seed)
            .run();
        row.into_inner()
    };
    assert_eq!([typed(0), typed(1)], ["babbbaccccbb", "cbacacaaabab"]);
}

#[test]
fn the_processes_of_a_run_are_gone_before_the_next_starts() {
    require_pty!();
    let lifeline = Lifeline::new();
    let last = RefCell::new(None);
    let script = [
        "spawn",
        &lifeline.step(),
        "say=held\n",
        "hang",
        "end",
        "answer",
    ];
    let explorer = Explorer::new(puppet(&script)).setup(|app| {
        app.expect("held");
        if let Some(earlier) = last.replace(Some(lifeline.holder())) {
            earlier.assert_gone();
        }
    });
    finding(dislikes_b(explorer), "shortened to 1 step\n");
    last.take().unwrap().assert_gone();
}

#[test]
fn a_home_that_would_outlast_a_run_is_refused_and_left_alone() {
    require_pty!();
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("notes"), "mine").unwrap();
    let spec = puppet(&["save=notes", "exit=3"]).isolated_in(&home);
    let explorer = Explorer::new(spec.file("rc", "")).texts(["a\r"]);
    fails(explorer.try_run(), ErrorKind::Invalid, "isolated_in");
    assert_eq!(fs::read(home.path().join("notes")).unwrap(), b"mine");
    assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
}

#[test]
fn the_report_says_when_runs_have_shared_a_folder() {
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let has_hint = |spec| {
        let report = finding(dislikes_b(Explorer::new(spec)), "no b").to_string();
        report.contains("files that an earlier run left")
    };
    assert!(has_hint(answering(&[])));
    assert!(has_hint(answering(&[]).isolated(true).current_dir(&dir)));
    assert!(!has_hint(answering(&[]).isolated(true)));
    let within_the_home = |home: &std::path::Path, spec: Spec| spec.current_dir(home);
    assert!(!has_hint(
        answering(&[]).isolated(true).prepare(within_the_home)
    ));
}

#[test]
#[cfg(unix)]
fn the_lines_do_not_fail_on_a_text_that_the_child_ends_in() {
    require_pty!();
    let explorer = Explorer::new(puppet(&["stty=raw", "say=ready", "key"])).texts(["abc"]);
    let lines = "app.try_type_keys(\"abc\").ok();\napp.assert_restored();";
    assert_eq!(finding(explorer, "raw mode").text(), lines);
}

#[test]
#[cfg(unix)]
fn a_check_may_read_more_output_than_the_search_keeps() {
    require_pty!();
    let script = "echo first; while read x; do printf '%0100000d\\r' 0; done";
    Explorer::new(crate::support::sh(script))
        .keys([Key::Enter])
        .check(|app, _| assert!(app.text().starts_with("first")))
        .steps(7)
        .run();
}

#[test]
fn a_failed_check_prints_one_panic_and_hides_none_of_another_thread() {
    require_pty!();
    if is_rerun() {
        let is_first = Cell::new(true);
        let explorer = Explorer::new(answering(&[])).check(|_, _| {
            if is_first.take() {
                assert!(thread::spawn(|| panic!("of another test")).join().is_err());
            }
        });
        let explorer = dislikes_b(explorer);
        assert!(panic::catch_unwind(panic::AssertUnwindSafe(|| explorer.run())).is_err());
        panic!("afterwards");
    }
    let printed = outcome(&mut rerun(), false);
    for words in ["of another test", "no b, please", "afterwards"] {
        assert_eq!(printed.matches(words).count(), 1, "{printed}");
    }
    assert_eq!(printed.matches("\nthread '").count(), 3, "{printed}");
}

#[test]
fn only_the_final_run_is_recorded() {
    require_pty!();
    if is_rerun() {
        return dislikes_b(Explorer::new(answering(&[]))).seed(1).run();
    }
    let dir = tempfile::tempdir().unwrap();
    let printed = outcome(rerun().env("EXPECTTY_RECORD", dir.path()), false);
    let files = fs::read_dir(dir.path())
        .unwrap()
        .map(|it| it.unwrap().path());
    let casts = Vec::from_iter(files.filter(|it| it.extension().unwrap() == "cast"));
    assert_eq!(casts.len(), 1, "{printed}");
    assert!(printed.contains(casts[0].to_str().unwrap()), "{printed}");
    let cast = fs::read_to_string(&casts[0]).unwrap();
    assert_eq!(cast.matches(", \"i\", ").count(), 2, "{cast}");
}

#[test]
fn a_variable_makes_it_go_on_for_a_time_from_a_random_seed() {
    require_pty!();
    if is_rerun() {
        let explorer = || Explorer::new(answering(&[])).steps(1);
        let began = Instant::now();
        explorer().keys([Key::Enter]).run();
        assert!(began.elapsed() >= Duration::from_millis(500));
        return explorer().keys([Key::Up]).check(|_, _| panic!()).run();
    }
    let printed = |value| outcome(rerun().env("EXPECTTY_EXPLORE", value), false);
    let seed = || {
        let printed = printed("0.5");
        let (_, rest) = printed.split_once(".seed(").expect(&printed);
        rest.split(')').next().unwrap().parse::<u64>().unwrap()
    };
    assert_ne!(seed(), seed());
    assert!(printed("-1").contains("EXPECTTY_EXPLORE is \"-1\", but must be a number of seconds"));
}

/// These need exact idleness.
#[cfg(target_os = "linux")]
mod exact {
    use super::*;

    #[test]
    fn a_slow_step_is_not_taken_for_the_hang() {
        require_pty!();
        // Only a try that has dropped the first step meets the slow answer.
        let script =
            "read x; [ $x = a ] || sleep 0.5; while read y; do [ $x$y = ab ] && sleep 99; done";
        let spec = crate::support::sh(script).timeout(Duration::from_secs(2));
        let error = finding(
            Explorer::new(spec).texts(["b\r", "a\r"]),
            "did not come to wait",
        );
        let lines = "app.type_keys(\"a\\r\");\napp.type_keys(\"b\\r\");\napp.wait_idle();";
        assert_eq!(error.text(), lines);
    }

    #[test]
    fn the_lines_wait_where_a_test_would_not_wait_for_long_enough() {
        require_pty!();
        need!("bash");
        let bash = |script| Explorer::new(Spec::new("bash").args(["-c", script]).size(9, 9));
        let slow = bash("sleep 0.6; trap 'exit 5' WINCH; while :; do read -t 0.05; done");
        let error = finding(slow.resizes(8..9, 9..10), "code 5");
        assert!(
            error
                .text()
                .starts_with("app.wait_idle();\napp.resize(8, 9);\n"),
            "{error}"
        );

        let timer = bash("read -sn1; read -sn1 -t 0.7; echo late; read").keys([Key::Esc]);
        let error = finding(
            timer.check(|_, it| assert!(!it.contains("late"))),
            "1 step\n",
        );
        assert!(
            error
                .text()
                .starts_with("app.press(Key::Esc);\napp.wait_quiet("),
            "{error}"
        );
    }

    #[test]
    fn a_full_line_starts_the_child_again() {
        require_pty!();
        let starts = Cell::new(0);
        Explorer::new(answering(&[]))
            .texts(["a"])
            .setup(|app| {
                starts.set(starts.get() + 1);
                app.send("a".repeat(4090));
            })
            .steps(9)
            .run();
        assert_eq!(starts.get(), 2);
    }
}
