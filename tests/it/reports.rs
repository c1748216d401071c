#[cfg(unix)]
use expectty::{ErrorKind, Regex};
use expectty::{Pattern, View, re, require_pty, session};

#[cfg(unix)]
use crate::support::{BRIEF, fails, panic_message};
use crate::support::{LONG, is_rerun, outcome, puppet, rerun};

#[test]
#[cfg(unix)]
fn the_whole_report_reads_as_designed() {
    let app = session!(
        puppet(&[
            "stty=raw -echo",
            "say=Create an account\r\n? Name › ",
            "hang"
        ])
        .isolated(true)
        .lockstep(false)
    );
    let first = line!() + 1;
    app.expect_screen("Name ›");
    app.expect("Create an account\n");
    let error = app.within(BRIEF).try_expect("Name: ").unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());

    let varying = [
        // Two variables add these lines, which their own tests check.
        (r"shaken .*\n", ""),
        (r"trace .*\nrecording .*\npicture .*\n", ""),
        (r"\S*puppet", "puppet"),
        (r"pid \d+", "pid N"),
        (r"for [\d.]+m?s", "for T"),
        (r" +\d+\.\d{3}s", "   0.000s"),
        (r"within \w+", "within T"),
    ];
    let report = varying
        .iter()
        .fold(error.to_string(), |report, (regex, fixed)| {
            Regex::new(regex)
                .unwrap()
                .replace_all(&report, *fixed)
                .into_owned()
        });
    let is_timed = std::env::var_os("EXPECTTY_IDLE").is_some_and(|it| it == "timed");
    let doing = if cfg!(target_os = "linux") && !is_timed {
        "sleeping"
    } else {
        "running"
    };
    let second = first + 1;
    let third = first + 2;
    let wanted = format!(
        r#"expected "Name: ", but it did not appear within T

command   puppet "stty=raw -echo" "say=Create an account\r\n? Name › " hang   (pid N, {doing}, silent for T)
terminal  120x40, raw mode, echo off
hint      the closest text is "Name › "

searched, since the match at tests/it/reports.rs:{second}
  │ ? Name ›

screen
  0 │ Create an account
  1 │ ? Name › ▏

steps
   0.000s  reports.rs:{first}  expect_screen "Name ›"
   0.000s  reports.rs:{second}  expect "Create an account\n"
   0.000s  reports.rs:{third}  expect "Name: "  timed out"#
    );
    assert_eq!(report, wanted);
}

#[test]
fn a_panic_blames_the_callers_line_and_reports_once() {
    require_pty!();
    let blamed = line!() + 3;
    if is_rerun() {
        let app = session!(puppet(&["say=bye"]));
        app.expect("hello");
    }
    let printed = outcome(&mut rerun(), false);
    assert!(
        printed.contains(&format!("reports.rs:{blamed}:13:\nexpected \"hello\", but")),
        "{printed}"
    );
    assert_eq!(printed.matches("\ncommand ").count(), 1, "{printed}");
}

#[test]
fn a_panic_for_another_reason_prints_the_report() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&["say=the evidence", "hang"]));
        assert_eq!(app.expect("evidence").before(), "no ");
    }
    let printed = outcome(&mut rerun(), false);
    assert!(
        printed.contains("the test panicked while this session was open"),
        "{printed}"
    );
    assert!(printed.contains("0 │ the evidence"), "{printed}");
}

