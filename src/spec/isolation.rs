//! A home of the child's own, and an environment that is the same on every machine.

use std::env;
use std::ffi::OsString;
use std::panic::AssertUnwindSafe;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::base::Spec;
use super::parts::{HomeFile, Isolation, Opaque};

/// The test's variables that an isolated child keeps.
const KEPT: &str = "PATH RUST_BACKTRACE RUST_LIB_BACKTRACE RUSTUP_TOOLCHAIN";
#[cfg(unix)]
const KEPT_ON_THIS_SYSTEM: &str = "DYLD_FALLBACK_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH \
    DYLD_FRAMEWORK_PATH DYLD_LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD LOCALE_ARCHIVE NIX_LD \
    NIX_LD_LIBRARY_PATH QEMU_LD_PREFIX TERMINFO_DIRS TMPDIR";
#[cfg(windows)]
const KEPT_ON_THIS_SYSTEM: &str = "CommonProgramFiles CommonProgramFiles(x86) CommonProgramW6432 \
    ComSpec OS PATHEXT PROCESSOR_ARCHITECTURE ProgramData ProgramFiles ProgramFiles(x86) \
    ProgramW6432 SystemDrive SystemRoot windir";

/// Variables that name a folder of the home, as its parts.
type Folders = &'static [(&'static str, &'static [&'static str])];

const XDG_FOLDERS: Folders = &[
    ("HOME", &[]),
    ("XDG_CACHE_HOME", &[".cache"]),
    ("XDG_CONFIG_HOME", &[".config"]),
    ("XDG_DATA_HOME", &[".local", "share"]),
    ("XDG_STATE_HOME", &[".local", "state"]),
];
/// A program creates an XDG folder that it needs, but takes these for granted.
const SYSTEM_FOLDERS: Folders = if cfg!(windows) {
    &[
        ("USERPROFILE", &[]),
        ("APPDATA", &["AppData", "Roaming"]),
        ("LOCALAPPDATA", &["AppData", "Local"]),
        ("TEMP", &["AppData", "Local", "Temp"]),
        ("TMP", &["AppData", "Local", "Temp"]),
    ]
} else {
    &[]
};

/// macOS has no `C.UTF-8`.
const LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};

impl Spec {
    /// Gives each start a new, private home, and keeps the machine's variables from the child. The
    /// default is off.
    ///
    /// The home is the working directory unless [`current_dir`](Self::current_dir) is set, though a
    /// relative program is still found from the test's. It is removed when the session,
    /// [`run`](crate::run) or [`Pty`](crate::Pty) ends, or at the user's next isolated start if the
    /// test's process ends first.
    ///
    /// ```no_run
    /// # use expectty::{Spec, session};
    /// let app = session!(Spec::new("app").arg("init").isolated(true));
    /// app.wait_success();
    /// assert!(app.home().join(".apprc").exists());
    /// ```
    ///
    /// # The variables
    ///
    /// What the `Spec` sets or removes wins over all of these, and [`env_clear`](Self::env_clear) leaves only the first two rows.
    ///
    /// | Variables | In an isolated child |
    /// | --- | --- |
    /// | `HOME`, `XDG_CONFIG_HOME`, `XDG_CACHE_HOME`, `XDG_DATA_HOME`, `XDG_STATE_HOME` | The home, and their usual places in it |
    /// | On Windows, `USERPROFILE`, `APPDATA`, `LOCALAPPDATA`, `TEMP`, `TMP` | Likewise |
    /// | `LANG`, `TZ`, `TERM` | `C.UTF-8` (on macOS `en_US.UTF-8`), `UTC`, `xterm-256color` |
    /// | `PATH`, `RUST_BACKTRACE`, `RUST_LIB_BACKTRACE`, `LLVM_PROFILE_FILE` | The test's |
    /// | `CARGO_HOME`, `RUSTUP_HOME`, `RUSTUP_TOOLCHAIN` | The test's, or the folders in its real home, so that cargo runs |
    /// | On Unix, `LD_LIBRARY_PATH`, `LD_PRELOAD`, the `DYLD_` search paths, `NIX_LD`, `NIX_LD_LIBRARY_PATH`, `QEMU_LD_PREFIX`, `LOCALE_ARCHIVE`, `TERMINFO_DIRS`, `TMPDIR` | The test's |
    /// | On Windows, `SystemRoot`, `SystemDrive`, `windir`, `ComSpec`, `PATHEXT`, `OS`, `PROCESSOR_ARCHITECTURE`, `ProgramData` and those for Program Files | The test's |
    /// | Any other | Unset |
    ///
    /// On Windows most programs ask the system for the time zone, and ignore `TZ`. A version manager that keeps its programs
    /// in the real home may need its own variable, such as `ASDF_DATA_DIR`.
    ///
    /// # The folder
    ///
    /// Its path has 48 bytes on Unix and 72 on Windows. It lies in the system's temporary folder. If the path of that has more
    /// than 25 bytes, Unix uses `/tmp`. On Windows, past 49 bytes, the home's path grows with it.
    ///
    /// Its removal never follows a link. If a file system is mounted in it, it stays, and `close` fails. A later start knows the
    /// home of a killed test by a lock, which takes one descriptor. Where that cannot be certain, the home stays: on a file
    /// system without locks, and on Unix under another host name or if the child has made the folder around it unreadable.
    pub fn isolated(mut self, on: bool) -> Self {
        self.isolation = if on { Isolation::New } else { Isolation::Off };
        self
    }

