//! When each shape of loop is idle.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::thread;
use std::time::Duration;

use expectty::{ErrorKind, Key, Session};

use super::support::{assert_answers, python, start};
use crate::support::{fails, is_rerun, outcome, rerun, sh};

#[test]
fn a_child_that_polls_between_naps_is_typed_at_and_is_idle() {
    start!(app = python("while True:\n k = key(0)\n if k: show('got ', k)\n time.sleep(0.03)"));
    assert_answers(&app, "abc");
}

#[test]
fn a_child_that_polls_with_vmin_0_and_draws_after_a_long_nap_is_waited_for() {
    let script = "os.system('stty min 0 time 0')
while True:
    k = os.read(0, 9).decode()
    time.sleep(0.4)
    if k: show('got ', k)";
    start!(app = python(script));
    assert_answers(&app, "ab");
}

#[test]
fn curses_with_nodelay_takes_a_key_of_several_bytes_after_a_title_that_blocks() {
    let script = "import curses
w = curses.initscr(); w.keypad(True); w.addstr('title'); w.getch(); w.nodelay(True); w.clear(); n = 0
while True:
    n += w.getch() == curses.KEY_DOWN
    w.addstr(0, 0, f'row {n}'); curses.napms(20)";
    start!(app = python(script));
    assert_eq!(app.screen().text(), "title");
    app.press(Key::Enter);
    app.expect_screen("row 0");
    for row in 1..=3 {
        app.press(Key::Down);
        assert_eq!(app.screen().text(), format!("row {row}"));
    }
}

#[test]
fn a_shell_script_that_polls_with_a_process_for_each_nap_is_idle() {
    let script = r#"stty raw -echo min 0 time 0
        while :; do k=$(dd bs=1 count=1 2>/dev/null); [ "$k" ] && printf '\rgot %s' $k; sleep 0.2; done"#;
    start!(app = sh(script).lockstep(true).timeout(Duration::from_secs(30)));
    assert_answers(&app, "ab");
}

#[test]
fn a_child_that_naps_in_raw_mode_while_it_loads_is_not_idle() {
    let load = "def load():\n for _ in range(40): time.sleep(0.05)\n";
    start!(
        app = python(&format!(
            "{load}show('loading'); load(); show('ready'); key()"
        ))
    );
    assert_eq!(app.screen().text(), "ready");

    // The key goes through after a second, and lies unread.
    let script = format!("{load}load(); k = key(); load(); show('got ', k); key()");
    assert_answers(&Session::spawn(python(&script)).unwrap(), "a");
}

#[test]
fn a_child_that_takes_a_key_on_one_tick_and_draws_on_the_next_is_waited_for() {
    let script = "typed = taken = ''
while True:
    if k := key(0.1): typed = k; continue
    if taken: show('got ', taken)
    typed, taken = '', typed";
    start!(app = python(script));
    assert_answers(&app, "abc");
}

#[test]
fn a_child_that_draws_on_a_timer_signal_is_waited_for() {
    for (arm, title) in [("start()", ""), ("", "key(); start(); show('playing')")] {
        let script = format!(
            "typed = ''
def draw(*_): typed and show('got ', typed)
def start(): signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
signal.signal(signal.SIGALRM, draw); {arm}
show('title'); {title}
while True: typed = os.read(0, 1).decode()"
        );
        start!(app = python(&script));
        assert_eq!(app.screen().text(), "title");
        if !title.is_empty() {
            app.press(Key::Enter);
        }
        assert_answers(&app, "abc");
        app.press(Key::Char('d'));
        app.expect("got d");
    }
}

#[test]
fn a_signal_that_a_key_asks_for_is_not_missed_by_an_early_failure() {
    let script = "signal.signal(signal.SIGALRM, lambda *_: say('rung'))
while key(): say('set '); signal.setitimer(signal.ITIMER_REAL, 0.06)";
    for spec in [python(script), python(script).settle_time(Duration::ZERO)] {
        start!(app = spec);
        for _ in 0..3 {
            app.press(Key::Enter);
            app.expect("rung");
        }
    }
}

#[test]
fn a_child_that_draws_on_a_posix_timer_or_a_timerfd_is_waited_for() {
    let prelude = "import ctypes; libc = ctypes.CDLL(None); typed = ''
every = (ctypes.c_long * 4)(0, 50_000_000, 0, 50_000_000)
def draw(*_): typed and show('got ', typed)\n";
    for timer in [
        "signal.signal(signal.SIGRTMIN, draw); t = ctypes.c_void_p()
libc.timer_create(1, (ctypes.c_int * 16)(0, 0, signal.SIGRTMIN, 0), ctypes.byref(t))
libc.timer_settime(t, 0, every, None)",
        "t = libc.timerfd_create(1, 0); libc.timerfd_settime(t, 0, every, None)
def tick():
    while os.read(t, 8): draw()
beside(tick)",
    ] {
        let script = format!("{prelude}{timer}\nwhile True: typed = os.read(0, 1).decode()");
        start!(app = python(&script));
        assert_answers(&app, "abc");
    }
}

#[test]
fn a_child_that_waits_on_a_socket_for_its_own_child_is_not_idle() {
    let script = "key(); ours, theirs = socket.socketpair()
if not os.fork(): ours.close(); time.sleep(0.7); os._exit(0)
theirs.close(); select.select([ours], [], []); show('error'); key()";
    start!(app = python(script));
    app.press(Key::Enter);
    assert!(app.contains("error"));
}

