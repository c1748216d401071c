//! `expect_gone` and `assert_stays` on children that animate, or never sleep.

use std::time::Duration;

use expectty::{ErrorKind, Key, Screen, Session, Spec};

use super::support::{plain, python, start};
use crate::support::{LONG, fails};

const SECOND: Duration = Duration::from_secs(1);

/// Ways to draw `text` that are blank for most of each frame, or not at all.
const REPAINTS: [&str; 4] = [
    r"show(); work(0.01); say('Title\n', text)",
    r"say('\x1b[H\x1b[2K'); work(0.005); say('Title\n\x1b[2K'); work(0.005); say(text)",
    r"say('\x1b[HTitle\n', text, '\x1b[J'); work(0.01)",
    // As ratatui does, it draws only what has changed.
    r"text != old and say('\x1b[HTitle\n', text.ljust(9)); old = text; say('\x1b[?25l'); work(0.01)",
];

/// A loop that never sleeps. The key `g` takes `Paused` away, and `e` shows `Error` for one frame.
fn render_loop(repaint: &str) -> Spec {
    plain(&format!(
        "state, old = 'Paused', ''
while True:
    k = key(0)
    if k == 'g': state = 'Playing'
    text = 'Error' if k == 'e' else state
    {repaint}"
    ))
}

fn is_paused(screen: &Screen) -> bool {
    screen.text() == "Title\nPaused"
}

/// Presses the key once the check has its first screen.
fn stays_after_key(app: &Session, key: char, check: fn(&Screen) -> bool) -> expectty::Result<()> {
    let mut key = Some(Key::Char(key));
    app.try_assert_stays(LONG, |screen| {
        key.take()
            .into_iter()
            .for_each(|key| app.lockstep(false).press(key));
        check(screen)
    })
}

#[test]
fn a_render_loop_is_judged_by_each_of_its_finished_frames() {
    for repaint in REPAINTS {
        start!(app = render_loop(repaint));
        app.expect("Paused");
        app.assert_stays(SECOND / 2, is_paused);
        let error = stays_after_key(&app, 'e', is_paused).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Changed, "{repaint}: {error}");
        assert_eq!(error.text(), "Title\nError", "{repaint}");
    }
}

#[test]
fn text_is_not_gone_from_a_render_loop_that_is_mostly_blank() {
    for repaint in REPAINTS {
        start!(app = render_loop(repaint));
        app.press(Key::Char('x'));
        let outcome = app.within(2 * SECOND).try_expect_gone("Paused");
        fails(outcome, ErrorKind::Timeout, "to be gone");
        app.press(Key::Char('g'));
        assert_eq!(
            app.expect_gone("Paused").text(),
            "Title\nPlaying",
            "{repaint}"
        );
    }
}

const SPINNER: &str = "n, text = 0, 'Paused'
while True:
    k = key(0.03); n += 1
    if k == 'g': text = 'Playing'
    if k == 'b': show(); time.sleep(0.1)
    show(); work(0.003); say(text, ' ', n)";

#[test]
fn a_child_that_animates_is_judged_between_its_frames() {
    start!(app = plain(SPINNER));
    let mut screens = 0;
    app.assert_stays(SECOND, |screen| {
        screens += 1;
        screen.contains("Paused")
    });
    assert!(screens > 1);
    let error = stays_after_key(&app, 'b', |it| it.contains("Paused")).unwrap_err();
    assert_eq!((error.kind(), error.text()), (ErrorKind::Changed, ""));

    app.press(Key::Char('b'));
    let outcome = app.within(2 * SECOND).try_expect_gone("Paused");
    fails(outcome, ErrorKind::Timeout, "to be gone");
    app.press(Key::Char('g'));
    assert!(app.expect_gone("Paused").contains("Playing"));
}

#[test]
fn work_on_a_thread_that_draws_nothing_hides_no_screen() {
    let script = "import subprocess; subprocess.Popen(['sh', '-c', 'while :; do :; done'])
while True: show('Paused'); time.sleep(0.2); show(); time.sleep(0.2)";
    start!(app = plain(script).lockstep(false));
    app.expect("Paused");
    let error = app
        .try_assert_stays(10 * SECOND, |it| it.contains("Paused"))
        .unwrap_err();
    assert_eq!((error.kind(), error.text()), (ErrorKind::Changed, ""));
}

#[test]
fn a_repaint_that_sleeps_does_not_pass_for_gone() {
    let script = "show('Loading'); key(); show(); time.sleep(0.3); show('Loading'); key()";
    start!(app = plain(script).lockstep(false));
    app.expect("Loading");
    app.press(Key::Char('x'));
    let outcome = app.within(2 * SECOND).try_expect_gone("Loading");
    fails(outcome, ErrorKind::Timeout, "to be gone");
}

#[test]
fn text_is_gone_from_a_child_that_rests() {
    start!(app = plain("show('Loading'); work(0.1); show('Serving'); signal.pause()"));
    assert_eq!(app.expect_gone("Loading").text(), "Serving");
}

#[test]
fn in_lockstep_text_that_cannot_go_fails_at_once() {
    start!(app = python("show('Loading'); key()"));
    fails(app.try_expect_gone("Loading"), ErrorKind::Idle, "idle");
}