    /// Like [`isolated`](Self::isolated), with this folder as the home. It is created if it is missing
    /// and never removed, so a second start sees what the first one saved.
    pub fn isolated_in(mut self, dir: impl AsRef<Path>) -> Self {
        self.isolation = Isolation::In(dir.as_ref().to_owned());
        self
    }

    /// Puts a file, with its folders, in the [isolated](Self::isolated) home before each start. It
    /// replaces one that is there.
    ///
    /// Without isolation, or with a path that leaves the home, also through a link, the start fails
    /// with [`Invalid`](crate::ErrorKind::Invalid).
    pub fn file(mut self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Self {
        self.files.push(HomeFile {
            path: path.as_ref().to_owned(),
            bytes: Opaque(Arc::new(bytes.as_ref().to_vec())),
        });
        self
    }

    /// Calls `prepare` before each start, with the [isolated](Self::isolated) home once its
    /// [files](Self::file) are in place, and starts the `Spec` that it returns.
    ///
    /// It can copy a folder, run `git init` or add a stand-in program, and can name the home in a
    /// variable or an argument.
    ///
    /// ```no_run
    /// # use expectty::{Spec, session};
    /// let spec = Spec::new("app").isolated(true).prepare(|home, spec| {
    ///     std::fs::copy("tests/notes.db", home.join("notes.db")).unwrap();
    ///     spec.env("APP_DATABASE", home.join("notes.db"))
    /// });
    /// session!(spec).expect("3 notes");
    /// ```
    ///
    /// Several run in the order in which they were added, and each is given what the one before it
    /// returned. Every setting of the result counts: a `file` is put in the home at once, and a further
    /// `prepare` runs after the others. To start another program, return a new `Spec` with the same
    /// `isolated` or `isolated_in`.
    ///
    /// Without isolation, or if the result has another isolation, the start fails with
    /// [`Invalid`](crate::ErrorKind::Invalid). The closure runs on the caller's thread, with the test's
    /// own directory and variables, and has no deadline. A panic in it passes to the caller, with nothing
    /// started and a new home removed.
    pub fn prepare(
        mut self,
        prepare: impl Fn(&Path, Spec) -> Spec + Send + Sync + 'static,
    ) -> Self {
        self.preparers
            .push(Opaque(Arc::new(AssertUnwindSafe(Box::new(prepare)))));
        self
    }

    /// The plain `Spec` that starts this one's program in `home`.
    pub(crate) fn at_home(&self, home: &Path) -> Self {
        let folders = within(home, XDG_FOLDERS).chain(within(home, SYSTEM_FOLDERS));
        let mut spec = self.clone().env_clear().envs(folders);
        spec.dir.get_or_insert_with(|| home.to_owned());
        if self.inherit_env {
            spec = spec.envs(kept()).envs([
                ("TERM", super::environment::TERM),
                ("LANG", LOCALE),
                ("TZ", "UTC"),
            ]);
        }
        spec.env.extend_from_slice(&self.env);
        spec
    }
}

/// The folders that a home must have from the start.
pub(crate) fn system_folders(home: &Path) -> impl Iterator<Item = PathBuf> {
    within(home, SYSTEM_FOLDERS).map(|(_, folder)| folder)
}

fn within(home: &Path, folders: Folders) -> impl Iterator<Item = (&'static str, PathBuf)> {
    folders.iter().map(move |&(name, parts)| {
        let mut folder = home.to_owned();
        folder.extend(parts);
        (name, folder)
    })
}

fn kept() -> impl Iterator<Item = (&'static str, OsString)> {
    let names = [KEPT, KEPT_ON_THIS_SYSTEM].map(str::split_ascii_whitespace);
    let as_they_are = names.into_iter().flatten();
    let as_they_are = as_they_are.map(|name| (name, env::var_os(name)));
    // A relative path would come to mean a place in the new home.
    let absolute = |name| path::absolute(env::var_os(name)?).ok();
    let in_real_home = |folder| {
        let home = env::var_os(if cfg!(windows) { "USERPROFILE" } else { "HOME" })?;
        Some(Path::new(&home).join(folder)).filter(|folder| folder.is_dir())
    };
    let paths = [
        ("LLVM_PROFILE_FILE", None),
        ("CARGO_HOME", Some(".cargo")),
        ("RUSTUP_HOME", Some(".rustup")),
    ];
    let paths = paths.map(|(name, default)| {
        let path = absolute(name).or_else(|| in_real_home(default?));
        (name, path.map(OsString::from))
    });
    as_they_are
        .chain(paths)
        .filter_map(|(name, value)| Some((name, value?)))
}
