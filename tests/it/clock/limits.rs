//! Where the clock cannot hold, and how a session on it ends.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::time::Instant;
use std::{fs, thread};

use expectty::{ErrorKind, Pty, Session, Spec, child, session};

use super::due::ms;
use crate::support::{Lifeline, fails, puppet, reran_alone, sh};

#[test]
fn a_child_that_spins_on_its_clock_is_let_go() {
    let spec = puppet(&["work=200", "say=done", "nap=60000", "say=rested", "wait"]);
    let app = session!(spec.virtual_clock(true).timeout(ms(120_000)));
    assert!(app.screen().contains("done"));
    assert!(app.elapsed() >= ms(200));
    app.advance(ms(60_000));
    let report = fails(
        app.try_expect("never"),
        ErrorKind::Timeout,
        "did not appear",
    );
    assert!(
        report.contains("rested") && report.contains("of processor time without a sleep"),
        "{report}"
    );
}

#[test]
fn advance_does_not_leap_past_a_child_that_is_let_go() {
    let script = ["nap=1000", "work=20", "nap=3000", "say=late", "wait"];
    let app = session!(puppet(&script).virtual_clock(true).timeout(ms(120_000)));
    app.advance(ms(60_000));
    assert_eq!(app.text(), "late");
}

#[test]
fn a_loop_that_spins_out_the_last_millisecond_of_each_tick_keeps_time() {
    let spec = child!(|| {
        let began = Instant::now();
        for tick in 1..=100 {
            while let Some(left) = ms(250 * tick).checked_sub(began.elapsed()) {
                if left >= ms(1) {
                    thread::sleep(ms(left.as_millis() as u64));
                }
            }
        }
    });
    // Two seconds of spinning for each tick would take longer than this.
    let app = session!(spec.virtual_clock(true).timeout(ms(120_000)));
    app.wait_success();
    assert!(
        (ms(25_000)..=ms(25_249)).contains(&app.elapsed()),
        "{:?}",
        app.elapsed()
    );
}

#[test]
fn a_timeout_holds_in_real_time_too() {
    let app = session!(puppet(&["repeat=endless,y"]).virtual_clock(true));
    let brief = app.within(ms(100));
    fails(
        brief.try_expect("never"),
        ErrorKind::Timeout,
        "did not appear",
    );
    fails(
        brief.try_advance(ms(1)),
        ErrorKind::Timeout,
        "tried to advance 1ms",
    );

    let app = session!(
        child!(|| -> () {
            loop {
                thread::sleep(ms(1))
            }
        })
        .virtual_clock(true)
    );
    app.advance(ms(1));
    fails(
        app.within(ms(100)).try_advance(ms(1 << 40)),
        ErrorKind::Timeout,
        "still to go",
    );
    app.close().unwrap();
}

#[test]
fn advance_is_refused_while_a_timeout_stays_real() {
    let app =
        session!(puppet(&["stty=-icanon min 0 time 200", "say=ready", "key"]).virtual_clock(true));
    fails(app.try_advance(ms(1000)), ErrorKind::Invalid, "VTIME");

    let app = session!(
        child!(|| {
            let (mut one, _other) = UnixStream::pair().unwrap();
            one.set_read_timeout(Some(ms(60_000))).unwrap();
            one.set_write_timeout(None).unwrap();
            one.read(&mut [0]).map(drop)
        })
        .virtual_clock(true)
    );
    fails(app.try_advance(ms(1000)), ErrorKind::Invalid, "SO_RCVTIMEO");
    app.close().unwrap();

    let app = session!(
        child!(|| {
            let (one, _other) = UnixStream::pair().unwrap();
            one.set_write_timeout(Some(ms(60_000))).unwrap();
            fs::File::from(OwnedFd::from(one)).write_all(&vec![0; 1 << 24])
        })
        .virtual_clock(true)
    );
    fails(app.try_advance(ms(1000)), ErrorKind::Invalid, "SO_SNDTIMEO");
    app.close().unwrap();
}

