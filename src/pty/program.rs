//! Finds the program's file, and words the errors of a start that failed.

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;

pub(super) fn cannot_start(spec: &Spec, why: impl Display) -> Error {
    let program = Path::new(&spec.program).display();
    Error::new(
        ErrorKind::Spawn,
        format!("could not start \"{program}\": {why}"),
    )
}

pub(super) fn check_dir(spec: &Spec) -> Result<()> {
    let Some(dir) = &spec.dir else { return Ok(()) };
    let problem = match dir.metadata() {
        Ok(metadata) if metadata.is_dir() => return Ok(()),
        Ok(_) => "is not a directory".to_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".to_owned(),
        Err(error) => format!("cannot be used: {error}"),
    };
    Err(cannot_start(
        spec,
        format!("its working directory \"{}\" {problem}", dir.display()),
    ))
}

/// The program's file: on Unix the one that `exec` would find.
pub(super) fn locate(spec: &Spec) -> Result<PathBuf> {
    let program = Path::new(&spec.program);
    if program.components().nth(1).is_none() {
        let mut found = search_path(spec)
            .into_iter()
            .map(|dir| existing_file(spec, &dir.join(program)));
        let why = if spec.program.as_encoded_bytes().contains(&b' ') {
            "it is not on PATH. A command is not split into words: use arg"
        } else {
            "it is not on PATH"
        };
        return found
            .find_map(|file| file)
            .ok_or_else(|| cannot_start(spec, why));
    }
    // On Windows a path may name a program with any extension.
    let as_it_is = || (cfg!(windows) && program.is_file()).then(|| program.to_owned());
    existing_file(spec, program)
        .or_else(as_it_is)
        .ok_or_else(|| {
            cannot_start(
                spec,
                if program.is_dir() {
                    "it is a directory"
                } else {
                    "there is no such file"
                },
            )
        })
}

fn existing_file(spec: &Spec, path: &Path) -> Option<PathBuf> {
    if cfg!(unix) {
        // Unix changes directory before it looks for the program.
        let file = spec
            .dir
            .as_ref()
            .map_or(path.to_owned(), |dir| dir.join(path));
        return file.is_file().then_some(file);
    }
    // Only these can be run. Beside `npm.cmd` stands `npm`, a script for a Unix shell.
    const EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];
    let with = |extension| {
        let mut file = path.as_os_str().to_owned();
        file.push(format!(".{extension}"));
        PathBuf::from(file)
    };
    let has = |wanted| {
        path.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    };
    let as_named = EXTENSIONS.into_iter().any(has).then(|| path.to_owned());
    as_named
        .into_iter()
        .chain(EXTENSIONS.map(with))
        .find(|file| file.is_file())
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
