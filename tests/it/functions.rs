//! A function as the child.
#![forbid(unsafe_code)]

use std::io::{self, Read, Write};
use std::process::{self, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs, panic, thread};

use expectty::{ErrorKind, Pty, Session, Spec, child, require_pty, run, session};

use crate::support::{fails, is_rerun, outcome, panic_message, rerun};

fn ask() -> String {
    println!("fruit?");
    let line = io::stdin().lines().next();
    line.unwrap().unwrap()
}

const ASSERTION: u32 = line!() + 2;
fn wants_banana() {
    assert_eq!(ask(), "banana", "the wrong fruit");
}

#[track_caller]
fn assert_names_the_assertion(report: &str) {
    let place = format!("function panicked at {}:{ASSERTION}:5:\n", file!());
    let message = "assertion `left == right` failed: the wrong fruit\n  left: \"apple\"\n";
    assert!(report.contains(&(place + message)), "{report}");
}

fn printed(spec: Spec) -> String {
    let output = run(spec).unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A session whose function is about to fail.
fn given_an_apple() -> Session {
    let app = Session::spawn(child!(wants_banana)).unwrap();
    app.expect("fruit?");
    app.send_line("apple");
    app
}

/// For a function that is meant to be still running when Drop has waited.
fn briefly(spec: Spec) -> Session {
    let app = Session::spawn(spec.timeout(Duration::from_secs(1))).unwrap();
    app.within(crate::support::LONG).expect("fruit?");
    app
}

#[test]
fn the_terminal_shows_only_what_the_function_prints() {
    let app = session!(child!(wants_banana).lockstep(true));
    app.enter("banana");
    app.wait_success();
    assert_eq!(app.screen().text(), "fruit?\nbanana");
}

#[test]
fn each_function_is_its_own_from_any_thread_in_one_macro_and_nested() {
    require_pty!();
    macro_rules! each {
        ($($word:literal),*) => { [$(child!(|| print!($word))),*] };
    }
    let words = thread::spawn(|| each!("one", "two", "one").map(printed));
    assert_eq!(words.join().unwrap(), ["one", "two", "one"]);
    let nested = child!(|| print!("<{}>", printed(child!(|| print!("inner")))));
    assert_eq!(printed(nested), "<inner>");
}

#[test]
fn it_works_within_a_function_that_tracks_its_caller() {
    require_pty!();
    #[track_caller]
    fn helper() -> Spec {
        // If the function were not found, this would keep the child from running all the tests.
        child!(|| print!("mine")).arg("no test has this name")
    }
    assert_eq!(printed(helper()), "mine");
}

#[test]
fn it_gets_what_the_spec_sets_and_nothing_of_ours() {
    require_pty!();
    let show = child!(|| {
        assert_eq!(env::var_os("EXPECTTY_FUNCTION"), None);
        let file = fs::read_to_string("rc").unwrap_or_default();
        print!(
            "{} {} {file}",
            env::var("A").unwrap(),
            env::var("TERM").is_ok()
        );
    });
    assert_eq!(printed(show.clone().env_clear().env("A", "1")), "1 false");
    let isolated = show.clone().isolated(true).file("rc", "dark");
    assert_eq!(printed(isolated.env("A", "2")), "2 true dark");
    #[cfg(unix)]
    assert_eq!(
        printed(show.configure(|it| _ = it.env_clear().env("A", "3"))),
        "3 false"
    );
    if cfg!(any(windows, target_os = "macos", target_env = "gnu")) {
        let args = child!(|| print!("{:?}", env::args().skip(1).collect::<Vec<_>>()));
        assert_eq!(
            printed(args.args(["--list", "a b"])),
            r#"["--list", "a b"]"#
        );
    }
}

#[test]
fn a_failed_assertion_reaches_the_test_however_it_ends() {
    require_pty!();
    let failed = |result| fails(result, ErrorKind::FunctionFailed, "function panicked");
    assert_names_the_assertion(&failed(given_an_apple().try_wait_exit()));
    assert_names_the_assertion(&failed(pollster::block_on(
        given_an_apple().wait_exit_async(),
    )));
    assert_names_the_assertion(&failed(given_an_apple().close()));
    assert_names_the_assertion(&panic_message(given_an_apple_and_dropped));
    assert_names_the_assertion(&panic_message(|| given_an_apple().expect("never")));
    // Another error is not that of the function.
    assert_names_the_assertion(&panic_message(|| {
        let app = given_an_apple();
        fails(app.try_expect("never"), ErrorKind::Exited, "never");
    }));

    fn given_an_apple_and_dropped() {
        drop(given_an_apple());
    }
}

#[test]
fn it_fails_as_a_test_does() {
    require_pty!();
    let fails = |spec, words| fails(run(spec), ErrorKind::FunctionFailed, words);
    fails(
        child!(|| "x".parse::<u8>().map(drop)),
        "returned Error: ParseIntError",
    );
    fails(
        child!(|| Err::<(), _>("x".repeat(2 << 20))),
        "returned Error: \"xxx",
    );
    fails(child!(|| ExitCode::from(3)), "returned exit code 3");
    fails(child!(|| panic!("at once")), "panicked at");
    #[cfg(unix)]
    fails(
        child!(|| process::abort()).isolated(true),
        "did not return: its process was ended by signal 6",
    );
    let in_a_thread = child!(|| thread::spawn(|| panic!("the cause")).join().unwrap());
    assert!(fails(in_a_thread, "panicked at").lines().nth(1) == Some("the cause"));
    let unhooked = child!(|| {
        panic::set_hook(Box::new(|_| {}));
        panic!("in silence\x1b[2J");
    });
    assert!(fails(unhooked, "panicked within").contains("\nin silence\\x1b[2J\n"));

    printed(child!(|| io::Result::Ok(())));
    printed(child!(|| assert!(
        panic::catch_unwind(|| panic!()).is_err()
    )));
    assert_eq!(
        run(child!(|| process::exit(3))).unwrap().status.code(),
        Some(3)
    );
}

#[test]
fn drop_panics_for_a_function_that_has_not_returned() {
    require_pty!();
    let waiting = panic_message(|| drop(briefly(child!(wants_banana))));
    assert_eq!(
        waiting.lines().next().unwrap(),
        "tried to drop the session, but the child's function has not returned, so its assertions \
         may not have run. To leave it on purpose, call close()"
    );
    let exited = panic_message(|| {
        Session::spawn(child!(|| process::exit(0)))
            .unwrap()
            .wait_exit()
    });
    assert!(
        exited.contains("its process exited with code 0"),
        "{exited}"
    );
    // A signal that does not end it is no excuse.
    #[cfg(unix)]
    panic_message(|| briefly(child!(wants_banana)).signal(libc::SIGWINCH));
}

#[test]
fn drop_gives_the_function_time_to_return() {
    let saved = tempfile::tempdir().unwrap();
    let slow = child!(|| {
        thread::sleep(Duration::from_millis(700));
        fs::write("done", "")
    });
    drop(session!(slow.current_dir(&saved)));
    assert!(saved.path().join("done").exists());
}

#[test]
fn a_test_may_end_the_function_on_purpose() {
    require_pty!();
    let ways: &[fn(Session)] = &[
        |app| _ = app.close().unwrap(),
        |app| app.kill(),
        |app| app.hang_up(),
        #[cfg(unix)]
        |app| app.signal(libc::SIGTERM),
        #[cfg(unix)]
        |app| app.signal(libc::SIGABRT),
        #[cfg(unix)]
        |app| app.send_ctrl_c(),
    ];
    for end in ways {
        let app = Session::spawn(child!(wants_banana).isolated(true)).unwrap();
        app.expect("fruit?");
        end(app);
    }
}

/// A function that takes Ctrl-C as a key, and exits with the code in `CODE` at the key in `LAST`.
#[cfg(unix)]
fn exiting_at(last: &str, code: i32) -> Session {
    let spec = child!(|| {
        let stty = process::Command::new("stty").arg("raw").status();
        assert!(stty.unwrap().success());
        println!("ready");
        let last = env::var("LAST").unwrap().as_bytes()[0];
        io::stdin()
            .lock()
            .bytes()
            .find(|key| *key.as_ref().unwrap() == last);
        process::exit(env::var("CODE").unwrap().parse().unwrap());
    });
    let app = Session::spawn(spec.env("LAST", last).env("CODE", code.to_string())).unwrap();
    app.expect("ready");
    app
}

#[test]
#[cfg(unix)]
fn an_interruption_that_the_function_survives_is_no_excuse() {
    require_pty!();
    let ways: &[fn(&Session)] = &[
        |app| app.send_ctrl_c(),
        |app| app.send("\x1c"),
        |app| app.signal(libc::SIGWINCH),
        |app| app.signal(libc::SIGCONT),
        |app| app.signal(libc::SIGPIPE),
    ];
    for interrupt in ways {
        for code in [0, 1, 130] {
            let app = exiting_at("x", code);
            interrupt(&app);
            app.send("x");
            assert_eq!(app.wait_exit().code(), Some(code));
            assert!(panic_message(|| drop(app)).contains("did not return"));
        }
    }
    let app = exiting_at("x", 0);
    app.send("\x03x");
    assert!(panic_message(|| drop(app)).contains("did not return"));
}

#[test]
#[cfg(unix)]
fn an_exit_on_ctrl_c_needs_a_usual_code_or_a_test_that_has_seen_it() {
    require_pty!();
    let interrupted = |code| {
        let app = exiting_at("\x03", code);
        app.send_ctrl_c();
        app
    };
    drop(interrupted(0));
    drop(interrupted(130));
    assert_eq!(interrupted(1).wait_exit().code(), Some(1));
    assert!(panic_message(|| drop(interrupted(1))).contains("exited with code 1"));
}

#[test]
#[cfg(unix)]
fn death_by_another_signal_than_the_tests_is_a_failure() {
    let app = session!(child!(|| {
        ask();
        let script = format!("kill -KILL {}", process::id());
        process::Command::new("sh")
            .args(["-c", &script])
            .status()
            .map(drop)
    }));
    app.expect("fruit?");
    app.signal(libc::SIGWINCH);
    app.send_line("apple");
    fails(app.try_wait_exit(), ErrorKind::FunctionFailed, "SIGKILL");
}

/// Fails after it has worked on its line for a second and a half, and has said so if the line is `aloud`.
fn fails_late() {
    if ask() == "aloud" {
        println!("checking");
    }
    let began = Instant::now();
    while began.elapsed() < Duration::from_millis(1500) {}
    panic!("too late");
}

#[test]
#[cfg_attr(wine, ignore = "Wine shows no thread as at work")]
fn close_waits_for_the_answer_to_the_last_input() {
    require_pty!();
    let [usual, in_step, free] = crate::support::under_each_setting(child!(fails_late));
    for (spec, line) in [
        (&usual, "x"),
        (&usual, "aloud"),
        (&in_step, "x"),
        (&free, "aloud"),
    ] {
        let app = Session::spawn(spec).unwrap();
        app.expect("fruit?");
        app.send_line(line);
        if line == "aloud" {
            app.expect("checking");
        }
        assert!(fails(app.close(), ErrorKind::FunctionFailed, "panicked").contains("too late"));
    }
    let mut pty = Pty::spawn(usual).unwrap();
    pty.read_exact(&mut [0]).unwrap();
    pty.write_all(b"x\r").unwrap();
    fails(pty.close(), ErrorKind::FunctionFailed, "panicked");
}

#[test]
#[cfg_attr(wine, ignore = "Wine shows no thread as at work")]
fn close_fails_as_a_look_does_if_the_answer_never_comes() {
    require_pty!();
    let stuck = || {
        let app = briefly(child!(|| {
            ask();
            loop {
                std::hint::spin_loop();
            }
        }));
        app.within(crate::support::LONG).wait_idle();
        app.send_line("apple");
        app
    };
    let report = fails(stuck().close(), ErrorKind::Timeout, "close the session");
    assert!(report.contains("call kill() first"), "{report}");
    let app = stuck();
    app.kill();
    app.close().unwrap();
}

/// These need exact idleness.
#[cfg(target_os = "linux")]
mod exact {
    use super::*;

    #[test]
    fn close_waits_for_a_function_that_sleeps_before_it_fails() {
        let spec = child!(|| {
            ask();
            thread::sleep(Duration::from_millis(1500));
            panic!("too late");
        });
        let app = session!(&spec);
        app.send_line("x");
        fails(app.close(), ErrorKind::FunctionFailed, "panicked");
        let mut pty = Pty::spawn(spec).unwrap();
        pty.write_all(b"x\r").unwrap();
        fails(pty.close(), ErrorKind::FunctionFailed, "panicked");
    }
}

#[test]
fn a_test_that_is_failing_already_keeps_its_own_message() {
    require_pty!();
    let own = panic_message(|| {
        let _app = given_an_apple();
        panic!("{}", "my own".to_owned());
    });
    assert_eq!(own, "my own");
}

#[test]
#[cfg(unix)]
fn a_test_can_expect_the_failure_and_check_the_panic_hook() {
    let app = session!(child!(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            println!("\x1b[?1049l");
            usual(panic);
            process::exit(1);
        }));
        println!("\x1b[?1049h");
        panic!("on purpose");
    }));
    let error = app.try_wait_exit().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FunctionFailed);
    app.assert_restored();
    assert!(app.contains("on purpose"));
}

