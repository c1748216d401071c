use expectty::{ErrorKind, Pattern, Regex, Session, any, re, session};

use crate::support::{fails, puppet, sh};

/// It prints the two parts 50 ms apart, and then waits for a line.
fn in_two_writes(first: &str, second: &str) -> Session {
    let script = format!("read x; printf '{first}'; sleep 0.05; printf '{second}'; read x");
    let app = Session::spawn(sh(&script).echo(false)).unwrap();
    app.send_line("");
    app
}

#[test]
fn a_match_that_more_output_lengthens_is_taken_whole() {
    expectty::require_pty!();
    let ignoring_case = regex::RegexBuilder::new("X[A-F]+")
        .case_insensitive(true)
        .build();
    let cases: [(Pattern, _, _, _); 9] = [
        (re(r"port=(\d+)"), "port=80", "80 up", "port=8080"),
        (re(r"\d+(\.\d+)?"), "v1.", "25", "1.25"),
        (re(r"[k-m]+"), "= k", "m", "km"),
        (re(r"\p{Han}+"), "= 成", "功", "成功"),
        (re("error: .*"), "error: no", " file", "error: no file"),
        (any(["failed", "fail"]), "fail", "ed", "failed"),
        (re(r"v\d(\.\d)?"), "v1", ".2", "v1.2"),
        (re("pass(word|ed)?"), "passw", "ord", "password"),
        (ignoring_case.unwrap().into(), "xa", "b", "xab"),
    ];
    for (pattern, first, second, whole) in cases {
        assert_eq!(
            in_two_writes(first, second).expect(&pattern).as_str(),
            whole
        );
        let raw = in_two_writes(first, second);
        assert_eq!(raw.raw().lockstep(true).expect(&pattern).as_str(), whole);
    }
}

#[test]
fn a_match_that_the_next_character_undoes_does_not_pass() {
    expectty::require_pty!();
    for pattern in [
        re("ok$"),
        re(r"\bok\b"),
        Regex::new(r"ok\z").unwrap().into(),
    ] {
        assert!(!in_two_writes("ok", "ay").contains(&pattern));
        let app = in_two_writes("ok", "ay");
        let brief = app.within(std::time::Duration::from_secs(1));
        fails(brief.try_expect(&pattern), ErrorKind::Timeout, "ok");
    }
}

#[test]
fn an_open_match_stands_at_a_child_that_is_idle_rests_or_never_stops() {
    for end in ["read x", "sleep 600", "while :; do :; done"] {
        let app = session!(sh(&format!("read x; printf port=80; {end}")));
        app.send_line("");
        assert!(app.contains(re("80$")), "{end}");
        assert_eq!(app.expect(re(r"=(\d+)")).get(1), Some("80"), "{end}");
    }
    let app = session!(puppet(&["repeat=endless,7"]));
    assert!(app.expect(re(r"\d+")).as_str().starts_with('7'));
}

#[test]
#[cfg(target_os = "linux")]
fn a_finished_match_does_not_wait_for_the_child() {
    // A wait would leave the child time to print the rest, under this scale.
    if !crate::support::is_rerun() {
        let mut rerun = crate::support::rerun();
        return drop(crate::support::outcome(
            rerun.env("EXPECTTY_TIMEOUT_SCALE", "60"),
            true,
        ));
    }
    for pattern in [re(r"port=(\d+)\n"), re(r"port=\d+"), re("(?s)port.*?0")] {
        let app = session!(sh("echo port=80; sleep 5; echo later"));
        app.expect(pattern);
        assert!(!app.lockstep(false).contains("later"));
    }
}
