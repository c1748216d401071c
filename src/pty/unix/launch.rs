//! Starts the child on the terminal.
//!
//! It uses `std::process::Command`, because portable-pty's own spawn reports success when `exec`
//! fails, and changes the environment and the directory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ChildStdin, Command, Stdio};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use nix::errno::Errno;

use super::child::Child;
use super::device::Device;
use super::feeder::Feeder;
use super::outlet::Outlet;
use super::pipes::Pipes;
use crate::error::{Error, Result};
use crate::pty::Deadline;
use crate::pty::program::{cannot_start, locate};
use crate::spec::{Opaque, Source, Spec};

/// How long a program's file may stay busy. A script that was just written is open for writing in
/// every process that another thread forked meanwhile, until that one runs its own program.
const BUSY_LIMIT: Duration = Duration::from_secs(1);

pub(super) fn launch(spec: &Spec, device: &Device) -> Result<(Child, Pipes)> {
    let failed = |cause| explain(spec, cause);
    let command = command(spec, device).map_err(failed)?;
    keep_exit_statuses();
    let born = Instant::now();
    let mut process = spawn(command).map_err(failed)?;
    let (stdin, stdout, stderr) = (
        process.stdin.take(),
        process.stdout.take(),
        process.stderr.take(),
    );
    let child = Child::watch(process, born).map_err(failed)?;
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
    let pipes = match as_specified {
        true => pipes().map_err(failed),
        false => Err(Error::invalid(
            "Spec::configure changed which streams are pipes: leave that to pipe_stdin, pipe_stdout and pipe_stderr",
        )),
    };
    pipes
        .inspect_err(|_| child.abandon())
        .map(|pipes| (child, pipes))
}

fn spawn(mut command: Command) -> io::Result<process::Child> {
    let limit = Deadline::after(BUSY_LIMIT);
    loop {
        match command.spawn() {
            Err(error)
                if error.kind() == io::ErrorKind::ExecutableFileBusy && !limit.has_passed() =>
            {
                thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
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
    let stream = |is_piped| match is_piped {
        true => Ok(Stdio::piped()),
        false => device.slave.try_clone().map(Stdio::from),
    };
    command
        .stdin(stream(spec.stdin.is_some())?)
        .stdout(stream(spec.is_piped(Source::Stdout))?)
        .stderr(stream(spec.is_piped(Source::Stderr))?);
    let terminal = device.slave.as_raw_fd();
    // SAFETY: `prepare` allocates nothing and makes only async-signal-safe calls.
    unsafe { command.pre_exec(move || prepare(terminal)) };
    for configure in &spec.configurers {
        configure.0(&mut command);
    }
    Ok(command)
}

/// Runs in the child, between `fork` and `exec`.
fn prepare(terminal: RawFd) -> io::Result<()> {
    // SAFETY: the only pointers are to a local signal set, and null.
    unsafe {
        Errno::result(libc::setsid())?;
        Errno::result(libc::ioctl(terminal, libc::TIOCSCTTY as _, 0))?;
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
        close_each_on_exec();
    }
    Ok(())
}

/// For systems that have no one call for it. Under gVisor a call for each number would take seconds,
/// so on Linux `poll` first tells which of a batch are open. That of macOS does not know terminals.
fn close_each_on_exec() {
    // SAFETY: the call takes no arguments.
    let end = unsafe { libc::getdtablesize() }.min(16_384);
    for first in (3..end).step_by(256) {
        let mut batch: [_; 256] = std::array::from_fn(|index| libc::pollfd {
            fd: first + index as RawFd,
            events: 0,
            revents: 0,
        });
        let batch = &mut batch[..256.min(end - first) as usize];
        if cfg!(target_os = "linux") {
            // SAFETY: the pointer and the count describe `batch`.
            unsafe { libc::poll(batch.as_mut_ptr(), batch.len() as _, 0) };
        }
        for entry in batch.iter().filter(|it| it.revents != libc::POLLNVAL) {
            // SAFETY: the call takes no pointers.
            unsafe { libc::fcntl(entry.fd, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptors_are_closed_on_exec_without_the_one_call_for_it() {
        let is_inherited = |marks: bool| {
            let mut command = Command::new("sh");
            let in_child = move || {
                nix::unistd::dup2(2, 200)?;
                marks.then(close_each_on_exec);
                Ok(())
            };
            // SAFETY: the closure allocates nothing, and makes only async-signal-safe calls.
            unsafe { command.pre_exec(in_child) };
            command
                .args(["-c", "test -e /dev/fd/200"])
                .status()
                .unwrap()
                .success()
        };
        assert!(is_inherited(false) && !is_inherited(true));
    }
}
