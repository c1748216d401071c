use std::path::Path;
use std::time::Duration;

use expectty::{ErrorKind, Spec, re, session};

use crate::installed::{has, isolated, shell};
use crate::support::{fails, puppet};

#[test]
fn each_shell_gives_just_the_answer() {
    let home = tempfile::tempdir().unwrap();
    let long = "日本語 word ".repeat(9) + "end";
    let many = (1..=50).map(|n| format!("{n}\n")).collect::<String>();
    for name in ["bash", "zsh", "fish", "dash"]
        .into_iter()
        .filter(|name| has(name))
    {
        for lockstep in [false, true] {
            let app = session!(shell(name, home.path()).size(30, 8).lockstep(lockstep));
            app.expect("sh> ");
            let ask = |line: &str| app.ask(line, "sh> ");
            assert_eq!(ask("echo 42"), "42\n", "{name}");
            assert_eq!(
                (ask("true"), ask("")),
                (String::new(), String::new()),
                "{name}"
            );
            assert_eq!(ask("seq 50"), many, "{name}");
            assert_eq!(ask(&format!("echo {long}")), format!("{long}\n"), "{name}");
            assert_eq!(
                ask(r"printf '\n1%%\r2%%\rdone\n\n'"),
                "\ndone\n\n",
                "{name}"
            );
            assert_eq!(ask(r"printf '\033[H\033[2Jnew\n'"), "new\n", "{name}");
            // Each of these lines ends just before, at or just after the margin.
            for length in 20..23 {
                let word = "x".repeat(length);
                assert_eq!(ask(&format!("echo {word}")), format!("{word}\n"), "{name}");
                // Here the last row holds no letter.
                assert_eq!(
                    ask(&format!("echo '{word}' ;")),
                    format!("{word}\n"),
                    "{name}"
                );
            }
            let unfinished = match name {
                "zsh" => &["abc%\n", "abc#\n"][..],
                "fish" => &["abc⏎\n", "abc¶\n"],
                _ => &["abc"],
            };
            let answer = ask("printf abc");
            assert!(unfinished.contains(&&*answer), "{name}: {answer:?}");
        }
    }
}

#[test]
fn python_and_node_give_just_the_answer() {
    let home = tempfile::tempdir().unwrap();
    for (program, prompt) in [("python3", ">>> "), ("node", "> ")] {
        if has(program) {
            let app = session!(isolated(program, home.path()).size(30, 8));
            app.expect(prompt);
            for _ in 0..10 {
                assert_eq!(app.ask("6 * 7", prompt), "42\n", "{program}");
            }
            assert_eq!(
                app.ask("'x'", re(format!("^{prompt}"))),
                "'x'\n",
                "{program}"
            );
        }
    }
}

fn bash_in_tmux(home: &Path) -> Spec {
    let tmux = isolated("tmux", home).args(["-S", "socket", "-f", "/dev/null"]);
    tmux.args(["new", "env", "PS1=sh> ", "bash", "--norc"])
}

#[test]
fn a_shell_inside_tmux_gives_just_the_answer() {
    need!("tmux");
    let home = tempfile::tempdir().unwrap();
    let app = session!(bash_in_tmux(home.path()).size(40, 8));
    app.wait_screen(|screen| screen.row(0) == "sh>");
    let answers: Vec<_> = (0..6).map(|_| app.try_ask("seq 2", "sh> ").ok()).collect();
    app.send_line("exit");
    app.wait_success();
    assert_eq!(answers, vec![Some("1\n2\n".to_owned()); 6]);
}

#[test]
fn an_answer_that_tmux_may_have_cut_is_refused() {
    need!("tmux");
    let home = tempfile::tempdir().unwrap();
    let app = session!(bash_in_tmux(home.path()).size(40, 12));
    app.wait_screen(|screen| screen.row(0) == "sh>");
    let answers = ["seq 3000", "seq 11", "seq 3", "seq 9"].map(|it| app.try_ask(it, "sh> "));
    app.send_line("exit");
    app.wait_success();
    let [long, just_too_long, short, just_short_enough] = answers;
    fails(long, ErrorKind::Invalid, "the answer may not be whole");
    fails(just_too_long, ErrorKind::Invalid, "may not be whole");
    assert_eq!(short.unwrap(), "1\n2\n3\n");
    assert_eq!(just_short_enough.unwrap().lines().count(), 9);
}

#[test]
fn an_answer_that_is_painted_over_its_line_on_the_alternate_screen_is_refused() {
    let repaint = "say=\x1b[H97\x1b[K\n98\n99\n> ";
    let app = session!(puppet(&["say=\x1b[?1049h> ", "wait", repaint, "wait"]).size(20, 4));
    app.expect("> ");
    fails(
        app.try_ask("go", "> "),
        ErrorKind::Invalid,
        "may not be whole",
    );
}

