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
/// If it fails, `wait_exit`, `run` and `close` fail with
/// [`FunctionFailed`](crate::ErrorKind::FunctionFailed). Drop panics if the test was never given that
/// error, and also if the function has not returned. The manual has
/// [the rules](crate::guide::first_tests#a-function-as-the-child).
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
