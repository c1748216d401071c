use std::ops::Deref;
use std::time::Duration;

use crate::pty::prepared::Prepared;
use crate::pty::{Activity, Backend, Deadline, Doing, Source, Waker};
use crate::spec::Spec;

const MINUTE: Duration = Duration::from_secs(60);

struct Subject {
    backend: Backend,
    script: String,
}

impl Subject {
    /// Returns once the program has printed `ready`.
    fn start(spec: Spec) -> Self {
        let script = format!("{:?} {:?}", spec.program, spec.args.last());
        let backend = Backend::start(Prepared::new(spec).unwrap()).unwrap();
        let subject = Self { backend, script };
        subject.expect("ready");
        subject
    }

    fn sh(script: &str) -> Self {
        Self::start(Spec::new("sh").args(["-c", script]))
    }

    /// In the script, `ready()` prints that, and `beside(f, ...)` calls `f` on another thread.
    fn python(script: &str) -> Self {
        let prelude = "import ctypes, os, select, signal, socket, threading, time, termios, tty\n\
            libc = ctypes.CDLL(None)\n\
            def ready(): os.write(2, b'ready')\n\
            def beside(f, *args): threading.Thread(target=f, args=args).start()\n";
        Self::start(Spec::new("python3").args(["-S", "-c", &format!("{prelude}{script}")]))
    }

    fn drain(&self) -> String {
        let mut text = String::new();
        let mut chunk = [0; 4096];
        while let count @ 1.. = self.read(Source::Terminal, &mut chunk).unwrap() {
            text += &String::from_utf8_lossy(&chunk[..count]);
        }
        text
    }

    fn expect(&self, words: &str) {
        let mut text = String::new();
        let deadline = Deadline::after(MINUTE);
        loop {
            let ended = self.await_output(deadline).unwrap().ended;
            text += &self.drain();
            if text.contains(words) {
                return;
            }
            assert!(!ended && !deadline.has_passed(), "{}: {text}", self.script);
        }
    }

    /// The second of two scans that agree, with all input read in between.
    fn scan_until(&self, drains: bool, is_done: impl Fn(&Activity) -> bool) -> Activity {
        let deadline = Deadline::after(MINUTE);
        loop {
            let first = self.activity();
            let is_read = !self.has_unread_input();
            if drains {
                self.drain();
            }
            let second = self.activity();
            if is_read
                && first.doing == second.doing
                && second.nothing_ran_since(&first)
                && is_done(&second)
            {
                return second;
            }
            assert!(!deadline.has_passed(), "{}: {second:?}", self.script);
            std::thread::yield_now();
        }
    }

    fn asleep(&self) -> Activity {
        self.scan_until(true, |activity| activity.doing != Doing::Working)
    }

    #[track_caller]
    fn comes_to_be(&self, doing: Doing) -> Activity {
        let activity = self.asleep();
        assert_eq!(activity.doing, doing, "{}", self.script);
        activity
    }

    fn only_input_wakes(&self) -> bool {
        loop {
            let activity = self.comes_to_be(Doing::WaitingForInput);
            let answer = self.waker(&activity).is_none();
            // A thread that was waiting for Python's lock can time out meanwhile.
            if self.activity().nothing_ran_since(&activity) {
                return answer;
            }
        }
    }
}

impl Deref for Subject {
    type Target = Backend;

    fn deref(&self) -> &Backend {
        &self.backend
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let await_end = |deadline| {
            while !self.await_output(deadline).unwrap().ended && !deadline.has_passed() {
                self.drain();
            }
        };
        self.close(Duration::ZERO, await_end).unwrap();
    }
}