#[test]
fn a_server_on_a_unix_socket_gets_the_settle_time_to_answer() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("server");
    let server = UnixListener::bind(&path).unwrap();
    let script = format!(
        "s = socket.socket(socket.AF_UNIX); s.connect({path:?})
while True:
    if s in select.select([0, s], [], [])[0]: show('got ', s.recv(1).decode())
    else: s.send(os.read(0, 1))"
    );
    start!(app = python(&script).settle_time(Duration::from_millis(500)));
    let mut client = server.accept().unwrap().0;
    let mut key = [0];
    thread::spawn(move || {
        // The second read stands for the server's work, and ends at its timeout.
        while client.read_exact(&mut key).is_ok() {
            client
                .set_read_timeout(Some(Duration::from_millis(40)))
                .unwrap();
            client.read_exact(&mut [0]).unwrap_err();
            client.set_read_timeout(None).unwrap();
            client.write_all(&key).unwrap();
        }
    });
    assert_answers(&app, "abc");
}

#[test]
fn a_longer_settle_time_waits_for_a_debounce() {
    let script = "while True:\n k = key()\n while more := key(0.2): k = more\n show('got ', k)";
    start!(app = python(script).settle_time(Duration::from_millis(300)));
    assert_answers(&app, "abc");
}

#[test]
fn with_a_settle_time_of_zero_an_animation_is_idle() {
    let script = "n = 0\nwhile True:\n n += 1; k = key(0.01); k and show('got ', k); say('\\x1b]0;', n, '\\a')";
    start!(app = python(script).settle_time(Duration::ZERO));
    assert_answers(&app, "abc");
}

#[test]
fn equal_rows_that_scroll_are_something_new() {
    let script = "key()\nfor _ in range(20): say('again\\n'); key(0.03)\nsay('done'); key()";
    start!(app = python(script).size(20, 2));
    app.press(Key::Enter);
    assert_eq!(app.count("again"), 20);
}

#[test]
fn bytes_on_a_pipe_are_something_new_only_for_a_look_at_that_pipe() {
    let script = "say('still'); key()
for _ in range(20): os.write(2, b'log '); key(0.03)
key()
while True: os.write(2, b'more '); key(0.01)";
    start!(app = python(script).pipe_stderr());
    app.press(Key::Enter);
    assert_eq!(app.stderr().count("log"), 20);
    assert_eq!(app.stderr().text(), "log ".repeat(20));
    app.press(Key::Enter);
    assert_eq!(app.screen().text(), "still");
    let brief = app.stderr().within(Duration::from_secs(1));
    fails(
        brief.try_wait_idle(),
        ErrorKind::Timeout,
        "the piped stderr did not fall silent",
    );
}

#[test]
fn a_prompt_beside_a_sleeping_thread_or_job_is_idle() {
    let beats = "def beat():\n while True: time.sleep(0.05)\nbeside(beat)";
    for other in [
        "beside(time.sleep, 600)",
        "os.fork() or time.sleep(600)",
        beats,
    ] {
        start!(app = python(&format!("{other}\nwhile True: show('got ', key())")));
        assert_answers(&app, "ab");
    }
}

#[test]
fn a_child_with_many_threads_and_a_fast_tick_is_idle() {
    let script = "for _ in range(150): beside(threading.Event().wait)
while True: k = key(0.002); k and show('got ', k)";
    start!(app = python(script));
    assert_answers(&app, "abc");
}

#[test]
fn a_tick_that_one_thread_hands_to_another_is_idle() {
    let script = "import queue; events, typed = queue.SimpleQueue(), ''
def tick():
    while True: time.sleep(0.002); events.put('')
def read():
    while True: events.put(key())
for _ in range(100): beside(threading.Event().wait)
beside(tick); beside(read)
while True:
    k = events.get()
    if k: typed = k
    elif typed: show('got ', typed); typed = ''";
    start!(app = python(script));
    assert_answers(&app, "abc");
}

#[test]
fn a_still_screen_that_is_drawn_again_and_again_is_idle_under_shaking() {
    if !is_rerun() {
        outcome(rerun().env("EXPECTTY_SHAKE", "3"), true);
        return;
    }
    let script = "typed = ''\nwhile True: typed = key(0.016) or typed; show(' ' * 300, '\\x1b[Hgot ', typed)";
    start!(app = python(script));
    assert_answers(&app, "abc");
}

#[test]
fn a_child_that_watches_500_socket_pairs_is_idle_and_fails_a_wait_early() {
    let script = "import resource; _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
pairs, watch = [socket.socketpair() for _ in range(500)], select.poll()
for it in [0] + [a for a, _ in pairs]: watch.register(it, select.POLLIN)
while watch.poll(): show('got ', key())";
    start!(app = python(script));
    assert_answers(&app, "abc");
    fails(app.try_expect("never"), ErrorKind::Idle, "is idle");
}

#[test]
fn a_wrong_expect_at_a_shell_fails_early() {
    for name in ["bash", "zsh"] {
        need!(name);
        let home = tempfile::tempdir().unwrap();
        let shell = crate::installed::shell(name, home.path()).lockstep(true);
        start!(app = shell.timeout(Duration::from_secs(60)));
        app.enter("expr 6 + 36");
        fails(app.try_expect("43"), ErrorKind::Idle, "is idle");
        app.enter("python3 -c 'import time; time.sleep(0.3); time.sleep(0.3)'");
        fails(app.try_expect("43"), ErrorKind::Idle, "is idle");
    }
}
