#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, panic};

use expectty::{ErrorKind, Session, Spec, line, require_pty, run, session};

use crate::support::{fails, puppet, sh};

fn pre_exec(spec: Spec, step: fn() -> io::Result<()>) -> Spec {
    // SAFETY: each step below makes only async-signal-safe calls.
    spec.configure(move |command| _ = unsafe { command.pre_exec(step) })
}

#[test]
fn the_child_runs_as_another_user_or_not_at_all() {
    require_pty!();
    let spec = sh("id -u; read x </dev/tty; echo got $x").current_dir("/");
    let started = Session::spawn(spec.configure(|command| _ = command.uid(65534)));
    // SAFETY: it takes no pointers.
    if !matches!(unsafe { libc::geteuid() }, 0 | 65534) {
        fails(started, ErrorKind::Spawn, "Spec::configure");
        return;
    }
    let app = started.unwrap();
    app.expect(line("65534"));
    app.send_line("it");
    app.expect(line("got it"));
}

#[test]
fn closures_run_in_order_at_each_start_and_after_the_specs_settings() {
    let starts = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&starts);
    let spec = sh("echo $0 $WHO")
        .configure(|command| _ = command.arg0("first").env("WHO", "closure"))
        .configure(move |command| {
            _ = command.arg0(format!("start{}", counter.fetch_add(1, Ordering::Relaxed)))
        })
        .env("WHO", "spec");
    assert_eq!(starts.load(Ordering::Relaxed), 0);
    session!(spec.clone()).expect(line("start0 closure"));
    session!(&spec).expect(line("start1 closure"));
}

#[test]
fn pre_exec_sets_a_umask_a_limit_and_an_ignored_signal() {
    let spec = pre_exec(sh("umask; ulimit -n; kill -TERM $$; echo alive"), || {
        let limit = libc::rlimit {
            rlim_cur: 77,
            rlim_max: 77,
        };
        // SAFETY: the only pointer is to `limit`.
        unsafe {
            libc::umask(0o057);
            libc::signal(libc::SIGTERM, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
        Ok(())
    });
    session!(spec).expect("057\n77\nalive\n");
}

#[test]
fn a_pre_exec_that_fails_is_a_failed_start() {
    require_pty!();
    let spec = pre_exec(puppet(&[]), || {
        Err(io::Error::from_raw_os_error(libc::ENOENT))
    });
    let words = "(os error 2). The cause may be what Spec::configure set";
    fails(Session::spawn(spec), ErrorKind::Spawn, words);
}

#[test]
fn a_panic_in_the_closure_reaches_the_caller_and_harms_no_later_start() {
    require_pty!();
    let spec = puppet(&["say=ready"]).configure(|_| panic!("mine"));
    // This compiles only while `Spec` is unwind-safe.
    let panic = panic::catch_unwind(|| Session::spawn(&spec)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"mine"));
    session!(puppet(&["say=ready"])).expect("ready");
}

#[test]
fn a_stream_can_go_to_a_file_but_pipes_are_the_specs() {
    require_pty!();
    let null = |command: &mut Command| _ = command.stdin(Stdio::null()).stderr(Stdio::null());
    let output = run(puppet(&["ttys"]).configure(null)).unwrap();
    assert_eq!(output.stdout, b"ttys (false, true, false)\n");
    for spec in [
        puppet(&["hang"]).configure(|command| _ = command.stdout(Stdio::piped())),
        puppet(&["hang"]).pipe_stderr().configure(null),
        puppet(&["hang"]).pipe_stdin("lost").configure(null),
    ] {
        fails(
            Session::spawn(spec),
            ErrorKind::Invalid,
            "which streams are pipes",
        );
    }
    let grouped = puppet(&["hang"]).configure(|command| _ = command.process_group(0));
    fails(Session::spawn(grouped), ErrorKind::Spawn, "process_group");
}
