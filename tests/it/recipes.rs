//! The manual's recipes that need no call of their own, on real programs.

use std::fs;

use expectty::{Key, Spec, line, re, require_pty, run, session};

use crate::installed::shell;
use crate::support::sh;

#[test]
fn ctrl_z_stops_a_job_under_a_shell_and_fg_brings_it_back() {
    need!("bash");
    need!("less");
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("notes"), "first row\n").unwrap();
    let bash = session!(shell("bash", home.path()).lockstep(true));
    bash.enter("less notes");
    bash.expect_screen("first row");
    bash.press(Key::Ctrl('z'));
    bash.expect("Stopped");
    assert!(!bash.screen().contains("first row"));
    bash.enter("fg");
    bash.expect_screen("first row");
}

#[test]
fn a_temporary_home_holds_the_programs_settings() {
    need!("git");
    require_pty!();
    let home = tempfile::tempdir().unwrap();
    let git = Spec::new("git")
        .env("HOME", home.path())
        .env_remove("XDG_CONFIG_HOME")
        .env_remove("GIT_CONFIG_GLOBAL");
    assert!(
        run(git.args(["config", "--global", "user.name", "tom"]))
            .unwrap()
            .status
            .success()
    );
    assert!(
        fs::read_to_string(home.path().join(".gitconfig"))
            .unwrap()
            .contains("tom")
    );
}

#[test]
fn a_program_colours_the_terminal_but_not_a_pipe() {
    let grep = sh("echo apple | grep --color=auto app").env_remove("GREP_COLORS");
    let (shown, piped) = (session!(&grep), session!(grep.pipe_stdout()));
    for app in [&shown, &piped] {
        app.wait_exit();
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
    app.wait_exit();
    let rest: String = (3..=5000).map(|number| format!("{number}\n")).collect();
    assert!(app.expect(re(r"\z")).before() == rest);
}
