//! Starts the child on the terminal.
//!
//! It uses `std::process::Command`, because portable-pty's own spawn reports success when `exec`
//! fails, and changes the environment and the directory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::time::Instant;

use super::child::Child;
use super::device::Device;
use super::feeder::Feeder;
use super::keeper::Plan;
use super::outlet::Outlet;
use super::pipes::Pipes;
use crate::error::{Error, Result};
use crate::pty::program::{cannot_start, locate};
use crate::spec::{Opaque, Source, Spec};

pub(super) fn launch(spec: &Spec, device: &Device) -> Result<(Child, Pipes)> {
    let failed = |cause| explain(spec, cause);
    let mut command = command(spec, device).map_err(failed)?;
    let plan = Plan::new(&mut command, spec, device).map_err(failed)?;
    for configure in &spec.configurers {
        configure.0(&mut command);
    }
    let born = Instant::now();
    let mut keeper = plan.spawn(command).map_err(failed)?;
    let (stdin, stdout, stderr) = keeper.take_pipes();
    let child = Child::new(keeper, born, spec.keeps_daemons);
    let as_specified = stdin.is_some() == spec.stdin.is_some()
        && stdout.is_some() == spec.is_piped(Source::Stdout)
        && stderr.is_some() == spec.is_piped(Source::Stderr);
    let feed = |(pipe, bytes): (ChildStdin, Opaque<_>)| Feeder::start(pipe.into(), bytes.0);
    let pipes = || {
        Ok(Pipes {
            stdout: stdout.map(Outlet::new).transpose()?,
            stderr: stderr.map(Outlet::new).transpose()?,
            stdin: stdin.zip(spec.stdin.clone()).map(feed).transpose()?,
        })
    };
    let pipes = if as_specified {
        pipes().map_err(failed)
    } else {
        Err(Error::invalid(
            "Spec::configure changed which streams are pipes: leave that to pipe_stdin, pipe_stdout and pipe_stderr",
        ))
    };
    Ok((child, pipes?))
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
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o111 == 0)
    {
        return Err(cannot_start(
            spec,
            format!("{} is not executable", file.display()),
        ));
    }
    let Some(interpreter) = interpreter(&file) else {
        return Ok(());
    };
    if interpreter.ends_with('\r') {
        let why = format!("its #! line names {interpreter:?}: the file has CRLF line ends");
        return Err(cannot_start(spec, why));
    }
    if !Path::new(&interpreter).is_file() {
        let why = format!("its #! line names {interpreter:?}, and there is no such file");
        return Err(cannot_start(spec, why));
    }
    Ok(())
}

fn interpreter(file: &Path) -> Option<String> {
    let mut first = Vec::new();
    BufReader::new(File::open(file).ok()?.take(512))
        .read_until(b'\n', &mut first)
        .ok()?;
    let line = String::from_utf8_lossy(first.strip_prefix(b"#!")?);
    line.split([' ', '\t', '\n'])
        .find(|word| !word.is_empty())
        .map(str::to_owned)
}
