//! Starts the child on the terminal.
//!
//! It uses `std::process::Command`, because portable-pty's own spawn reports success when `exec`
//! fails, and changes the environment and the directory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{mem, ptr};

use nix::errno::Errno;

use super::births::Births;
use super::child::Child;
use super::device::Device;
use super::outlet::Outlet;
use super::pipes::Pipes;
use crate::error::Result;
use crate::pty::program::{cannot_start, locate};
use crate::spec::{Source, Spec};

pub(super) fn launch(spec: &Spec, device: &Device) -> Result<(Child, Pipes)> {
    try_launch(spec, device).or_else(|cause| {
        if matches!(
            cause.kind(),
            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
        ) {
            check_program(spec)?;
        }
        Err(cannot_start(spec, cause))
    })
}

fn try_launch(spec: &Spec, device: &Device) -> io::Result<(Child, Pipes)> {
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
    let stream = |source| {
        if spec.is_piped(source) {
            Ok(Stdio::piped())
        } else {
            device.slave.try_clone().map(Stdio::from)
        }
    };
    command
        .stdin(stream(Source::Terminal)?)
        .stdout(stream(Source::Stdout)?)
        .stderr(stream(Source::Stderr)?);
    // SAFETY: `prepare` allocates nothing and makes only async-signal-safe calls.
    unsafe { command.pre_exec(prepare) };

    keep_exit_statuses();
    let (births, born) = (Births::from_now(), Instant::now());
    let mut process = command.spawn()?;
    drop(command);
    let (stdout, stderr) = (process.stdout.take(), process.stderr.take());
    let child = Child::watch(process, births, born)?;
    let stdout = stdout.map(Outlet::new).transpose()?;
    let stderr = stderr.map(Outlet::new).transpose()?;
    Ok((child, Pipes { stdout, stderr }))
}

/// Runs in the child, between `fork` and `exec`.
fn prepare() -> io::Result<()> {
    // SAFETY: the only pointers are to a local signal set, and null.
    unsafe {
        Errno::result(libc::setsid())?;
        Errno::result(libc::ioctl(0, libc::TIOCSCTTY as _, 0))?;
        // Ignored and blocked signals survive `exec`, and would swallow Ctrl-C and hang-up.
        for signal in 1..=64 {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());

        // Another thread may have just opened a terminal and not yet marked it close-on-exec.
        #[cfg(target_os = "linux")]
        if libc::syscall(
            libc::SYS_close_range,
            3,
            u32::MAX,
            libc::CLOSE_RANGE_CLOEXEC,
        ) == 0
        {
            return Ok(());
        }
        for descriptor in 3..libc::getdtablesize().min(16_384) {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
    Ok(())
}

/// While `SIGCHLD` is ignored, the kernel discards exit statuses and reuses pids at once.
fn keep_exit_statuses() {
    // SAFETY: a `sigaction` is plain data; the first call only writes one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGCHLD, ptr::null(), &mut action);
        if action.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    }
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
