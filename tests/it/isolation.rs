use std::fs;
use std::path::{Path, PathBuf};

use expectty::{ErrorKind, Pty, Session, Spec, re, require_pty, run, session};

#[cfg(unix)]
use crate::support::sh;
use crate::support::{fails, is_rerun, outcome, panic_message, puppet, rerun};

fn printed(spec: Spec) -> String {
    let output = run(spec.size(300, 40)).unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

/// The folder around the home goes too.
#[track_caller]
fn assert_gone(home: &Path) {
    assert!(home.is_absolute() && home.ends_with("home"), "{home:?}");
    let around = home.parent().unwrap();
    assert!(around.symlink_metadata().is_err(), "{around:?} is left");
}

fn directory_in(text: &str) -> PathBuf {
    let (_, rest) = text.split_once("cwd <").unwrap();
    rest.split_once('>').unwrap().0.into()
}

#[test]
fn each_start_has_a_new_home_with_the_files() {
    let spec = puppet(&["cwd", "file=.config/app/rc", "save=.config/app/rc"])
        .file(".config/app/rc", "old")
        .file("./.config/other/../app/rc", "theme=dark\n")
        .isolated(true);
    let mut homes = Vec::new();
    for _ in 0..2 {
        let app = session!(&spec);
        app.expect(format!("cwd <{}>", app.home().display()));
        app.expect("theme=dark");
        app.send_line("changed");
        app.wait_success();
        let saved = fs::read_to_string(app.home().join(".config/app/rc"));
        assert_eq!(saved.unwrap(), "changed");
        homes.push(app.home().to_owned());
    }
    assert_ne!(homes[0], homes[1]);
    homes.iter().for_each(|home| assert_gone(home));
}

#[test]
fn the_home_goes_however_the_child_was_started_and_ended() {
    require_pty!();
    let spec = puppet(&["cwd", "hang"]).isolated(true).file("a/b", "");
    assert_gone(&directory_in(&printed(puppet(&["cwd"]).isolated(true))));

    let app = Session::spawn(&spec).unwrap();
    let home = app.home().to_owned();
    let _view = app.raw();
    app.close().unwrap();
    assert_gone(&home);

    assert_gone(Path::new(&panic_message(|| {
        let app = Session::spawn(&spec).unwrap();
        panic!("{}", app.home().display());
    })));

    let mut pty = Pty::spawn(puppet(&["cwd"]).isolated(true)).unwrap();
    let home = directory_in(&std::io::read_to_string(&mut pty).unwrap());
    assert!(home.is_dir());
    drop(pty);
    assert_gone(&home);
}

#[test]
fn the_child_keeps_only_what_it_needs_and_the_spec_wins() {
    require_pty!();
    if !is_rerun() {
        let mut rerun = rerun();
        for name in ["CI", "NO_COLOR", "LC_ALL", "XDG_CONFIG_HOME", "EDITOR"] {
            rerun.env(name, "outer");
        }
        outcome(rerun.env("LLVM_PROFILE_FILE", "target/%p.profraw"), true);
        return;
    }
    let ask = |spec: fn(Spec) -> Spec, name: &str| {
        let script = ["cwd", &format!("env={name}")];
        let text = printed(spec(puppet(&script).isolated(true)));
        let home = directory_in(&text).display().to_string();
        let answer = text.lines().nth(1).unwrap().replace(&home, "~");
        answer[name.len()..].replace('\\', "/")
    };
    let profile = std::env::current_dir().unwrap().join("target/%p.profraw");
    let profile = format!(" is <{}>", profile.display()).replace('\\', "/");
    let on_windows = |wanted| if cfg!(windows) { wanted } else { " is unset" };
    for (name, wanted) in [
        ("CI", " is unset"),
        ("NO_COLOR", " is unset"),
        ("LC_ALL", " is unset"),
        ("EDITOR", " is unset"),
        ("HOME", " is <~>"),
        ("XDG_CONFIG_HOME", " is <~/.config>"),
        ("USERPROFILE", on_windows(" is <~>")),
        ("APPDATA", on_windows(" is <~/AppData/Roaming>")),
        ("TERM", " is <xterm-256color>"),
        ("TZ", " is <UTC>"),
        ("RUST_BACKTRACE", " is <0>"),
        ("LLVM_PROFILE_FILE", &profile),
    ] {
        assert_eq!(ask(|spec| spec, name), wanted, "{name}");
    }
    assert!(ask(|spec| spec, "LANG").ends_with(".UTF-8>"));
    assert_eq!(ask(|spec| spec.env("HOME", "own"), "HOME"), " is <own>");
    assert_eq!(ask(|spec| spec.env_remove("TZ"), "TZ"), " is unset");
    assert_eq!(ask(|spec| spec.isolated(false), "CI"), " is <outer>");
}

#[test]
fn env_clear_leaves_the_variables_that_point_into_the_home() {
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let spec = || puppet(&["env=HOME", "env=XDG_CONFIG_HOME", "env=TZ"]).size(300, 40);
    let variables = |spec: Spec| {
        let app = Session::spawn(spec).unwrap();
        app.wait_success();
        let home = app.home().display().to_string();
        let text = app.text().replace(&home, "~").replace('\\', "/");
        text.lines().collect::<Vec<_>>().join(", ")
    };
    for spec in [
        spec().isolated(true).env_clear(),
        spec().env_clear().isolated(true),
        spec().isolated_in(&dir).env_clear(),
    ] {
        assert_eq!(
            variables(spec.clone()),
            "HOME is <~>, XDG_CONFIG_HOME is <~/.config>, TZ is unset"
        );
        assert_eq!(
            variables(spec.env("HOME", "own").env_remove("XDG_CONFIG_HOME")),
            "HOME is <own>, XDG_CONFIG_HOME is unset, TZ is unset"
        );
    }
}

#[test]
fn a_chosen_home_stays_and_a_set_directory_wins() {
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let home = dir.path().join("not/yet");
    let app = session!(puppet(&["save=history"]).isolated_in(&home));
    assert_eq!(app.home(), home);
    app.send_line("first run");
    app.wait_success();
    drop(app);
    let again = puppet(&["file=history"]).isolated_in(&home);
    assert_eq!(printed(again).trim(), "first run");
    let elsewhere = puppet(&["file=history"]).isolated(true).current_dir(&home);
    assert_eq!(printed(elsewhere).trim(), "first run");
    assert!(home.join("history").is_file());
}

#[test]
fn a_relative_program_is_found_from_the_tests_directory() {
    require_pty!();
    let program = Path::new(env!("CARGO_BIN_EXE_puppet"));
    if !is_rerun() {
        outcome(rerun().current_dir(program.parent().unwrap()), true);
        return;
    }
    for spec in [Spec::new("./puppet"), Spec::new("puppet").env("PATH", ".")] {
        assert_gone(&directory_in(&printed(spec.arg("cwd").isolated(true))));
    }
    let missing = Session::spawn(Spec::new("./absent").isolated(true));
    fails(missing, ErrorKind::Spawn, "\"./absent\": there is no such");
}

#[test]
fn a_file_that_has_no_place_in_the_home_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let home = dir.path().join("home");
    let outside = dir.path().join("outside");
    let start = |path: &Path| Session::spawn(puppet(&[]).isolated_in(&home).file(path, "x"));
    for path in [&outside, Path::new("../outside"), Path::new("a/../../b")] {
        fails(start(path), ErrorKind::Invalid, "leaves the home");
    }
    fails(
        start(Path::new("a/..")),
        ErrorKind::Invalid,
        "names no file",
    );
    let homeless = Session::spawn(puppet(&[]).file("rc", ""));
    fails(homeless, ErrorKind::Invalid, "add isolated(true)");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);

    #[cfg(unix)]
    {
        fs::create_dir(&home).unwrap();
        std::os::unix::fs::symlink(&dir, home.join("up")).unwrap();
        std::os::unix::fs::symlink(&outside, home.join("dangling")).unwrap();
        for path in ["up/outside", "dangling"] {
            fails(start(Path::new(path)), ErrorKind::Invalid, "through a link");
        }
        assert!(!outside.exists());
    }
}

