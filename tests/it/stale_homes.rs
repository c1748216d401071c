//! The homes of tests that ended without Drop. Each test plays its parts in new processes, whose
//! temporary folder is its own.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::{env, fs, io, thread};

use expectty::{Session, child, require_pty, run};
use tempfile::TempDir;

use crate::support::{outcome, puppet, rerun};

/// Plays the part that this process was started for, and tells whether there was one.
fn played_a_part() -> bool {
    let Ok(part) = env::var("PART") else {
        return false;
    };
    let chosen = || env::temp_dir().join("chosen");
    match &*part {
        "start" => drop(run(puppet(&[]).isolated(true)).unwrap()),
        "start in a chosen home" => drop(run(puppet(&[]).isolated_in(chosen())).unwrap()),
        "start many" => thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| (0..15).for_each(|_| start_and_check_the_home()));
            }
        }),
        _ => {
            let spec = match &*part {
                "own a home" => puppet(&["wait"]).isolated(true).file("a/b", "kept"),
                "own a chosen home" => puppet(&["wait"]).isolated_in(chosen()).file("a", ""),
                _ => child!(|| drop(io::stdin().lines().next())),
            };
            // Windows cannot remove a working directory, and the child may outlive this process.
            let _app = Session::spawn(spec.current_dir(".")).unwrap();
            // This goes past the harness's capture.
            io::stdout().write_all(b"started\n").unwrap();
            io::stdin().lines().next();
            process::exit(0);
        }
    }
    true
}

fn start_and_check_the_home() {
    let output = run(puppet(&["file=a"]).isolated(true).file("a", "kept")).unwrap();
    assert_eq!(output.stdout, b"kept");
}

struct Temp(TempDir);

impl Temp {
    /// On Unix a long path would make the crate use `/tmp` itself.
    fn new() -> Self {
        let mut builder = tempfile::Builder::new();
        let dir = if cfg!(unix) {
            builder.prefix("").tempdir_in("/tmp")
        } else {
            builder.tempdir()
        };
        Self(dir.unwrap())
    }

    fn command(&self, part: &str) -> Command {
        let mut command = rerun();
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.0.path())));
        command.env("PART", part);
        command
    }

    fn play(&self, part: &str) {
        outcome(&mut self.command(part), true);
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    /// Starts a test that keeps its session until it is ended.
    fn owner(&self, part: &str) -> Owner {
        let before = self.entries();
        let mut command = self.command(part);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("started")));
        let folder = self.entries().into_iter().find(|it| !before.contains(it));
        let folder = folder.unwrap();
        Owner { process, folder }
    }

    fn stale_folder(&self) -> PathBuf {
        self.owner("own a home").kill()
    }
}

struct Owner {
    process: Child,
    /// What its start has added to the temporary folder.
    folder: PathBuf,
}

impl Owner {
    fn kill(mut self) -> PathBuf {
        self.process.kill().unwrap();
        self.exit()
    }

    /// Closes its input, at which it calls `process::exit`.
    fn exit(mut self) -> PathBuf {
        self.process.wait().unwrap();
        assert!(self.folder.exists());
        self.folder
    }
}

fn kept_in(folder: &Path) -> String {
    fs::read_to_string(folder.join("home/a/b")).unwrap()
}

#[test]
fn the_next_start_removes_a_dead_tests_home_and_spares_a_live_one() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let live = temp.owner("own a home");
    for end in [Owner::kill, Owner::exit] {
        end(temp.owner("own a home"));
        temp.play("start");
        assert_eq!(temp.entries(), [&*live.folder]);
        assert_eq!(kept_in(&live.folder), "kept");
    }
    live.exit();
}

#[test]
fn a_chosen_home_stays_and_a_start_in_one_removes_the_stale() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let chosen = temp.owner("own a chosen home").kill();
    temp.stale_folder();
    temp.play("start in a chosen home");
    assert_eq!(temp.entries(), [&*chosen]);
    assert!(chosen.join("a").exists());
}

#[test]
fn the_folder_of_a_function_goes_too() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    temp.owner("own a function").kill();
    temp.play("start");
    assert_eq!(temp.entries(), [] as [PathBuf; 0]);
}

