//! Running the programs of the system that the tests are on. `fixtures/apps` shares this file.

use std::env;
use std::path::Path;

use expectty::Spec;

/// Says past libtest's capture why a test does not run. In CI that is a failure.
#[track_caller]
pub(crate) fn skip_aloud(reason: &str) {
    assert!(env::var_os("CI").is_none(), "{reason}");
    let notice = format!("\nSKIPPED: {reason}\n");
    std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
}

/// Tells whether the program is on `PATH`, and says so if it is not.
#[track_caller]
pub(crate) fn has(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_there = env::split_paths(&path).any(|dir| dir.join(program).is_file());
    if !is_there {
        skip_aloud(&format!("{program} is not installed"));
    }
    is_there
}

/// Returns from a test whose system program is missing.
macro_rules! need {
    ($program:expr) => {
        if !$crate::installed::has($program) {
            return;
        }
    };
}

/// The program, in a home that the test prepares or that several starts share.
pub(crate) fn isolated(program: &str, home: &Path) -> Spec {
    system(program).isolated_in(home)
}

/// The program, kept from the user's settings and history.
pub(crate) fn system(program: &str) -> Spec {
    // Without this, macOS's bash opens with advice to change to zsh.
    let spec = Spec::new(program).env("BASH_SILENCE_DEPRECATION_WARNING", "1");
    // tmux would run its commands with the user's login shell, which may be `nologin`.
    let spec = spec.env("SHELL", "/bin/sh");
    // sqlite3 asks the system for the user's home.
    spec.env("SQLITE_HISTORY", "/dev/null").isolated(true)
}

/// [`new_shell`], in a home that the test prepares or that several starts share.
pub(crate) fn shell(name: &str, home: &Path) -> Spec {
    new_shell(name).isolated_in(home)
}

/// A shell whose prompt is `sh> `.
pub(crate) fn new_shell(name: &str) -> Spec {
    let fish = "function fish_prompt; echo -n 'sh> '; end; set fish_greeting";
    let args: &[&str] = match name {
        "bash" => &["--norc", "--noprofile", "-i"],
        "zsh" => &["-f", "-i"],
        "fish" => &["--no-config", "-C", fish],
        _ => &["-i"],
    };
    system(name).args(args).env("PS1", "sh> ")
}