#[test]
fn a_session_that_is_not_isolated_has_no_home() {
    let app = session!(puppet(&[]));
    assert!(panic_message(|| app.home().to_owned()).contains("use Spec::isolated"));
}

#[test]
fn read_only_files_go_too() {
    let app = session!(puppet(&["hang"]).isolated(true).file("cache/file", ""));
    let home = app.home().to_owned();
    for path in [home.join("cache/file"), home.join("cache")] {
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    app.close().unwrap();
    assert_gone(&home);
}

#[test]
#[cfg(unix)]
fn links_are_not_followed_and_locked_folders_go() {
    use std::os::unix::fs::PermissionsExt;
    let precious = tempfile::tempdir().unwrap();
    fs::create_dir(precious.path().join("empty")).unwrap();
    fs::write(precious.path().join("file"), "kept").unwrap();
    fs::set_permissions(&precious, PermissionsExt::from_mode(0o755)).unwrap();
    for script in [
        "mkdir -p a/b && ln -s $P a/b/link && ln -s $P/file link && chmod 0 a/b a .",
        "cd .. && rmdir home && ln -s $P home && chmod 500 .",
        "cd .. && around=$PWD && cd / && rmdir $around/home $around && ln -s $P $around",
    ] {
        let app = session!(sh(script).env("P", precious.path()).isolated(true));
        app.wait_success();
        let home = app.home().to_owned();
        app.close().unwrap();
        assert_gone(&home);
        assert_eq!(fs::read_dir(&precious).unwrap().count(), 2, "{script}");
        let mode = precious.path().metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o755);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_mounted_in_the_home_is_left_alone() {
    use std::process::Command;
    require_pty!();
    if !is_rerun() {
        let unshare = || {
            let mut unshare = Command::new("unshare");
            unshare.args(["--map-root-user", "--mount"]);
            unshare
        };
        if !unshare().arg("true").status().is_ok_and(|it| it.success()) {
            return crate::installed::skip_aloud("this host allows no mount namespace");
        }
        let test = rerun();
        let temp = tempfile::tempdir_in("/tmp").unwrap();
        let mut inside = unshare();
        inside.arg(test.get_program()).args(test.get_args());
        outcome(inside.env("RERUN", "1").env("TMPDIR", temp.path()), true);
        return;
    }
    let precious = tempfile::tempdir().unwrap();
    fs::write(precious.path().join("file"), "kept").unwrap();
    let mount = sh("mkdir data && mount --bind $P data").env("P", precious.path());
    let app = session!(mount.isolated(true));
    app.wait_success();
    fails(app.close(), ErrorKind::Io, "a file system is mounted at");
    assert!(precious.path().join("file").exists());
}

#[test]
#[cfg(unix)]
fn the_home_outlasts_the_last_process() {
    // Were the home removed first, the job's last act would make it again.
    let job = "(trap 'sleep 0.1; mkdir -p ~/late; exit' HUP; echo ready; while :; do sleep 1; done) & wait";
    let app = session!(sh(job).isolated(true).grace(crate::support::LONG));
    app.expect("ready");
    let home = app.home().to_owned();
    drop(app);
    assert_gone(&home);
}

#[test]
#[cfg(unix)]
fn the_homes_path_is_as_long_whatever_the_temporary_folder() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&[]).isolated(true));
        assert_eq!(app.home().as_os_str().len(), 48);
        Session::spawn(Spec::new("absent").isolated(true).file("a", "")).unwrap_err();
        return;
    }
    for name in ["t", &"long".repeat(20)] {
        let temp = tempfile::Builder::new().prefix(name).tempdir_in("/tmp");
        let temp = temp.unwrap();
        outcome(rerun().env("TMPDIR", temp.path()), true);
        assert_eq!(fs::read_dir(&temp).unwrap().count(), 0);
    }
}