#[test]
fn where_nothing_echoes_the_first_line_of_the_answer_is_kept() {
    need!("bash");
    let home = tempfile::tempdir().unwrap();
    let app = session!(shell("bash", home.path()).env("TERM", "dumb").echo(false));
    app.expect("sh> ");
    assert_eq!(app.ask("echo one; echo two", "sh> "), "one\ntwo\n");
}

#[test]
fn an_answer_does_not_depend_on_earlier_output() {
    let script = ["lines=200000", "say=> ", "wait", "say=a > b\n> ", "hang"];
    let app = session!(puppet(&script).history(1000).timeout(crate::support::LONG));
    app.expect_screen("> ");
    assert_eq!(app.ask("go", re("^> ")), "a > b\n");
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_that_pauses_after_the_prompts_text_is_not_cut_there() {
    let script = r"printf '> '; read x; printf 'a > '; sleep 0.05; printf 'b\n> '; read x";
    let app = session!(crate::support::sh(script));
    app.expect("> ");
    assert_eq!(app.ask("go", "> "), "a > b\n");
}

#[test]
fn rows_that_conpty_wrapped_and_padded_are_joined_and_trimmed() {
    let answer = "say=0123456789\r\n\x1b[2;10H9ab\r\nshort     \r\n> ";
    let app = session!(puppet(&["say=\n\n> ", "wait", answer, "hang"]).size(10, 3));
    app.expect("> ");
    assert_eq!(app.ask("go", "> "), "0123456789ab\nshort\n");
    assert_eq!(
        app.transcript().text(),
        "\n\n> go\n0123456789\nab\nshort\n>"
    );
}

#[test]
fn a_prompt_that_does_not_come_is_a_timeout_or_an_exit() {
    let app = session!(puppet(&["say=> ", "wait", "say=> not yet", "wait"]));
    app.expect("> ");
    fails(
        app.within(Duration::from_millis(500)).try_ask("go", "> "),
        ErrorKind::Timeout,
        r#"tried to ask "go", but "> " did not come just before the cursor within"#,
    );
    fails(app.try_ask("", "> "), ErrorKind::Exited, "the child exited");
    let cat = session!(Spec::new("cat"));
    fails(cat.try_ask("x", re("(")), ErrorKind::Invalid, "is invalid");
}

#[test]
#[cfg(target_os = "linux")]
fn in_lockstep_a_prompt_counts_only_once_the_child_listens() {
    let script = r"printf '> '; read x; printf 'a > '; sleep 0.8; printf 'b\n> '; read x";
    let app = session!(crate::support::sh(script).lockstep(true));
    assert_eq!(app.ask("go", "> "), "a > b\n");
}

#[test]
#[cfg(unix)]
fn a_line_that_is_typed_ahead_in_line_mode_is_not_given_an_earlier_prompt() {
    need!("dash");
    let home = tempfile::tempdir().unwrap();
    let app = session!(shell("dash", home.path()));
    app.expect("sh> ");
    app.enter("sleep 0.7; echo one");
    app.enter("sleep 0.7; echo two");
    assert_eq!(app.ask("sleep 0.7; echo three", "sh> "), "three\n");
    assert_eq!(app.ask("echo 'sh> four'", "sh> "), "sh> four\n");
}

#[test]
#[cfg(unix)]
fn the_rows_that_leave_a_region_below_a_header_are_part_of_the_answer() {
    let script = [
        "say=header\x1b[2;6r\x1b[2H> ",
        "wait",
        "lines=20",
        "say=> ",
        "wait",
    ];
    let app = session!(puppet(&script).size(20, 6));
    app.expect("> ");
    let all: String = (1..=20).map(|line| format!("line {line}\n")).collect();
    assert_eq!(app.ask("go", "> "), all);
}

#[test]
#[cfg(unix)]
fn an_answer_is_whole_and_has_no_echo_wherever_the_input_goes() {
    let pager = format!("\x1b[?1049h{}\x1b[?1049l", "page\n".repeat(9));
    for (after, answer) in [
        ("\x1b[A\x1b[Kno port\n", "no port\n"),
        ("\x1b[A\x1b[Knote\n✔ Port · 80\nok\n", "note\nok\n"),
        (
            "\x1b[H\x1b[JPort: 80\nok\n\x1b[H\x1b[2J\x1b[3Jnew\n",
            "new\n",
        ),
        (
            &format!("\x1b[H\x1b[JPort: 80\none\n{pager}two\n"),
            "one\ntwo\n",
        ),
    ] {
        let after = format!("say={after}Port: ");
        let app = session!(puppet(&["say=Port: ", "wait", &after, "wait"]).size(20, 4));
        app.expect("Port: ");
        assert_eq!(app.ask("80", "Port: "), answer, "{after:?}");
    }
}

#[test]
#[cfg(unix)]
fn an_escape_sequence_that_is_unfinished_at_the_input_is_no_part_of_the_answer() {
    let script = r"stty raw -echo; printf '> \033[3'; head -c 3 >/dev/null; printf '1m\r\nred\r\n> '; read x";
    let app = session!(crate::support::sh(script));
    app.expect("> ");
    assert_eq!(app.ask("go", "> "), "red\n");
}
