//! What a report says of the test's looks, and that it agrees with them.

use expectty::{Session, require_pty, session};

use crate::support::{BRIEF, Late, is_rerun, outcome, puppet, rerun};

/// The report that Drop prints when `fail` panics.
fn report_of(fail: impl FnOnce()) -> String {
    if is_rerun() {
        fail();
        std::process::exit(0);
    }
    let printed = outcome(&mut rerun(), false);
    let (_, report) = printed
        .split_once("the test panicked while this session was open")
        .unwrap_or_else(|| panic!("{printed}"));
    report.to_owned()
}

/// The lines of the section whose title starts so.
#[track_caller]
fn section<'a>(report: &'a str, title: &str) -> Vec<&'a str> {
    let found = report.split("\n\n").find(|it| it.starts_with(title));
    let section = found.unwrap_or_else(|| panic!("no {title:?} in: {report}"));
    section.lines().collect()
}

/// The steps of a report, without their times and places.
fn steps(app: &Session) -> Vec<String> {
    let error = app.within(BRIEF).try_expect("never").unwrap_err();
    let report = error.to_string();
    let lines = section(&report, "steps").into_iter().skip(1);
    let call = |line: &str| {
        let (_, after) = line.split_once("looks.rs:").expect(line);
        let after = after.trim_start_matches(|it: char| it.is_ascii_digit());
        after.trim_start().to_owned()
    };
    lines.map(call).collect()
}

#[test]
fn screen_contains_and_count_are_steps_with_what_they_gave() {
    let app = session!(puppet(&["say=a.txt\nb.txt\n", "wait"]));
    assert!(app.screen().contains("b.txt"));
    assert!(app.contains("a.txt"));
    assert!(!app.contains("c.txt"));
    assert_eq!(app.count(".txt"), 2);
    let wanted = [
        "screen  gave 2 rows of text",
        r#"contains "a.txt"  gave true"#,
        r#"contains "c.txt"  gave false"#,
        r#"count ".txt"  gave 2"#,
        r#"expect "never"  timed out"#,
    ];
    assert_eq!(steps(&app), wanted);
}

#[test]
fn a_loop_that_polls_pushes_no_other_step_out() {
    let app = session!(puppet(&["say=ready", "wait"]).lockstep(false));
    for _ in 0..2 {
        app.raw().expect("ready");
        for _ in 0..50 {
            assert!(!app.contains("done"));
            assert!(app.screen().contains("ready"));
        }
    }
    let round = [
        r#"expect "ready""#,
        r#"contains "done"  gave false (the last of 50 calls)"#,
        "screen  gave 1 row of text (the last of 50 calls)",
    ];
    assert_eq!(steps(&app)[..6], [round, round].concat());
}

#[test]
fn after_a_panic_the_screen_is_the_one_that_the_look_gave() {
    require_pty!();
    let line = line!() + 3;
    let report = report_of(|| {
        let late = Late::start(&[]);
        assert!(late.after(|app| app.screen()).contains("b.txt"));
    });
    let look = format!("(screen at looks.rs:{line})");
    let title = format!("screen, as the last look gave it {look}");
    assert_eq!(
        section(&report, "screen"),
        [&title, "  0 │ a.txt", "  1 │ ▏"]
    );
    assert_eq!(
        section(&report, "screen, later")[1..],
        ["  0 │ a.txt", "  1 │ b.txt", "  2 │ ▏"]
    );
    let title = format!("unread, from the start, up to the last look {look}");
    assert_eq!(section(&report, "unread"), [&title, "  │ a.txt"]);
    assert_eq!(
        section(&report, "printed after that look")[1..],
        ["  │ b.txt"]
    );
    let hint = "\nhint      the screen changed after the test's last look. If that look came too early, wait with \
        expect or expect_screen\n";
    assert!(report.contains(hint), "{report}");
}