#[test]
fn a_pty_keeps_the_same_rules() {
    require_pty!();
    let answered = |fruit: &str| {
        let mut pty = Pty::spawn(child!(wants_banana)).unwrap();
        pty.read_exact(&mut [0]).unwrap();
        write!(pty, "{fruit}\r").unwrap();
        pty
    };
    drop(answered("banana"));
    assert_names_the_assertion(&answered("apple").wait().unwrap_err().to_string());
    assert_names_the_assertion(&answered("apple").close().unwrap_err().to_string());
    assert_names_the_assertion(&panic_message(|| drop(answered("apple"))));
    Pty::spawn(child!(wants_banana)).unwrap().close().unwrap();
    let unanswered = child!(wants_banana).timeout(crate::support::BRIEF);
    assert!(panic_message(|| drop(Pty::spawn(unanswered))).contains("call close()"));
}

#[test]
fn a_stray_or_stale_variable_runs_nothing() {
    require_pty!();
    assert!(!is_rerun(), "the test itself was run");
    let assert_stops = |value: &std::ffi::OsStr, why: &str| {
        let output = rerun().env("EXPECTTY_FUNCTION", value).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            said.starts_with("expectty: nothing was run") && said.contains(why),
            "{said}"
        );
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]));
    };
    let other = tempfile::NamedTempFile::new().unwrap();
    assert_stops("1".as_ref(), "os error 2");
    assert_stops(".".as_ref(), "not a file");
    assert_stops(other.path().as_ref(), "not written for this executable");
    assert_eq!(fs::read(other).unwrap(), b"");

    #[cfg(target_os = "linux")]
    {
        let app = session!(child!(wants_banana));
        app.expect("fruit?");
        let environ = fs::read(format!("/proc/{}/environ", app.pid())).unwrap();
        let environ = String::from_utf8_lossy(&environ);
        let mut values = environ.split('\0');
        let value = values
            .find_map(|it| it.strip_prefix("EXPECTTY_FUNCTION="))
            .unwrap();
        assert_stops(value.as_ref(), "has been run already");
        app.close().unwrap();
        assert_stops(value.as_ref(), "os error 2");
    }
}

#[test]
fn no_code_of_the_test_runs_twice() {
    require_pty!();
    if is_rerun() {
        io::stderr().write_all(b"<set-up>").unwrap();
        assert_eq!(printed(child!(|| print!("alone"))), "alone");
        return;
    }
    assert_eq!(outcome(&mut rerun(), true).matches("<set-up>").count(), 1);
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_is_an_error_as_in_any_rust_program() {
    require_pty!();
    printed(child!(|| {
        let mut reader = process::Command::new("true");
        let mut reader = reader.stdin(process::Stdio::piped()).spawn().unwrap();
        let mut pipe = reader.stdin.take().unwrap();
        reader.wait().unwrap();
        assert_eq!(
            pipe.write(b"x").unwrap_err().kind(),
            io::ErrorKind::BrokenPipe
        );
    }));
}
