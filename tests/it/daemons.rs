//! What has left the terminal's process session, and what a test leaves when it ends without Drop.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::OnceLock;

use expectty::{Session, Spec, require_pty, session};

use crate::support::{Holder, LONG, Lifeline, is_rerun, rerun, rerun_of, sh};

/// Scripts that leave `$HOLD` running and ignoring the hang-up. They are ready once each parent that is to
/// end has ended.
const JOBS: [&str; 3] = [
    "trap '' HUP; echo ready; exec $HOLD",
    "set -m; (trap '' HUP; $HOLD) & echo ready; read x",
    "trap '' HUP; $HOLD & echo ready",
];
const DAEMONS: [&str; 4] = [
    "trap '' HUP; (setsid $HOLD &); echo ready; read x",
    "trap '' HUP; setsid sh -c '$HOLD &'; echo ready",
    "trap '' HUP; (setsid sh -c 'setsid sh -c \"$HOLD; true\"; true' &); echo ready; read x",
    "trap '' HUP; (env -i setsid $HOLD <&- >&- 2>&- &); echo ready; read x",
];

/// Only Linux is sure to have `setsid`, and to end daemons.
fn script(round: usize) -> &'static str {
    let all = [&JOBS[..], &DAEMONS[..]].concat();
    all[round
        % if cfg!(target_os = "linux") {
            all.len()
        } else {
            JOBS.len()
        }]
}

/// `$HOLD` holds the lifeline that `step` names, until the test lets go of it.
fn holding(script: &str, step: &str) -> Spec {
    let address = step.trim_start_matches("hold=");
    let hold = format!("{} fetch={address}", env!("CARGO_BIN_EXE_puppet"));
    sh(script).env("HOLD", hold)
}

fn start(script: &str, keeps_daemons: bool) -> (Session, Holder) {
    let line = Lifeline::new();
    let spec = holding(script, &line.step()).keep_daemons(keeps_daemons);
    let app = Session::spawn(spec).unwrap();
    app.expect("ready");
    (app, line.holder())
}

/// Starts one of the daemons or jobs, and checks that it goes with its session.
pub(crate) fn leave_a_process(round: usize) {
    let script = script(round);
    let (app, holder) = start(script, false);
    holder.assert_there();
    app.close().unwrap();
    holder.assert_gone();
}

