//! What the tracer does at each stop of a thread.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{fs, io};

use libc::pid_t;

use super::alarms::Alarms;
use super::memory::{Memory, Unit};
use super::ptrace::{self, Event, Registers, Resume};
use super::readings;
use super::timerfd::Opening;
use super::timers::Key;
use super::tree::{OpenCall, Process, Thread, TracedTree, WAKE_UP};
use super::vdso::Vdso;
use super::waits::Wait;
use crate::pty::ClockFault;
use crate::pty::unix::procfs;

const RUN: Resume = Resume::Run(0);

/// Deals with a thread's event, and lets it go on.
pub(super) fn take_event(tree: &mut TracedTree, id: pid_t) -> io::Result<()> {
    let outcome = match ptrace::take_event(id) {
        None => Ok(()),
        Some(Event::Ended) => {
            remove(tree, id);
            Ok(())
        }
        Some(event) => handle(tree, id, event).and_then(|how| ptrace::resume(id, how)),
    };
    // A thread can be killed at any moment, and whatever is then asked about it fails.
    outcome.or_else(|error| if is_killed(id) { Ok(()) } else { Err(error) })
}

fn is_killed(id: pid_t) -> bool {
    Registers::of(id).is_err_and(|error| procfs::is_gone(&error))
}

fn handle(tree: &mut TracedTree, id: pid_t, event: Event) -> io::Result<Resume> {
    if event == Event::Exec {
        tree.child.get_or_insert(id);
        note_exec(tree, id);
    }
    // Until its `exec`, the child runs in the keeper's memory, which must not be patched.
    if tree.child.is_some() && !tree.threads.contains_key(&id) {
        add(tree, id)?;
    }
    if let Some(thread) = tree.threads.get_mut(&id) {
        thread.is_stopped = event == Event::JobStop;
    }
    Ok(match event {
        Event::CallBegins => begin_call(tree, id)?,
        Event::CallEnds => end_call(tree, id).map(|()| RUN)?,
        Event::Signal(libc::SIGSTOP) if ptrace::signal_value(id)? == WAKE_UP => RUN,
        Event::Signal(signal) => note_signal(tree, id, signal).map(|()| Resume::Run(signal))?,
        Event::JobStop => Resume::Listen,
        Event::Exec | Event::Ended | Event::Other => RUN,
    })
}

/// After a handler an interrupted call fails, and one that looks the same is a new one.
fn note_signal(tree: &mut TracedTree, id: pid_t, signal: i32) -> io::Result<()> {
    let Some(thread) = tree.threads.get_mut(&id) else {
        return Ok(());
    };
    if let Some(OpenCall::Interrupted(wait)) = thread.call {
        if status_field(id, "SigCgt:", 16)? >> (signal - 1) & 1 != 0 {
            thread.call = None;
            let process = tree.processes.get(&thread.pid);
            process.inspect(|it| wait.fail(&it.memory, &tree.timers));
        }
    }
    Ok(())
}

