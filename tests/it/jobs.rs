//! The child is the terminal's foreground job, as it is under a shell.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use expectty::{ErrorKind, Key, Spec, line, require_pty, run, session};

use crate::support::{BRIEF, LONG, fails, puppet, reran_patiently, sh, under_each_setting};

#[test]
#[allow(unsafe_code)]
fn the_child_leads_the_foreground_job_and_not_the_session() {
    let app = session!(sh("echo pid $$; read x </dev/tty; echo got $x; exit 3"));
    let pid = app.pid() as libc::pid_t;
    app.expect(line(format!("pid {pid}")));
    // SAFETY: the calls take no pointers.
    let (group, session, own) = unsafe { (libc::getpgid(pid), libc::getsid(pid), libc::getsid(0)) };
    assert_eq!(group, pid);
    assert!(session != pid && session != own);
    app.send_line("it");
    app.expect("got it");
    assert_eq!(app.wait_exit().code(), Some(3));
}

#[test]
fn output_that_goes_through_a_helper_is_not_lost() {
    require_pty!();
    need!("bash");
    if reran_patiently() {
        return;
    }
    let script = "exec > >(tee log); echo one; echo two";
    let spec = Spec::new("bash").args(["-c", script]).isolated(true);
    for _ in 0..20 {
        assert_eq!(run(&spec).unwrap().stdout, b"one\ntwo\n");
    }
    assert_eq!(run(spec.pipe_stdout()).unwrap().stdout, b"one\ntwo\n");
}

#[test]
fn a_helper_is_heard_after_its_launcher_is_gone() {
    require_pty!();
    if reran_patiently() {
        return;
    }
    let helpers = [
        "(while kill -0 $$ 2>&-; do :; done; echo helped)",
        "(sleep 0.1; echo helped)",
        "( (sleep 0.1; echo helped) & )",
    ];
    for helper in helpers {
        for spec in under_each_setting(sh(&format!("{helper} & exit 4"))) {
            let app = session!(spec);
            assert_eq!(app.wait_exit().code(), Some(4));
            assert_eq!(app.text(), "helped\n", "{helper}");
        }
    }
}

/// Each generation starts the next and ends, so it may be gone between a listing and the look at it.
#[test]
fn a_helper_that_hands_on_to_ever_new_processes_is_heard() {
    require_pty!();
    if reran_patiently() {
        return;
    }
    let script = "next() { if [ $1 = 0 ]; then echo helped; else next $(($1 - 1)) & fi; }; next 30";
    for _ in 0..20 {
        let app = session!(sh(script));
        app.wait_success();
        assert_eq!(app.text(), "helped\n");
    }
}

#[test]
fn a_helper_runs_on_until_the_session_ends_and_then_gets_the_hang_up() {
    let helper = "trap 'echo >hung-up; exit' HUP; read x <go; echo >done; while :; do :; done";
    let script = "mkfifo go done; sh -c \"$0\" & exit";
    let home = tempfile::tempdir().unwrap();
    let app = session!(sh(script).arg(helper).current_dir(home.path()).grace(LONG));
    app.wait_success();
    // Each of these would block if the helper were gone, so a second session does them.
    session!(sh("echo >go; read x <done").current_dir(home.path())).wait_success();
    assert!(!home.path().join("hung-up").exists());
    app.close().unwrap();
    assert!(home.path().join("hung-up").exists());
}

/// With half a second scaled to 50, only their rest can end the output within the timeout.
#[test]
#[cfg(target_os = "linux")]
fn helpers_that_rest_do_not_hold_up_the_end_of_the_output() {
    require_pty!();
    need!("setsid");
    if reran_patiently() {
        return;
    }
    for helper in ["sleep 9999", "setsid sleep 9999", "sleep 9999 | cat"] {
        let app = session!(sh(&format!("{helper} & echo bye")));
        app.within(Duration::from_millis(200)).wait_success();
        assert_eq!(app.text(), "bye\n");
    }
}

#[test]
fn ctrl_z_stops_the_whole_job_and_sigcont_resumes_it() {
    let pipeline = sh("\"$0\" say=ready answer | cat").arg(env!("CARGO_BIN_EXE_puppet"));
    for spec in [puppet(&["say=ready", "answer"]), pipeline] {
        let app = session!(spec);
        app.expect("ready");
        app.press(Key::Ctrl('z'));
        app.send_line("tom");
        let _ = app.wait_idle();
        assert!(!app.contains("got"));
        app.signal(libc::SIGCONT);
        app.expect("got <tom>");
    }
}

