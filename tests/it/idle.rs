//! `wait_idle` and lockstep.

use expectty::{ErrorKind, session};

use crate::support::{BRIEF, fails, puppet};

#[test]
fn in_lockstep_a_test_needs_no_wait_of_its_own() {
    let app = session!(puppet(&["greet", "say=bye? ", "wait"]).lockstep(true));
    if cfg!(not(target_os = "linux")) {
        // There a child that is slow to load passes for idle.
        app.expect("name? ");
    }
    let mark = app.mark();
    app.send_line("tom");
    assert_eq!(app.screen().text(), "name? tom\nhello, tom!\nbye?");
    assert_eq!(app.since(mark).text(), "tom\nhello, tom!\nbye? ");
    app.send_line("");
    app.wait_success();
    assert_eq!(app.wait_idle(), app.screen());
}

#[test]
fn a_child_that_keeps_drawing_is_never_idle() {
    let app = session!(puppet(&["say=go", "repeat=endless,noise\n"]));
    app.expect("go");
    fails(
        app.within(BRIEF).try_wait_idle(),
        ErrorKind::Timeout,
        "expected the child to be idle, but",
    );
}

/// What only Linux shows.
#[cfg(target_os = "linux")]
mod exact {
    use std::io::Write;
    use std::time::Duration;
    use std::{fs, thread};

    use expectty::{Key, Session, Spec, require_pty};

    use super::*;
    use crate::support::{is_rerun, outcome, panic_message, rerun, sh};

    /// Perl on a terminal in raw mode, where `key(SECONDS)` waits for a key.
    fn perl(script: &str) -> Spec {
        let prelude = "$| = 1; system 'stty raw -echo'; \
            sub key { select(my $in = chr 1, undef, undef, shift) and sysread(STDIN, $key, 1) }";
        Spec::new("perl")
            .args(["-e", &format!("{prelude} {script}")])
            .lockstep(true)
    }

    /// Waits until a timeout's report says this, as it does once the child has got that far.
    #[track_caller]
    fn assert_comes_to_be(app: &Session, doing: &str) {
        let report = || app.within(BRIEF).try_wait_idle().unwrap_err().to_string();
        let says = |report: &str| {
            report.contains(&format!("the child was {doing},"))
                && report.contains(&format!("(pid {}, {doing},", app.pid()))
        };
        assert!((0..200).any(|_| says(&report())), "{}", report());
    }

    #[test]
    fn a_timeout_says_what_the_child_is_doing_instead() {
        assert_comes_to_be(&session!(sh("while :; do :; done")), "working");
        assert_comes_to_be(&session!(puppet(&["hang"])), "sleeping");
        assert_comes_to_be(
            &session!(sh("sleep 1000 | cat; :")),
            "sleeping in \"sleep\"",
        );
        assert_comes_to_be(&session!(sh("kill -STOP $$")), "stopped");
        let held = session!(sh("read x; echo held").lockstep(true));
        held.send("\x13");
        held.send_line("");
        assert_comes_to_be(&held, "held by Ctrl-S");
        held.send("\x11");
        held.expect("held");
    }

    #[test]
    fn a_stopped_job_is_idle_unless_more_of_it_is_still_to_run() {
        let app = session!(sh("echo stopping; kill -STOP $$").lockstep(true));
        assert_eq!(app.screen().text(), "stopping");
        let beside = sh("sh -c 'kill -STOP $$' & sleep 0.5; echo late; read x");
        assert_eq!(session!(beside.lockstep(true)).screen().text(), "late");
    }

    #[test]
    fn a_key_waits_for_a_program_that_flushes_its_input_after_the_prompt() {
        need!("perl");
        let script = "use POSIX; $| = 1; print 'go? '; select undef, undef, undef, 0.2; \
            $t = POSIX::Termios->new; $t->getattr(0); $t->setlflag(0); $t->setattr(0, TCSAFLUSH); \
            sysread STDIN, $key, 1; print \"<$key>\"";
        let app = session!(Spec::new("perl").args(["-e", script]).lockstep(true));
        app.expect("go? ");
        app.press(Key::Char('y'));
        app.expect("<y>");
    }

    #[test]
    fn idle_waits_out_short_timers_one_after_another_but_not_a_long_one() {
        need!("perl");
        let app = session!(perl(
            "key(); key(0.03); key(0.06); print 'soon'; key(60); print 'late'"
        ));
        app.send("x");
        assert_eq!(app.screen().text(), "soon");
    }

    #[test]
    fn a_wait_for_the_screen_gives_the_finished_frame() {
        need!("perl");
        let app = session!(perl(
            r#"while (key()) { print "\e[H\e[J$key top"; key(0.05); print "\r\nbottom" }"#
        ));
        app.send("a");
        assert_eq!(app.expect_screen("a top").text(), "a top\nbottom");
        app.send("b");
        let screen = app.wait_screen(|screen| screen.contains("b top"));
        assert_eq!(screen.text(), "b top\nbottom");
    }

