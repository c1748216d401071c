//! When an input goes to the child.

use std::time::Duration;

use expectty::{ErrorKind, Key, Spec};

use super::support::{python, start};
use crate::support::fails;

#[test]
fn a_key_waits_for_a_prompt_that_throws_input_away_until_it_has_had_none() {
    let script =
        "while True:\n key(); say('allow? ')\n while key(0.1): pass\n say('<', key(), '>')";
    start!(app = python(script));
    app.press(Key::Enter);
    app.press(Key::Char('y'));
    app.expect("<y>");
    // A wait between two keys parts them, as Enter does.
    app.press(Key::Char('x'));
    app.expect("allow? ");
    app.press(Key::Char('n'));
    app.expect("<n>");
}

#[test]
fn enter_waits_for_a_filter_that_runs_on_the_next_tick() {
    let script = "typed, chosen = '', 'apple'
while (k := key(0.05)) != '\\r':
    if k: typed += k; show('> ', typed)
    elif typed: chosen = 'banana'
say('\\npicked ', chosen); key()";
    let ways: [fn(&expectty::View); 3] = [
        |app| app.enter("ban"),
        |app| app.type_keys("ban\r"),
        |app| {
            app.send("ban");
            app.press(Key::Enter);
        },
    ];
    for way in ways {
        start!(app = python(script));
        way(&app);
        assert_eq!(app.screen().row(1), "picked banana");
    }
}

#[test]
fn a_resize_waits_for_a_handler_that_is_installed_after_the_first_drawing() {
    let script = "show('drawn'); key(0.1)
signal.signal(signal.SIGWINCH, lambda *_: show('resized')); key()";
    start!(app = python(script));
    app.lockstep(false).expect("drawn");
    app.resize(50, 10);
    assert_eq!(app.screen().text(), "resized");
}

#[test]
fn two_keys_in_a_row_make_a_chord_on_an_animation() {
    // The second key would wait for two seconds if it waited for idleness.
    let script = "n = 0
while not key(0.02): n += 1; show(n)
start = time.time()
while not key(0.02): n += 1; show(n)
show('chord' if time.time() - start < 1.5 else 'apart'); key()";
    start!(app = python(script).settle_time(Duration::from_secs(1)));
    app.press(Key::Char('j'));
    app.press(Key::Char('k'));
    assert_eq!(app.screen().text(), "chord");
}

#[test]
fn two_keys_in_a_row_make_a_chord_in_vim() {
    need!("vim");
    let mapping = ["-c", "set timeoutlen=100 | inoremap jk chord"];
    let vim = Spec::new("vim").args(["--clean", "-n", "-i", "NONE"]);
    let app = expectty::session!(vim.args(mapping).lockstep(true));
    app.press(Key::Char('i'));
    app.press(Key::Char('j'));
    app.press(Key::Char('k'));
    assert_eq!(app.screen().row(0), "chord");
}

#[test]
fn an_input_does_not_wait_again_after_a_look_that_found_the_child_idle() {
    let spec = python("while True: k = key(0.02); k and show('got ', k)");
    start!(app = spec.settle_time(Duration::from_secs(2)));
    app.wait_idle();
    app.within(Duration::from_millis(1900)).press(Key::Enter);
    let again = app.within(Duration::from_millis(500)).try_press(Key::Enter);
    fails(again, ErrorKind::Timeout, "within");
}

#[test]
fn a_look_no_longer_counts_once_the_child_has_shown_something_new() {
    let script =
        "signal.signal(signal.SIGUSR1, lambda *_: os.write(asked, b'!')); told, asked = os.pipe()
while not select.select([0, told], [], [], 0.02)[0]: pass
say('allow? ')
while key(0.1): pass
say('<', key(), '>'); key()";
    start!(app = python(script));
    app.wait_idle();
    app.signal(libc::SIGUSR1);
    app.expect("allow? ");
    app.press(Key::Char('y'));
    app.expect("<y>");
}

#[test]
fn type_keys_gives_each_character_in_a_read_of_its_own() {
    let script =
        "while True: k = os.read(0, 99).decode(); time.sleep(0.01); say('<', ascii(k)[1:-1], '>')";
    for lockstep in [true, false] {
        start!(app = python(script).lockstep(lockstep));
        app.type_keys("aé\t\x1bq\x01\r");
        assert_eq!(app.wait_idle().text(), r"<a><\xe9><\t><\x1b><q><\x01><\r>");
    }
}

#[test]
fn type_keys_says_how_far_it_got() {
    start!(app = python("key(); key(); say('deaf'); time.sleep(600)"));
    app.wait_idle();
    let typed = app.within(Duration::from_secs(2)).try_type_keys("abcd");
    fails(
        typed,
        ErrorKind::Timeout,
        "only 2 of 4 bytes were delivered",
    );
}

/// A menu that goes round, and moves on every `presses`th key.
fn menu(presses: usize, wait: &str) -> Spec {
    python(&format!(
        "n = 0
while True:
    show('> ', ['apple', 'banana', 'cherry'][n // {presses} % 3])
    while not {wait}: pass
    n += 1"
    ))
}

#[test]
fn press_until_goes_on_through_presses_that_change_nothing() {
    start!(app = menu(60, "key()"));
    let screen = app.press_until(Key::Char('j'), |it| it.contains("cherry"));
    assert_eq!(screen.text(), "> cherry");
}

#[test]
fn press_until_counts_presses_and_not_time_for_a_menu_that_blocks() {
    start!(app = menu(60, "(key() and not time.sleep(0.07))"));
    let screen = app.press_until(Key::Char('j'), |it| it.contains("banana"));
    assert_eq!(screen.text(), "> banana");
}

#[test]
fn press_until_works_on_a_menu_that_polls() {
    start!(app = menu(1, "(time.sleep(0.02) or key(0))"));
    let screen = app.press_until(Key::Char('j'), |it| it.contains("cherry"));
    assert_eq!(screen.text(), "> cherry");
}

#[test]
fn press_until_fails_once_the_screens_have_come_round() {
    for wait in ["key()", "key(0.02)"] {
        start!(app = menu(1, wait));
        let missing = app.try_press_until(Key::Char('j'), |it| it.contains("durian"));
        fails(missing, ErrorKind::Idle, "presses brought 3 different ones");
    }
}

#[test]
fn press_until_goes_on_through_within_although_no_new_screen_comes() {
    start!(app = menu(300, "key()"));
    let patient = app.within(crate::support::LONG);
    patient.press_until(Key::Char('j'), |it| it.contains("banana"));
}

#[test]
fn press_until_keeps_one_deadline_while_new_screens_come() {
    start!(app = python("n = 0\nwhile key(): n += 1; show(n)").timeout(Duration::from_secs(2)));
    app.within(Duration::from_secs(60)).wait_idle();
    let endless = app.try_press_until(Key::Char('j'), |_| false);
    fails(
        endless,
        ErrorKind::Timeout,
        "no screen passed the check after",
    );
}