#[test]
fn what_a_dying_child_makes_again_goes_at_a_later_start() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let folder = temp.stale_folder();
    temp.play("start");
    assert!(!folder.exists());
    fs::create_dir_all(folder.join("home/.cache/app")).unwrap();
    temp.play("start");
    assert!(!folder.exists());
}

#[test]
fn a_look_alike_is_left_alone() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let folder = temp.stale_folder();
    let name = folder.file_name().unwrap().to_str().unwrap();
    let (start, last) = name.split_at(name.len() - 1);
    for other in [
        format!("{start}{}", if last == "0" { 1 } else { 0 }),
        // A version that takes no lock may be using this one.
        name.replace('_', "0"),
        format!("{name}.bak"),
    ] {
        fs::create_dir_all(folder.with_file_name(other).join("home")).unwrap();
    }
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "a file with the very name").unwrap();
    let before = temp.entries();
    temp.play("start");
    assert_eq!(temp.entries(), before);
}

#[test]
#[cfg(unix)]
fn links_are_not_followed_and_read_only_folders_go() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let precious = tempfile::tempdir().unwrap();
    fs::write(precious.path().join("file"), "").unwrap();
    let folder = temp.stale_folder();
    symlink(&precious, folder.join("home/a/link")).unwrap();
    fs::set_permissions(folder.join("home/a"), PermissionsExt::from_mode(0o500)).unwrap();
    temp.play("start");
    assert!(!folder.exists());

    symlink(&precious, &folder).unwrap();
    temp.play("start");
    assert!(folder.is_symlink());
    assert!(precious.path().join("file").exists());
}

#[test]
#[cfg(unix)]
fn another_users_stale_home_is_left_alone() {
    use std::os::unix::fs::{MetadataExt, chown};
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    let folder = temp.stale_folder();
    // Only root can give a folder away, and nobody else could enter another's.
    if chown(&folder, Some(folder.metadata().unwrap().uid() + 1), None).is_ok() {
        temp.play("start");
        assert_eq!(kept_in(&folder), "kept");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_mount_a_pid_namespace_and_another_host_name_each_spare_a_home() {
    require_pty!();
    need!("hostname");
    if played_a_part() {
        return;
    }
    let unshare = || {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "--uts", "--pid", "--fork"]);
        unshare.args(["--mount-proc", "sh", "-ec"]);
        unshare
    };
    if !unshare().arg("").status().is_ok_and(|it| it.success()) {
        return crate::installed::skip_aloud("this host allows no namespaces");
    }
    let temp = Temp::new();
    let start_after = |script: &str| {
        let start = temp.command("start");
        let mut inside = unshare();
        inside.args([&format!("{script}; exec \"$@\""), "sh"]);
        inside.arg(start.get_program()).args(start.get_args());
        inside.envs(start.get_envs().filter_map(|(name, it)| Some((name, it?))));
        outcome(&mut inside, true);
    };
    let owner = temp.owner("own a home");
    start_after("true");
    assert_eq!(kept_in(&owner.folder), "kept");

    let folder = owner.kill();
    start_after("hostname elsewhere");
    assert_eq!(kept_in(&folder), "kept");

    let precious = tempfile::tempdir().unwrap();
    fs::write(precious.path().join("file"), "").unwrap();
    start_after(&format!(
        "mount --bind {:?} {folder:?}/home/a",
        precious.path()
    ));
    assert!(precious.path().join("file").exists());

    start_after("true");
    assert!(!folder.exists());
}

#[test]
fn processes_that_start_and_sweep_at_once_keep_their_homes() {
    require_pty!();
    if played_a_part() {
        return;
    }
    let temp = Temp::new();
    for owner in [(); 3].map(|()| temp.owner("own a home")) {
        owner.kill();
    }
    thread::scope(|scope| {
        for _ in 0..3 {
            let mut command = temp.command("start many");
            scope.spawn(move || outcome(&mut command, true));
        }
    });
    assert_eq!(temp.entries(), [] as [PathBuf; 0]);
}