#[test]
fn every_way_to_wait_for_the_terminal_is_seen() {
    for script in [
        "ready(); os.read(0, 1)",
        "ready(); os.readv(0, [bytearray(1)])",
        "ready(); os.read(os.open('/dev/tty', 0), 1)",
        "os.dup2(0, 70); ready(); select.select([70], [], [])",
        "p = select.poll(); p.register(0, select.POLLIN); ready(); p.poll()",
        "ready(); libc.ppoll((ctypes.c_int * 4)(-1, 1, 0, 1), 2, None, None)",
        "e = select.epoll(); e.register(0, select.EPOLLIN | select.EPOLLOUT | select.EPOLLET); ready()\nwhile e.poll(): pass",
        "e, f = select.epoll(), select.epoll(); e.register(0, 1); f.register(e, 1); ready(); select.select([f], [], [])",
        "beside(os.read, 0, 1); ready(); libc.pthread_exit(None)",
    ] {
        let subject = Subject::python(script);
        let activity = subject.comes_to_be(Doing::WaitingForInput);
        assert_eq!(activity.descendant, None);
        assert!(subject.only_input_wakes(), "{script}");
    }
}

#[test]
fn a_wait_for_anything_else_is_sleep() {
    for script in [
        "ready(); time.sleep(600)",
        "ready(); os.read(os.pipe()[0], 1)",
        "ready(); os.read(os.openpty()[1], 1)",
        "ready(); select.select([], [], [0])",
        "e = select.epoll(); e.register(0, select.EPOLLIN); ready(); signal.pause()",
        "if os.fork(): os.wait()\nos.setpgid(0, 0); ready(); select.select([0], [], [])",
    ] {
        Subject::python(script).comes_to_be(Doing::Sleeping);
    }
}

#[test]
fn the_process_that_the_answer_is_about_is_named() {
    let named = |script, doing| Subject::sh(script).comes_to_be(doing).descendant;
    assert_eq!(
        named("echo ready; sleep 600; true", Doing::Sleeping).unwrap(),
        "sleep"
    );
    assert_eq!(
        named("sleep 600 & echo ready; cat; true", Doing::WaitingForInput).unwrap(),
        "cat"
    );
    assert_eq!(named("echo ready; kill -STOP $$", Doing::Stopped), None);
    let stopped_job = "sh -c 'kill -STOP $$' & echo ready; read x";
    assert_eq!(named(stopped_job, Doing::WaitingForInput), None);
}

#[test]
fn work_anywhere_in_the_tree_wins() {
    let spin = "sh -c 'echo ready; while :; do :; done'";
    for subject in [
        Subject::sh(&format!("{spin} & read x")),
        Subject::sh(&format!("({spin} &); read x")),
        Subject::sh(&format!("setsid sh -c \"({spin} &); sleep 600\" & read x")),
        Subject::python(
            "def spin():\n  ready()\n  libc.pthread_spin_lock(lock)\nlock = ctypes.create_string_buffer(8); libc.pthread_spin_init(lock, 0); libc.pthread_spin_lock(lock); beside(spin); os.read(0, 1)",
        ),
    ] {
        for _ in 0..100 {
            let first = subject.activity();
            let second = subject.activity();
            assert!(
                second.doing == Doing::Working
                    || !second.nothing_ran_since(&first)
                    || first.doing == Doing::Working,
                "{}",
                subject.script
            );
        }
    }
}

#[test]
fn a_process_that_may_not_be_inspected_is_unknown_or_at_work() {
    let undumpable = "libc.prctl(4, 0); ready(); os.read(0, 1); ready()\nwhile True: pass";
    let subject = Subject::python(undumpable);
    // Root may inspect any process, so this thread gives up its capabilities.
    let version_3 = [0x2008_0522_u32, 0];
    let none = [0_u32; 6];
    // SAFETY: the call reads a header of two words, and two sets of three.
    let result = unsafe { libc::syscall(libc::SYS_capset, &version_3, &none) };
    assert_eq!(result, 0);
    assert!(
        subject
            .waker(&subject.comes_to_be(Doing::Unknown))
            .is_some()
    );
    // Outside the foreground it cannot be the reader, so what is seen of the others still counts.
    let beside = "libc.capset((ctypes.c_uint * 2)(0x20080522, 0), (ctypes.c_uint * 6)())\n\
        if os.fork(): time.sleep(600)\nos.setpgid(0, 0); libc.prctl(4, 0); ready(); time.sleep(600)";
    let activity = Subject::python(beside).comes_to_be(Doing::Sleeping);
    assert_eq!(activity.doubt, Some(crate::pty::Doubt::Hidden));
    subject.write(b"\r").unwrap();
    subject.expect("ready");
    assert_eq!(subject.activity().doing, Doing::Working);
}

