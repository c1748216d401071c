//! Starts the child on the terminal.
//!
//! It uses `std::process::Command`, because portable-pty's own spawn reports success when `exec`
//! fails, and changes the environment and the directory.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{self, Command, Stdio};

use super::clock::Clock;
use super::device::Device;
use super::feeder::Feeder;
use super::keeper::Keeper;
use super::outlet::Outlet;
use super::pipes::Pipes;
use crate::error::{Error, Result};
use crate::pty::program::{cannot_start, locate};
use crate::spec::{Opaque, Source, Spec};

pub(super) fn launch(spec: &Spec, device: &Device, clock: Option<&Clock>) -> Result<Keeper> {
    let attach = |command: &mut Command| clock.into_iter().for_each(|it| it.attach_to(command));
    let keeper =
        command(spec, device).and_then(|command| Keeper::spawn(command, spec, device, attach));
    clock.map_or(Ok(()), Clock::finish_start)?;
    keeper.map_err(|cause| explain(spec, cause))
}

/// Takes our ends of the child's pipes out of the process that was spawned.
pub(super) fn take_pipes(spec: &Spec, process: &mut process::Child) -> Result<Pipes> {
    if process.stdin.is_some() != spec.stdin.is_some()
        || process.stdout.is_some() != spec.is_piped(Source::Stdout)
        || process.stderr.is_some() != spec.is_piped(Source::Stderr)
    {
        return Err(Error::invalid(
            "Spec::configure changed which streams are pipes: leave that to pipe_stdin, pipe_stdout and pipe_stderr",
        ));
    }
    let input = process.stdin.take().zip(spec.stdin.clone());
    let stdin = input.map(|(pipe, Opaque(bytes))| Feeder::start(pipe.into(), bytes));
    let stdout = process.stdout.take().map(Outlet::new);
    let stderr = process.stderr.take().map(Outlet::new);
    let failed = |cause| explain(spec, cause);
    Ok(Pipes {
        stdin: stdin.transpose().map_err(failed)?,
        stdout: stdout.transpose().map_err(failed)?,
        stderr: stderr.transpose().map_err(failed)?,
    })
}

fn explain(spec: &Spec, cause: io::Error) -> Error {
    use io::ErrorKind::{ExecutableFileBusy, NotFound, PermissionDenied};
    let fault = matches!(cause.kind(), NotFound | PermissionDenied).then(|| check_program(spec));
    let hint = match fault {
        Some(Err(fault)) => return fault,
        _ if cause.kind() == ExecutableFileBusy => ". Its file is still open for writing",
        _ if !spec.is_configured() => "",
        _ => {
            ". The cause may be what Spec::configure set, such as a uid, a process_group or a pre_exec"
        }
    };
    cannot_start(spec, format!("{cause}{hint}"))
}

fn command(spec: &Spec, device: &Device) -> io::Result<Command> {
    let mut command = Command::new(&spec.program);
    command.args(&spec.args);
    if !spec.inherit_env {
        command.env_clear();
    }
    spec.change_env(|name, value| {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    });
    if let Some(dir) = &spec.dir {
        command.current_dir(dir);
    }
    let stream = |is_piped| {
        if is_piped {
            Ok(Stdio::piped())
        } else {
            device.slave.try_clone().map(Stdio::from)
        }
    };
    command
        .stdin(stream(spec.stdin.is_some())?)
        .stdout(stream(spec.is_piped(Source::Stdout))?)
        .stderr(stream(spec.is_piped(Source::Stderr))?);
    Ok(command)
}

/// Names what is wrong with the program's file. `exec` says "not found" for an interpreter too.
pub(super) fn check_program(spec: &Spec) -> Result<()> {
    let file = locate(spec)?;
    let mode = file.metadata().map(|it| it.permissions().mode());
    let why = match interpreter(&file) {
        _ if mode.is_ok_and(|mode| mode & 0o111 == 0) => {
            format!("{} is not executable", file.display())
        }
        Some(interpreter) if interpreter.ends_with('\r') => {
            format!("its #! line names {interpreter:?}: the file has CRLF line ends")
        }
        Some(interpreter) if !Path::new(&interpreter).is_file() => {
            format!("its #! line names {interpreter:?}, and there is no such file")
        }
        _ => return Ok(()),
    };
    Err(cannot_start(spec, why))
}

fn interpreter(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    let mut file = File::open(file).ok()?.take(512);
    file.read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let mut words = start.split('\n').next()?.split([' ', '\t']);
    words.find(|word| !word.is_empty()).map(str::to_owned)
}
