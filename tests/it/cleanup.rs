use expectty::{require_pty, session};

#[cfg(unix)]
use crate::support::{LONG, outcome, sh};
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
        app.wait_exit();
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
            app.wait_exit();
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
    let (kept, closed) = (session!(puppet(&["greet"])), session!(puppet(&["hang"])));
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
        let (inner, mut deaf) = (rerun(), std::process::Command::new("perl"));
        let script = "use POSIX; $SIG{$_} = 'IGNORE' for qw(INT HUP CHLD WINCH); \
            sigprocmask(SIG_BLOCK, POSIX::SigSet->new(2, 28)); exec @ARGV";
        deaf.args(["-e", script])
            .arg(inner.get_program())
            .args(inner.get_args());
        outcome(deaf.env("RERUN", "1"), true);
        return;
    }
    let app = session!(sh(
        "trap 'stty size' WINCH; echo ready; while :; do :; done"
    ));
    app.expect("ready");
    app.resize(50, 10);
    app.expect("10 50");
    app.send_ctrl_c();
    assert!(!app.wait_exit().success());
}

#[test]
fn a_killed_test_process_leaves_no_child() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&[&std::env::var("HOLD").unwrap(), "hang"]));
        app.wait_exit();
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