#[test]
fn the_report_names_what_was_inherited() {
    require_pty!();
    if !is_rerun() {
        let mut rerun = rerun();
        for name in ["FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "LC_ALL"] {
            rerun.env_remove(name);
        }
        let settings = [("CI", "true"), ("NO_COLOR", "\x1b"), ("LC_CTYPE", "C")];
        outcome(rerun.envs(settings).env("LANG", "en_GB.utf8"), true);
        return;
    }
    let line = |spec: Spec| {
        let app = Session::spawn(spec).unwrap();
        let report = app.try_expect(re("never")).unwrap_err().to_string();
        let mut lines = report.lines();
        lines.find_map(|line| line.strip_prefix("inherited ").map(str::to_owned))
    };
    let all = r"CI=true, NO_COLOR=\x1b, LC_CTYPE=C";
    assert_eq!(line(puppet(&[])).unwrap(), all);
    let chosen = puppet(&[]).env("CI", "true").env_remove("LC_CTYPE");
    assert_eq!(line(chosen).unwrap(), r"NO_COLOR=\x1b");
    let overruled = puppet(&[]).env("LC_ALL", "C").env_remove("NO_COLOR");
    assert_eq!(line(overruled).unwrap(), "CI=true");
    assert_eq!(line(puppet(&[]).isolated(true)), None);
    assert_eq!(line(puppet(&[]).env_clear()), None);
}
