//! What runs in the child, before `main`.

use std::fs::File;
use std::panic::{self, AssertUnwindSafe, Location};
use std::path::Path;
use std::process::{self, ExitCode, Termination};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, io, ptr};

use super::ticket::{Record, Ticket, VARIABLE, append};
use crate::panics::message;
use crate::pty::crash::PANICKED;

/// What the loader calls before `main`.
pub type Constructor = extern "C" fn();

/// A function may catch its panics and go on, so only this many are recorded.
const MAX_PANICS: usize = 32;

/// Identifies one use of `child!`. All the uses that an outer macro expands to have the same place, so the
/// distance of the constructor from a static of this crate is added. That distance is the same in each process.
pub(super) fn identity(constructor: &'static Constructor, place: &Location<'_>) -> String {
    static ORIGIN: u8 = 0;
    let own = ptr::from_ref(constructor);
    let origin = &raw const ORIGIN;
    format!("{place} {:x}", own.addr().wrapping_sub(origin.addr()))
}

/// Runs the function and exits, if this process was started for it.
#[track_caller]
pub fn run_if_named<T: Termination>(constructor: &'static Constructor, function: fn() -> T) {
    if let Some(ticket) = claim(constructor, Location::caller()) {
        run(ticket, Location::caller(), || {
            let result = function();
            // `report` prints an `Err` to standard error, and there is no other way to get its text.
            let _ = append(ticket, Record::Result, "");
            redirect_stderr(ticket);
            result.report()
        });
    }
}

/// Opens the ticket, if it names this function, and does what would have happened before `main`.
fn claim(constructor: &'static Constructor, place: &Location<'_>) -> Option<&'static File> {
    let path = env::var_os(VARIABLE)?;
    let file = open_if_named(path.as_ref(), &identity(constructor, place)).unwrap_or_else(|why| {
        eprintln!(
            "expectty: nothing was run, because {VARIABLE} is {path:?}, which names no function \
             that a test is waiting for: {why}. Only child! may set this variable, so unset it."
        );
        process::exit(2);
    })?;
    // SAFETY: `main` has not begun, so no other thread of the test reads the environment.
    unsafe { env::remove_var(VARIABLE) };
    // SAFETY: it takes no pointers. Rust's start-up code, which never runs here, does the same.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN)
    };
    #[cfg(all(unix, not(target_vendor = "apple")))]
    run_later_constructors(*constructor);
    Some(Box::leak(Box::new(file)))
}

/// Gives `None` for a good ticket that names another function.
fn open_if_named(path: &Path, identity: &str) -> io::Result<Option<File>> {
    let ticket = Ticket::read(path)?;
    if ticket.get(Record::Executable) != Some(&env::current_exe()?.to_string_lossy()) {
        return Err(io::Error::other("it was not written for this executable"));
    } else if ticket.has(Record::Started) {
        return Err(io::Error::other("its function has been run already"));
    } else if ticket.get(Record::Identity) != Some(identity) {
        return Ok(None);
    }
    let file = File::options().append(true).open(path)?;
    append(&file, Record::Started, "")?;
    Ok(Some(file))
}

fn run(ticket: &'static File, place: &Location<'_>, function: impl FnOnce() -> ExitCode) -> ! {
    static PANICS: AtomicUsize = AtomicUsize::new(0);
    let print = panic::take_hook();
    // A panic is noted at once, since the function's own hook or `panic = "abort"` may end the process.
    panic::set_hook(Box::new(move |panic| {
        if PANICS.fetch_add(1, Ordering::Relaxed) < MAX_PANICS {
            let place = panic.location().map_or(String::new(), ToString::to_string);
            let note = format!("at {place}:\n{}", message(panic.payload()));
            let _ = append(ticket, Record::Panic, &note);
        }
        print(panic);
    }));
    let code = match panic::catch_unwind(AssertUnwindSafe(function)) {
        Ok(code) if code == ExitCode::SUCCESS => {
            let _ = append(ticket, Record::Passed, "");
            0
        }
        Ok(code) => {
            let number = (1..=u8::MAX).find(|&number| ExitCode::from(number) == code);
            let number = number.unwrap_or(1);
            let note = format!("returned exit code {number}");
            let _ = append(ticket, Record::Failed, &note);
            number.into()
        }
        Err(payload) => {
            // This is all that is known if the function has replaced the hook.
            let note = format!("panicked within {place}:\n{}", message(&*payload));
            let _ = append(ticket, Record::Failed, &note);
            PANICKED
        }
    };
    #[cfg(windows)]
    run_exit_handlers();
    process::exit(code);
}

/// On Windows `process::exit` passes over the C runtime's handlers, one of which saves the coverage profile.
/// That runtime's own `exit` would not flush Rust's standard output, so only its cleanup is called.
#[cfg(windows)]
fn run_exit_handlers() {
    unsafe extern "C" {
        fn _cexit();
    }
    // SAFETY: it takes no pointers, and the process ends without using the C runtime again.
    unsafe { _cexit() };
}

/// The test's own crate is linked first, so the constructors of its libraries have yet to run. One of
/// them saves the coverage profile at the exit.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn run_later_constructors(own: Constructor) {
    use std::ffi::{CString, c_char, c_int};
    use std::os::unix::ffi::OsStringExt;

    type InitFunction =
        Option<unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char)>;
    unsafe extern "C" {
        static __init_array_start: [InitFunction; 0];
        static __init_array_end: [InitFunction; 0];
        static environ: *const *const c_char;
    }
    // glibc passes each one the arguments of `main`, which must last as long as the process.
    let args = env::args_os().filter_map(|arg| CString::new(arg.into_vec()).ok());
    let args = args.map(|arg| arg.into_raw().cast_const());
    let args = Vec::from_iter(args.chain([ptr::null()])).leak();
    // SAFETY: the linker puts the two symbols around the executable's constructors. Those after our
    // own are called once each and in order, as the loader would, which never gets to them.
    unsafe {
        let mut entry = __init_array_start.as_ptr();
        let mut is_later = false;
        while entry < __init_array_end.as_ptr() {
            match *entry {
                Some(construct) if is_later => {
                    construct(args.len() as c_int - 1, args.as_ptr(), environ);
                }
                Some(construct) => is_later = construct as usize == own as usize,
                None => {}
            }
            entry = entry.add(1);
        }
    }
}

#[cfg(unix)]
fn redirect_stderr(file: &'static File) {
    // SAFETY: it takes no pointers, and descriptor 2 stays open.
    unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(file), libc::STDERR_FILENO) };
}

#[cfg(windows)]
fn redirect_stderr(file: &'static File) {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, SetStdHandle};
    // SAFETY: the file stays open as long as the process runs.
    unsafe { SetStdHandle(STD_ERROR_HANDLE, file.as_raw_handle()) };
}
