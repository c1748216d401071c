//! The trace page. Each test runs again with `EXPECTTY_RECORD`, and then reads the page that it saved.

use std::fs;
use std::path::PathBuf;

use expectty::{Session, require_pty};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{BRIEF, Late, is_rerun, outcome, puppet, rerun};

struct Page {
    _dir: TempDir,
    path: PathBuf,
    html: String,
    data: Value,
}

impl Page {
    /// In the rerun, this calls `fail`.
    fn of(fail: impl FnOnce()) -> Self {
        if is_rerun() {
            fail();
            std::process::exit(0);
        }
        let dir = tempfile::tempdir().unwrap();
        let printed = outcome(rerun().env("EXPECTTY_RECORD", dir.path()), false);
        let mut lines = printed.lines();
        let path = lines.find_map(|line| line.strip_prefix("trace     "));
        let path = PathBuf::from(path.unwrap_or_else(|| panic!("{printed}")));
        let html = fs::read_to_string(&path).unwrap();
        let (_, data) = html.split_once(r#"type="application/json">"#).unwrap();
        Self {
            data: serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap(),
            _dir: dir,
            path,
            html,
        }
    }

    fn steps(&self) -> &[Value] {
        self.data["steps"].as_array().unwrap()
    }

    /// The text of the screen after a step.
    fn screen(&self, step: usize) -> String {
        let all = |list: &Value| list.as_array().unwrap().clone();
        let row = |number: Value| -> String {
            let spans = all(&self.data["rows"][number.as_u64().unwrap() as usize]);
            let texts = spans
                .iter()
                .map(|span| span[2].as_str().or(span[2][0].as_str()));
            texts.flatten().collect()
        };
        let rows = all(&self.data["screens"][step + 1][4]).into_iter().map(row);
        rows.collect::<Vec<_>>().join("\n")
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_a_virtual_clock_the_times_are_the_childs() {
    let page = Page::of(|| {
        let app =
            expectty::session!(puppet(&["say=up", "nap=90000", "say=late"]).virtual_clock(true));
        app.advance(std::time::Duration::from_secs(60));
        app.within(std::time::Duration::from_secs(3600))
            .expect("never");
    });
    let times = Vec::from_iter(
        page.steps()
            .iter()
            .map(|step| format!("{} {}", step[2], step[4])),
    );
    assert_eq!(times, ["60.12 60.12", "90.0 29.88"]);
    let recording = fs::read_to_string(page.path.with_extension("cast")).unwrap();
    let last: Value = serde_json::from_str(recording.lines().last().unwrap()).unwrap();
    assert_eq!(last[0], 90.0);
}

#[test]
fn each_step_has_its_call_its_place_and_the_screen_after_it() {
    require_pty!();
    let first = line!() + 3;
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["say=ready\n", "answer"]).lockstep(true)).unwrap();
        app.expect("ready");
        app.send_line("one");
        app.send_line("two");
        app.expect("got <two>");
        app.within(BRIEF).expect("three");
    });
    let steps = page.steps().iter();
    let steps = Vec::from_iter(steps.map(|step| format!("{} {} {}", step[1], step[0], step[3])));
    let calls = [r#"expect \"ready\"" """#, r#"send_line \"one\"" """#];
    assert_eq!(steps[0], format!(r#""traces.rs:{first}" "{}"#, calls[0]));
    assert_eq!(
        steps[1],
        format!(r#""traces.rs:{}" "{}"#, first + 1, calls[1])
    );
    assert!(
        steps.len() == 5 && steps[4].ends_with("\"timed out\""),
        "{steps:?}"
    );
    assert!(
        page.steps()
            .is_sorted_by_key(|step| step[2].as_f64().unwrap())
    );
    assert_eq!(page.screen(0), "ready");
    assert_eq!(page.screen(1), "ready\none\ngot <one>");
    assert_eq!(page.screen(2), "ready\none\ngot <one>\ntwo\ngot <two>");
    assert_eq!(page.screen(4), page.screen(2));
    assert!(
        !["src=", "href=", "url("]
            .iter()
            .any(|it| page.html.contains(it))
    );
    let report = page.data["report"].as_str().unwrap();
    assert!(
        report.starts_with("expected \"three\"") && report.contains(page.path.to_str().unwrap())
    );
}

#[test]
#[cfg(unix)]
fn each_resize_shows_at_its_own_step_and_a_panic_ends_the_list() {
    require_pty!();
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["say=abcdef", "hang"])).unwrap();
        app.expect("abcdef");
        app.resize(4, 5);
        app.resize(7, 6);
        app.resize(9, 9);
        panic!("of its own");
    });
    let cols = (1..=5).map(|index| page.data["screens"][index][0].as_u64().unwrap());
    assert_eq!(cols.collect::<Vec<_>>(), [120, 4, 7, 9, 9]);
    assert_eq!([page.screen(1), page.screen(2)], ["abcd\nef", "abcdef"]);
    assert_eq!(page.steps()[4][3], "panicked");
}

