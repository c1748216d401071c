//! `Pty`, `run` and piped streams.

use std::io::{self, Read, Write};
use std::thread;

use assert_cmd::assert::OutputAssertExt;
use expectty::{ErrorKind, Pty, require_pty, run, strip_ansi};

use crate::support::{BRIEF, Lifeline, fails, puppet};

fn read_all(mut pty: &Pty) -> String {
    let mut raw = String::new();
    pty.read_to_string(&mut raw).unwrap();
    raw
}

#[test]
fn a_pty_reads_and_writes_from_two_threads_to_end_of_file() {
    require_pty!();
    let pty = Pty::spawn(puppet(&["answer", "say=last", "exit=2"])).unwrap();
    let raw = thread::scope(|scope| {
        scope.spawn(|| (&pty).write_all(b"one\rtwo\rquit\r").unwrap());
        read_all(&pty)
    });
    assert!(
        raw.contains("<one>") && raw.contains("<two>") && raw.contains("last"),
        "{raw:?}"
    );
    assert!(!raw.contains("\x1b[6n"), "{raw:?}");
    assert_eq!(pty.wait().unwrap().code(), Some(2));
    assert_eq!(
        (&pty).write(b"x").unwrap_err().kind(),
        io::ErrorKind::BrokenPipe
    );
}

#[test]
fn a_wait_keeps_unread_output_readable() {
    require_pty!();
    let lines = if cfg!(windows) { 8000 } else { 50_000 };
    let pty = Pty::spawn(puppet(&[&format!("lines={lines}")])).unwrap();
    assert!(pty.wait().unwrap().success());
    assert!(pty.close().unwrap().success());
    assert_eq!(strip_ansi(read_all(&pty)).matches("line").count(), lines);
}

#[test]
fn a_pty_ends_in_each_way_and_closes_twice() {
    require_pty!();
    let pty = Pty::spawn(puppet(&["hang"]).size(80, 24)).unwrap();
    assert_eq!(
        (
            pty.try_wait().unwrap(),
            pty.wait_timeout(BRIEF).unwrap(),
            pty.size()
        ),
        (None, None, (80, 24))
    );
    fails(pty.resize(0, 0), ErrorKind::Invalid, "0x0");
    thread::scope(|scope| {
        scope.spawn(|| read_all(&pty));
        pty.hang_up().unwrap();
        pty.kill().unwrap();
    });
    let status = pty.wait().unwrap();
    assert!(!status.success() && pty.pid() > 1);
    assert_eq!(
        [
            pty.close().unwrap(),
            pty.close().unwrap(),
            pty.try_wait().unwrap().unwrap()
        ],
        [status; 3]
    );
}

#[test]
fn dropping_a_pty_cleans_up() {
    require_pty!();
    let line = Lifeline::new();
    let pty = Pty::spawn(puppet(&["spawn", &line.step(), "hang", "end", "hang"])).unwrap();
    let holder = line.holder();
    drop(pty);
    holder.assert_gone();
}

#[test]
#[cfg(unix)]
fn a_pty_resizes_and_answers_no_query() {
    require_pty!();
    let mut pty = Pty::spawn(
        crate::support::sh(r#"printf '\033[6n'; read x; stty size; echo "<$x>""#).echo(false),
    )
    .unwrap();
    pty.read_exact(&mut [0; 4]).unwrap();
    pty.resize(33, 11).unwrap();
    pty.write_all(b"\r").unwrap();
    assert_eq!(
        (read_all(&pty), pty.size()),
        ("11 33\r\n<>\r\n".into(), (33, 11))
    );
}

#[test]
fn run_gives_assert_cmd_the_terminals_form_of_the_output() {
    require_pty!();
    let mut list = std::process::Command::new(env!("CARGO_BIN_EXE_puppet"));
    list.args(["list=a,b,c", "exit=3"]);
    list.output().unwrap().assert().code(3).stdout("a\nb\nc\n");
    run(&list)
        .unwrap()
        .assert()
        .code(3)
        .stdout("a  b  c\n")
        .stderr("");
}

#[test]
fn run_works_under_snapbox_and_merges_the_streams() {
    require_pty!();
    let output = run(puppet(&["list=a,b", "complain=warning: 12 left\n"])).unwrap();
    snapbox::cmd::OutputAssert::new(output)
        .success()
        .stdout_eq("a  b\nwarning: [..] left\n")
        .stderr_eq("");
}

#[test]
fn run_times_out_on_a_question_and_never_gives_part_of_the_output() {
    require_pty!();
    let report = fails(
        run(puppet(&["greet"]).timeout(std::time::Duration::from_secs(3))),
        ErrorKind::Timeout,
        "to exit",
    );
    assert!(
        report.contains("│ name?") && report.contains("layers.rs:"),
        "{report}"
    );
    fails(
        run(puppet(&["lines=100"]).history(100)),
        ErrorKind::HistoryDropped,
        "Spec::history",
    );
}

#[cfg(unix)]
mod piped {
    use expectty::session;

    use super::*;
    use crate::support::{LONG, panic_message};

    #[test]
    fn the_prompt_stays_on_the_terminal_while_output_is_piped() {
        let app = session!(
            puppet(&["complain=sure? ", "wait", "ttys", "say=\x1b[1ma\tb\x1b[m"]).pipe_stdout()
        );
        app.expect("sure? ");
        app.send_line("y");
        app.wait_success();
        assert_eq!(
            (expectty::strip_ansi(app.stdout().raw_bytes()), app.text()),
            ("ttys (true, false, true)\na\tb".into(), "sure? y\n".into())
        );
        assert!(
            panic_message(|| expectty::strip_ansi(app.stderr().raw_bytes()))
                .contains("use Spec::pipe_stderr")
        );
    }

    #[test]
    fn pipes_are_drained_whole_and_bounded_by_the_history() {
        let spec = puppet(&["repeat=200000,0123456789", "complain=done"])
            .pipe_stdout()
            .pipe_stderr()
            .timeout(LONG);
        let app = session!(&spec);
        app.wait_success();
        assert_eq!(
            (
                expectty::strip_ansi(app.stdout().raw_bytes()).len(),
                expectty::strip_ansi(app.stderr().raw_bytes())
            ),
            (2_000_000, "done".into())
        );

        let app = session!(spec.history(1000));
        app.wait_success();
        assert!(
            panic_message(|| expectty::strip_ansi(app.stdout().raw_bytes()))
                .contains("Spec::history")
        );
    }

    #[test]
    fn run_gives_the_exact_bytes_of_each_pipe() {
        require_pty!();
        let script = r"printf '\033[31ma\0\r\n\377\342\202'; printf '\033[mb\r\303' >&2";
        let output = run(crate::support::sh(script).pipe_stdout().pipe_stderr()).unwrap();
        assert_eq!(output.stdout, b"\x1b[31ma\0\r\n\xff\xe2\x82");
        assert_eq!(output.stderr, b"\x1b[mb\r\xc3");
    }

    #[test]
    fn run_separates_a_piped_stderr() {
        require_pty!();
        let spec = puppet(&["list=a,b", "complain=oops"]).pipe_stderr();
        run(&spec).unwrap().assert().stdout("a  b\n").stderr("oops");
        run(spec.clone().pipe_stdout())
            .unwrap()
            .assert()
            .stdout("a\nb\n")
            .stderr("oops");
        fails(Pty::spawn(spec), ErrorKind::Invalid, "pipe_stderr");
    }
}