#[test]
fn harmful_settings_are_named_and_raw_mode_stands_for_its_flags() {
    for (settings, names) in [
        ("raw -echo -iexten", "echo off, raw mode"),
        ("-isig -opost -icrnl", "isig off, opost off, icrnl off"),
        ("-onlcr intr ^A", "onlcr off, another intr key"),
        ("-ixon -iutf8", ""),
    ] {
        let subject = Subject::sh(&format!("stty {settings}; echo ready; read x"));
        assert_eq!(subject.unrestored_settings().join(", "), names);
    }
}

#[test]
fn a_blocked_write_is_work_unless_ctrl_s_holds_it() {
    let subject = Subject::sh("echo ready; read x; exec yes");
    subject.write(b"\r").unwrap();
    assert_eq!(subject.scan_until(false, |_| true).doing, Doing::Working);
    subject.write(b"\x13").unwrap();
    subject.comes_to_be(Doing::Held);
    subject.write(b"\x11").unwrap();
    subject.expect("y");
    assert_eq!(subject.scan_until(false, |_| true).doing, Doing::Working);

    let piped = Subject::start(
        Spec::new("sh")
            .args(["-c", "echo ready >&2; exec yes"])
            .pipe_stdout(),
    );
    let is_blocked = |_: &Activity| {
        std::fs::read_to_string(format!("/proc/{}/stat", piped.pid()))
            .unwrap()
            .contains("(yes) S")
    };
    piped.scan_until(false, is_blocked);
    assert_eq!(piped.activity().doing, Doing::Working);
}

#[test]
fn a_child_is_at_work_until_it_has_the_piped_input_that_it_wants() {
    let size = 20_000_000;
    for wait in ["pass", "e.poll()"] {
        let script = format!(
            "import os, select, threading\n\
             threading.Thread(target=os.read, args=(os.open('/dev/tty', 0), 1)).start()\n\
             e = select.epoll(); e.register(0, select.EPOLLIN | select.EPOLLET)\n\
             os.set_blocking(0, '{wait}' == 'pass'); os.write(1, b'ready')\n\
             while True:\n  try:\n    if not os.read(0, 1 << 20): break\n  except BlockingIOError: {wait}\n\
             os.close(0)"
        );
        let subject = Subject::start(
            Spec::new("python3")
                .args(["-c", &script])
                .pipe_stdin(vec![0; size]),
        );
        subject.comes_to_be(Doing::WaitingForInput);
        let stdin = std::fs::read_link(format!("/proc/{}/fd/0", subject.pid()));
        assert!(stdin.is_err(), "{wait}: it is still reading");
    }
    let pager = Spec::new("sh").args(["-c", "echo ready; read x </dev/tty"]);
    Subject::start(pager.pipe_stdin(vec![0; size])).comes_to_be(Doing::WaitingForInput);
}

#[test]
fn each_kind_of_timeout_is_bounded() {
    for script in [
        "ready(); time.sleep(500)",
        "ready(); libc.usleep(500_000_000)",
        "ready(); select.select([0], [], [], 500)",
        "ready(); select.poll().poll(500_000)",
        "ready(); select.epoll().poll(500)",
        "ready(); threading.Event().wait(500)",
        "ready(); signal.sigtimedwait([signal.SIGUSR1], 500)",
        "t = libc.timerfd_create(1, 0); libc.timerfd_settime(t, 0, (ctypes.c_long * 4)(0, 0, 500, 0), None); ready(); select.select([t], [], [], 900)",
    ] {
        let timers = Subject::python(script).asleep().timers;
        let [timer] = timers[..] else {
            panic!("{script}: {timers:?}")
        };
        let bounds = [
            MINUTE * 7,
            timer.at_least,
            timer.at_most,
            Duration::from_secs(500),
        ];
        assert!(bounds.is_sorted(), "{script}: {timer:?}");
    }
    let slow_read = Subject::sh("stty -icanon min 0 time 250; echo ready; exec cat");
    let timer = slow_read.comes_to_be(Doing::WaitingForInput).timers[0];
    assert_eq!(timer.at_most, Duration::from_secs(25));
    assert!(timer.at_least < timer.at_most);
    assert!(
        Subject::sh("echo ready; exec cat")
            .asleep()
            .timers
            .is_empty()
    );
}

