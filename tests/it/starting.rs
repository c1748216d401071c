use std::process::Command;
use std::time::Duration;

use expectty::{ErrorKind, Session, Spec, line, re, require_pty, session};

use crate::support::{fails, is_rerun, outcome, puppet, rerun};

#[test]
fn the_child_is_on_a_terminal() {
    session!(puppet(&["ttys"])).expect("ttys (true, true, true)");
}

#[test]
fn arguments_arrive_intact() {
    let args = [
        "two words",
        "a \"quote\"",
        "slash\\",
        "dir with space\\",
        "",
        "%PATH%",
        "é日本",
    ];
    let app = session!(puppet(&["args"]).args(args));
    app.wait_success();
    assert_eq!(
        app.text(),
        args.map(|arg| format!("arg <{arg}>\n")).concat()
    );
}

#[test]
fn the_last_setting_of_a_variable_wins() {
    let spec =
        puppet(&["env=Ab", "env=GONE", "env=TERM"]).envs([("Ab", "1"), ("GONE", "x"), ("Ab", "2")]);
    let app = session!(spec.env("AB", "3").env_remove("GONE"));
    app.expect(if cfg!(windows) {
        "Ab is <3>"
    } else {
        "Ab is <2>"
    });
    app.expect("GONE is unset");
    app.expect("TERM is <xterm-256color>");
}

#[test]
fn the_outer_terminal_is_hidden_unless_the_spec_names_it() {
    require_pty!();
    if !is_rerun() {
        outcome(
            rerun().envs([
                ("COLUMNS", "7"),
                ("TMUX", "x"),
                ("LINES", "3"),
                ("MINE", "y"),
            ]),
            true,
        );
        return;
    }
    let script = [
        "env=COLUMNS",
        "env=TMUX",
        "env=LINES",
        "env=MINE",
        "env=TERM",
    ];
    let app = session!(puppet(&script).env("LINES", "9").env("TERM", "dumb"));
    app.wait_success();
    assert_eq!(
        app.text(),
        "COLUMNS is unset\nTMUX is unset\nLINES is <9>\nMINE is <y>\nTERM is <dumb>\n"
    );
}

#[test]
#[cfg_attr(wine, ignore = "Wine adds variables of its own")]
#[cfg_attr(target_os = "macos", ignore = "macOS adds a variable of its own")]
fn after_env_clear_the_child_gets_exactly_what_is_listed() {
    let app = session!(
        puppet(&["names"])
            .env("EARLY", "1")
            .env_clear()
            .env("ONLY", "1")
    );
    app.wait_success();
    assert_eq!(app.text(), "name \"ONLY\"\n");
}

#[test]
fn an_empty_environment_starts() {
    session!(puppet(&["env=TERM"]).env_clear()).expect("TERM is unset");
}

#[test]
fn the_child_starts_in_the_tests_directory_or_the_one_given() {
    let dir = tempfile::tempdir().unwrap();
    let here = std::env::current_dir().unwrap();
    for (spec, wanted) in [
        (puppet(&["cwd"]), &*here),
        (puppet(&["cwd"]).current_dir(&dir), dir.path()),
    ] {
        let found = session!(spec.size(500, 10)).expect(re("cwd <(.*)>"));
        assert_eq!(
            std::fs::canonicalize(found.get(1).unwrap()).unwrap(),
            wanted.canonicalize().unwrap()
        );
    }
}

#[test]
fn a_command_converts_in_all_three_forms() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_puppet"));
    session!(command.arg("env=A").env("A", "1")).expect("A is <1>");
    session!(&command).expect("A is <1>");
    session!(command).expect("A is <1>");
}

#[test]
fn bad_settings_are_named() {
    let spawn = Session::spawn;
    fails(
        spawn(Spec::new("no-such-program")),
        ErrorKind::Spawn,
        "\"no-such-program\": it is not on PATH",
    );
    fails(
        spawn(Spec::new("sh -i")),
        ErrorKind::Spawn,
        "not split into words",
    );
    fails(
        spawn(Spec::new("./no/such")),
        ErrorKind::Spawn,
        "\"./no/such\": there is no such file",
    );
    fails(
        spawn(puppet(&[]).current_dir("no-such-dir")),
        ErrorKind::Spawn,
        "\"no-such-dir\" does not exist",
    );
    fails(spawn(puppet(&[]).size(0, 24)), ErrorKind::Invalid, "0x24");
    fails(
        spawn(puppet(&[]).size(80, 2001)),
        ErrorKind::Invalid,
        "from 1 to 2000",
    );
    fails(
        spawn(puppet(&[]).history(0)),
        ErrorKind::Invalid,
        "Spec::history",
    );
    fails(spawn(puppet(&["a\0b"])), ErrorKind::Invalid, "NUL");
    fails(
        spawn(puppet(&[]).env("A=B", "c")),
        ErrorKind::Invalid,
        "\"A=B\"",
    );
}