#[test]
#[cfg(target_os = "linux")]
fn cleanup_ends_a_daemon_and_spares_the_neighbours() {
    require_pty!();
    for script in DAEMONS {
        let [before, (app, holder), after] = [(); 3].map(|()| start(script, false));
        app.close().unwrap();
        holder.assert_gone();
        for (neighbour, holder) in [before, after] {
            holder.assert_there();
            neighbour.kill();
            holder.assert_gone();
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn keep_daemons_spares_them_and_nothing_else() {
    require_pty!();
    for script in DAEMONS {
        let (app, holder) = start(script, true);
        app.close().unwrap();
        holder.assert_there();
    }
    for script in JOBS
        .into_iter()
        .chain(["trap '' HUP; setsid $HOLD & echo ready; read x"])
    {
        let (app, holder) = start(script, true);
        app.close().unwrap();
        holder.assert_gone();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_later_session_attaches_to_a_kept_server_and_does_not_end_it() {
    require_pty!();
    need!("tmux");
    let home = tempfile::tempdir().unwrap();
    let tmux = |args: &[&str]| {
        let spec = Spec::new("tmux").args(["-S", "socket"]).args(args);
        spec.isolated_in(home.path())
    };
    let succeeds = |spec| expectty::run(spec).unwrap().status.success();
    let server = tmux(&["new-session", "-d", "sleep", "60"]);
    assert!(succeeds(server.clone()) && !succeeds(tmux(&["has-session"])));
    assert!(succeeds(server.keep_daemons(true)));
    assert!(succeeds(tmux(&["has-session"])) && succeeds(tmux(&["has-session"])));
    assert!(succeeds(tmux(&["kill-server"])));
}

#[test]
#[cfg(target_os = "linux")]
fn a_busy_daemon_does_not_keep_the_child_from_being_idle() {
    need!("setsid");
    let app =
        session!(sh("(setsid sh -c 'while :; do :; done' &); echo ready; read x").lockstep(true));
    assert!(app.screen().contains("ready"));
}

/// The inner test: it holds a session in a `static`, and ends as its input says.
fn end_without_drop() {
    static APP: OnceLock<Session> = OnceLock::new();
    let [script, step] = ["SCRIPT", "STEP"].map(|name| std::env::var(name).unwrap());
    let spec = holding(&script, &step).grace(LONG);
    let spec = spec.isolated(std::env::var_os("ISOLATED").is_some());
    let app = APP.get_or_init(|| Session::spawn(spec).unwrap());
    app.expect("ready");
    if let Ok(typed) = std::env::var("TYPED") {
        app.send(&typed);
        app.expect(typed);
    }
    std::io::Write::write_all(&mut std::io::stdout(), b"\nstarted\n").unwrap();
    match std::io::stdin().lines().next().unwrap().unwrap().as_str() {
        "exit" => std::process::exit(0),
        "abort" => std::process::abort(),
        _ => {}
    }
}

fn start_inner_test(command: &mut std::process::Command) -> std::process::Child {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut test = command.process_group(0).spawn().unwrap();
    let mut lines = BufReader::new(test.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "started"));
    test
}

/// `how` is a word for the inner test, or a signal for its process group, as a terminal and nextest send.
#[allow(unsafe_code)]
fn end(mut test: std::process::Child, how: &str) {
    let group = test.id() as libc::pid_t;
    match how.parse() {
        // SAFETY: it takes no pointers, and the group is the unreaped inner test's own.
        Ok(signal) if group > 1 => assert_eq!(unsafe { libc::killpg(group, signal) }, 0),
        _ => std::io::Write::write_all(test.stdin.as_mut().unwrap(), format!("{how}\n").as_bytes())
            .unwrap(),
    }
    let _input = test.stdin.take();
    test.wait().unwrap();
}

/// Has an inner test run one of the scripts in a home of its own, and end in one of the ways.
pub(crate) fn end_a_test(round: usize) -> Holder {
    let script = script(round);
    let how = ["9", "15", "exit", "return", "abort"][round % 5];
    let line = Lifeline::new();
    let cores = tempfile::tempdir().unwrap();
    let mut command = rerun_of("daemons::a_test_that_ends_without_drop_leaves_no_process");
    command.envs([
        ("SCRIPT", script),
        ("STEP", &line.step()),
        ("ISOLATED", "1"),
    ]);
    let test = start_inner_test(command.current_dir(&cores));
    let holder = line.holder();
    holder.assert_there();
    end(test, how);
    holder
}

#[test]
fn a_test_that_ends_without_drop_leaves_no_process() {
    require_pty!();
    if is_rerun() {
        return end_without_drop();
    }
    let holders = Vec::from_iter((0..7).map(end_a_test));
    holders.into_iter().for_each(Holder::assert_gone);
    // This removes their homes.
    session!(sh("").isolated(true)).wait_success();
}

#[test]
fn the_child_of_a_killed_test_gets_the_hang_up_before_the_end_of_its_input() {
    require_pty!();
    need!("perl");
    if is_rerun() {
        return end_without_drop();
    }
    let line = Lifeline::new();
    let dir = tempfile::tempdir().unwrap();
    let editor = r#"$SIG{HUP} = sub { print "bye\n" x 1e4; mkdir "hung-up" if -t STDIN; exit };
        print "ready\n"; <STDIN>; mkdir "submitted""#;
    let mut command = rerun();
    command.env(
        "SCRIPT",
        format!("trap '' HUP; $HOLD & exec perl -e '{editor}'"),
    );
    command.env("STEP", line.step()).env("TYPED", "rm -rf");
    let test = start_inner_test(command.current_dir(dir.path()));
    let holder = line.holder();
    end(test, "9");
    holder.assert_gone();
    let made = std::fs::read_dir(dir.path()).unwrap();
    assert_eq!(
        Vec::from_iter(made.map(|it| it.unwrap().file_name())),
        ["hung-up"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_within_a_session_goes_with_all_that_it_started() {
    require_pty!();
    if is_rerun() {
        return end_without_drop();
    }
    for script in (0..7).map(script) {
        let line = Lifeline::new();
        let mut inner = rerun();
        inner.env("SCRIPT", script).env("STEP", line.step());
        let app = session!(Spec::from(inner));
        app.expect("started");
        let holder = line.holder();
        app.close().unwrap();
        holder.assert_gone();
    }
}

/// In a pid namespace of its own, the test can choose the next pid.
#[test]
#[cfg(target_os = "linux")]
fn a_stranger_with_a_pid_that_was_the_trees_is_never_signalled() {
    require_pty!();
    if !is_rerun() {
        let inner = rerun();
        let mut unshare = std::process::Command::new("unshare");
        let unshare = unshare.args(["--map-root-user", "--pid", "--fork", "--mount-proc"]);
        let mut probe = std::process::Command::new("unshare");
        probe.args(unshare.get_args());
        probe.args(["sh", "-c", "echo 99 >/proc/sys/kernel/ns_last_pid"]);
        if !probe.output().is_ok_and(|it| it.status.success()) {
            return crate::installed::skip_aloud("this user cannot choose pids");
        }
        unshare.arg(inner.get_program()).args(inner.get_args());
        crate::support::outcome(unshare.env("RERUN", "1"), true);
        return;
    }
    for script in ["exit", "trap '' HUP; setsid sleep 600 & exit"] {
        let app = session!(sh(script));
        app.wait_success();
        assert!(!std::fs::exists(format!("/proc/{}", app.pid())).unwrap());
        std::fs::write("/proc/sys/kernel/ns_last_pid", (app.pid() - 1).to_string()).unwrap();
        let mut stranger = std::process::Command::new("setsid");
        let stranger = stranger.args(["sh", "-c", "echo ready; read x; exit 3"]);
        let mut stranger = stranger
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(stranger.stdout.take().unwrap())
            .lines()
            .next();
        assert_eq!(stranger.id(), app.pid());
        app.signal(libc::SIGTERM);
        app.hang_up();
        app.kill();
        app.close().unwrap();
        assert_eq!(stranger.wait().unwrap().code(), Some(3));
    }
}