#[test]
fn the_fraction_of_a_second_in_a_timeout_counts() {
    for script in [
        "ready(); libc.nanosleep((ctypes.c_long * 2)(500, 750_000_000), None)",
        "ready(); libc.ppoll(None, 0, (ctypes.c_long * 2)(500, 750_000_000), None)",
        "ready(); libc.select(0, None, None, None, (ctypes.c_long * 2)(500, 750_000))",
    ] {
        let timer = Subject::python(script).asleep().timers[0];
        assert_eq!(timer.at_most, Duration::from_millis(500_750), "{script}");
    }
}

#[test]
fn a_thread_that_ran_between_two_scans_shows() {
    let subject = Subject::python(
        "ready()\nwhile select.select([0], [], [], 600): os.write(1, os.read(0, 9).upper())",
    );
    let before = subject.asleep();
    assert!(subject.activity().is_pending(&before.timers[0]));
    subject.write(b"key\r").unwrap();
    subject.expect("KEY");
    let after = subject.asleep();
    assert!(!after.is_pending(&before.timers[0]) && !after.nothing_ran_since(&before));
    assert!(subject.waker(&before).is_some());
}

#[test]
fn a_wait_that_ends_during_a_scan_is_not_taken_for_another() {
    // When `select` times out, it empties its sets. They stay so while the program works.
    let subject = Subject::python(
        "keys = (ctypes.c_long * 16)(); ready()\n\
        while True: keys[0] = 1; libc.select(1, keys, None, None, (ctypes.c_long * 2)(0, 50)); sum(range(20000))",
    );
    let mut has_waited = false;
    for _ in 0..30_000 {
        match subject.activity().doing {
            Doing::WaitingForInput => has_waited = true,
            doing => assert_eq!(doing, Doing::Working),
        }
    }
    assert!(has_waited, "{}", subject.drain());
}

#[test]
fn a_wait_is_still_seen_after_a_stop() {
    let subject = Subject::python("p = select.poll(); p.register(0, 1); ready(); p.poll(500_000)");
    subject.comes_to_be(Doing::WaitingForInput);
    subject.signal(libc::SIGSTOP).unwrap();
    subject.comes_to_be(Doing::Stopped);
    subject.signal(libc::SIGCONT).unwrap();
    assert_eq!(subject.comes_to_be(Doing::WaitingForInput).timers.len(), 1);
}

#[test]
fn a_sleep_that_goes_on_after_a_stop_is_still_a_sleep() {
    for sleep in [
        "libc.usleep(500_000_000)",
        "libc.syscall(NANOSLEEP, (ctypes.c_long * 2)(500, 0), None)",
    ] {
        let sleep = sleep.replace("NANOSLEEP", &libc::SYS_nanosleep.to_string());
        let subject = Subject::python(&format!("ready(); {sleep}"));
        subject.comes_to_be(Doing::Sleeping);
        subject.signal(libc::SIGSTOP).unwrap();
        subject.comes_to_be(Doing::Stopped);
        subject.signal(libc::SIGCONT).unwrap();
        let activity = subject.comes_to_be(Doing::Sleeping);
        assert_eq!(
            (activity.timers.len(), activity.doubt),
            (1, None),
            "{sleep}"
        );
    }
}

#[test]
fn a_short_sleep_is_a_nap_only_in_the_foreground_and_outside_line_mode() {
    let naps = |setup: &str, seconds: &str| {
        let subject = Subject::python(&format!(
            "{setup}\nready()\nwhile True: select.select([], [], [], {seconds})"
        ));
        subject.asleep().doing == Doing::Napping(subject.pid() as i32)
    };
    assert!(naps("tty.setraw(0)", "0.5"));
    assert!(!naps("tty.setraw(0)", "0.51"));
    assert!(!naps("", "0.5"));
    assert!(!naps(
        "tty.setraw(0)\nif os.fork(): os.wait()\nos.setpgid(0, 0)",
        "0.5"
    ));
}