#[test]
#[cfg(unix)]
fn a_secret_is_masked_also_in_the_steps_before_it_was_typed() {
    require_pty!();
    let page = Page::of(|| {
        let spec = puppet(&["say=it is Xq7vKz2Jw9\x1b[8m hidden\x1b[m\n", "answer"]);
        let app = Session::spawn(spec.echo(false).size(7, 12)).unwrap();
        app.expect("Xq7vKz2Jw9 hidden\n");
        app.send_secret("Xq7vKz2Jw9");
        app.expect("9>");
        app.within(BRIEF).expect("never");
    });
    assert_eq!(page.screen(0).trim_end(), "it is *\n*******\n**");
    assert!(page.screen(2).ends_with("got <**\n*******\n*>"));
    // The report on the page names its folder, whose random letters may spell a part.
    let folder = page.path.parent().unwrap().to_str().unwrap();
    let html = page.html.replace(folder, "");
    for part in ["Xq", "q7v", "Jw", "w9"] {
        assert!(!html.contains(part), "{part:?} is in {}", page.data);
    }
}

#[test]
#[cfg(unix)]
fn past_its_limit_the_page_keeps_the_last_steps() {
    require_pty!();
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["answer"]).size(20, 4).lockstep(false)).unwrap();
        for round in 0..10_100 {
            app.send_line(round.to_string());
            app.expect(">\n");
        }
        app.within(BRIEF).expect("never");
    });
    assert_eq!(
        (page.steps().len(), &page.data["missing"]),
        (20_000, &201.into())
    );
    assert_eq!(page.screen(0), "got <99>\n100\ngot <100>");
    assert_eq!(page.screen(19_996), "got <10097>\n10098\ngot <10098>");
}

#[test]
#[cfg(unix)]
fn a_page_of_ever_new_screens_stays_under_ten_megabytes() {
    require_pty!();
    let page = Page::of(|| {
        let spec = expectty::child!(|| {
            for (round, _) in std::io::stdin().lines().enumerate() {
                // Each `<` takes six bytes of the page.
                (0..20).for_each(|row| println!("{round} {row} {}", "<".repeat(400)));
                println!("done {round}.");
            }
        });
        let app = Session::spawn(spec.size(420, 30).lockstep(false)).unwrap();
        for round in 0..260 {
            app.send_line("");
            app.expect(format!("done {round}."));
        }
        // A report has 200 ms for the screen, which on a busy machine is too little for 2 MB of output.
        drop(app.screen());
        app.within(BRIEF).expect("never");
    });
    let kept = page.steps().len();
    let missing = page.data["missing"].as_u64().unwrap();
    assert!(page.html.len() < 10_000_000, "{}", page.html.len());
    assert!(
        missing > 0 && kept + missing as usize == 522,
        "{kept} and {missing}"
    );
    assert!(page.screen(kept - 1).ends_with("done 259."));
}

