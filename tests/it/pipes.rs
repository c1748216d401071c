//! `stdout()` and `stderr()`.

use expectty::{ErrorKind, Key, line, re, session};

use crate::support::{BRIEF, LONG, fails, panic_message, puppet, sh};

#[test]
fn a_prompt_on_a_piped_stderr_can_be_awaited_and_each_pipe_keeps_its_place() {
    let script = "for n in 1 2; do printf \"name $n? \" >&2; read name; echo \"hi $name\"; done";
    let app = session!(sh(script).pipe_stdout().pipe_stderr());
    for (number, name) in [("1", "tom"), ("2", "ann")] {
        let prompt = app.stderr().expect(re(r"name (\d)\? "));
        assert_eq!((prompt.before(), prompt.get(1)), ("", Some(number)));
        app.send_line(name);
        assert_eq!(app.stdout().expect(re("hi (.*)\n")).get(1), Some(name));
    }
    app.wait_success();
    assert_eq!(
        (
            app.stdout().count("hi"),
            app.stderr().contains("hi"),
            app.text()
        ),
        (2, false, "tom\nann\n".into())
    );
    fails(app.stdout().try_expect("hi"), ErrorKind::Exited, "code 0");
    assert_eq!(app.stdout().text(), "hi tom\nhi ann\n");
}

#[test]
fn a_pipe_has_marks_raw_text_and_exact_bytes() {
    let app = session!(sh(r"echo old; read x; printf '\033[1ma\0\r\n\377\033[6n'").pipe_stdout());
    app.stdout().expect(line("old"));
    let mark = app.stdout().mark();
    app.send_line("");
    let new = app.stdout().since(mark);
    new.raw().expect("\x1b[1ma");
    app.wait_success();
    assert_eq!(new.raw_bytes(), b"\x1b[1ma\0\r\n\xff\x1b[6n");
    // A query that goes into a pipe gets no reply, which the terminal would have echoed.
    assert_eq!(
        (new.text(), app.text()),
        ("a\n\u{fffd}".into(), "\n".into())
    );
}

#[test]
fn a_pipe_shares_the_historys_limit_and_a_waiting_expect_outlasts_it() {
    let spec = puppet(&["say=go", "wait", "lines=300000", "say=the end", "hang"]);
    let app = session!(spec.pipe_stdout().history(64 << 10).timeout(LONG));
    let mut waiting = std::pin::pin!(app.stdout().expect_async("the end"));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(waiting.as_mut().poll(&mut context).is_pending());
    app.send_line("");
    pollster::block_on(waiting).unwrap();
    assert!(panic_message(|| app.stdout().text()).contains("Spec::history"));
}

#[test]
fn a_failure_on_a_pipe_shows_that_pipe_and_where_the_text_went() {
    let app = session!(puppet(&["complain=oops\n", "say=sure? ", "hang"]).pipe_stderr());
    app.expect("sure?");
    let report = fails(
        app.stderr().within(BRIEF).try_expect("sure?"),
        ErrorKind::Timeout,
        "did not appear",
    );
    for part in [
        "\nsearched piped stderr, from the start\n  │ oops\n",
        "hint      it went to the terminal: use the session itself\n",
        "0 │ sure?",
    ] {
        assert!(report.contains(part), "no {part:?} in {report}");
    }
    assert_eq!(report.matches("│ oops").count(), 1, "{report}");
}

#[test]
fn what_means_nothing_on_a_pipe_is_refused() {
    let app = session!(puppet(&["complain=shown", "answer"]).pipe_stdout());
    let pipe = app.stdout();
    let why = "this view is of the piped stdout, which has no screen and takes no input";
    fails(pipe.try_screen(), ErrorKind::Invalid, why);
    fails(pipe.try_expect_screen("shown"), ErrorKind::Invalid, why);
    for refused in [
        pipe.try_enter("x"),
        pipe.try_send("x"),
        pipe.try_press(Key::Up),
        pipe.try_send_secret("pin"),
        pipe.try_resize(9, 9),
    ] {
        fails(refused, ErrorKind::Invalid, why);
    }
    assert!(panic_message(|| pipe.assert_restored()).contains(why));
    assert!(panic_message(|| app.stderr()).contains("it is not a pipe: use Spec::pipe_stderr"));
    assert!(
        panic_message(|| pipe.since(app.mark()))
            .contains("is of the terminal, but this view is of the piped stdout")
    );
    assert!(
        panic_message(|| app.since(pipe.mark()))
            .contains("is of the piped stdout, but this view is of the terminal")
    );
}