    #[test]
    fn a_screen_that_passed_is_kept_if_it_goes_away_or_the_child_is_never_idle() {
        need!("perl");
        let app = session!(perl(r#"print "saving"; key(); print "\r\e[Ksaved"; key()"#));
        let screen = app.wait_screen(|screen| {
            let is_saving = screen.contains("saving");
            if is_saving {
                app.send("x");
            }
            is_saving
        });
        assert_eq!(screen.text(), "saving");
        let sleeper = session!(puppet(&["say=asleep", "hang"]).lockstep(true));
        assert_eq!(sleeper.expect_screen("asleep").text(), "asleep");
    }

    #[test]
    fn a_child_that_animates_is_listening_but_not_idle() {
        need!("perl");
        let app = session!(perl(
            r#"print "\r", $i++ % 2 until key(0.02); print "<$key>"; key()"#
        ));
        app.expect("1");
        let brief = app.within(Duration::from_millis(400));
        fails(
            brief.try_wait_idle(),
            ErrorKind::Timeout,
            "the screen did not stop changing",
        );
        assert!(panic_message(|| brief.contains("1")).contains("the screen did not stop changing"));
        app.send("x");
        assert!(app.contains("<x>"));
    }

    #[test]
    fn processes_that_hand_work_round_are_not_idle() {
        need!("perl");
        // A scan often finds each of them asleep, since the work has moved on by the time it looks.
        let ring = r"use Time::HiRes 'time'; key(); $end = time + 0.5; pipe $in[$_], $out[$_] for 0..7;
            for $i (0..7) {
                next if fork;
                while (sysread $in[$i], $_, 1) {
                    print('done'), sleep if time > $end;
                    syswrite $out[($i + 1) % 8], $_
                }
            }
            syswrite $out[0], 'x'; key()";
        let app = session!(perl(ring));
        app.send("x");
        assert_eq!(app.screen().text(), "done");
    }

    #[test]
    fn in_lockstep_each_look_waits_for_what_follows_a_sleep() {
        let script = r"read x; sleep 0.1; echo late; read x; sleep 0.1; printf '\033[?25l'; read x";
        let app = session!(sh(script).lockstep(true));
        app.send_line("");
        assert_eq!(app.transcript().text(), "\nlate");
        app.send_line("");
        assert!(panic_message(|| app.assert_restored()).contains("left with: cursor hidden"));
    }

    #[test]
    fn in_lockstep_a_secret_needs_echo_to_be_off_at_the_read() {
        let script = "stty -echo; printf 'password: '; sleep 0.2; stty echo; read x";
        let app = session!(sh(script).lockstep(true));
        app.expect("password: ");
        fails(app.try_send_secret("hunter2"), ErrorKind::Idle, "is idle");
    }

    #[test]
    fn a_child_that_waits_for_a_reply_is_not_idle() {
        need!("perl");
        let app = session!(perl(
            r#"while (key()) { print "\e[6n"; key() until $key eq 'R'; print "\r", ++$i }"#
        ));
        for round in 1..=300 {
            app.send("x");
            assert_eq!(app.screen().text(), round.to_string());
        }
    }

    #[test]
    fn lockstep_types_nothing_at_a_child_that_is_not_listening_but_sends_it_signals() {
        let app = session!(puppet(&["say=ready", "hang"]).lockstep(true));
        app.expect("ready");
        fails(
            app.within(BRIEF).try_send("x"),
            ErrorKind::Timeout,
            "did not come to wait for input",
        );
        app.resize(50, 10);
        app.send_ctrl_c();
        assert!(!app.wait_exit().success());
        assert_eq!(app.text(), "ready^C");
    }

    #[test]
    fn in_lockstep_each_hopeless_wait_fails_at_once() {
        let app = session!(puppet(&["greet"]).lockstep(true).timeout(Duration::MAX));
        let idle = "but the child is idle: it is waiting for input, and nothing else can wake it. \
            To wait all the same, use within(…)";
        let report = fails(app.try_expect("nome? "), ErrorKind::Idle, idle);
        assert!(
            report.contains(", waiting for input, ") && report.contains("closest text"),
            "{report}"
        );
        fails(app.try_expect_screen("nome?"), ErrorKind::Idle, idle);
        fails(app.try_wait_screen(|_| false), ErrorKind::Idle, idle);
        fails(app.try_wait_exit(), ErrorKind::Idle, idle);
        fails(app.try_wait_foreground("vim"), ErrorKind::Idle, idle);
        fails(app.try_send_secret("hunter2"), ErrorKind::Idle, idle);
    }

    #[test]
    fn other_waits_never_fail_early() {
        let spec = puppet(&["greet"]).timeout(Duration::from_millis(300));
        let plain = session!(&spec);
        let app = session!(spec.lockstep(true));
        let errors = [
            plain.try_expect("never"),
            app.within(Duration::from_millis(300)).try_expect("never"),
            app.within(Duration::from_millis(300))
                .raw()
                .try_expect("never"),
            pollster::block_on(app.expect_async("never")),
            thread::scope(|scope| scope.spawn(|| app.try_expect("never")).join().unwrap()),
        ];
        assert_eq!(
            errors.map(|error| error.unwrap_err().kind()),
            [ErrorKind::Timeout; 5]
        );
    }

    #[test]
    fn a_watcher_sees_what_another_thread_types_for() {
        let app = session!(puppet(&["greet"]).lockstep(true));
        thread::scope(|scope| {
            scope.spawn(|| app.expect("hello, tom!"));
            app.wait_quiet(Duration::from_millis(300));
            app.send_line("tom");
        });
    }

    #[test]
    fn expect_waits_for_a_timer_a_worker_thread_and_a_background_job() {
        need!("perl");
        need!("python3");
        let worker = "import threading, time\n\
            threading.Thread(target=lambda: (time.sleep(1), print('late'))).start()\n\
            input()";
        let specs = [
            perl("key(1); print 'late'; key()"),
            Spec::new("python3").args(["-c", worker]),
            sh("(sleep 1; echo late) & read x"),
            sh("( (sleep 1; echo late) & ); read x"),
        ];
        require_pty!();
        for app in specs
            .map(|spec| Session::spawn(spec.lockstep(true)).unwrap())
            .iter()
        {
            app.expect("late");
        }
    }

    #[test]
    fn expect_waits_for_a_fifo_and_a_server_that_answer_after_a_second() {
        require_pty!();
        let dir = tempfile::tempdir().unwrap();
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let fetch = format!("fetch={}", server.local_addr().unwrap());
        let fifo = sh("mkfifo fifo; cat <>fifo & echo ready; read x").current_dir(&dir);
        let client = puppet(&["say=ready", "spawn", &fetch, "end", "wait"]);
        let answers: [&(dyn Fn() + Sync); 2] = [
            &|| fs::write(dir.path().join("fifo"), "late\n").unwrap(),
            &|| server.accept().unwrap().0.write_all(b"late\n").unwrap(),
        ];
        for (spec, answer) in [fifo, client].into_iter().zip(answers) {
            let app = Session::spawn(spec.lockstep(true)).unwrap();
            app.expect("ready");
            thread::scope(|scope| {
                scope.spawn(|| {
                    app.wait_quiet(Duration::from_secs(1));
                    answer();
                });
                app.expect("late");
            });
        }
    }

    #[test]
    fn for_a_child_that_may_not_be_inspected_stillness_passes_for_idle() {
        require_pty!();
        need!("perl");
        if !is_rerun() {
            // Root may inspect anything, so the test gives that right up.
            let mut inner = rerun();
            let mut test = std::process::Command::new("setpriv");
            test.args(["--bounding-set=-sys_ptrace"])
                .arg(inner.get_program())
                .args(inner.get_args());
            let is_root =
                std::os::unix::fs::MetadataExt::uid(&fs::metadata("/proc/self").unwrap()) == 0;
            outcome(
                if is_root { &mut test } else { &mut inner }.env("RERUN", "1"),
                true,
            );
            return;
        }
        // prctl(PR_SET_DUMPABLE, 0), which `sudo` is subject to as well.
        let hide = format!(
            "syscall {}, 4, 0; print 'hidden';",
            if cfg!(target_arch = "x86_64") {
                157
            } else {
                167
            }
        );
        let work = "key(); 1 while (times)[0] < 0.3; print ' worked';";
        let app = session!(
            perl(&format!("{hide} {work} key(); print ' asleep'; sleep 1000"))
                .timeout(Duration::from_secs(4))
        );
        // The work is counted in processor time, of which a busy machine gives little.
        let patient = app.within(crate::support::LONG);
        patient.expect("hidden");
        app.send("x");
        assert_eq!(patient.screen().text(), "hidden worked");
        let report = fails(
            app.try_expect("never"),
            ErrorKind::Timeout,
            "did not appear",
        );
        assert!(report.contains(", running, "), "{report}");
        app.send("x");
        assert_eq!(app.screen().text(), "hidden worked asleep");
    }

    #[test]
    fn a_key_on_its_way_through_a_second_terminal_is_not_taken_for_answered() {
        need!("script");
        let relay = Spec::new("script").args(["-qc", "echo ready; cat", "/dev/null"]);
        let app = session!(relay.lockstep(true));
        app.expect("ready");
        app.send("x");
        assert_eq!(app.screen().text(), "ready\nx");
        // That race is lost once in hundreds of keys, so this checks that nothing is taken for certain.
        let report = app.within(BRIEF).try_expect("never").unwrap_err();
        assert!(report.to_string().contains(", running, "), "{report}");
    }

    #[test]
    fn the_key_after_escape_waits_for_the_childs_own_timer() {
        need!("perl");
        let app = session!(perl("key(); print key(0.5) ? '<alt>' : '<escape>'; key()"));
        app.press(Key::Esc);
        app.press(Key::Char('q'));
        app.expect("<escape>");
    }
}
