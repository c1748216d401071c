//! Kernels that hide a fact. It makes the answer timed or the wait longer, and the report names it.
//!
//! These tests hold on any Linux, and `KERNEL` names what one is known to lack.

use std::env;
use std::process::Command;
use std::time::Duration;

use expectty::{ErrorKind, Key, Spec, session};

use crate::installed::isolated;
use crate::support::{LONG, fails, is_rerun, outcome, rerun, sh};

fn lacks(fact: &str) -> bool {
    env::var("KERNEL").is_ok_and(|kernel| kernel.strip_prefix("no-") == Some(fact))
}

/// Python in lockstep, which prints `ready` once the script has set it up.
fn python(setup: &str, then: &str) -> Spec {
    let script = format!(
        "import ctypes, os, select, signal, socket, time, tty\nlibc = ctypes.CDLL(None)\n\
         def say(text): os.write(1, text.encode())\ntty.setraw(0)\n{setup}\nsay('ready')\n{then}"
    );
    Spec::new("python3")
        .args(["-S", "-c", &script])
        .lockstep(true)
}

#[test]
fn a_wait_fails_early_or_its_report_names_the_missing_fact() {
    need!("python3");
    let spec = python(
        "pair = socket.socketpair()",
        "select.select([0, pair[0]], [], [])",
    );
    let app = session!(spec.timeout(Duration::from_secs(3)));
    app.within(LONG).wait_idle();
    let facts = [
        ("timers", "POSIX timers"),
        ("diag", "where a Unix socket leads"),
        ("children", "a thread's children"),
        ("schedstat", "whether a thread has run"),
    ];
    match facts.into_iter().find(|(name, _)| lacks(name)) {
        None => drop(fails(app.try_expect("never"), ErrorKind::Idle, "is idle")),
        Some((_, fact)) => {
            let report = fails(
                app.try_expect("never"),
                ErrorKind::Timeout,
                "did not appear",
            );
            assert!(
                report.contains(&format!("this system does not show {fact}")),
                "{report}"
            );
        }
    }
}

#[test]
fn what_a_posix_timer_brings_is_waited_for() {
    need!("python3");
    let setup = "signal.signal(signal.SIGRTMIN, lambda *_: say('late')); t = ctypes.c_void_p()
libc.timer_create(1, (ctypes.c_int * 16)(0, 0, signal.SIGRTMIN, 0), ctypes.byref(t))
libc.timer_settime(t, 0, (ctypes.c_long * 4)(0, 0, 1, 0), None)";
    session!(python(setup, "os.read(0, 1)")).expect("late");
}

#[test]
fn a_child_that_waits_for_its_own_child_is_not_idle() {
    need!("python3");
    for leave in ["pass", "os.setsid()"] {
        let then = format!(
            "os.read(0, 1); ours, theirs = socket.socketpair()
if not os.fork(): {leave}; ours.close(); time.sleep(1); os._exit(0)
theirs.close(); select.select([ours], [], []); say(' error'); os.read(0, 1)"
        );
        let app = session!(python("", &then));
        app.press(Key::Enter);
        assert_eq!(app.screen().text(), "ready error");
    }
}

#[test]
fn a_child_that_is_slow_to_start_is_waited_for() {
    let app = session!(sh("sleep 2; printf 'name? '; read x; echo hello; read x").lockstep(true));
    app.send_line("tom");
    assert_eq!(app.screen().text(), "name? tom\nhello");
}

#[test]
fn a_client_that_has_passed_its_terminal_on_is_typed_at() {
    need!("tmux");
    let home = tempfile::tempdir().unwrap();
    let tmux = isolated("tmux", home.path()).args(["-S", "socket", "-f", "/dev/null", "new"]);
    let tmux = tmux.arg("echo ready; read x; echo got $x; read x");
    let app = session!(tmux.args([";", "set", "destroy-unattached"]).lockstep(true));
    app.expect_screen("ready");
    app.send_line("key");
    app.expect_screen("got key");
    app.send_line("");
    app.wait_success();
}