#[test]
fn a_timer_that_another_thread_sets_shows_although_its_waiter_has_not_run() {
    let subject = Subject::python(
        "t = libc.timerfd_create(1, 0); beside(os.read, t, 8); ready(); os.read(0, 1)\n\
         libc.timerfd_settime(t, 0, (ctypes.c_long * 4)(0, 0, 500, 0), None); ready(); os.read(0, 1)",
    );
    subject.scan_until(true, |it| {
        it.doing == Doing::WaitingForInput && it.timers.is_empty()
    });
    subject.write(b"\r").unwrap();
    subject.expect("ready");
    assert_eq!(subject.asleep().timers.len(), 1);
}

#[test]
fn a_process_is_ready_for_a_timers_signal_if_it_catches_or_blocks_it() {
    for (setup, is_ready) in [
        ("pass", false),
        ("signal.signal(signal.SIGUSR1, print)", false),
        ("signal.signal(signal.SIGALRM, print)", true),
        (
            "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])",
            true,
        ),
    ] {
        let subject = Subject::python(&format!("{setup}; ready(); os.read(0, 1)"));
        assert_eq!(
            subject.asleep().timer_signals.len(),
            usize::from(is_ready),
            "{setup}"
        );
    }
}

#[test]
fn only_the_trees_own_descriptors_leave_input_as_the_one_way_on() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name| dir.path().join(name).display().to_string();
    let _server = std::os::unix::net::UnixListener::bind(path("server")).unwrap();
    let client = format!(
        "s = socket.socket(socket.AF_UNIX); s.connect('{}'); w = s",
        path("server")
    );
    let fifo = format!(
        "os.mkfifo('{0}'); w = os.open('{0}', os.O_RDWR)",
        path("fifo")
    );
    for (setup, is_own) in [
        ("w, _ = os.pipe()", true),
        ("w, other = socket.socketpair()", true),
        ("w = libc.eventfd(0, 0)", true),
        ("w = 0; beside(threading.Event().wait)", true),
        // A socket can have a timeout of its own for reads.
        (
            "w = 0; a, b = socket.socketpair(); beside(os.read, a.fileno(), 1)",
            false,
        ),
        (&client, false),
        (&fifo, false),
        ("w = socket.create_server(('127.0.0.1', 0))", false),
        (
            "w = 0; beside(socket.create_server(('127.0.0.1', 0)).accept)",
            false,
        ),
        ("w = libc.inotify_init()", false),
        (
            "w = 0; libc.timer_create(1, None, ctypes.create_string_buffer(8))",
            false,
        ),
        (
            "import mmap; w, m = 0, mmap.mmap(-1, 64); s = (ctypes.c_char * 64).from_buffer(m); libc.sem_init(s, 1, 0); beside(libc.sem_wait, s)",
            false,
        ),
    ] {
        let subject = Subject::python(&format!("{setup}\nready(); select.select([0, w], [], [])"));
        assert_eq!(subject.only_input_wakes(), is_own, "{setup}");
    }
}

#[test]
fn a_pipe_that_the_test_holds_can_wake_the_child() {
    let subject =
        Subject::python("r, w = os.pipe(); os.dup2(w, 9); ready(); select.select([0, r], [], [])");
    assert!(subject.only_input_wakes());
    let _held = std::fs::File::options()
        .write(true)
        .open(format!("/proc/{}/fd/9", subject.pid()))
        .unwrap();
    assert!(!subject.only_input_wakes());
}

#[test]
fn an_orphan_or_a_daemon_on_the_terminal_may_still_print() {
    // Each of the two ends by itself when the child's end of the pipe closes.
    for leave in ["pass", "os.setsid()"] {
        let script = format!(
            "r, w = os.pipe()\nif not os.fork():\n  {leave}; os.close(w); os.fork() or os.read(r, 1); os._exit(0)\n\
             os.wait(); ready(); os.read(0, 1)"
        );
        let subject = Subject::python(&script);
        // Where only descendants may be inspected, as on Ubuntu, an orphan makes the tree unknown.
        assert!(subject.waker(&subject.asleep()).is_some(), "{leave}");
    }
}

