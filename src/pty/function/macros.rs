//! `child!`, and what it expands to in the test's process.

use std::panic::Location;

use super::entry::{Constructor, identity};
use crate::spec::{FunctionId, Spec};

/// Gives a [`Spec`] that runs a function in a process of its own, so that a library's test needs no
/// binary.
///
/// It takes a function, or a closure that captures nothing. That returns what a test may return, and
/// fails as a test does, by a panic or an `Err`. The terminal shows only what it prints.
///
/// ```
/// use expectty::{child, session};
///
/// let app = session!(child!(|| {
///     println!("Fruit?");
///     let answer = std::io::stdin().lines().next().unwrap().unwrap();
///     assert_eq!(answer, "banana");
/// }));
/// app.expect("Fruit?");
/// app.send_line("banana");
/// app.wait_success();
/// ```
///
/// The test's local variables do not exist in that process, so pass a value with [`env`](Spec::env):
///
/// ```compile_fail,E0308
/// let name = "tom";
/// expectty::child!(|| println!("{name}"));
/// ```
///
/// ```
/// # use expectty::{child, session};
/// let greet = child!(|| println!("hello, {}", std::env::var("NAME").unwrap()));
/// session!(greet.env("NAME", "tom")).expect("hello, tom");
/// ```
///
/// # When the function fails
///
/// | The function | The test |
/// | --- | --- |
/// | Panics, returns an `Err` or a failing `ExitCode`, or crashes | `wait_exit`, `run` and `close` fail with [`FunctionFailed`](crate::ErrorKind::FunctionFailed), its message and its place. If the test calls none of them, Drop panics |
/// | Has not returned when the session is dropped | Drop waits for it, until the timeout or until it can only wait for input, and then panics |
/// | Calls `process::exit` | `wait_exit` and `run` give the status. Since it has not returned, Drop panics unless you call `close` |
/// | Does so straight after Ctrl-C, Ctrl-\\, `SIGINT`, `SIGTERM`, `SIGHUP` or `SIGQUIT` | Drop is silent if the code is 0 or from 129 to 143, or if the test was given the status |
/// | Is ended by `close`, `kill`, `hang_up` or `close_terminal`, or dies of the signal that the test sent or typed | That is on purpose, and Drop is silent. After `close_terminal`, check the status with `wait_success` |
/// | Catches a panic, or has one in another thread | That is a failure unless the function goes on to return |
///
/// A test can expect the failure, as this one does to check that a panic hook restores the terminal:
///
/// ```no_run
/// # use expectty::{ErrorKind, child, session};
/// # mod tui { pub fn init() {} }
/// let app = session!(child!(|| {
///     tui::init();
///     panic!("on purpose");
/// }));
/// assert_eq!(app.try_wait_exit().unwrap_err().kind(), ErrorKind::FunctionFailed);
/// app.assert_restored();
/// ```
///
/// # Where it works
///
/// It works with `session!`, `run` and `Pty`, in unit, integration and doc tests, under nextest, and in a crate that
/// forbids `unsafe`. `arg` works too, except with musl and on FreeBSD.
///
/// The child is the test's own executable, and the function runs there before `main`. On macOS, constructors that
/// other crates register may not have run by then. The variable `EXPECTTY_FUNCTION` names a private file that says
/// what to run, so the child cannot run as another user.
#[macro_export]
macro_rules! child {
    ($function:expr $(,)?) => {{
        // This copy never runs. It makes the compiler name the variable that a closure captures.
        $crate::__private::must_capture_nothing($function);

        // The address of this static identifies the function.
        static __EXPECTTY_CONSTRUCTOR: $crate::__private::Constructor = {
            const __EXPECTTY_RUN: fn() = || {
                $crate::__private::run_if_named(&__EXPECTTY_CONSTRUCTOR, $function);
            };
            extern "C" fn __expectty_construct() {
                __EXPECTTY_RUN();
            }
            __expectty_construct
        };

        // The loader calls each entry of these sections before `main`. On Windows, `XCV` sorts after
        // the constructors of other code. No code may name this copy, because for a newer macOS the
        // linker replaces its section with a table of offsets.
        #[used]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCV"))]
        #[cfg_attr(
            target_vendor = "apple",
            unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
        )]
        #[cfg_attr(
            not(any(windows, target_vendor = "apple")),
            unsafe(link_section = ".init_array")
        )]
        static __EXPECTTY_ENTRY: $crate::__private::Constructor = __EXPECTTY_CONSTRUCTOR;
        // Outside a closure, a `#[track_caller]` function around the macro would give its caller's place.
        const __EXPECTTY_SPEC: fn() -> $crate::Spec =
            || $crate::__private::function_spec(&__EXPECTTY_CONSTRUCTOR);
        __EXPECTTY_SPEC()
    }};
}

/// A closure that captures a variable is not a `fn`.
pub fn must_capture_nothing<T>(_pass_values_with_env: fn() -> T) {}

/// The `Spec` that starts the function of this constructor.
#[track_caller]
pub fn function_spec(constructor: &'static Constructor) -> Spec {
    let place = Location::caller();
    let mut spec = Spec::new(format!("child!({}:{})", place.file(), place.line()));
    spec.function = Some(FunctionId {
        identity: identity(constructor, place),
        place,
    });
    spec
}