fn hints(view: &View, pattern: impl Into<Pattern>) -> Vec<String> {
    let report = view.try_expect(pattern).unwrap_err().to_string();
    report
        .lines()
        .filter_map(|line| line.strip_prefix("hint      "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_hint_tells_of_text_before_the_position_or_the_mark() {
    let app = session!(puppet(&["say=alpha beta gamma"]));
    app.expect("beta");
    app.wait_success();
    let passed = [
        "it came before the read position, so an earlier step passed over it: swap the steps, or use contains",
    ];
    assert_eq!(hints(&app, "alpha"), passed);
    assert_eq!(hints(&app, "beta gamma"), passed);
    assert_eq!(
        hints(&app.since(app.mark()), "alpha"),
        ["it came before the mark: take the mark earlier"]
    );
    assert_eq!(hints(&app, "unrelated"), [""; 0]);
    assert_eq!(hints(&app.since(app.mark()), "unrelated"), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_hint_tells_where_else_the_text_is() {
    let app = session!(
        puppet(&["say=\x1b[31mr\x1b[med\ncat\x08\x08u", "complain=warning"]).pipe_stderr()
    );
    app.wait_success();
    assert_eq!(
        hints(&app, "\x1b[31m"),
        ["it is in the raw output only: use raw()"]
    );
    assert_eq!(
        hints(&app.raw(), "red"),
        ["it is in the text, but escapes or line ends split it in the raw output: leave out raw()"]
    );
    assert_eq!(
        hints(&app, "cut"),
        ["it is on the screen, but not in the text searched: use expect_screen"]
    );
    assert_eq!(
        hints(&app, "warning"),
        ["it went to the piped stderr: use stderr()"]
    );
    assert_eq!(hints(&app, "\x1b[32m"), [""; 0]);
    let hint = "hint      it was printed, but is not on the screen now: use expect";
    assert!(
        app.try_expect_screen("cat")
            .unwrap_err()
            .to_string()
            .contains(hint)
    );
    assert!(
        !app.try_expect_screen("dog")
            .unwrap_err()
            .to_string()
            .contains("\nhint ")
    );
}

#[test]
fn a_hint_tells_of_a_literal_meant_as_a_regex_or_of_a_near_miss() {
    let app = session!(puppet(&["say=took 12 ms\nPassword for tom\n"]));
    app.wait_success();
    assert_eq!(
        hints(&app, r"\d+ ms"),
        [r#""\\d+ ms" is taken literally, but would match as a regex: use re(…)"#]
    );
    assert_eq!(hints(&app, r"\d+ kB"), [""; 0]);
    assert_eq!(
        hints(&app, "password"),
        ["the closest text is \"Password\""]
    );
    assert_eq!(
        hints(&app, expectty::line("12 ms")),
        ["the closest text is \"took 12 ms\""]
    );
    assert_eq!(hints(&app, re("password")), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_hint_gives_the_code_points_of_text_that_only_looks_the_same() {
    for (shown, wanted, found, sought) in [
        ("e\u{301}", "é", "U+0065 U+0301", "U+00E9"),
        ("re\u{301}sume\u{301}", "résumé", "U+0065 U+0301", "U+00E9"),
        ("año", "an\u{303}o", "U+00F1", "U+006E U+0303"),
        (
            "\u{1112}\u{1161}\u{11ab}",
            "한",
            "U+1112 U+1161 U+11AB",
            "U+D55C",
        ),
        ("⚠ low", "⚠\u{fe0f} low", "U+26A0", "U+26A0 U+FE0F"),
        ("10\u{a0}kB", "10 kB", "U+00A0", "U+0020"),
    ] {
        let app = session!(puppet(&[&format!("say=see {shown} here")]));
        app.wait_success();
        let hint = format!(
            "the closest text is \"{shown}\", which is spelled differently: {found} where the \
             pattern has {sought}"
        );
        assert_eq!(hints(&app, wanted), [hint.as_str()]);
        let report = app.try_expect_screen(wanted).unwrap_err().to_string();
        assert!(report.contains(&hint), "{report}");
    }
    let app = session!(puppet(&["say=cafés"]));
    app.wait_success();
    assert_eq!(hints(&app, "cafét"), ["the closest text is \"cafés\""]);
}

#[test]
#[cfg(unix)]
fn a_hint_tells_of_an_unanswered_last_query() {
    for (queries, answer, wanted) in [
        ("\x1b[6n", false, Some("the cursor's position")),
        ("\x1b[c\x1b[21t", true, Some("the window's title")),
        ("\x1b[?u\x1b[c", true, None),
        ("", false, None),
    ] {
        let app = session!(
            puppet(&[&format!("say={queries}")])
                .echo(false)
                .answer_queries(answer)
        );
        let remedy = if answer {
            "expect the query on raw() and send the reply"
        } else {
            "remove answer_queries(false)"
        };
        let wanted = wanted.map(|subject| {
            format!("the child's last query, for {subject}, went unanswered. If it waits for that, {remedy}")
        });
        assert_eq!(hints(&app, "prompt"), Vec::from_iter(wanted));
    }
}

#[test]
#[cfg(unix)]
fn a_hint_names_what_the_screen_does_not_draw() {
    for (sequences, wanted) in [
        ("\x1b[?7;69h\x1b[2;5s", r"left and right margins (\e[?69h)"),
        (
            "\x1b[42;1;1;2;2$x\x1b[$z",
            r"an operation on a rectangle (\e[42;1;1;2;2$x)",
        ),
        ("\x1b[2'}", r"an operation on columns (\e[2'})"),
        ("\x1b[ @", r"an operation on columns (\e[ @)"),
        ("\x1b9", r"an operation on columns (\e9)"),
        ("\x1b#6\x1bc", r"a row of double size (\e#6)"),
        ("\x1b[1\"q", r#"protected cells (\e[1"q)"#),
        (
            "\x1bV\x1b[?2l",
            r"protected cells (\eV), VT52 mode (\e[?2l)",
        ),
        ("\x1b[?5i", r"the printer (\e[?5i)"),
        ("\x1b(>", r"a rare character set (\e(>)"),
    ] {
        let app = session!(puppet(&[&format!("say={sequences}")]));
        let wanted = format!(
            "the screen may differ from a real terminal's, since it does not draw what the child asked for: {wanted}. \
             Turn that off in the program, or check the text with expect"
        );
        assert_eq!(hints(&app, "prompt"), [wanted]);
    }
    // `reset` and editors send these, which only turn such features off.
    let app = session!(puppet(&[
        "say=\x1b[?3;4;69l\x1b[?2h\x1b[4i\x1b[0\"q\x1b#5\x1b[s"
    ]));
    assert_eq!(hints(&app, "prompt"), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_hint_tells_that_a_secret_is_masked() {
    let leak = "the child printed a secret, or part of one: it is masked with *";
    for (script, wanted) in [
        (&["answer"][..], Some(leak)),
        (&["answer", "say=\x1b[2J"], Some(leak)),
        (&["wait", "wait", "say=*******"], None),
    ] {
        let app = session!(puppet(script).echo(false));
        app.send_secret("hunter2");
        app.send_line("quit");
        assert_eq!(hints(&app, "prompt"), Vec::from_iter(wanted));
        app.expect(re(r"\z"));
        let on_screen = wanted.filter(|_| script.len() == 1);
        assert_eq!(hints(&app, "prompt"), Vec::from_iter(on_screen));
    }
}

#[test]
#[cfg(unix)]
fn a_report_is_short_and_holds_no_control_characters() {
    let noise = "repeat=20000,\x1b[31m\x01\u{9b}\u{202e}日本語";
    let app = session!(
        puppet(&["say=first", noise, "say=last", "complain=\x07oops", "hang"])
            .size(300, 100)
            .pipe_stderr()
            .timeout(LONG)
    );
    app.expect_screen("last");
    // They make one line, of which macOS keeps 1,023 bytes.
    (0..100).for_each(|_| app.send("\x01".repeat(10)));
    let report = fails(
        app.raw().within(BRIEF).try_expect("\x1b\r".repeat(5000)),
        ErrorKind::Timeout,
        "more bytes",
    );
    assert!(report.len() < 16 << 10, "{} bytes", report.len());
    assert!(
        !report.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
        "{report:?}"
    );
    for part in [
        "│ first\\x1b[31m\\x01\\u{9b}",
        " bytes cut …",
        "last",
        "82 earlier steps cut",
        "piped stderr\n  │ oops",
    ] {
        assert!(report.contains(part), "no {part:?} in {report}");
    }
}

#[test]
fn a_long_text_is_cut_to_its_head_and_tail() {
    let app = session!(puppet(&["lines=1000"]).timeout(LONG));
    let error = app.try_expect("never").unwrap_err();
    let report = error.to_string();
    assert!(report.contains("from the start\n  │ line 1\n"), "{report}");
    assert!(
        report.contains("  │ line 8\n  … 8476 bytes cut …\n  │ line 961\n"),
        "{report}"
    );
    assert_eq!(error.text().lines().count(), 1000);
}

#[test]
#[cfg(unix)]
fn a_secret_that_readline_wraps_stays_out_of_the_report() {
    need!("bash");
    let secret = "Xq7vKz2Jw9Qm4Vb8Zt3Lk6Wp";
    for cols in 11..19 {
        let bash = expectty::Spec::new("bash").arg("--norc").size(cols, 20);
        let app = session!(bash.env("LC_ALL", "C").env("PS1", "% ").isolated(true));
        app.expect("% ");
        assert!(app.try_send_secret(secret).is_err());
        app.send_line("");
        app.expect("found");
        for view in [app.raw(), app.since(app.mark())] {
            let report = view.within(BRIEF).try_expect("@").unwrap_err().to_string();
            let shown = (0..secret.len() - 3).find(|&at| report.contains(&secret[at..at + 4]));
            assert_eq!(shown, None, "{report}");
        }
    }
}

#[test]
#[cfg(unix)]
fn the_error_for_an_invalid_regex_is_short_and_holds_no_secret() {
    let app = session!(puppet(&["hang"]).echo(false).lockstep(false));
    app.send_secret("hunter2");
    let invalid = re("got (hunter2\n");
    let wanted = r"the regex `got (*******\n` is invalid: unclosed group";
    let errors = [
        app.try_expect(&invalid).unwrap_err().to_string(),
        app.try_expect_screen(&invalid).unwrap_err().to_string(),
        (pollster::block_on(app.expect_async(&invalid)).unwrap_err()).to_string(),
        panic_message(|| app.count(&invalid)),
        panic_message(|| app.screen().find(&invalid)),
    ];
    assert_eq!(errors, [wanted; 5]);
    let long = app.try_expect(re("é".repeat(50_000) + "(")).unwrap_err();
    let head = "é".repeat(120);
    assert_eq!(
        long.to_string(),
        format!("the regex `{head}`… (99761 more bytes) is invalid: unclosed group")
    );
}

#[test]
#[cfg_attr(wine, ignore = "Wine's console ends a full row with a newline")]
fn no_hint_comes_from_where_a_text_was_cut() {
    let app = session!(puppet(&["repeat=1900,7", "say= items"]).size(2000, 4));
    app.wait_success();
    for regex in [r"\d$", r"^\d+$", r"\A\d{1,1500}\b"] {
        assert_eq!(hints(&app, re(regex)), [""; 0], "{regex}");
    }
    app.expect("777");
    assert_eq!(hints(&app, r"^\d"), [""; 0]);
}

#[test]
fn a_hint_tells_that_a_view_outlived_its_session() {
    let view = session!(puppet(&["hang"])).within(LONG);
    let hint = "the Session was dropped or closed while this view lived on, and that ends the \
                child: keep the Session in a variable";
    assert_eq!(hints(&view, "prompt"), [hint]);
}

#[test]
#[cfg(unix)]
fn a_hint_tells_that_env_clear_left_no_term() {
    let hint = r#"env_clear left the child no TERM, which many programs need: add env("TERM", "xterm-256color")"#;
    for (spec, wanted) in [
        (puppet(&[]).env("TERM", "vt100").env_clear(), Some(hint)),
        (puppet(&[]).env_clear().env("TERM", "vt100"), None),
        (puppet(&[]).env_remove("TERM"), None),
    ] {
        let app = session!(spec);
        assert_eq!(hints(&app, "prompt"), Vec::from_iter(wanted));
    }
}

#[test]
#[cfg(unix)]
fn a_whole_screen_of_box_drawing_fits_and_a_larger_one_fills_the_report() {
    for (rows, is_whole) in [(40, true), (60, false)] {
        let boxes = format!("repeat={},─", 120 * usize::from(rows));
        let app = session!(puppet(&[&boxes, "wait"]).size(120, rows).echo(false));
        (0..30).for_each(|_| app.send("some earlier step"));
        app.send_line("");
        app.wait_success();
        for error in [
            app.try_expect("never").unwrap_err(),
            app.try_expect_screen("never").unwrap_err(),
        ] {
            let report = error.to_string();
            let shown = (0..rows).map(|row| format!("\n{row:3} │ {}\n", "─".repeat(120)));
            let shown = shown.filter(|row| report.contains(row)).count();
            assert_eq!(shown == usize::from(rows), is_whole, "{report}");
            assert_eq!(report.contains("rows cut"), !is_whole, "{report}");
            assert!((15 << 10..16 << 10).contains(&report.len()), "{report}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_hint_tells_of_text_that_is_only_in_an_echo() {
    let hint = [
        "it is only in the echo of a line that the test typed, which expect passes over. To wait \
         for the echo itself, use expect_screen",
    ];
    let repaint = "say=\x1b[K✔ Name · tom\r\nwelcome\r\n";
    let script = [
        "stty=raw -echo",
        "say=hello\r\nName? ",
        "copy=3",
        "copy=1",
        repaint,
    ];
    let app = session!(puppet(&script));
    app.expect("Name? ");
    app.enter("tom");
    app.wait_success();
    assert_eq!(hints(&app, "? tom"), hint);
    assert_eq!(hints(&app, "✔ Name"), hint);
    let passed = [
        "it came before the read position, so an earlier step passed over it: swap the steps, or use contains",
    ];
    assert_eq!(hints(&app, "hello"), passed);
    app.expect("welcome");
    assert_eq!(hints(&app, "tom"), passed);
}

#[test]
#[cfg(unix)]
fn a_report_on_a_huge_screen_shows_its_true_ends() {
    let script = ["say=first", "repeat=595000,x", "say=last"];
    let app = session!(puppet(&script).size(2000, 400).timeout(LONG));
    app.wait_success();
    assert!(app.screen().contains("last"));
    let report = app.try_expect_screen("never").unwrap_err().to_string();
    let rows: Vec<_> = report.lines().filter(|line| line.contains(" │")).collect();
    assert!(rows.iter().all(|row| row.contains("xxx")), "{report}");
    assert!(rows[0].starts_with("  0 │ first") && rows[rows.len() - 1].starts_with("297 │"));
    assert!(report.contains(&format!("… {} rows cut …", 298 - rows.len())));
}
