//! Starts the child on a pseudo console, and probes whether the host allows that.

use std::env;
use std::os::windows::io::BorrowedHandle;
use std::path::{self, Path};
use std::sync::Arc;
use std::time::Duration;

use portable_pty::CommandBuilder;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::{s, w};

use super::{Backend, Job, Relay};
use crate::error::{Error, Result};
use crate::pty::batch::{self, Batch};
use crate::pty::{Deadline, describe_exit, host, program, pty_size};
use crate::spec::Spec;

/// portable-pty's errors are only strings.
type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Runs a child that is known to work, so that its failure can only be the host's doing.
pub(in crate::pty) fn probe() -> Result<()> {
    // SAFETY: the name ends in NUL, and kernel32 is always loaded.
    let kernel32 = unsafe { GetModuleHandleW(w!("kernel32.dll")) };
    // SAFETY: the name ends in NUL. It is looked for because portable-pty panics where it is missing.
    if unsafe { GetProcAddress(kernel32, s!("CreatePseudoConsole")) }.is_none() {
        let why = "it has no ConPTY, which came with Windows 10 1809";
        return Err(host::blocked(why));
    }
    let spec = Spec::new("cmd.exe").args(["/d", "/c", "exit"]);
    let backend = launch(command(&spec)?, spec.size).map_err(|cause| {
        let cause = cause.to_string();
        if host::is_windows_refusal(&cause) {
            host::blocked(&format!("ConPTY refused to run cmd.exe: {cause}"))
        } else {
            Error::io("run cmd.exe", cause)
        }
    })?;
    let await_end = |deadline| backend.job.await_child(deadline);
    await_end(Deadline::after(Duration::from_secs(10)));
    let status = backend.close(Duration::ZERO, await_end)?;
    if status.code() == Some(host::DIED_AT_LOAD as i32) {
        let why = format!("on ConPTY, cmd.exe {}", describe_exit(status));
        return Err(host::blocked(&why));
    }
    Ok(())
}

pub(super) fn launch(command: CommandBuilder, size: (u16, u16)) -> Result<Backend, AnyError> {
    // CI runners pass down a flag that makes every descendant ignore Ctrl-C.
    // SAFETY: it takes no pointers.
    unsafe { SetConsoleCtrlHandler(None, 0) };
    let pair = portable_pty::native_pty_system().openpty(pty_size(size))?;
    let output = pair.master.try_clone_reader()?;
    let input = pair.master.take_writer()?;
    let relay = Relay::new(pair.master);
    let started = pair.slave.spawn_command(command);
    // The console closes only when both of its halves are dropped.
    drop(pair.slave);
    let job = started
        .map_err(AnyError::from)
        .and_then(|mut child| put_in_job(&*child).inspect_err(|_| drop(child.kill())));
    // ConPTY holds the child until the relay answers its handshake, so it is in its job in time.
    let relayed = relay.start(output, input, job.as_ref().ok().cloned());
    let error = match (job, relayed) {
        (Ok(job), Ok(())) => return Ok(Backend { job, relay }),
        (Ok(job), Err(error)) => {
            let _ = job.kill();
            error.into()
        }
        (Err(error), _) => error,
    };
    let _ = relay.close_console();
    relay.join(Deadline::after(crate::pty::KILL_LIMIT));
    Err(error)
}

fn put_in_job(child: &dyn portable_pty::Child) -> Result<Arc<Job>, AnyError> {
    let pid = child.process_id().ok_or("it has no handle")?;
    let handle = child.as_raw_handle().ok_or("it has no handle")?;
    // SAFETY: `child` keeps the handle open for this call.
    let handle = unsafe { BorrowedHandle::borrow_raw(handle) }.try_clone_to_owned()?;
    Ok(Arc::new(Job::around(pid, handle)?))
}

/// Spells everything out, because portable-pty's defaults come from the registry and the profile.
pub(super) fn command(spec: &Spec) -> Result<CommandBuilder> {
    let absolute =
        |path: &Path| path::absolute(path).map_err(|cause| program::cannot_start(spec, cause));
    // This also drops dots and spaces from the end of the name, which would hide its extension.
    let file = absolute(&program::locate(spec)?)?;
    let mut command;
    let mut variables = Vec::new();
    if batch::is_batch_file(&file) {
        let refused =
            |why| Error::invalid(format!("could not start \"{}\": {why}", file.display()));
        let batch = Batch::new(&file, &spec.args).map_err(refused)?;
        let windows = env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into());
        command = CommandBuilder::new(Path::new(&windows).join(r"System32\cmd.exe"));
        command.args(batch.args);
        variables = batch.variables;
    } else {
        command = CommandBuilder::new(file);
        command.args(&spec.args);
    }
    command.cwd(absolute(spec.dir.as_deref().unwrap_or(Path::new(".")))?);
    command.env_clear();
    let mut names = Vec::new();
    if spec.inherit_env {
        for (name, value) in env::vars_os() {
            command.env(&name, value);
            names.push(name);
        }
    }
    spec.change_env(|name, value| match value {
        Some(value) => {
            command.env(name, value);
            names.push(name.to_owned());
        }
        None => command.env_remove(name),
    });
    for (name, value) in variables {
        command.env(&name, value);
        names.push(name.into());
    }
    if names.iter().all(|name| command.get_env(name).is_none()) {
        // An empty environment block needs two NULs, and portable-pty writes one.
        command.env("\0\0", "");
    }
    Ok(command)
}
