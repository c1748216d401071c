//! Which frames count, and which cells.

use std::time::Duration;

use expectty::{ErrorKind, Key, re};

use super::support::{python, start};
use crate::support::fails;

/// For a wait that a child's long timer keeps from failing early.
const SECOND: Duration = Duration::from_secs(1);

#[test]
fn the_frame_from_before_a_key_is_no_answer() {
    for delay in ["pass", "key(0.05)", "time.sleep(0.1)"] {
        let script = format!("while True: show('saved'); key(); {delay}; show('lost'); key()");
        start!(app = python(&script));
        app.press(Key::Char('x'));
        fails(app.try_expect_screen("saved"), ErrorKind::Idle, "is idle");
        app.press(Key::Char('x'));
        app.expect_screen("saved");
        app.press(Key::Char('x'));
        fails(
            app.try_wait_screen(|it| it.contains("saved")),
            ErrorKind::Idle,
            "is idle",
        );
    }
}

#[test]
fn the_frame_from_before_a_resize_is_no_answer() {
    let script = "signal.signal(signal.SIGWINCH, lambda *_: (time.sleep(0.1), show('lost')))
show('saved'); key()";
    start!(app = python(script));
    app.wait_idle();
    app.resize(50, 10);
    fails(app.try_expect_screen("saved"), ErrorKind::Idle, "is idle");
}

#[test]
fn on_an_animation_the_old_frame_counts_only_after_half_a_second() {
    let script = "n, word, due = 0, 'saved', 0
while True:
    n += 1; show(word, ' ', n); k = key(0.02)
    if k == 'x': due = n + 3
    if n == due: word = 'lost'";
    start!(app = python(script));
    app.press(Key::Char('a'));
    app.expect_screen("saved");
    app.press(Key::Char('x'));
    fails(
        app.within(SECOND).try_expect_screen("saved"),
        ErrorKind::Timeout,
        "expected",
    );
}

#[test]
fn a_short_timeout_does_not_let_the_old_frame_pass() {
    let spec = python("show('saved'); key(); time.sleep(600)");
    start!(app = spec.settle_time(Duration::from_secs(30)));
    app.press(Key::Char('x'));
    let early = app
        .within(Duration::from_millis(100))
        .try_expect_screen("saved");
    fails(
        early,
        ErrorKind::Timeout,
        "it was there before the last input too",
    );
}

#[test]
fn click_on_does_not_click_what_a_key_has_taken_away() {
    let script = "say('\\x1b[?1000h'); show('button'); key(); time.sleep(0.1); show('gone'); key()";
    start!(app = python(script));
    app.press(Key::Char('x'));
    fails(app.try_click_on("button"), ErrorKind::Idle, "is idle");
}

#[test]
fn a_frame_that_shows_for_a_moment_after_a_key_can_be_expected() {
    start!(
        app = python("show('ready'); key(); show('saving'); time.sleep(0.3); show('saved'); key()")
    );
    app.press(Key::Char('s'));
    assert_eq!(app.expect_screen("saving").text(), "saving");
    assert_eq!(app.screen().text(), "saved");
}

/// A spinner and a counter that grows, beside an answer that comes on the third tick after a key.
const SPINNER: &str = "n, typed, due, answer = 0, '', 0, ''
while True:
    n += 1; show('⠋⠙⠹'[n % 3], ' got ', answer, '\\n\\n', n * 37, ' ms'); say('\\b' * 3)
    if k := key(0.02): typed, due = k, n + 3
    if n == due: answer = typed";

#[test]
fn ignored_cells_are_nothing_new_and_still_show() {
    let by_pattern = python(SPINNER).ignore(re("[⠀-⣿]")).ignore(re(r"\d+ ms"));
    let by_area = python(SPINNER)
        .ignore_area(..1, ..=0)
        .ignore_area(.., 2..9999);
    for spec in [by_pattern, by_area] {
        start!(app = spec);
        for key in ['a', 'b'] {
            app.press(Key::Char(key));
            let screen = app.screen();
            assert!(
                screen.contains(re(format!(r"^[⠋⠙⠹] got {key}\n\n\d+ ms"))),
                "{screen}"
            );
        }
    }
}

#[test]
fn a_report_names_the_areas_that_keep_changing() {
    let script = "n = 0\nwhile True: n += 1; show('at ', '⠋⠙⠹'[n % 3], '\\n\\nclock ', n % 7, n % 5, '.'); key(0.02)";
    start!(app = python(script));
    app.lockstep(false).expect("clock");
    let report = fails(
        app.within(2 * SECOND).try_screen(),
        ErrorKind::Timeout,
        "did not stop changing",
    );
    let hint = "hint      the cells that keep changing are in columns 3..4 of rows 0..1 and columns 6..8 \
        of rows 2..3, counted from 0: add .ignore_area(3..4, 0..1).ignore_area(6..8, 2..3) to the Spec\n";
    assert!(report.contains(hint), "{report}");

    start!(partly = python(script).ignore_area(3..4, 0..1));
    fails(
        partly.within(SECOND).try_screen(),
        ErrorKind::Timeout,
        "draw the screen",
    );
    start!(
        wholly = python(script)
            .ignore_area(3..4, 0..1)
            .ignore_area(6..8, 2..3)
    );
    assert!(wholly.screen().contains("clock"));
}

#[test]
fn a_cursor_that_the_child_blinks_is_caught_in_one_state() {
    let script =
        "n = 0\nwhile True: n += 1; show('name: ', '\\x1b[7m' * (n % 2), ' \\x1b[m'); key(0.4)";
    start!(app = python(script));
    let screen = app.wait_screen(|it| it.cell(6, 0).is_some_and(|cell| cell.is_inverse()));
    assert_eq!(
        screen.styled().to_string(),
        "name:\n-- styles --\n(6, 0) \" \" inverse"
    );
}
