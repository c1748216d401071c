use std::time::Duration;

use expectty::{ErrorKind, Mark, Match, Regex, Session, View, any, line, re, session};

use crate::support::{BRIEF, fails, panic_message, puppet};

#[test]
fn a_dialogue_reads_as_it_is_written() {
    let app = session!(puppet(&["greet"]));
    app.expect("name? ");
    let mark = app.mark();
    app.send_line("tom");
    assert_eq!(app.expect(re(r"hello, (\w+)!")).get(1), Some("tom"));
    app.wait_success();
    assert_eq!(app.since(mark).count("hello"), 1);
    assert_eq!(app.text(), "name? tom\nhello, tom!\n");
    assert_eq!(app.since(mark).text(), "tom\nhello, tom!\n");
}

#[test]
fn each_expect_takes_the_next_match_and_a_failure_moves_nothing() {
    let app = session!(puppet(&["say=a1 a2 end"]));
    assert_eq!(app.expect(re(r"a\d")).as_str(), "a1");
    let error = app.try_expect("a1").unwrap_err();
    assert_eq!((error.kind(), error.text()), (ErrorKind::Exited, " a2 end"));
    let second = app.expect(re(r"a\d"));
    assert_eq!((second.before(), second.as_str()), (" ", "a2"));
    assert!(app.contains("a1") && !app.contains("a3"));
}

#[test]
fn a_string_is_a_literal() {
    let app = session!(puppet(&["say=abc a.c"]));
    assert_eq!(app.expect("a.c").before(), "abc ");
}

#[test]
fn a_match_has_its_groups_and_alternative() {
    let app = session!(puppet(&["say=x=12; oops; done"]));
    let found = app.expect(re(r"(?<key>\w)=(y)?(\d+);").or("oops"));
    assert_eq!(
        (found.index(), found.name("key"), found.name("no")),
        (0, Some("x"), None)
    );
    assert_eq!(
        [0, 2, 3, 4].map(|group| found.get(group)),
        [Some("x=12;"), None, Some("12"), None]
    );
    app.wait_success();
    let found = app.expect(any(["done", "oops"]));
    assert_eq!(
        (found.index(), found.get(0), found.get(1)),
        (1, Some("oops"), None)
    );
}

#[test]
fn a_regex_keeps_its_options() {
    let app = session!(puppet(&["say=one\nTWO\n"]));
    app.wait_success();
    assert!(app.contains(re("^TWO$")) && !app.contains(Regex::new("^TWO$").unwrap()));
    let any_case = regex::RegexBuilder::new("two")
        .case_insensitive(true)
        .build()
        .unwrap();
    assert_eq!(app.expect(&any_case).as_str(), "TWO");
}

#[test]
fn a_line_is_whole_and_finished() {
    let app = session!(puppet(&["say=142\n421\n42\n42"]));
    let found = app.expect(line("42"));
    assert_eq!((found.before(), found.as_str()), ("142\n421\n", "42\n"));
    fails(
        app.try_expect(line("42")),
        ErrorKind::Exited,
        "expected the line \"42\"",
    );
}

#[test]
fn a_position_inside_a_word_is_no_boundary() {
    let app = session!(puppet(&["say=un", "wait", "say=\n"]));
    app.expect("un");
    let after = app.since(app.mark());
    app.send("do\r");
    app.wait_success();
    for pattern in [line("do"), re("^do"), re(r"\bdo")] {
        assert!(app.try_expect(&pattern).is_err() && after.try_expect(&pattern).is_err());
        assert!(!after.contains(&pattern));
    }
    after.expect("do");
}

#[test]
fn count_does_not_overlap() {
    let app = session!(puppet(&["say=aaaaa b"]));
    app.wait_success();
    assert_eq!(
        [
            app.count("aa"),
            app.count(any(["b", "aaa"])),
            app.count(re("a*"))
        ],
        [2, 2, 3]
    );
}

