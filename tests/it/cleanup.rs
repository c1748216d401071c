use expectty::{require_pty, session};

#[cfg(unix)]
use crate::support::{LONG, outcome, reran_alone, sh};
use crate::support::{Lifeline, is_rerun, puppet, rerun};

#[test]
fn drop_ends_the_child_and_its_descendants() {
    let line = Lifeline::new();
    let hold = &line.step();
    let app = session!(puppet(&[
        hold,
        "spawn",
        hold,
        "say=ready",
        "hang",
        "end",
        "hang"
    ]));
    app.expect("ready");
    let holders = [line.holder(), line.holder()];
    drop(app);
    holders.into_iter().for_each(|holder| holder.assert_gone());
}

/// Runs a script in which `$HOLD` is a puppet that prints "ready" and hangs.
#[cfg(unix)]
fn assert_cleaned_up(script: &str, before_drop: impl FnOnce(&expectty::Session)) {
    let line = Lifeline::new();
    let script = script.replace(
        "$HOLD",
        &format!("\"$PUPPET\" {} say=ready hang", line.step()),
    );
    let app = session!(sh(&script).env("PUPPET", env!("CARGO_BIN_EXE_puppet")));
    app.expect("ready");
    let holder = line.holder();
    before_drop(&app);
    drop(app);
    holder.assert_gone();
}

#[test]
#[cfg(unix)]
fn stubborn_stopped_and_detached_processes_all_go() {
    assert_cleaned_up("trap '' HUP TERM; exec $HOLD", |_| {});
    assert_cleaned_up("exec $HOLD", |app| {
        app.signal(if cfg!(target_os = "linux") { 19 } else { 17 })
    });
    assert_cleaned_up("nohup $HOLD 3>&1 | cat; read x", |_| {});
    assert_cleaned_up("set -m; (trap '' HUP; $HOLD) & read x", |_| {});
    assert_cleaned_up("trap '' HUP; $HOLD & read x", |app| {
        app.send_line("");
        app.wait_success();
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_a_session_of_its_own_goes() {
    need!("setsid");
    assert_cleaned_up("setsid $HOLD & read x", |_| {});
    assert_cleaned_up(
        "setsid sh -c 'trap \"\" HUP; $HOLD & wait' & read x",
        |app| {
            app.hang_up();
            assert!(!app.wait_exit().success());
        },
    );
}

#[test]
#[cfg(unix)]
fn the_grace_is_waited_out_only_when_needed() {
    use std::os::unix::process::ExitStatusExt;
    let polite = session!(puppet(&["say=ready", "hang"]).grace(std::time::Duration::MAX));
    polite.expect("ready");
    assert_eq!(polite.close().unwrap().signal(), Some(1));

    let slow = session!(
        sh("trap '\"$0\" lines=50000; exit 9' HUP; echo ready; while :; do :; done")
            .arg(env!("CARGO_BIN_EXE_puppet"))
            .grace(LONG)
    );
    slow.expect("ready");
    assert_eq!(slow.close().unwrap().code(), Some(9));

    let stubborn = session!(sh("trap '' HUP; echo ready; read x"));
    stubborn.expect("ready");
    assert_eq!(stubborn.close().unwrap().signal(), Some(9));
}

#[test]
fn closing_one_session_leaves_the_others_alone() {
    let kept = session!(puppet(&["greet"]));
    let closed = session!(puppet(&["hang"]));
    drop(closed);
    kept.expect("name? ");
    kept.send_line("tom");
    kept.expect("hello, tom!");
}

#[test]
fn a_half_typed_line_is_not_submitted() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("line");
    let save = format!("save={}", file.display());
    #[cfg(unix)]
    let spec = sh("trap '' HUP; exec \"$@\"").args([
        "sh",
        env!("CARGO_BIN_EXE_puppet"),
        "say=ready",
        &save,
    ]);
    #[cfg(windows)]
    let spec = puppet(&["say=ready", &save]);
    let app = session!(spec);
    app.expect("ready");
    app.send("rm -rf");
    app.expect("rm -rf");
    drop(app);
    assert_eq!(std::fs::read_to_string(file).unwrap_or_default(), "");
}

#[test]
#[cfg(unix)]
fn signals_that_the_test_ignores_or_blocks_still_reach_the_child() {
    require_pty!();
    need!("perl");
    if !is_rerun() {
        let inner = rerun();
        let mut deaf = std::process::Command::new("perl");
        let script = "use POSIX; $SIG{$_} = 'IGNORE' for qw(INT HUP CHLD WINCH); \
            sigprocmask(SIG_BLOCK, POSIX::SigSet->new(2, 28)); exec @ARGV";
        deaf.args(["-e", script])
            .arg(inner.get_program())
            .args(inner.get_args());
        outcome(deaf.env("RERUN", "1"), true);
        return;
    }
    let app = session!(sh(
        "trap 'stty size; echo shown' WINCH; echo ready; while :; do :; done"
    ));
    app.expect("ready");
    app.resize(50, 10);
    // macOS's shell discards a Ctrl-C that comes while `stty` is exiting.
    app.expect("10 50\nshown");
    app.send_ctrl_c();
    assert!(!app.wait_exit().success());
}

#[test]
fn a_killed_test_process_leaves_no_child() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&[&std::env::var("HOLD").unwrap(), "hang"]));
        app.wait_success();
        return;
    }
    let line = Lifeline::new();
    let mut test = rerun()
        .env("HOLD", line.step())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let holder = line.holder();
    test.kill().unwrap();
    test.wait().unwrap();
    holder.assert_gone();
}