fn status_field(id: pid_t, label: &str, radix: u32) -> io::Result<u64> {
    let status = fs::read(format!("/proc/{id}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let field = status.lines().find_map(|line| line.strip_prefix(label));
    u64::from_str_radix(field.unwrap_or_default().trim(), radix).map_err(io::Error::other)
}

fn add(tree: &mut TracedTree, id: pid_t) -> io::Result<()> {
    let pid = status_field(id, "Tgid:", 10)? as pid_t;
    let thread = Thread {
        pid,
        call: None,
        is_stopped: false,
    };
    tree.threads.insert(id, thread);
    if id != pid {
        return Ok(());
    }
    let process = Memory::open(pid).and_then(|memory| {
        Ok(Process {
            vdso: Vdso::patch(pid, &memory, &tree.timers)?,
            alarms: Alarms::new(pid),
            memory,
        })
    });
    match process {
        Ok(process) => drop(tree.processes.insert(pid, process)),
        Err(_) if is_killed(id) => {}
        Err(error) => refuse(tree, pid, &format!("cannot be given another time: {error}")),
    }
    Ok(())
}

fn refuse(tree: &mut TracedTree, pid: pid_t, why: &str) {
    let name = procfs::read_line(&format!("/proc/{pid}/comm")).unwrap_or_default();
    tree.fault
        .get_or_insert(ClockFault::Refused(format!("{name:?} {why}")));
}

/// The process has new memory, and only its first thread is left.
fn note_exec(tree: &mut TracedTree, pid: pid_t) {
    tree.threads.retain(|&id, thread| {
        if thread.pid == pid {
            tree.timers.cancel(Key::Wait(id));
        }
        thread.pid != pid
    });
    remove_process(tree, pid);
    let program = fs::metadata(format!("/proc/{pid}/exe"));
    if program.is_ok_and(|it| it.mode() & libc::S_ISUID != 0) {
        refuse(
            tree,
            pid,
            "is a set-user-ID program, which gets no privilege while it is traced",
        );
    }
}

/// The end of a process's first thread is reported last.
fn remove(tree: &mut TracedTree, id: pid_t) {
    tree.threads.remove(&id);
    tree.timers.cancel(Key::Wait(id));
    tree.timers.cancel(Key::Alarm(id));
    remove_process(tree, id);
}

fn remove_process(tree: &mut TracedTree, pid: pid_t) {
    if let Some(process) = tree.processes.remove(&pid) {
        process.alarms.cancel_posix(&mut tree.timers);
    }
}

fn begin_call(tree: &mut TracedTree, id: pid_t) -> io::Result<Resume> {
    let TracedTree {
        threads,
        processes,
        timers,
        ..
    } = tree;
    let thread = threads.get_mut(&id);
    let Some((process, thread)) = thread.and_then(|it| Some((processes.get_mut(&it.pid)?, it)))
    else {
        return Ok(RUN);
    };
    let Process {
        memory,
        vdso,
        alarms,
    } = process;
    let call = Registers::of(id)?;
    let wait = match thread.call.take() {
        Some(OpenCall::Interrupted(wait)) if wait.is_repeated_by(&call) => Some(wait),
        _ => Wait::new(call, memory, timers),
    };
    if let Some(wait) = wait {
        wait.begin(*vdso, timers).store(id)?;
        if let Some(timer) = wait.timer.filter(|_| !wait.is_due(timers)) {
            timers.set(Key::Wait(id), timer);
        }
        thread.call = Some(OpenCall::Waiting(wait));
        return Ok(Resume::UntilCallEnds);
    }
    let args = call.args();
    let answer = match call.number() {
        libc::SYS_timerfd_create => {
            thread.call = Opening::begin(id, call, memory)?.map(OpenCall::Opening);
            return Ok(Resume::UntilCallEnds);
        }
        number @ (libc::SYS_timerfd_settime | libc::SYS_timerfd_gettime) => {
            tree.files.answer(id, number, args, memory, timers)?
        }
        libc::SYS_setsockopt => {
            let socket = fs::metadata(format!("/proc/{id}/fd/{}", args[0] as i32));
            let option = socket.map(|it| (it.ino(), args[2] as i32));
            match (option, memory.read_time(args[3], Unit::Micros)) {
                (Ok(option), Ok(Duration::ZERO)) => tree.timed_sockets.remove(&option),
                (Ok(option), Ok(_)) => tree.timed_sockets.insert(option),
                _ => false,
            };
            None
        }
        number => readings::answer(number, args, memory, timers)
            .or_else(|| alarms.answer(number, args, memory, timers)),
    };
    if let Some(answer) = answer {
        let result = answer.map_or_else(|errno| -(errno as i64), |value| value as i64);
        call.with_result(result).store_as_call(id, -1)?;
    }
    Ok(RUN)
}

fn end_call(tree: &mut TracedTree, id: pid_t) -> io::Result<()> {
    let TracedTree {
        threads,
        processes,
        timers,
        ..
    } = tree;
    let thread = threads.get_mut(&id);
    let Some((process, thread)) = thread.and_then(|it| Some((processes.get(&it.pid)?, it))) else {
        return Ok(());
    };
    let result = Registers::of(id)?.result();
    match thread.call.take() {
        Some(OpenCall::Waiting(wait)) => {
            timers.cancel(Key::Wait(id));
            let (registers, is_interrupted) = wait.end(result, &process.memory, timers);
            thread.call = is_interrupted.then_some(OpenCall::Interrupted(wait));
            registers.store(id)
        }
        Some(OpenCall::Opening(opening)) => {
            tree.files
                .add(opening, result, &process.memory, timers)?
                .store(id)?;
            if result < 0 && result != -i64::from(libc::EMFILE) {
                let error = io::Error::from_raw_os_error(-result as i32);
                refuse(
                    tree,
                    id,
                    &format!("cannot open its timerfd through /proc: {error}"),
                );
            }
            Ok(())
        }
        Some(OpenCall::Interrupted(_)) | None => Ok(()),
    }
}
