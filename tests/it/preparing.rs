//! `Spec::prepare`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, io};

use expectty::{ErrorKind, Explorer, Key, Pty, Session, Spec, child, require_pty, run, session};

use crate::support::{BRIEF, fails, panic_message, puppet};

fn printed(spec: Spec) -> String {
    let output = run(spec).unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

/// The homes that a closure has been given.
#[derive(Clone, Default)]
struct Homes(Arc<Mutex<Vec<PathBuf>>>);

impl Homes {
    fn noted_by(&self, spec: Spec) -> Spec {
        let homes = self.clone();
        spec.prepare(move |home, spec| {
            homes.0.lock().unwrap().push(home.to_owned());
            spec
        })
    }

    #[track_caller]
    fn assert_gone(&self, count: usize) {
        let homes = self.0.lock().unwrap();
        assert_eq!(homes.len(), count);
        assert!(homes.iter().all(|home| !home.parent().unwrap().exists()));
    }
}

#[test]
fn each_kind_of_start_prepares_its_own_home_after_the_files() {
    require_pty!();
    let homes = Homes::default();
    let prepared = |spec: Spec| {
        let spec = spec.prepare(|home, spec| {
            fs::rename(home.join("given"), home.join("moved")).unwrap();
            spec.env("DATA", home.join("moved"))
                .arg(format!("file={}", home.join("moved").display()))
        });
        homes.noted_by(spec).file("given", "apple\n").isolated(true)
    };
    let spec = prepared(puppet(&[]));
    let app = session!(&spec);
    app.expect("apple");
    assert_eq!(*homes.0.lock().unwrap(), [app.home()]);
    assert!(!app.home().join("given").exists());
    drop(app);
    assert_eq!(printed(spec.clone()), "apple\n");
    let output = io::read_to_string(Pty::spawn(&spec).unwrap()).unwrap();
    assert!(output.contains("apple"), "{output}");
    let function = child!(|| print!("{}", fs::read_to_string(env::var("DATA").unwrap()).unwrap()));
    assert_eq!(printed(prepared(function)), "apple\n");
    homes.assert_gone(4);
}

#[test]
fn closures_run_in_the_order_of_adding_and_each_finds_the_earlier_files() {
    require_pty!();
    let spec = puppet(&[])
        .prepare(|_, spec| {
            spec.file("note", "2")
                .arg("say=1")
                .prepare(|_, spec| spec.file("last", "3").arg("file=last"))
        })
        .prepare(|home, spec| {
            let note = fs::read_to_string(home.join("note")).unwrap();
            spec.arg(format!("say={note}"))
        });
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(printed(spec.clone().isolated(true)), "123");
    assert_eq!(printed(spec.isolated_in(&dir)), "123");
    assert!(dir.path().join("last").exists());
}

#[test]
fn the_session_and_its_report_follow_the_returned_spec() {
    let spec = puppet(&[]).isolated(true).prepare(|_, spec| {
        let spec = spec.args(["lines=500", "hang"]).size(33, 7);
        spec.timeout(BRIEF).history(1000).lockstep(false)
    });
    let app = session!(&spec);
    let patient = app.within(crate::support::LONG);
    patient.expect_screen("line 500");
    assert_eq!(patient.screen().size(), (33, 7));
    let report = app.try_wait_exit().unwrap_err().to_string();
    assert!(report.contains(" lines=500 hang"), "{report}");
    if env::var_os("EXPECTTY_TIMEOUT_SCALE").is_none() {
        assert!(report.contains("within 50ms"), "{report}");
    }
    let dropped = app.try_expect("line 1\n");
    fails(dropped, ErrorKind::HistoryDropped, "last 1000 bytes");
    assert_eq!(Pty::spawn(&spec).unwrap().size(), (33, 7));
}

#[test]
#[cfg(unix)]
fn a_pipe_that_the_closure_asks_for_is_read_or_refused() {
    require_pty!();
    let spec = puppet(&["complain=oops"]).isolated(true);
    let spec = spec.prepare(|_, spec| spec.pipe_stderr());
    assert_eq!(run(&spec).unwrap().stderr, b"oops");
    fails(Pty::spawn(spec), ErrorKind::Invalid, "only the terminal");
}

#[test]
fn a_program_that_the_closure_puts_in_the_home_can_be_the_child() {
    require_pty!();
    let install = |home: &Path| {
        let program = home.join(format!("stand-in{}", env::consts::EXE_SUFFIX));
        fs::copy(env!("CARGO_BIN_EXE_puppet"), &program).unwrap();
        program
    };
    let on_path = Spec::new("stand-in").arg("say=found").isolated(true);
    let on_path = on_path.prepare(move |home, spec| {
        install(home);
        spec.env("PATH", home)
    });
    assert_eq!(printed(on_path), "found");

    let replaced = Spec::new("absent")
        .isolated(true)
        .prepare(move |home, _| Spec::new(install(home)).arg("file=a").isolated(true))
        .prepare(|_, spec| spec.arg("say=b"));
    assert_eq!(printed(replaced.file("a", "a")), "ab");
}

#[test]
fn a_spec_that_cannot_be_started_as_returned_is_refused() {
    fn again(_: &Path, spec: Spec) -> Spec {
        spec.prepare(again)
    }
    type Closure = fn(&Path, Spec) -> Spec;
    let cases: [(Closure, &str); 6] = [
        (|_, spec| spec.size(0, 0), "size 0x0 is invalid"),
        (|_, spec| spec.file("../a", ""), "leaves the home"),
        (|_, spec| spec.isolated(false), "another isolation"),
        (|_, _| puppet(&[]), "another isolation"),
        (
            |home, it| it.isolated_in(home.join("a")),
            "another isolation",
        ),
        (again, "does one add itself?"),
    ];
    let dir = tempfile::tempdir().unwrap();
    for (closure, words) in cases {
        let homes = Homes::default();
        let spec = homes.noted_by(puppet(&[]).isolated(true)).prepare(closure);
        fails(Session::spawn(spec), ErrorKind::Invalid, words);
        homes.assert_gone(1);
        let chosen = puppet(&[]).isolated_in(&dir).prepare(closure);
        fails(Session::spawn(chosen), ErrorKind::Invalid, words);
    }
    let chosen = puppet(&[]).isolated_in(&dir);
    let new = Session::spawn(chosen.prepare(|_, spec| spec.isolated(true)));
    fails(new, ErrorKind::Invalid, "another isolation");
    let homeless = Session::spawn(puppet(&[]).prepare(|_, _| panic!("it has no home")));
    fails(homeless, ErrorKind::Invalid, "add isolated(true)");
}

#[test]
fn a_panic_reaches_the_caller_and_the_home_goes() {
    let homes = Homes::default();
    let spec = homes.noted_by(puppet(&[]).isolated(true).file("a/b", ""));
    let spec = spec.prepare(|_, _| panic!("no fixture {}", 7_u8.pow(2)));
    assert_eq!(panic_message(|| Session::spawn(spec)), "no fixture 49");
    homes.assert_gone(1);
}

#[test]
fn the_explorer_prepares_each_run_and_follows_the_returned_spec() {
    require_pty!();
    let spec = Spec::new("absent").isolated(true).prepare(|_, _| {
        let function = child!(|| {
            println!("{}", fs::read_to_string("prompt").unwrap());
            io::stdin().lines().next();
            std::process::ExitCode::from(3)
        });
        let spec = function.isolated(true).file("prompt", "ready");
        spec.size(50, 9).timeout(Duration::from_secs(60))
    });
    let error = Explorer::new(spec)
        .keys([Key::Enter])
        .setup(|app| {
            app.expect("ready");
            assert_eq!(app.screen().size(), (50, 9));
        })
        .try_run()
        .unwrap_err();
    assert!(error.to_string().contains("shortened to 1 step"), "{error}");
    // Only the lines for a function ask for the status in this way.
    assert!(error.text().contains(".or(app.exit_status())"), "{error}");
}