#[test]
#[should_panic(expected = "could not start \"no-such-program\"")]
fn a_missing_program_is_never_a_skip() {
    session!(Spec::new("no-such-program"));
}

#[test]
#[cfg(unix)]
fn a_file_that_cannot_run_is_explained() {
    use std::os::unix::fs::PermissionsExt;
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    for (name, text, mode, words) in [
        ("plain", "#!/bin/sh\n", 0o644, "is not executable"),
        (
            "lost",
            "#!/no/such/shell\n",
            0o755,
            "names \"/no/such/shell\", and there is no such file",
        ),
        ("crlf", "#!/bin/sh\r\n", 0o755, "CRLF line ends"),
    ] {
        let file = dir.path().join(name);
        std::fs::write(&file, text).unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
        fails(Session::spawn(Spec::new(file)), ErrorKind::Spawn, words);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_script_that_is_still_open_for_writing_is_waited_for() {
    use std::os::unix::fs::OpenOptionsExt;
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("script");
    let mut options = std::fs::File::options();
    let mut file = options
        .create(true)
        .write(true)
        .mode(0o755)
        .open(&path)
        .unwrap();
    std::io::Write::write_all(&mut file, b"#!/bin/sh\necho started\n").unwrap();
    fails(
        Session::spawn(Spec::new(&path)),
        ErrorKind::Spawn,
        "still open for writing",
    );

    // Each try writes a byte to a socket, and the file is closed only after the second.
    let (tries, counter) = std::os::unix::net::UnixStream::pair().unwrap();
    let spec = Spec::new(&path).configure(move |command| {
        let mut tries = tries.try_clone().unwrap();
        let count = move || std::io::Write::write_all(&mut tries, b".");
        #[allow(unsafe_code)]
        // SAFETY: a write to a socket is async-signal-safe.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(command, count)
        };
    });
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = std::io::Read::read_exact(&mut &counter, &mut [0; 2]);
            drop(file);
        });
        session!(spec).expect("started");
    });
}

#[test]
#[cfg(unix)]
fn the_terminal_has_the_name_size_and_echo_asked_for() {
    let app = session!(
        crate::support::sh("tty; stty size; read x; echo got $x")
            .size(91, 17)
            .echo(false)
    );
    app.expect(line("17 91"));
    app.send_line("quiet");
    app.wait_success();
    assert_eq!(
        app.text(),
        format!("{}\n17 91\ngot quiet\n", app.tty_name().display())
    );
}

#[test]
#[cfg(windows)]
fn cmd_holds_a_dialogue() {
    let cmd = session!(Spec::new("cmd.exe").arg("/d"));
    cmd.expect(">");
    cmd.enter("set /a 6*7");
    cmd.expect("42");
    cmd.expect(">");
    cmd.send_line("exit 3");
    assert_eq!(cmd.wait_exit().code(), Some(3));
}

#[test]
fn the_largest_settings_work() {
    let app = session!(
        puppet(&["greet"])
            .timeout(Duration::MAX)
            .grace(Duration::MAX)
            .history(usize::MAX)
    );
    app.expect("name? ");
    app.send_line("tom");
    app.within(Duration::MAX).expect(line("hello, tom!"));
    app.wait_success();
}

#[test]
fn the_timeout_scale_multiplies_every_timeout() {
    require_pty!();
    if !is_rerun() {
        outcome(rerun().env("EXPECTTY_TIMEOUT_SCALE", "2.5"), true);
        return;
    }
    let app = session!(puppet(&["hang"]).timeout(Duration::from_millis(20)));
    fails(app.try_expect("x"), ErrorKind::Timeout, "within 50ms");
    fails(
        app.within(Duration::from_millis(4)).try_wait_exit(),
        ErrorKind::Timeout,
        "within 10ms",
    );
}

#[test]
fn a_bad_timeout_scale_is_an_error() {
    if is_rerun() {
        fails(
            Session::spawn(puppet(&[])),
            ErrorKind::Invalid,
            "EXPECTTY_TIMEOUT_SCALE is",
        );
        return;
    }
    for scale in ["fast", "0", "-1", "NaN", "inf"] {
        outcome(rerun().env("EXPECTTY_TIMEOUT_SCALE", scale), true);
    }
}
