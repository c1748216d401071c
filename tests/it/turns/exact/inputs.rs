//! Which inputs wait for the child to be idle, and which for less.

use std::time::Duration;

use expectty::{Key, Spec, View};

use super::support::{by_default_and_in_lockstep, plain, python, reran_with, start};

#[test]
fn a_first_control_key_waits_for_a_child_that_works_before_it_enters_raw_mode() {
    // The prelude's last line would enter raw mode before the work.
    let script = "import os, time, tty
end = time.time() + 1
while time.time() < end: pass
tty.setraw(0); print('got', os.read(0, 1)[0]); os.read(0, 1)";
    let spec = Spec::new("python3")
        .args(["-S", "-c", script])
        .timeout(Duration::from_secs(30));
    for (key, answer, spec) in [
        ('q', "got 17", spec.clone()),
        ('c', "got 3", spec.lockstep(true)),
    ] {
        start!(app = spec);
        app.press(Key::Ctrl(key));
        app.expect(answer);
    }
}

#[test]
fn ctrl_c_does_not_wait_for_work_once_the_test_has_seen_it_begin() {
    let script = "os.system('stty isig'); say('begun')\ntry: work(10)\nexcept KeyboardInterrupt: say('stopped')";
    for spec in by_default_and_in_lockstep(script) {
        start!(app = spec);
        app.expect("begun");
        app.send_ctrl_c();
        app.expect("stopped");
    }
}

/// A box that opens 30 ms after any first input, and drops what comes before that.
const BOX: &str = "say('\\x1b[?1000h\\x1b[?1006h', MODES, 'ready'); os.read(0, 99)
early = key(0.03); termios.tcflush(0, termios.TCIFLUSH)
show('early' if early else 'box'); key()
if not early: show('filled'); os.read(0, 99); key()";

#[test]
fn only_a_key_after_a_key_and_a_click_after_a_click_skip_the_settle_time() {
    type Input = fn(&View);
    let tab: Input = |app| app.press(Key::Tab);
    let click: Input = |app| app.click(1, 1);
    let enter: Input = |app| app.press(Key::Enter);
    let pairs: [(&str, Input, Input); 7] = [
        ("", tab, |app| app.send("tom")),
        ("", tab, |app| app.paste("t")),
        ("", tab, click),
        ("", click, tab),
        ("", |app| app.send("tom"), tab),
        ("\\x1b[>8u", enter, tab),
        ("\\x1b[>8u", tab, enter),
    ];
    for (index, (modes, first, second)) in pairs.into_iter().enumerate() {
        let script = BOX.replace("MODES", &format!("'{modes}'"));
        let [by_default, in_lockstep] = by_default_and_in_lockstep(&script);
        let spec = if index % 2 == 0 {
            by_default
        } else {
            in_lockstep
        };
        start!(app = spec.kitty_keyboard(true));
        // The modes decide how the first key is sent.
        app.expect("ready");
        first(&app);
        second(&app);
        assert_eq!(
            app.expect(expectty::any(["early", "filled"])).as_str(),
            "filled",
            "{index}"
        );
    }
}

#[test]
fn two_clicks_in_a_row_make_a_double_click() {
    let script = "say('\\x1b[?1000h\\x1b[?1006h'); os.read(0, 99); show('double' if key(3) else 'single'); os.read(0, 99); key()";
    start!(app = plain(script).settle_time(Duration::from_secs(4)));
    app.click(1, 1);
    app.click(1, 1);
    app.expect("double");
}

#[test]
fn a_second_ctrl_c_follows_as_soon_as_the_child_is_seen_to_animate() {
    // Half a second is then ten, and the child wants the key within eight.
    if reran_with(&[("EXPECTTY_TIMEOUT_SCALE", "20")]) {
        return;
    }
    let script = "n, since = 0, None
while True:
    n += 1; show(n, ' again?' if since else '')
    if key(0.02):
        if since: show('quit' if time.time() - since < 8 else 'late'); key()
        since = time.time()";
    for spec in by_default_and_in_lockstep(script) {
        start!(app = spec);
        app.send_ctrl_c();
        app.expect_screen("again?");
        app.send_ctrl_c();
        assert_eq!(app.screen().text(), "quit");
    }
}

#[test]
fn an_input_does_not_wait_again_for_a_child_that_the_last_call_found_animating() {
    let script = "n = 0\nwhile True: n += 1; show('at ', n); key(0.02)";
    start!(app = python(script).settle_time(Duration::from_secs(1)));
    app.press(Key::Enter);
    // This fails unless the child is seen to animate, since the screen from before the key passes too.
    app.expect_screen("at");
    app.within(Duration::from_millis(1900)).press(Key::Enter);
}

#[test]
fn the_key_after_escape_waits_for_the_rest_of_a_timer_that_fires_early() {
    let script = "key(); k = key(0.47) or work(0.02) or key(0.01)
show('alt' if k else 'escape ' + key()); key()";
    for lockstep in [true, false] {
        start!(app = plain(script).lockstep(lockstep));
        app.wait_idle();
        app.press(Key::Esc);
        app.press(Key::Char('k'));
        assert_eq!(app.wait_idle().text(), "escape k");
    }
}

#[test]
fn where_idleness_is_timed_type_keys_does_not_fire_a_debounce() {
    if reran_with(&[("EXPECTTY_IDLE", "timed")]) {
        return;
    }
    let script = "say('ready')
while typed := key():
    while k := key(1.5): typed += k
    say('<', typed, '>')";
    start!(app = plain(script).settle_time(Duration::from_secs(2)));
    app.type_keys("abc");
    assert_eq!(app.screen().text(), "ready<abc>");
}

#[test]
fn where_idleness_is_timed_each_key_adds_the_settle_time_to_the_timeout_of_type_keys() {
    if reran_with(&[("EXPECTTY_IDLE", "timed")]) {
        return;
    }
    start!(app = plain("say('ready')\nwhile key(): say('.')").settle_time(Duration::from_secs(1)));
    app.wait_idle();
    app.within(Duration::from_secs(3)).type_keys("\r".repeat(5));
    assert_eq!(app.screen().text(), "ready.....");
}
