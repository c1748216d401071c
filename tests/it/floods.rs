use std::time::Duration;

use expectty::{ErrorKind, line, re, session};

use crate::support::{LONG, fails, panic_message, puppet};

#[test]
fn the_deadline_holds_under_an_endless_flood() {
    let app = session!(puppet(&["repeat=endless,né\n"]).timeout(Duration::from_millis(300)));
    fails(
        app.try_expect(re(r"(?s)\bné\b.*never")),
        ErrorKind::Timeout,
        "did not appear",
    );
    fails(
        app.try_expect_screen("never"),
        ErrorKind::Timeout,
        "did not appear",
    );
    fails(app.try_wait_exit(), ErrorKind::Timeout, "to exit");
}

#[test]
fn nothing_answers_from_partial_history() {
    let app = session!(
        puppet(&["wait", "lines=1000", "wait", "say=after"])
            .history(2000)
            .timeout(LONG)
    );
    let early = app.mark();
    app.send_line("");
    app.expect_screen("line 1000");
    let late = app.mark();
    app.send_line("");
    app.wait_success();

    let gone = "Spec::history keeps only the last 2000 bytes";
    fails(app.try_expect("after"), ErrorKind::HistoryDropped, gone);
    fails(
        app.since(early).raw().try_expect("after"),
        ErrorKind::HistoryDropped,
        gone,
    );
    assert!(panic_message(|| app.contains("after")).contains(gone));
    assert!(panic_message(|| app.count("line")).contains(gone));
    assert!(panic_message(|| app.text()).contains(gone));
    assert!(panic_message(|| app.raw_text()).contains(gone));
    assert!(panic_message(|| app.raw_bytes()).contains(gone));
    assert_eq!(app.since(late).text().trim_start(), "after");
}

#[test]
#[cfg_attr(wine, ignore = "Wine's console takes minutes over megabytes")]
fn a_running_expect_and_the_screen_outlast_the_history() {
    let script = [
        "wait",
        "lines=300000",
        "say=<",
        "repeat=30000,x",
        "say=>\n",
        "lines=300000",
        "hang",
    ];
    let app = session!(puppet(&script).history(64 << 10).timeout(LONG));
    let mut waiting = std::pin::pin!(app.expect_async(re("(?s)<.*?>")));
    // The wait is under way before the flood is.
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(waiting.as_mut().poll(&mut context).is_pending());
    app.send_line("");
    let found = pollster::block_on(waiting).unwrap();
    assert_eq!(found.as_str().len(), 30_002);
    assert!(panic_message(|| found.before().len()).contains("Spec::history"));
    let is_last = |screen: &expectty::Screen| {
        screen.contains(line("line 300000")) && screen.row(39).is_empty()
    };
    assert_eq!(app.wait_screen(is_last).row(0), "line 299962");
}

#[test]
#[cfg_attr(wine, ignore = "Wine's console takes minutes over megabytes")]
fn a_long_backlog_is_read_line_by_line() {
    let app = session!(puppet(&["lines=20000"]).timeout(LONG));
    app.wait_success();
    let number = expectty::Regex::new(r"line (\d+)").unwrap();
    for wanted in 1..=2000 {
        assert_eq!(app.expect(&number).get(1), Some(&*wanted.to_string()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn hostile_output_keeps_memory_bounded() {
    use crate::support::{reran_alone, sh};
    expectty::require_pty!();
    if reran_alone() {
        return;
    }
    let kibibytes = |name: &str| -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status
            .split(name)
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let dir = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    std::fs::write(
        dir.path().join("random"),
        (0..1 << 20).map(|_| random.u8(..)).collect::<Vec<_>>(),
    )
    .unwrap();
    let before = kibibytes("VmRSS:");
    let history = 1 << 20;
    for flood in [
        "yes 'a line of a log that does not end' | head -c 30000000",
        r"printf '\033]0;'; head -c 24000000 /dev/zero | tr '\0' x",
        "cat random random",
        r#"yes "$(printf 'x\033[65535b\033[99999999999;65535H\033[65535L')" | head -n 3000"#,
    ] {
        let script = format!(r"stty raw -echo; {flood}; printf '\030\033cthe end'");
        let app = session!(sh(&script).current_dir(&dir).history(history).timeout(LONG));
        app.wait_success();
        assert_eq!(app.screen().text(), "the end");
    }
    let grown = kibibytes("VmHWM:") - before;
    assert!(
        grown << 10 < 4 * history + (16 << 20),
        "it grew by {grown} KiB"
    );
}

#[test]
#[cfg(unix)]
fn a_child_that_just_fills_the_history_can_fall_quiet() {
    let script = ["repeat=1179648,x", "say=!", "hang"];
    let app = session!(puppet(&script).history(1 << 20).timeout(LONG));
    app.expect_screen("!");
    app.within(Duration::from_secs(10))
        .wait_quiet(Duration::from_millis(20));
}

#[test]
#[cfg(unix)]
fn a_regex_that_could_span_lines_outlasts_the_history() {
    let spanning = expectty::Regex::new("(?s)<.*>").unwrap();
    // The second nearly matches each line, and the third could start anywhere.
    let others = ["né.*L|<.*>", ".*<"].map(|source| expectty::Regex::new(source).unwrap());
    let flood = "repeat=300000,né l\n";
    let script = [
        "wait",
        flood,
        "say=<",
        "repeat=9000,é",
        "say=>\n",
        flood,
        "hang",
    ];
    let app = session!(puppet(&script).history(64 << 10).timeout(LONG));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let waits = [&spanning, &others[0], &others[1]].map(|regex| {
        let mut waiting = Box::pin(app.since(app.mark()).expect_async(regex));
        assert!(waiting.as_mut().poll(&mut context).is_pending());
        waiting
    });
    app.send_line("");
    let lengths = waits.map(|waiting| pollster::block_on(waiting).unwrap().as_str().len());
    assert_eq!(lengths, [18_002, 18_002, 1]);
}
