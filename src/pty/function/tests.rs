use std::sync::atomic::{AtomicUsize, Ordering};

#[test]
fn it_works_in_a_unit_test_and_each_other_constructor_has_run_once() {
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