#[test]
fn the_screen_that_a_wait_gave_counts_too_and_none_follows_that_is_the_same() {
    require_pty!();
    let report = report_of(|| {
        let app = Session::spawn(puppet(&["say=a.txt", "wait"])).unwrap();
        assert!(app.expect_screen("a.txt").contains("b.txt"));
    });
    let title = section(&report, "screen")[0];
    assert!(title.contains("gave it (expect_screen at"), "{report}");
    assert!(!report.contains("screen, later"), "{report}");
    assert!(!report.contains("after that look"), "{report}");
    assert!(!report.contains("\nhint"), "{report}");
}

#[test]
fn the_report_agrees_with_a_contains_that_gave_false() {
    require_pty!();
    let report = report_of(|| {
        let late = Late::start(&[]);
        assert!(late.after(|app| app.contains("b.txt")));
    });
    assert_eq!(section(&report, "unread")[1..], ["  │ a.txt"]);
    let screen = section(&report, "screen, as it was at the last look (contains at");
    assert_eq!(screen[1..], ["  0 │ a.txt", "  1 │ ▏"]);
    assert_eq!(section(&report, "screen, later")[2], "  1 │ b.txt");
}

#[test]
fn a_look_for_the_message_of_an_assertion_does_not_hide_the_one_that_failed() {
    require_pty!();
    let report = report_of(|| {
        let late = Late::start(&[]);
        assert!(
            late.after(|app| app.contains("b.txt")),
            "{}",
            late.app().screen()
        );
    });
    let unread = section(&report, "unread");
    assert!(unread[0].contains("(contains at"), "{report}");
    assert_eq!(unread[1..], ["  │ a.txt"]);
}

#[test]
fn a_failed_call_shows_the_screen_as_it_is_now() {
    require_pty!();
    let late = Late::start(&[]);
    assert!(!late.after(|app| app.screen()).contains("b.txt"));
    let error = late.app().within(BRIEF).try_expect("never").unwrap_err();
    assert_eq!(
        section(&error.to_string(), "screen"),
        ["screen", "  0 │ a.txt", "  1 │ b.txt", "  2 │ ▏"]
    );
}

#[test]
#[cfg(unix)]
fn two_large_screens_share_the_room_of_one_report() {
    require_pty!();
    let report = report_of(|| {
        let late = Late::start(&["repeat=4400,─"]);
        assert!(late.after(|app| app.screen()).contains("b.txt"));
    });
    let (report, _) = report.split_once("\n\nfailures:").unwrap();
    assert!(report.len() < 16 << 10, "{}", report.len());
    let has = |title, text| section(report, title).iter().any(|row| row.contains(text));
    assert!(has("screen, as", "a.txt") && !has("screen, as", "b.txt"));
    assert!(has("screen, later", "b.txt"));
}

#[test]
#[cfg(unix)]
fn the_screen_of_a_full_screen_program_comes_before_its_text() {
    require_pty!();
    let titles = |first: &str| {
        let app = Session::spawn(puppet(&[first, "say=menu", "wait"])).unwrap();
        app.raw().expect("menu");
        let report = app
            .within(BRIEF)
            .try_expect("never")
            .unwrap_err()
            .to_string();
        let sections = report.split("\n\n").skip(2);
        Vec::from_iter(sections.map(|it| it.split([',', '\n']).next().unwrap().to_owned()))
    };
    assert_eq!(titles("say=\x1b[?1049h"), ["screen", "searched", "steps"]);
    assert_eq!(titles("say="), ["searched", "screen", "steps"]);
}

#[test]
#[cfg(unix)]
fn a_step_of_click_on_tells_of_several_matches() {
    let menu = "say=\x1b[?1000hSave, Save as, Save all, Quit ............";
    let app = session!(puppet(&["stty=raw -echo", menu, "wait"]));
    app.click_on("Save");
    app.click_on("Quit");
    app.click_on(".");
    let wanted = [
        r#"click_on "Save"  the first of 3 matches"#,
        r#"click_on "Quit""#,
        r#"click_on "."  the first of 10 or more matches"#,
    ];
    assert_eq!(steps(&app)[..3], wanted);
}
