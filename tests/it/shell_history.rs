//! The user's shell history. Each test runs again in a process whose home is a temporary folder.

use std::path::{Path, PathBuf};
use std::{env, fs};

use expectty::{Spec, require_pty, run};

use crate::support::{is_rerun, outcome, puppet, rerun};

/// Gives the home in the new process, and `None` in the one that has waited for it.
fn temporary_home(exports_history: bool) -> Option<PathBuf> {
    if is_rerun() {
        let home = env::var_os("TEMPORARY_HOME").unwrap();
        assert_eq!(env::var_os("HOME").unwrap(), home);
        return Some(home.into());
    }
    let home = tempfile::tempdir().unwrap();
    let mut rerun = rerun();
    rerun.env("HOME", home.path());
    rerun.env("TEMPORARY_HOME", home.path());
    for name in ["HISTFILE", "HISTSIZE", "HISTFILESIZE"] {
        rerun.env_remove(name);
    }
    if exports_history {
        rerun.env("HISTFILE", home.path().join("exported"));
    }
    outcome(&mut rerun, true);
    None
}

/// Whether a short visit to bash changes a long history in this file.
#[cfg(unix)]
fn changes(file: &Path, settings: impl FnOnce(Spec) -> Spec) -> bool {
    let history: String = (0..2000).map(|line| format!("echo {line}\n")).collect();
    fs::write(file, &history).unwrap();
    let spec = settings(Spec::new("bash").args(["--norc", "--noprofile", "-i"]));
    let bash = expectty::Session::spawn(spec.env("PS1", "sh> ")).unwrap();
    bash.expect("sh> ");
    bash.send_line("exit");
    bash.wait_success();
    fs::read_to_string(file).unwrap() != history
}

#[test]
#[cfg(unix)]
fn bash_leaves_the_users_history_alone_unless_the_spec_names_the_file() {
    require_pty!();
    need!("bash");
    let Some(home) = temporary_home(false) else {
        return;
    };
    let file = home.join(".bash_history");
    assert!(!changes(&file, |spec| spec));
    assert!(!changes(&file, |spec| spec.env("HOME", home.join("."))));
    assert!(!changes(&file, |spec| spec.env_clear().env("HOME", &home)));
    assert!(!changes(&file, |it| it.isolated(true).env("HOME", &home)));
    assert!(!changes(&file, |spec| spec.configure(|_| {})));

    assert!(changes(&file, |spec| spec.env_remove("HISTFILE")));
    assert!(changes(&file, |spec| spec.env("HISTFILE", &file)));
    let named = file.clone();
    assert!(changes(&file, |spec| {
        spec.configure(move |command| _ = command.env("HISTFILE", &named))
    }));
}

#[test]
#[cfg(unix)]
fn bash_leaves_an_exported_history_alone_and_keeps_one_in_another_home() {
    require_pty!();
    need!("bash");
    let Some(home) = temporary_home(true) else {
        return;
    };
    let other = tempfile::tempdir().unwrap();
    let elsewhere = |spec: Spec| spec.env("HOME", other.path());
    assert!(!changes(&home.join("exported"), |spec| spec));
    assert!(!changes(&home.join("exported"), elsewhere));
    let its_own = other.path().join(".bash_history");
    assert!(changes(&its_own, elsewhere));
    assert!(changes(&its_own, |spec| spec.isolated_in(&other)));
}

/// Without `HOME` bash would find the real home, so these cases are not tried on it.
#[test]
fn the_variable_is_empty_without_a_home_too_but_not_after_env_clear() {
    require_pty!();
    let Some(home) = temporary_home(true) else {
        return;
    };
    let value = |spec: Spec| String::from_utf8(run(spec).unwrap().stdout).unwrap();
    let spec = || puppet(&["env=HISTFILE"]);
    let other: &Path = &home.join("other");
    fs::create_dir(other).unwrap();
    for (spec, wanted) in [
        (spec(), "<>"),
        (spec().env_remove("HOME"), "<>"),
        (spec().isolated(true).env_remove("HOME"), "<>"),
        (spec().env("HOME", other), "unset"),
        (spec().isolated(true), "unset"),
        (spec().env_clear(), "unset"),
    ] {
        let what = format!("{spec:?}");
        assert_eq!(value(spec), format!("HISTFILE is {wanted}\n"), "{what}");
    }
}