#[test]
fn only_within_shares_the_read_position() {
    let app = session!(puppet(&["wait", "say=one two"]));
    let mark = app.mark();
    app.send_line("");
    app.since(mark).expect("two");
    app.raw().expect("two");
    app.within(Duration::from_secs(60)).expect("one");
    assert_eq!(app.expect("two").before(), " ");
}

#[test]
fn an_earlier_mark_does_not_widen_a_view() {
    let app = session!(puppet(&["wait", "say=one", "wait", "say=two"]));
    let early = app.mark();
    app.send_line("");
    app.expect("one");
    let late = app.mark();
    app.send_line("");
    app.wait_success();
    for view in [app.since(late).since(early), app.since(early).since(late)] {
        assert_eq!(view.text(), "\ntwo");
    }
}

#[test]
#[cfg(unix)]
fn raw_output_is_exact() {
    let app = session!(
        crate::support::sh(r"printf 'a\n'; read x; printf '\033[31mr\377\357\277\275d\342\202'")
            .echo(false)
    );
    app.expect("a\n");
    let mark = app.mark();
    app.send_line("");
    app.since(mark).raw().expect("\x1b[31mr");
    app.wait_success();
    assert_eq!(app.raw_bytes(), b"a\r\n\x1b[31mr\xff\xef\xbf\xbdd\xe2\x82");
    assert_eq!(
        app.raw().since(mark).raw_text(),
        "\x1b[31mr\u{fffd}\u{fffd}d\u{fffd}"
    );
    assert_eq!(app.text(), "a\nr\u{fffd}\u{fffd}d\u{fffd}");
}

#[test]
#[cfg(unix)]
fn immediate_calls_take_in_what_is_already_written() {
    use std::io::Write;
    if crate::support::reran_unshaken() {
        return;
    }
    let app = session!(puppet(&["hang"]).lockstep(false));
    let mut terminal = std::fs::File::options()
        .write(true)
        .open(app.tty_name())
        .unwrap();
    for round in 0..300 {
        write!(terminal, "<{round}>").unwrap();
        let mark = app.mark();
        write!(terminal, "[{round}]").unwrap();
        assert_eq!(app.since(mark).text(), format!("[{round}]"));
    }
}

#[test]
fn other_scripts_survive_a_round_trip() {
    let app = session!(puppet(&["say=>", "answer"]));
    app.expect(">");
    app.send_line("да é");
    app.expect("got <да é>");
}

#[test]
fn a_mark_from_another_session_is_refused() {
    let one = session!(puppet(&[]));
    let other = session!(puppet(&[]));
    assert!(panic_message(|| other.since(one.mark())).contains("from another Session"));
}

#[test]
fn a_bad_pattern_is_named() {
    let app = session!(puppet(&["hang"]));
    fails(
        app.try_expect(re("a(")),
        ErrorKind::Invalid,
        "the regex `a(` is invalid: unclosed group",
    );
    fails(
        app.try_expect(any([""; 0])),
        ErrorKind::Invalid,
        "no patterns",
    );
    assert!(panic_message(|| app.contains(re("["))).contains("`[` is invalid"));
}

#[test]
fn wait_quiet_counts_from_the_call_and_needs_silence() {
    let app = session!(puppet(&["say=ready", "hang"]));
    app.expect("ready");
    // The second time, the last byte is already that old.
    for _ in 0..2 {
        let start = std::time::Instant::now();
        app.wait_quiet(BRIEF);
        assert!(start.elapsed() >= BRIEF);
    }

    let noisy = session!(puppet(&["repeat=endless,noise\n"]));
    noisy.expect("noise");
    let result = noisy
        .within(Duration::from_millis(1100))
        .try_wait_quiet(Duration::from_secs(1));
    fails(
        result,
        ErrorKind::Timeout,
        "expected 1s of quiet, but it did not come",
    );
}

#[test]
fn the_types_cross_threads() {
    fn check<T: Send + Sync + std::fmt::Debug + 'static>() {}
    check::<(
        Session,
        View,
        Mark,
        Match,
        expectty::Error,
        expectty::Screen,
        expectty::Pty,
    )>();
}