#[test]
#[cfg(unix)]
fn a_job_that_keeps_forking_and_exiting_goes() {
    need!("perl");
    // It tires in the end, so that a failure leaves nothing behind for long.
    let script = r#"
        use Socket;
        my ($port, $regroup) = @ARGV;
        socket(LINE, PF_INET, SOCK_STREAM, 0);
        connect(LINE, pack_sockaddr_in($port, inet_aton("127.0.0.1"))) or die;
        $SIG{HUP} = "IGNORE";
        setpgrp;
        for my $hop (1..3000) {
            POSIX::_exit(0) if fork;
            setpgrp if $regroup;
            syswrite(STDOUT, "ready") if $hop == 5;
        }
        sleep 20"#;
    for round in 0..10 {
        let line = Lifeline::new();
        let port = line.step().rsplit(':').next().unwrap().to_owned();
        let app = session!(
            sh("perl -MPOSIX -e \"$@\" & read x")
                .args(["sh", script, &port, ["0", "1"][round % 2]])
                .grace(std::time::Duration::ZERO)
        );
        app.expect("ready");
        let holder = line.holder();
        app.close().unwrap();
        holder.assert_gone();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_orphan_in_a_descendants_session_goes() {
    need!("setsid");
    let orphan = "(trap \"\" HUP; $HOLD &)";
    assert_cleaned_up(
        &format!("setsid sh -c '{orphan}; exec sleep 60' & read x"),
        |_| {},
    );
}

#[test]
#[cfg(unix)]
fn last_words_outlast_the_shell_that_ran_the_program() {
    // The program says them only once the shell is gone.
    let goodbye = "trap '' HUP; while kill -0 $PPID 2>&-; do :; done; sleep 0.6; echo saved; exit";
    let program = "trap \"$0\" HUP; echo ready; while :; do :; done";
    let spec = sh("sh -c \"$0\" \"$1\"; true").args([program, goodbye]);
    let app = session!(spec.grace(LONG));
    app.expect("ready");
    app.hang_up();
    app.expect("saved");
    assert!(!app.wait_exit().success());
}

/// Closes one session and drops another, each with a job that ignores hang-up, while `blind`'s
/// result hides the process table.
#[cfg(target_os = "linux")]
fn clean_up_blindly<T>(blind: impl FnOnce() -> T) {
    let line = Lifeline::new();
    let job = || {
        let script = format!(
            "trap '' HUP; \"$0\" {} say=ready hang & read x",
            line.step()
        );
        let app = expectty::Session::spawn(sh(&script).arg(env!("CARGO_BIN_EXE_puppet"))).unwrap();
        app.expect("ready");
        (app, line.holder())
    };
    let (closed, first) = job();
    let (dropped, second) = job();
    let hidden = blind();
    let words = "could not list the child's descendants, so some may still run";
    crate::support::fails(closed.close(), expectty::ErrorKind::Io, words);
    drop(hidden);
    first.assert_gone();
    drop(dropped);
    second.assert_gone();
}

#[test]
#[cfg(target_os = "linux")]
fn cleanup_with_no_free_descriptor_ends_the_childs_group_and_fails() {
    require_pty!();
    if is_rerun() {
        clean_up_blindly(|| {
            std::iter::from_fn(|| std::fs::File::open("Cargo.toml").ok()).collect::<Vec<_>>()
        });
        return;
    }
    let inner = rerun();
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -n 64; exec \"$@\"", "sh"])
        .arg(inner.get_program())
        .args(inner.get_args());
    let printed = outcome(limited.env("RERUN", "1"), true);
    assert!(!printed.contains("cleaning up"), "{printed}");
}

#[test]
#[cfg(target_os = "linux")]
fn drop_says_so_when_there_is_no_proc() {
    require_pty!();
    if is_rerun() {
        clean_up_blindly(|| ());
    } else if let Some(mut test) = crate::skips::with_own_mounts("mount -t tmpfs none /proc") {
        let printed = outcome(&mut test, true);
        let warnings: Vec<_> = printed
            .lines()
            .filter(|line| line.starts_with("expectty: cleaning up pid "))
            .collect();
        assert!(
            matches!(warnings[..], [warning] if warning.ends_with("/proc is not mounted for this process")),
            "{printed}"
        );
    }
}

#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn another_users_process_ends_when_the_terminal_closes() {
    require_pty!();
    // SAFETY: it takes no pointers.
    if unsafe { libc::geteuid() } != 0 {
        let notice = b"\nSKIPPED: only root can start another user's process\n";
        return std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    } else if reran_alone() {
        return;
    }
    let start = |script| {
        let app =
            expectty::Session::spawn(sh(script).grace(std::time::Duration::from_secs(20))).unwrap();
        app.expect("ready");
        app
    };
    let child = start("echo ready; exec cat");
    let descendant = start("trap '' HUP; echo ready; cat; true");
    let sleeper = start("echo ready; exec sleep 600");
    // From here on all are another user's.
    // SAFETY: it takes no pointers.
    assert_eq!(unsafe { libc::setuid(65534) }, 0);
    child.close().unwrap();
    assert!(descendant.close().unwrap().success());
    // It does not read, so only the kernel's own hang-up can end it.
    if cfg!(target_os = "linux") {
        let signal = std::os::unix::process::ExitStatusExt::signal(&sleeper.close().unwrap());
        assert_eq!(signal, Some(libc::SIGHUP));
    }
}
