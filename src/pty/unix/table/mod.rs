//! The system's table of processes. Each system's file has the same calls.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(target_os = "freebsd", path = "freebsd.rs")]
#[cfg_attr(
    not(any(target_os = "macos", target_os = "freebsd")),
    path = "linux.rs"
)]
mod system;

use libc::pid_t;
use nix::unistd::{Pid, getpgid, getsid};
pub(super) use system::*;

/// A live process. Its pid and its start time together name it for good.
#[derive(Clone, Debug)]
pub(super) struct Process {
    pub(super) pid: pid_t,
    pub(super) parent: pid_t,
    /// macOS hides this for another user's process.
    pub(super) started: Option<u64>,
    pub(super) name: String,
    #[cfg_attr(target_os = "linux", allow(dead_code))]
    pub(super) is_stopped: bool,
    /// It is `false` where that is not known.
    pub(super) has_one_thread: bool,
}

impl Process {
    pub(super) fn is_alive(&self) -> bool {
        matches!(process(self.pid), Ok(Some(now)) if now.started.is_none() || now.started == self.started)
    }
}

/// Only `/proc` can be missing, or belong to another pid namespace.
#[cfg(any(target_os = "macos", target_os = "freebsd"))]
pub(super) fn check() -> std::io::Result<()> {
    Ok(())
}

/// Only Linux has descriptors for processes.
#[cfg(not(target_os = "linux"))]
pub(super) fn handle(_: pid_t) -> Option<std::os::fd::OwnedFd> {
    None
}

/// Kernel threads, init and processes from outside the pid namespace give `None`.
pub(super) fn session_of(pid: pid_t) -> Option<pid_t> {
    match getsid(Some(Pid::from_raw(pid))) {
        Ok(session) if session.as_raw() > 1 => Some(session.as_raw()),
        _ => None,
    }
}

pub(super) fn group_of(pid: pid_t) -> Option<pid_t> {
    getpgid(Some(Pid::from_raw(pid))).ok().map(Pid::as_raw)
}

#[cfg(any(target_os = "macos", target_os = "freebsd"))]
fn c_text(field: &[libc::c_char]) -> String {
    let bytes = field.iter().map(|&byte| byte as u8);
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether a thread runs or waits for the disk, given the states of a process's threads on macOS.
#[cfg(any(target_os = "macos", test))]
fn is_any_at_work(states: impl IntoIterator<Item = libc::c_int>) -> bool {
    const TH_STATE_RUNNING: libc::c_int = 1;
    const TH_STATE_UNINTERRUPTIBLE: libc::c_int = 4;
    let mut states = states.into_iter();
    states.any(|state| matches!(state, TH_STATE_RUNNING | TH_STATE_UNINTERRUPTIBLE))
}

/// The program's name and a script's, from macOS's block of a process's arguments: their count, the
/// path of the program's file, padding, the arguments and the environment.
#[cfg(any(target_os = "macos", test))]
fn names_in_arguments(block: &[u8]) -> Vec<String> {
    use std::io::Read;
    let Some((count, rest)) = block.split_first_chunk() else {
        return Vec::new();
    };
    let rest = String::from_utf8_lossy(rest);
    let words = rest.split('\0').skip(1).skip_while(|word| word.is_empty());
    let mut words = words.take(u32::from_ne_bytes(*count) as usize);
    let program = words.next();
    let is_script = |path: &&str| {
        let mut start = [0; 2];
        // Opening a FIFO or a device could block.
        std::path::Path::new(path).is_file()
            && std::fs::File::open(path)
                .and_then(|mut file| file.read_exact(&mut start))
                .is_ok()
            && start == *b"#!"
    };
    // A script's path follows its interpreter and that one's options. `vim script` names it too.
    let script = words.find(|word| !word.starts_with('-')).filter(is_script);
    let files = program
        .into_iter()
        .chain(script)
        .filter_map(|path| path.rsplit('/').next());
    files.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_named_by_its_arguments_and_a_data_file_is_not() {
        let dir = tempfile::tempdir().unwrap();
        let names = |count: u32, file: &str, text: &str| {
            let file = dir.path().join(file);
            std::fs::write(&file, text).unwrap();
            let words = format!("/bin/bash\0\0\0/bin/sh\0-e\0{}\0A=b\0", file.display());
            names_in_arguments(&[&count.to_ne_bytes(), words.as_bytes()].concat())
        };
        assert_eq!(names(3, "deploy", "#!/bin/sh -e\n"), ["sh", "deploy"]);
        assert_eq!(names(2, "deploy", "#!/bin/sh -e\n"), ["sh"]);
        assert_eq!(names(3, "notes", "hello"), ["sh"]);
        assert!(names_in_arguments(&[]).is_empty());
    }

    #[test]
    fn on_macos_one_thread_that_waits_for_the_disk_is_work() {
        let [running, stopped, waiting, uninterruptible, halted] = [1, 2, 3, 4, 5];
        assert!(is_any_at_work([waiting, uninterruptible]));
        assert!(is_any_at_work([running, waiting]));
        assert!(!is_any_at_work([waiting, stopped, halted]));
    }

    #[test]
    fn a_pid_with_another_start_time_is_another_process() {
        let own = process(std::process::id() as pid_t).unwrap().unwrap();
        assert!(own.is_alive());
        let started = own.started.map(|time| time + 1);
        assert!(!Process { started, ..own }.is_alive());
    }
}
