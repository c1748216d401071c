//! Finds the program's file, and words the errors of a start that failed.

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;

pub(super) fn cannot_start(spec: &Spec, why: impl Display) -> Error {
    let program = Path::new(&spec.program).display();
    let report = format!("could not start \"{program}\": {why}");
    Error::new(ErrorKind::Spawn, report)
}

pub(super) fn check_dir(spec: &Spec) -> Result<()> {
    let Some(dir) = &spec.dir else { return Ok(()) };
    let problem = match dir.metadata() {
        Ok(metadata) if metadata.is_dir() => return Ok(()),
        Ok(_) => "is not a directory".to_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".to_owned(),
        Err(error) => format!("cannot be used: {error}"),
    };
    let why = format!("its working directory \"{}\" {problem}", dir.display());
    Err(cannot_start(spec, why))
}

/// The program's file: on Unix the one that `exec` would find.
pub(super) fn locate(spec: &Spec) -> Result<PathBuf> {
    let program = Path::new(&spec.program);
    let is_bare_name = program.components().nth(1).is_none();
    let file = if is_bare_name {
        let mut dirs = search_path(spec).into_iter();
        dirs.find_map(|dir| existing_file(spec, &dir.join(program)))
    } else {
        // On Windows a path may name a program with any extension.
        let as_it_is = || (cfg!(windows) && program.is_file()).then(|| program.to_owned());
        existing_file(spec, program).or_else(as_it_is)
    };
    let why = match file {
        Some(file) => return Ok(file),
        None if !is_bare_name && program.is_dir() => "it is a directory",
        None if !is_bare_name => "there is no such file",
        None if spec.program.as_encoded_bytes().contains(&b' ') => {
            "it is not on PATH. A command is not split into words: use arg"
        }
        None => "it is not on PATH",
    };
    Err(cannot_start(spec, why))
}

fn existing_file(spec: &Spec, path: &Path) -> Option<PathBuf> {
    if cfg!(unix) {
        // Unix changes directory before it looks for the program.
        let file = spec.dir.as_deref().unwrap_or(Path::new("")).join(path);
        return file.is_file().then_some(file);
    }
    // Only these can be run. Beside `npm.cmd` stands `npm`, a script for a Unix shell.
    const EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];
    let with = |extension| {
        let mut file = path.as_os_str().to_owned();
        file.push(format!(".{extension}"));
        PathBuf::from(file)
    };
    let as_named = has_extension(path, &EXTENSIONS).then(|| path.to_owned());
    let mut files = as_named.into_iter().chain(EXTENSIONS.map(with));
    files.find(|file| file.is_file())
}

pub(super) fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let found = file.extension().unwrap_or_default();
    extensions.iter().any(|it| found.eq_ignore_ascii_case(it))
}

fn search_path(spec: &Spec) -> Vec<PathBuf> {
    let own = env::var_os("PATH");
    let mut childs = own.clone().filter(|_| spec.inherit_env);
    spec.change_env(|name, value| {
        if name == "PATH" || (cfg!(windows) && name.eq_ignore_ascii_case("PATH")) {
            childs = value.map(OsString::from);
        }
    });
    if cfg!(unix) {
        return env::split_paths(&childs.unwrap_or_else(|| "/bin:/usr/bin".into())).collect();
    }
    let system = env::var_os("SystemRoot").map(|root| Path::new(&root).join("System32").into());
    let lists = [childs, system, own];
    let dirs = lists.iter().flatten().flat_map(env::split_paths);
    dirs.filter(|dir| !dir.as_os_str().is_empty()).collect()
}