#[test]
#[cfg(unix)]
fn the_screens_on_both_sides_of_a_flood_are_whole() {
    require_pty!();
    let page = Page::of(|| {
        let script = [
            "say=first\nkept\n",
            "wait",
            "repeat=300000,\x1b[Hflood",
            "say=ed",
            "wait",
            "hang",
        ];
        let app =
            Session::spawn(puppet(&script).echo(false).timeout(crate::support::LONG)).unwrap();
        app.expect("kept");
        app.send_line("");
        app.expect_screen("flooded");
        app.within(BRIEF).expect("never");
    });
    assert_eq!(
        [page.screen(0), page.screen(2)],
        ["first\nkept", "flooded\nkept"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_browser_it_opens_at_the_failure_and_hostile_text_stays_text() {
    const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!--<script>\"the data\"&lt;";
    require_pty!();
    let page = Page::of(|| {
        let test = std::thread::Builder::new().name(HOSTILE.into()).spawn(|| {
            let say = format!("say=\x1b[31m{HOSTILE}\x1b[m\n日本> ");
            let app = Session::spawn(
                puppet(&[&say, "answer"])
                    .lockstep(true)
                    .background(255, 255, 240),
            )
            .unwrap();
            app.expect(HOSTILE);
            app.send("ab");
            app.send("c");
            app.within(BRIEF).expect(format!("no {HOSTILE}"));
        });
        test.unwrap().join().unwrap();
    });
    let Some(mut browser) = crate::browser::Browser::open(&page.path) else {
        return;
    };
    let text = |id: &str| format!("document.getElementById('{id}').textContent");
    let chosen = "[...document.querySelectorAll('li')].findIndex(it => it.ariaSelected == 'true')";
    let marks = "[...document.querySelectorAll('.changed')].map(it => it.style.cssText).join()";
    assert_eq!(browser.eval(chosen), 3);
    assert_eq!(browser.eval(&text("report")), page.data["report"]);
    assert_eq!(browser.eval(&text("test")), HOSTILE);
    assert_eq!(browser.eval(&text("screen")), format!("{HOSTILE}日本> abc"));
    let colour = "getComputedStyle(document.querySelector('#screen span')).color";
    assert_eq!(browser.eval(colour), "rgb(205, 0, 0)");
    let paper = "getComputedStyle(document.getElementById('screen')).backgroundColor";
    assert_eq!(browser.eval(paper), "rgb(255, 255, 240)");

    for (key, step, ending, marked) in [
        ("ArrowUp", 2, "> abc", Some("--col: 8; --span: 1;")),
        ("ArrowLeft", 1, "> ab", Some("--col: 6; --span: 2;")),
        ("Home", 0, ">", None),
        ("ArrowUp", 0, ">", None),
        ("ArrowDown", 1, "> ab", None),
        ("End", 3, "> abc", Some("")),
    ] {
        browser.press(key);
        assert_eq!(browser.eval(chosen), step, "{key}");
        assert_eq!(
            browser.eval(&text("screen")),
            format!("{HOSTILE}日本{ending}")
        );
        assert_eq!(browser.eval(&text("report")) == "", step != 3);
        if let Some(marked) = marked {
            assert_eq!(browser.eval(marks), marked);
        }
    }

    let counts = "['img', 'script'].map(tag => document.querySelectorAll(tag).length).join()";
    assert_eq!(browser.eval(counts), "0,2");
    let count = |method: &str| {
        browser
            .events
            .iter()
            .filter(|it| it["method"] == method)
            .count()
    };
    assert_eq!(
        count("Network.requestWillBeSent"),
        1,
        "only the page itself"
    );
    // A request that the page's policy blocked would be in the log.
    assert_eq!(
        count("Log.entryAdded") + count("Runtime.exceptionThrown"),
        0
    );
}

#[test]
fn a_panic_has_its_line_its_message_and_the_screen_that_the_test_saw() {
    require_pty!();
    let line = line!() + 4;
    let page = Page::of(|| {
        let late = Late::start(&[]);
        let screen = late.after(|app| app.screen());
        assert!(screen.contains("b.txt"), "no <b>file</b>\x1b[2J");
    });
    let steps = page.steps();
    let [.., look, _, panic, later] = steps else {
        panic!("{steps:?}");
    };
    assert_eq!([&look[0], &look[5]], ["screen", "gave 1 row of text"]);
    assert_eq!(panic[1], format!("traces.rs:{line}"));
    let origin = format!("(screen at traces.rs:{})", line - 1);
    assert!(panic[5].as_str().unwrap().ends_with(&origin), "{panic}");
    assert_eq!(later[0], "a later screen");
    let screens = [4, 2, 1].map(|back| page.screen(steps.len() - back));
    assert_eq!(screens, ["a.txt", "a.txt", "a.txt\nb.txt"]);
    let message = format!(
        "the test panicked at {}:{line}:9:\nno <b>file</b>\\x1b[2J",
        file!()
    );
    assert_eq!(page.data["panic"], message);

    #[cfg(target_os = "linux")]
    if let Some(mut browser) = crate::browser::Browser::open(&page.path) {
        let text = |selector: &str| format!("document.querySelector('{selector}').textContent");
        assert_eq!(browser.eval(&text("#headline")), message);
        assert_eq!(browser.eval(&text("#screen")), "a.txt");
        assert_eq!(browser.eval("document.querySelectorAll('b').length"), 0);
        let first = browser.eval(&text("li"));
        assert!(first.as_str().unwrap().contains(" · waited "), "{first}");
    }
}

#[test]
#[cfg(unix)]
fn a_secret_is_masked_in_a_panic_and_on_a_screen_from_before_it_was_typed() {
    require_pty!();
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["say=it is Xq7vKz2Jw9", "wait", "hang"]).echo(false));
        let app = app.unwrap();
        let screen = app.expect_screen("9");
        app.send_secret("Xq7vKz2Jw9");
        assert_eq!(screen.text(), "");
    });
    assert!(
        page.data["panic"]
            .as_str()
            .unwrap()
            .contains("it is **********")
    );
    assert!(!page.html.contains("Xq7vKz"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_page_keeps_the_spaces_of_a_screen_and_of_a_call() {
    require_pty!();
    let ended = || {
        let app = Session::spawn(puppet(&[crate::browser::ALIGNED]).size(30, 10)).unwrap();
        app.wait_success();
        app
    };
    let page = Page::of(|| drop(ended().expect("no   such")));
    let Some(mut browser) = crate::browser::Browser::open(&page.path) else {
        return;
    };
    browser.eval("document.getElementById('marking').checked = false");
    browser.assert_shows("#screen", &ended().screen());
    for selector in ["#caption", "li:last-child code"] {
        let shown = browser.eval(&format!("document.querySelector('{selector}').innerText"));
        assert!(shown.as_str().unwrap().contains("no   such"), "{shown}");
    }
}

#[test]
#[cfg(unix)]
fn a_step_shows_an_update_that_has_timed_out() {
    require_pty!();
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["say=old\x1b[?2026h\rhalf", "wait"])).unwrap();
        app.expect_screen("half");
        app.within(BRIEF).expect("never");
    });
    assert_eq!(page.screen(0), "half");
}

#[test]
fn each_step_tells_how_long_it_waited_and_a_loop_of_looks_is_one_step() {
    require_pty!();
    let page = Page::of(|| {
        let app = Session::spawn(puppet(&["say=ready", "wait"]).lockstep(false)).unwrap();
        app.expect("ready");
        app.wait_quiet(4 * BRIEF);
        (0..100).for_each(|_| assert!(app.contains("ready")));
        app.within(BRIEF).expect("never");
    });
    let [first, quiet, looks, failure] = page.steps() else {
        panic!("{:?}", page.steps());
    };
    assert_eq!(looks[5], "gave true (the last of 100 calls)");
    let seconds = |value: &Value| value.as_f64().unwrap();
    for (earlier, step, least) in [(first, quiet, 0.2), (looks, failure, 0.05)] {
        // The times on the page are rounded.
        let most = seconds(&step[2]) - seconds(&earlier[2]) + 0.002;
        assert!((least..most).contains(&seconds(&step[4])), "{step}");
    }
}