#[test]
fn a_shell_as_the_child_controls_jobs_of_its_own() {
    need!("bash");
    need!("less");
    let spec = crate::installed::new_shell("bash").file("notes", "first row\n");
    let bash = session!(spec.lockstep(true));
    bash.enter("less notes");
    bash.expect_screen("first row");
    bash.press(Key::Ctrl('z'));
    bash.expect("Stopped");
    assert!(!bash.screen().contains("first row"));
    bash.enter("fg");
    bash.expect_screen("first row");
}

#[test]
fn sigcont_waits_for_a_program_that_tidies_up_before_it_stops() {
    need!("perl");
    let script = r#"$| = 1;
        $SIG{TSTP} = sub { print "tidying\n"; 1 for 1..2e5; kill STOP => $$; print "back\n" };
        print "ready\n"; <STDIN> while 1"#;
    let app = session!(Spec::new("perl").args(["-e", script]));
    for _ in 0..3 {
        app.expect(expectty::any(["ready", "back"]));
        app.press(Key::Ctrl('z'));
        app.signal(libc::SIGCONT);
    }
    app.expect("back");
}

#[test]
fn a_stopped_job_is_cleaned_up_with_a_hang_up() {
    let app = session!(puppet(&["say=ready", "answer"]).grace(LONG));
    app.expect("ready");
    app.press(Key::Ctrl('z'));
    fails(app.within(BRIEF).try_wait_exit(), ErrorKind::Timeout, "");
    assert_eq!(app.close().unwrap().signal(), Some(libc::SIGHUP));
}

#[test]
fn signals_to_the_childs_parent_harm_nobody() {
    let script = "for s in TERM INT HUP QUIT USR1 TSTP; do kill -$s $PPID; done; exit 3";
    assert_eq!(session!(sh(script)).wait_exit().code(), Some(3));
    let app = session!(sh("kill -STOP $PPID; echo ready; read x"));
    app.expect("ready");
    assert_eq!(app.close().unwrap().signal(), Some(libc::SIGHUP));
}

#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn a_keeper_that_is_stopped_at_once_does_not_hang_the_start() {
    use std::os::unix::process::CommandExt;
    let spec = sh("exit 3").configure(|command| {
        // SAFETY: both calls are async-signal-safe, and the parent is the keeper.
        unsafe {
            command.pre_exec(|| {
                libc::kill(libc::getppid(), libc::SIGSTOP);
                Ok(())
            })
        };
    });
    assert_eq!(session!(spec).wait_exit().code(), Some(3));
}

#[test]
fn each_call_says_so_when_the_keeper_is_killed() {
    let line = crate::support::Lifeline::new();
    let script = "trap '' HUP; \"$0\" $1 say=ready hang & read x; kill -KILL $PPID; wait";
    let spec = sh(script).args([env!("CARGO_BIN_EXE_puppet"), &line.step()]);
    let app = session!(spec.timeout(Duration::MAX));
    app.expect("ready");
    let holder = line.holder();
    app.send_line("");
    let words = "the session's keeper";
    fails(app.try_wait_exit(), ErrorKind::Io, words);
    fails(app.try_expect("more"), ErrorKind::Io, words);
    fails(app.try_wait_idle(), ErrorKind::Io, words);
    fails(app.try_send_line("more"), ErrorKind::Io, words);
    fails(app.close(), ErrorKind::Io, words);
    holder.assert_gone();
}

#[test]
#[cfg(target_os = "linux")]
fn the_keeper_lets_go_of_the_tests_memory() {
    use crate::support::reran_alone;
    require_pty!();
    if reran_alone() {
        return;
    }
    let memory = vec![1_u8; 256 << 20];
    let script = "until [ $(cut -d' ' -f2 /proc/$PPID/statm) -lt $((64 * 1024 * 1024 / $(getconf PAGESIZE))) ]
        do :; done; exit 3";
    assert_eq!(session!(sh(script)).wait_exit().code(), Some(3));
    assert!(memory.iter().step_by(4096).all(|&byte| byte == 1));
}