#[test]
fn a_set_user_id_program_fails_the_next_call() {
    let app = session!(
        sh("cp /bin/sleep raised; read line; ./raised 5")
            .isolated(true)
            .virtual_clock(true)
    );
    app.wait_idle();
    fs::set_permissions(
        app.home().join("raised"),
        fs::Permissions::from_mode(0o4755),
    )
    .unwrap();
    let _ = app.try_send_line("");
    fails(
        app.try_advance(ms(1)),
        ErrorKind::Invalid,
        "\"raised\" is a set-user-ID program",
    );
    fails(app.try_wait_exit(), ErrorKind::Invalid, "set-user-ID");
}

#[test]
fn the_start_fails_where_tracing_is_refused() {
    // A process that is traced already cannot be traced again.
    let outer = session!(
        child!(|| {
            let inner = Session::spawn(Spec::new("true").virtual_clock(true));
            fails(inner, ErrorKind::Invalid, "needs ptrace and seccomp");
        })
        .virtual_clock(true)
    );
    outer.wait_success();
}

#[test]
fn a_start_that_fails_says_why() {
    let missing = Session::spawn(Spec::new("no-such-program").virtual_clock(true)).unwrap_err();
    assert_eq!(
        missing.to_string(),
        Session::spawn(Spec::new("no-such-program"))
            .unwrap_err()
            .to_string()
    );
    fails(
        Pty::spawn(puppet(&[]).virtual_clock(true)),
        ErrorKind::Invalid,
        "needs a Session",
    );
}

#[test]
#[allow(unsafe_code)]
fn a_tracer_that_fails_ends_the_tree_and_says_so() {
    if reran_alone() {
        return;
    }
    let lifeline = Lifeline::new();
    let app = session!(
        puppet(&[
            &lifeline.step(),
            "say=up",
            "wait",
            "spawn",
            "hang",
            "end",
            "hang"
        ])
        .virtual_clock(true)
    );
    let holder = lifeline.holder();
    app.wait_idle();
    // With no descriptor to spare, the tracer cannot look at the new process.
    let limit = |rlim_cur| {
        let mut limits = libc::rlimit {
            rlim_cur,
            rlim_max: 0,
        };
        // SAFETY: both calls take a pointer to one `rlimit`.
        unsafe {
            libc::getrlimit(libc::RLIMIT_NOFILE, &mut limits);
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur, ..limits });
        }
        limits.rlim_cur
    };
    let spare = fs::File::open("/dev/null").unwrap();
    let usual = limit(std::os::fd::AsRawFd::as_raw_fd(&spare) as _);
    let _ = app.lockstep(false).try_send_line("");
    holder.assert_gone();
    limit(usual);
    fails(
        app.try_wait_exit(),
        ErrorKind::Io,
        "the virtual clock's tracer failed",
    );
}

#[test]
fn at_the_end_time_runs_by_itself() {
    // The child sleeps on its way out, and a helper sleeps after the child's end.
    let script = "trap 'sleep 0.05; exit 7' HUP; echo up; while :; do sleep 1; done";
    let app = session!(sh(script).virtual_clock(true).grace(ms(60_000)));
    app.advance(ms(500));
    assert_eq!(app.close().unwrap().code(), Some(7));

    let app = session!(puppet(&["spawn", "nap=20", "say=late", "end"]).virtual_clock(true));
    app.wait_success();
    assert_eq!(app.text(), "late");

    // One that rests is not waited for, so next to no time passes.
    let app = session!(sh("sleep 9999 & sleep 1").virtual_clock(true));
    app.wait_success();
    assert!(app.elapsed() < ms(1500));
}

#[test]
fn cleanup_ends_a_sleeping_and_a_stopped_tree() {
    for signal in [libc::SIGCHLD, libc::SIGSTOP] {
        let lifeline = Lifeline::new();
        let script = format!(
            "trap '' HUP; setsid \"$0\" {} say=up nap=999999 & sleep 999",
            lifeline.step()
        );
        let app = session!(
            sh(&script)
                .arg(env!("CARGO_BIN_EXE_puppet"))
                .virtual_clock(true)
                .grace(ms(10))
        );
        let holder = lifeline.holder();
        app.expect("up");
        app.signal(signal);
        drop(app);
        holder.assert_gone();
    }
}