#[test]
fn a_client_that_may_have_passed_the_terminal_on_is_unknown() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("server");
    let server = std::os::unix::net::UnixListener::bind(&path).unwrap();
    let script = |mode| {
        format!(
            "s = socket.socket(socket.AF_UNIX); s.connect({path:?}); {mode}; ready(); s.recv(1)"
        )
    };
    for (mode, doing) in [("pass", Doing::Sleeping), ("tty.setraw(0)", Doing::Unknown)] {
        let client = Subject::python(&script(mode));
        let _connection = server.accept().unwrap();
        client.comes_to_be(doing);
    }
}

#[test]
fn input_is_unread_from_the_write_until_the_child_has_it() {
    for mode in ["-icanon", "-icanon min 5"] {
        let subject = Subject::sh(&format!("stty {mode}; echo ready; exec sleep 600"));
        assert!(!subject.has_unread_input());
        subject.write(b"a").unwrap();
        assert!(subject.has_unread_input(), "{mode}");
    }
    let waits_for_more =
        Subject::python("os.system('stty -icanon min 5'); ready(); select.select([0], [], [])");
    waits_for_more.write(b"a").unwrap();
    waits_for_more.comes_to_be(Doing::WaitingForInput);
}

#[test]
fn the_keys_that_the_kernel_acts_on_follow_the_settings() {
    let keys = |settings| {
        let discipline = Subject::sh(&format!("stty {settings}; echo ready; read x"))
            .discipline()
            .unwrap();
        let those =
            |has: &dyn Fn(u8) -> bool| (0..=255).filter(|&byte| has(byte)).collect::<Vec<_>>();
        (
            those(&|byte| discipline.acts_at_once(byte)),
            those(&|byte| discipline.flushes_output(byte)),
        )
    };
    assert_eq!(keys("isig"), (vec![3, 17, 19, 26, 28], vec![3, 26, 28]));
    assert_eq!(keys("noflsh -ixon intr undef"), (vec![26, 28], vec![]));
    assert_eq!(keys("raw"), (vec![], vec![]));
}

#[test]
fn a_connection_could_answer_and_a_server_or_a_watcher_of_files_has_finished() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let client = format!("s = socket.create_connection(('127.0.0.1', {port}))");
    let listener = "l = socket.create_server(('127.0.0.1', 0))";
    let unix = "l = socket.socket(socket.AF_UNIX); l.bind(''); l.listen()";
    let datagrams = "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('127.0.0.1', 0))";
    let both = format!("{listener}; {client}");
    for (setup, wait, waker, awaits_socket) in [
        (listener, "l.accept()", Waker::Connection, false),
        (unix, "select.select([l], [], [])", Waker::Connection, false),
        (
            "w = libc.inotify_init()",
            "os.read(w, 99)",
            Waker::FileChange,
            false,
        ),
        (
            datagrams,
            "select.select([s], [], [])",
            Waker::Socket,
            false,
        ),
        (&client, "s.recv(1)", Waker::Socket, true),
        (&client, "s.sendall(bytes(1 << 26))", Waker::Socket, true),
        (&both, "select.select([l, s], [], [])", Waker::Socket, true),
    ] {
        let subject = Subject::python(&format!("{setup}; ready(); {wait}"));
        let activity = subject.scan_until(true, |it| {
            it.doing == Doing::Sleeping && subject.waker(it) != Some(Waker::Work)
        });
        assert_eq!(activity.awaits_socket, awaits_socket, "{setup}; {wait}");
        assert_eq!(subject.waker(&activity), Some(waker), "{setup}; {wait}");
    }
}

#[test]
fn a_wait_began_after_the_last_scan_that_saw_its_thread_in_another() {
    let subject = Subject::python("ready(); os.read(0, 1); ready(); libc.usleep(500_000_000)");
    let scanned = std::time::Instant::now();
    subject.comes_to_be(Doing::WaitingForInput);
    subject.write(b"\r").unwrap();
    subject.expect("ready");
    let timer = subject.comes_to_be(Doing::Sleeping).timers[0];
    assert!(
        timer.at_most - timer.at_least <= scanned.elapsed(),
        "{timer:?}"
    );
}
