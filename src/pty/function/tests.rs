/// A coverage profile is written by such a handler.
#[test]
fn the_c_runtimes_exit_handlers_run_after_the_function() {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn sign_off() {
        std::fs::write(std::env::var_os("PROFILE").unwrap(), "written").unwrap();
    }
    // SAFETY: the handler is a function of this executable, so it is there until the exit.
    let spec = crate::child!(|| assert_eq!(unsafe { atexit(sign_off) }, 0));
    let dir = tempfile::tempdir().unwrap();
    let profile = dir.path().join("profile");

    crate::require_pty!();
    assert!(
        crate::run(spec.env("PROFILE", &profile))
            .unwrap()
            .status
            .success()
    );
    assert_eq!(std::fs::read_to_string(profile).unwrap(), "written");
}

#[test]
#[cfg(target_os = "linux")]
fn it_works_in_a_unit_test_and_each_other_constructor_has_run_once() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static RUNS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count() {
        RUNS.fetch_add(1, Ordering::Relaxed);
    }
    #[used]
    #[unsafe(link_section = ".init_array")]
    static EARLIER: extern "C" fn() = count;
    let spec = crate::child!(|| print!("{}", RUNS.load(Ordering::Relaxed)));
    #[used]
    #[unsafe(link_section = ".init_array")]
    static LATER: extern "C" fn() = count;

    crate::require_pty!();
    assert_eq!(crate::run(spec).unwrap().stdout, b"2");
}
