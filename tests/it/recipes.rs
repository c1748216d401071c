//! The manual's recipes that need no call of their own, on real programs.

use std::{env, fs};

use expectty::{ErrorKind, Key, Spec, line, re, session};

use crate::installed::new_shell;
use crate::support::{BRIEF, fails, sh};

#[test]
fn ctrl_c_ends_a_shells_command_and_ask_gives_its_status() {
    need!("bash");
    let bash = session!(new_shell("bash").lockstep(true));
    bash.enter("tail -f /dev/null");
    bash.wait_foreground("tail");
    bash.send_ctrl_c();
    assert_eq!(bash.ask("echo $?", "sh> "), "130\n");
}

#[test]
fn ctrl_z_stops_a_pager_and_sigcont_brings_it_back() {
    need!("less");
    let spec = Spec::new("less").arg("notes").isolated(true);
    let less = session!(spec.file("notes", "first row\n"));
    less.expect_screen("first row");
    less.press(Key::Ctrl('z'));
    assert!(!less.screen().contains("first row"));
    less.signal(libc::SIGCONT);
    less.expect_screen("first row");
}

#[test]
fn a_repls_history_survives_a_restart_in_the_same_home() {
    need!("python3");
    let home = tempfile::tempdir().unwrap();
    let spec = Spec::new("python3").isolated_in(&home).lockstep(true);
    let first = session!(&spec);
    first.enter("6 * 7");
    first.send_ctrl_d();
    first.wait_success();
    for (spec, is_recalled) in [(spec.clone(), true), (spec.isolated(true), false)] {
        let second = session!(spec);
        second.press(Key::Up);
        assert_eq!(second.screen().contains("6 * 7"), is_recalled);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn gpg_asks_for_its_passphrase_on_the_terminal() {
    need!("gpg");
    need!("pinentry-curses");
    let script = "export GPG_TTY=$(tty); echo hello | gpg --symmetric >note.gpg";
    let gpg = session!(crate::installed::system("sh").args(["-c", script]));
    gpg.expect_screen("Enter passphrase");
    gpg.send_secret("Kq7 vZx3 Wm42!");
    gpg.expect_screen("re-enter");
    gpg.send_secret("Kq7 vZx3 Wm42!");
    assert!(gpg.within(crate::support::LONG).wait_exit().success());
    assert!(fs::metadata(gpg.home().join("note.gpg")).unwrap().len() > 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_continuous_profile_survives_drop() {
    need!("rustc");
    expectty::require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let source = r#"fn main() { println!("ready"); std::io::stdin().lines().count(); }"#;
    let rustc = Spec::new("rustc").isolated_in(&dir).file("app.rs", source);
    let flags = "app.rs -C instrument-coverage -C llvm-args=-runtime-counter-relocation";
    let built = expectty::run(rustc.args(flags.split(' ')).timeout(crate::support::LONG)).unwrap();
    let said = String::from_utf8_lossy(&built.stdout);
    if said.contains("profiler_builtins") {
        return crate::installed::skip_aloud("this rustc has no profiler");
    }
    assert!(built.status.success(), "{said}");
    for (pattern, is_saved) in [("plain", false), ("continuous%c", true)] {
        let app = Spec::new(dir.path().join("app")).isolated(true);
        session!(app.env("LLVM_PROFILE_FILE", dir.path().join(pattern))).expect("ready");
        let profile = fs::read(dir.path().join(pattern.trim_end_matches("%c")));
        assert_eq!(
            profile.is_ok_and(|it| !it.is_empty()),
            is_saved,
            "{pattern}"
        );
    }
}

#[test]
fn a_program_ends_when_its_terminal_is_gone_or_is_shown_not_to() {
    let start = |each_line: &str| {
        let script = format!("trap '' HUP; {each_line}; do echo added; done; echo saved >notes");
        let app = expectty::Session::spawn(sh(&script).isolated(true)).unwrap();
        app.enter("add apple");
        app.expect("added");
        app.close_terminal();
        app
    };
    expectty::require_pty!();
    let app = start("while read line");
    app.wait_success();
    assert!(app.home().join("notes").exists());

    let spinning = start("while read line || true");
    let waited = spinning.within(BRIEF).try_wait_success();
    fails(waited, ErrorKind::Timeout, "it did not exit");
}

#[test]
fn a_stand_in_on_the_path_takes_the_place_of_a_real_program() {
    use std::os::unix::fs::PermissionsExt;
    // `uname` is on every system, and is harmless if the real one runs.
    let uname = "#!/bin/sh\necho \"$@\" >~/calls\necho 'Connection refused'\nexit 255\n";
    let spec = sh("uname -s -r || echo deploy failed").isolated(true);
    let app = session!(spec.file("bin/uname", uname).prepare(|home, spec| {
        fs::set_permissions(home.join("bin/uname"), fs::Permissions::from_mode(0o755)).unwrap();
        let path = env::var("PATH").unwrap();
        spec.env("PATH", format!("{}/bin:{path}", home.display()))
    }));
    app.expect("Connection refused\ndeploy failed");
    let calls = fs::read_to_string(app.home().join("calls"));
    assert_eq!(calls.unwrap(), "-s -r\n");
}

#[test]
fn a_prepared_home_has_a_repository() {
    need!("git");
    expectty::require_pty!();
    let spec = sh("git status --short; echo $APP_CACHE").isolated(true);
    let app = session!(spec.file("project/notes", "apple\n").prepare(|home, spec| {
        let init = Spec::new("git").args(["init", "project"]).isolated_in(home);
        assert!(expectty::run(init).unwrap().status.success());
        spec.current_dir(home.join("project"))
            .env("APP_CACHE", home.join("cache"))
    }));
    app.expect(format!("?? notes\n{}/cache\n", app.home().display()));
}

#[test]
fn a_program_colours_the_terminal_but_not_a_pipe() {
    let grep = sh("echo apple | grep --color=auto app").env_remove("GREP_COLORS");
    let shown = session!(&grep);
    let piped = session!(grep.pipe_stdout());
    for app in [&shown, &piped] {
        app.wait_success();
    }
    assert!(shown.raw().contains("\x1b["));
    assert_eq!(piped.stdout().raw_bytes(), b"apple\n");
}

#[test]
fn text_in_another_encoding_goes_in_and_comes_out_as_bytes() {
    let cat = session!(Spec::new("cat").echo(false));
    cat.send_line(b"caf\xe9");
    cat.expect(line("caf\u{fffd}"));
    assert_eq!(cat.raw_bytes(), b"caf\xe9\r\n");
}

#[test]
fn the_text_after_the_last_match_is_what_precedes_the_end() {
    let app = session!(Spec::new("seq").arg("5000"));
    app.expect(line("2"));
    app.wait_success();
    let rest: String = (3..=5000).map(|number| format!("{number}\n")).collect();
    assert!(app.expect(re(r"\z")).before() == rest);
}