/// Runs the calling test again under `unshare` with these arguments, if that is allowed here.
fn rerun_unshared(args: &[&str]) {
    let unshare = || {
        let mut unshare = Command::new("unshare");
        unshare.args(args);
        unshare
    };
    if unshare()
        .arg("true")
        .output()
        .is_ok_and(|it| it.status.success())
    {
        let inner = rerun();
        let mut test = unshare();
        test.arg(inner.get_program()).args(inner.get_args());
        outcome(test.env("RERUN", "1"), true);
    } else {
        // Most hosted runners allow none, so this is no failure in CI.
        let notice = b"\nSKIPPED: this test needs root, and namespaces\n";
        std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    }
}

#[test]
fn a_timer_in_a_time_namespace_allows_no_early_failure() {
    need!("python3");
    if !is_rerun() {
        return rerun_unshared(&["--time", "--fork"]);
    }
    // By our clock, its sleep of a second would end in a day.
    let script = "import threading, time
threading.Thread(target=lambda: (time.sleep(1), print('late'))).start(); input()";
    let shifted = Spec::new("unshare").args(["--time", "--monotonic=86400", "--fork"]);
    session!(shifted.args(["python3", "-c", script]).lockstep(true)).expect("late");
}

#[test]
fn a_process_that_hidepid_hides_is_timed() {
    need!("python3");
    if !is_rerun() {
        let hide = "mount -t proc -o hidepid=2,gid=65534 proc /proc && \
            exec setpriv --bounding-set=-sys_ptrace \"$@\"";
        return rerun_unshared(&["--mount", "--pid", "--fork", "sh", "-c", hide, "sh"]);
    }
    // The parent is seen to wait for its child, which prctl(PR_SET_DUMPABLE, 0) takes out of sight.
    let setup = "if os.fork(): os.wait(); os._exit(0)\nlibc.prctl(4, 0)";
    let app = session!(python(
        setup,
        "say(' ' + os.read(0, 1).decode()); os.read(0, 1)"
    ));
    app.expect("ready");
    app.send("x");
    assert_eq!(app.screen().text(), "ready x");
    let brief = app.within(Duration::from_millis(50));
    let report = brief.try_expect("never").unwrap_err().to_string();
    assert!(
        report.contains("timed, since a process of the child's may not be inspected"),
        "{report}"
    );
}

/// The keeper then has only the calls that it has on macOS.
#[test]
#[allow(unsafe_code)]
fn jobs_and_cleanup_work_where_orphans_cannot_be_adopted() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ERRNO};
    use std::os::unix::process::CommandExt;
    expectty::require_pty!();
    let step = |code: u32, k: u32, jt, jf| libc::sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let is = |value, then, otherwise| step(BPF_JMP | BPF_JEQ, value as u32, then, otherwise);
    // The call's number is at offset 0, and its first argument at 16.
    let mut filter = [
        load(0),
        is(libc::SYS_pidfd_open, 4, 0),
        is(libc::SYS_close_range, 3, 0),
        is(libc::SYS_prctl, 0, 3),
        load(16),
        is(libc::PR_SET_CHILD_SUBREAPER.into(), 0, 1),
        step(BPF_RET, SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let refuse = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        // SAFETY: the only pointer is to `program`, which describes `filter`.
        let outcome = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program)
        };
        (outcome == 0)
            .then_some(())
            .ok_or_else(std::io::Error::last_os_error)
    };
    let mut tests = Command::new(env::current_exe().unwrap());
    tests.args(["jobs::", "cleanup::", "starting::", "closed_terminal::"]);
    tests.args(["keep_daemons_spares", "the_child_of_a_killed_test"]);
    // A job that keeps forking into new groups can outrun every listing, and a daemon would stay.
    tests.args(["--skip", "keeps_forking", "--skip", "helpers_that_rest"]);
    // SAFETY: `refuse` allocates nothing, and makes only system calls.
    let output = unsafe { tests.pre_exec(refuse) }.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && printed.contains("test jobs::"),
        "{printed}"
    );
}
