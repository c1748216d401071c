//! Answers that come after the child already listens again.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use expectty::{ErrorKind, Key};

use super::support::{assert_answers, by_default_and_in_lockstep, plain, python, start};
use crate::support::fails;

/// The port of a server that gives each byte back after the delay.
fn echo_server(delay: Duration) -> u16 {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        let mut key = [0];
        while client.read_exact(&mut key).is_ok() {
            thread::park_timeout(delay);
            client.write_all(&key).unwrap();
        }
    });
    port
}

/// A client that sends each key to that server, and runs `then` on the answer `k`.
fn client(port: u16, then: &str) -> String {
    format!(
        "s, n = socket.create_connection(('127.0.0.1', {port})), 0; show('item 0')
while True:
    if s in select.select([0, s], [], [])[0]: k = s.recv(1).decode(); n += 1; {then}
    else: s.send(os.read(0, 1))"
    )
}

#[test]
fn a_mock_on_tcp_gets_half_a_second_to_answer() {
    for (millis, spec) in [(50, python as fn(&str) -> _), (250, plain)] {
        let port = || echo_server(Duration::from_millis(millis));
        start!(app = spec(&client(port(), "show('got ', k)")));
        assert_answers(&app, "abc");
        start!(menu = spec(&client(port(), "show('item ', n)")));
        menu.press_until(Key::Char('j'), |it| it.contains("item 2"));
        menu.press(Key::Char('j'));
        assert_eq!(menu.screen().text(), "item 3");
    }
}

#[test]
fn an_answer_on_a_slow_tick_from_a_timer_or_from_an_alarm_is_waited_for() {
    let on_a_tick = "typed = ''
while True:
    if k := key(0.25): typed = k
    elif typed: show('got ', typed)";
    let from_a_timer = "while True: k = key(); key(0.3); show('got ', k)";
    let from_an_alarm = "signal.signal(signal.SIGALRM, lambda *_: show('got ', k))
while k := key():
    if k != '.': signal.setitimer(signal.ITIMER_REAL, 0.08)";
    for spec in [on_a_tick, from_a_timer, from_an_alarm]
        .into_iter()
        .flat_map(by_default_and_in_lockstep)
    {
        start!(app = spec);
        // That a key has brought nothing says nothing of the next.
        app.send(".");
        app.wait_idle();
        assert_answers(&app, "ab");
    }
}

#[test]
fn the_echo_is_no_answer_whoever_draws_it() {
    let by_the_kernel = "os.system('stty sane'); say('> ')
while line := os.read(0, 99).decode().strip(): key(0.3); os.write(1, f'got {line}\\n> '.encode())";
    let by_the_child = "say('> '); line = ''
while k := key():
    say(k.replace('\\r', '\\n')); line += k
    if k == '\\r': key(0.3); say('got ', line.strip(), '\\n> '); line = ''";
    for spec in [by_the_kernel, by_the_child]
        .into_iter()
        .flat_map(by_default_and_in_lockstep)
    {
        // With so few rows, the echo of the second line scrolls.
        start!(app = spec.size(20, 3));
        app.send_line("to m");
        assert!(app.screen().contains("got to m"));
        app.enter("ann");
        assert_eq!(app.count("got"), 2);
    }
}

#[test]
fn a_search_that_starts_a_timer_is_waited_for_although_its_field_shows_the_keys() {
    let script = "say('find: ')
while k := key():
    say(k)
    while k := key(0.3): say(k)
    say('\\nfound')";
    start!(app = plain(script));
    app.send("ch");
    assert_eq!(app.screen().text(), "find: ch\nfound");
}

#[test]
fn a_probe_that_gets_no_reply_does_not_eat_the_first_key() {
    for banner in ["", "show('hello'); "] {
        let script = format!("{banner}say('\\x1b[21t'); key(0.3); show('got ', key()); key()");
        for spec in by_default_and_in_lockstep(&script) {
            start!(app = spec);
            assert_answers(&app, "a");
        }
    }
}

#[test]
fn an_old_frame_is_no_answer_for_as_long_as_the_child_takes() {
    let script = "show('saved'); key(); time.sleep(0.8); show('lost'); key()";
    for spec in by_default_and_in_lockstep(script) {
        start!(app = spec);
        app.press(Key::Char('x'));
        let old = app
            .within(Duration::from_secs(3))
            .try_expect_screen("saved");
        fails(old, ErrorKind::Timeout, "it did not appear");
    }
}

#[test]
fn a_timeout_that_is_shorter_than_the_settle_time_takes_a_frame_that_the_child_has_drawn_on() {
    // The child works on each tick, so it is often awake at the very moment of the timeout.
    let script = "show('saved')\nwhile not key(0.02): pass\nsay(' again')\nwhile True: key(0.02); work(0.02)";
    for _ in 0..4 {
        start!(app = plain(script).settle_time(Duration::from_secs(1)));
        app.press(Key::Char('x'));
        let brief = app.within(Duration::from_millis(500));
        assert_eq!(brief.expect_screen("saved").text(), "saved again");
    }
}

#[test]
fn a_render_loop_that_never_sleeps_is_typed_at_and_is_idle() {
    let script = "typed = ''
while True:
    typed = key(0) or typed; work(0.016); say('\\x1b[Hgot ', typed)";
    for spec in by_default_and_in_lockstep(script) {
        start!(app = spec);
        assert_answers(&app, "abc");
    }
}

#[test]
fn a_progress_bar_that_a_key_starts_is_no_render_loop() {
    let script = "key()
for _ in range(100): work(0.016); say('\\rworking')
termios.tcflush(0, termios.TCIFLUSH); show('got ', key()); key()";
    for spec in by_default_and_in_lockstep(script) {
        start!(app = spec);
        app.press(Key::Enter);
        assert_answers(&app, "a");
    }
}
