//! The explorer on the function of a `child!`, whose threads may panic.

use std::io::stdin;
use std::time::Duration;
use std::{panic, thread};

use expectty::{Explorer, Session, Spec, child, require_pty};

use super::finding;

#[test]
fn a_function_can_be_explored() {
    require_pty!();
    let spec = child!(|| {
        println!("ready");
        // It panics when it is hung up on, too, which is no finding.
        loop {
            let line = stdin().lines().next().unwrap().unwrap();
            assert_ne!(line, "b", "the function's own words");
        }
    });
    // Where idleness is timed, a child can pass for idle while it waits for a backtrace's symbols.
    let spec = spec.env("RUST_BACKTRACE", "0");
    Explorer::new(&spec).texts(["a\r"]).steps(3).run();
    let explorer = Explorer::new(&spec).texts(["a\r", "b\r"]);
    let error = finding(explorer, "the function's own words");
    // The function dies of its panic, so the lines fail without `close`, and a hint adds that.
    assert!(
        error
            .to_string()
            .contains("end the test with app.close().unwrap();"),
        "{error}"
    );
    assert_is_the_test_for_b(&format!("{}app.close().unwrap();", error.text()), spec);
}

/// Checks that these are the lines, that they fail on `faulty`, and that they pass on a sound function.
#[track_caller]
fn assert_is_the_test_for_b(text: &str, faulty: Spec) {
    macro_rules! with_source {
        (|$app:ident| $($lines:tt)*) => {
            (stringify!($($lines)*), |$app: Session| { $($lines)* })
        };
    }
    let (source, lines) = with_source! { |app|
        app.type_keys("b\r");
        assert!(app.try_wait_exit().ok().or(app.exit_status()).is_none_or(|end| end.success()));
        app.close().unwrap();
    };
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    // The lines wait for a child that may tick, or that was slow to start.
    let text = text.trim_start_matches("app.wait_idle();");
    assert_eq!(squeezed(text), squeezed(source));
    let passes = |spec: Spec| {
        // Where idleness is timed, `try_wait_exit` takes the whole timeout.
        let app = Session::spawn(spec.lockstep(true).timeout(Duration::from_secs(3))).unwrap();
        app.within(crate::support::LONG).expect("ready");
        panic::catch_unwind(|| lines(app)).is_ok()
    };
    assert!(!passes(faulty));
    assert!(passes(child!(|| at_b(|| {}))));
}

/// Answers each line, and first calls `fault` if that is `b`.
fn at_b(fault: fn()) {
    println!("ready");
    for line in stdin().lines().map_while(Result::ok) {
        if line == "b" {
            fault();
        }
        println!("got <{line}>");
    }
}

fn in_a_worker() {
    thread::spawn(|| panic!("the worker's words")).join().ok();
}

#[test]
fn a_panic_that_the_function_outlives_is_a_finding() {
    require_pty!();
    for spec in [
        child!(|| at_b(in_a_worker)),
        child!(|| at_b(|| drop(panic::catch_unwind(|| panic!("the worker's words"))))),
        child!(|| at_b(|| {
            in_a_worker();
            std::process::exit(0);
        })),
        child!(|| at_b(|| {
            in_a_worker();
            loop {
                thread::park();
            }
        })),
    ] {
        let spec = spec.env("RUST_BACKTRACE", "0");
        let explorer = Explorer::new(&spec).texts(["a\r", "b\r"]).steps(20);
        let error = finding(explorer, "found that the child's function panicked\n");
        assert!(error.to_string().contains("\n    the worker's words\n"));
        assert_is_the_test_for_b(error.text(), spec);
    }
}

#[test]
fn a_panic_at_the_start_or_soon_after_the_last_step_is_a_finding() {
    require_pty!();
    let at_once = child!(|| {
        in_a_worker();
        at_b(|| {});
    });
    finding(
        Explorer::new(at_once).texts(["a\r"]),
        "shortened to 0 steps",
    );
    let late = child!(|| at_b(|| {
        thread::spawn(|| {
            thread::sleep(Duration::from_millis(250));
            panic!("the worker's words");
        });
    }));
    let explorer = Explorer::new(&late).texts(["b\r"]).steps(1);
    assert_is_the_test_for_b(finding(explorer, "shortened to 1 step\n").text(), late);
}

#[test]
fn allowing_the_code_of_a_panic_allows_panics() {
    require_pty!();
    let explorer = Explorer::new(child!(|| at_b(in_a_worker))).texts(["b\r"]);
    explorer.exit_codes([0, 101]).steps(2).run();
}
