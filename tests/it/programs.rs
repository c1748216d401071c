//! Dialogues with programs that people really use.

use std::fs;

use expectty::{ErrorKind, Key, Session, Spec, line, re, require_pty, run, session};

use crate::installed::{isolated, new_shell, system};
use crate::support::fails;

/// Enters a command that mentions SUCCESS and does not print it, and checks that the echo is passed.
#[track_caller]
fn assert_echo_is_passed(shell: &Session, command: &str, exit: &str) {
    shell.enter(command);
    assert!(!shell.expect("FINISHED").before().contains("SUCC"));
    shell.expect("> ");
    shell.send_line(exit);
    fails(shell.try_expect("SUCCESS"), ErrorKind::Exited, "SUCCESS");
}

#[test]
fn bash_survives_ctrl_c_on_a_running_command_200_times() {
    need!("bash");
    let bash = session!(new_shell("bash").lockstep(false));
    for _ in 0..200 {
        bash.expect("sh> ");
        bash.enter("tail -f /dev/null");
        bash.wait_foreground("tail");
        bash.send_ctrl_c();
        bash.expect("sh> ");
        bash.enter("echo $?");
        bash.expect(line("130"));
    }
    bash.expect("sh> ");
    bash.send_ctrl_d();
    bash.wait_success();
}

#[test]
fn in_bash_the_echo_cannot_pass_for_output_at_any_width() {
    need!("bash");
    let command = "false && echo SUCCESS SUCCESS SUCCESS SUCCESS; echo FINI''SHED";
    for cols in [120, 66, 65, 33, 22, 20] {
        for spec in [new_shell("bash"), new_shell("bash").env("LC_ALL", "C")] {
            let bash = session!(spec.size(cols, 24));
            bash.expect("sh> ");
            assert_echo_is_passed(&bash, command, "exit");
        }
    }
}

#[test]
fn the_python_repl_computes() {
    need!("python3");
    let python = session!(
        system("python3")
            .arg("-q")
            .size(30, 24)
            .timeout(crate::support::LONG)
    );
    python.expect(">>> ");
    python.enter("6 * 7");
    python.expect(line("42"));
    python.expect(">>> ");
    python.enter("print('FINI' + 'SHED' or 'SUCCESS SUCCESS SUCCESS SUCCESS')");
    assert!(!python.expect("FINISHED").before().contains("SUCC"));
    python.expect(">>> ");
    python.send_ctrl_d();
    python.wait_success();
}

#[test]
fn the_node_repl_computes() {
    need!("node");
    let node = session!(system("node").size(30, 24).timeout(crate::support::LONG));
    node.expect(re("^> "));
    node.enter("6 * 7");
    node.expect(line("42"));
    node.expect("> ");
    assert_echo_is_passed(
        &node,
        "console.log('FINI' + 'SHED' || 'SUCCESS SUCCESS')",
        "process.reallyExit(0)",
    );
}

#[test]
fn fish_starts_at_once_and_runs_a_wrapped_command() {
    need!("fish");
    let prompt = "function fish_prompt; echo -n 'fish> '; end";
    let fish = session!(
        system("fish")
            .args(["--no-config", "-C", prompt])
            .size(30, 24)
    );
    fish.expect("fish> ");
    fish.enter("false; and echo SUCCESS SUCCESS SUCCESS SUCCESS; math 6 x 7");
    assert!(!fish.expect(line("42")).before().contains("SUCC"));
    fish.expect("fish> ");
    fish.send_line("exit 3");
    assert_eq!(fish.wait_exit().code(), Some(3));
}

#[test]
fn git_add_stages_the_chosen_hunk() {
    need!("git");
    require_pty!();
    let repo = tempfile::tempdir().unwrap();
    let git = |args: &[&str]| {
        let output = run(isolated("git", repo.path()).args(args).pipe_stdout()).unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let middle = "same\n".repeat(20);
    git(&["init", "-q"]);
    fs::write(
        repo.path().join("file"),
        format!("old top\n{middle}old end\n"),
    )
    .unwrap();
    git(&["add", "file"]);
    fs::write(
        repo.path().join("file"),
        format!("new top\n{middle}new end\n"),
    )
    .unwrap();

    let add = session!(isolated("git", repo.path()).args(["add", "-p"]));
    for (change, answer) in [("+new top", "y"), ("+new end", "n")] {
        add.expect(line(change));
        add.expect(re(r"Stage this hunk \[.*\]\? "));
        add.send_line(answer);
    }
    add.wait_success();
    assert_eq!(
        git(&["show", ":file"]),
        format!("new top\n{middle}old end\n")
    );
}

#[test]
fn less_scrolls_searches_and_restores_the_terminal() {
    need!("less");
    let rows: String = (1..=100).map(|n| format!("row {n}\n")).collect();
    let less = session!(system("less").file("file", rows).arg("file").size(40, 10));
    less.expect_screen("file");
    less.press(Key::Down);
    less.wait_screen(|screen| screen.row(0) == "row 2");
    less.send_line("/row 50");
    less.wait_screen(|screen| screen.row(0) == "row 50");
    less.send("q");
    less.wait_success();
    less.assert_restored();
}

#[test]
#[cfg(not(target_os = "macos"))]
fn less_sees_a_resize_straight_after_its_prompt_100_times() {
    need!("less");
    let less = system("less").file("file", "row\n".repeat(14) + "last\n");
    for _ in 0..100 {
        let less = session!(less.clone().arg("file").size(40, 10).lockstep(false));
        less.expect("file");
        less.resize(40, 20);
        less.expect_screen("last");
    }
}

#[test]
fn vim_edits_and_saves() {
    need!("vim");
    let vim = session!(system("vim").args(["--clean", "-n", "note"]));
    vim.expect_screen(re("^~"));
    vim.send("i");
    vim.expect_screen("-- INSERT --");
    vim.paste("héllo\nworld");
    vim.press(Key::Esc);
    vim.press(Key::Up);
    vim.wait_screen(|screen| screen.row(0) == "héllo" && screen.cursor().1 == 0);
    vim.send_line(":wq");
    vim.wait_success();
    vim.assert_restored();
    assert_eq!(
        fs::read_to_string(vim.home().join("note")).unwrap(),
        "héllo\nworld\n"
    );
}

#[test]
fn fzf_filters_below_the_cursor() {
    need!("fzf");
    let script = r"echo above >&2; printf 'apple\nbanana\ncherry\n' | fzf --height 8";
    let fzf = session!(system("sh").args(["-c", script]).pipe_stdout());
    assert_eq!(fzf.expect_screen("3/3").row(0), "above");
    fzf.send("ban");
    fzf.wait_screen(|screen| screen.contains("1/3") && !screen.contains("apple"));
    fzf.press(Key::Enter);
    fzf.wait_success();
    assert_eq!(fzf.stdout().text(), "banana\n");
}

#[test]
fn when_nothing_echoes_the_first_line_of_the_answer_is_kept() {
    need!("bash");
    let bash = session!(new_shell("bash").env("TERM", "dumb").echo(false));
    bash.expect("sh> ");
    bash.enter("echo ERROR; echo 42");
    assert_eq!(bash.expect(line("42")).before(), "ERROR\n");
}

/// tmux with these lines of configuration, and one pane that runs the command.
pub(crate) fn tmux_running(command: &str, conf: &str) -> Spec {
    // The server is a daemon, which ends with its last session.
    let conf = format!("set -g destroy-unattached on\n{conf}");
    let args = ["-S", "socket", "-f", "conf", "new-session", command];
    system("tmux").file("conf", conf).args(args)
}

#[test]
fn enter_holds_in_tmux_once_the_pane_scrolls() {
    need!("tmux");
    let tmux = tmux_running("PS1='sh> ' bash --norc", "set -g status-right ''");
    let tmux = session!(tmux.size(60, 8));
    // The status bar shows the command, with its `sh>`, before the shell has started.
    tmux.wait_screen(|screen| screen.row(0) == "sh>");
    for round in 0..12 {
        tmux.enter(format!("true SUCCESS{round}; expr {round} + 1000"));
        assert!(
            !tmux
                .expect(format!("{}", 1000 + round))
                .before()
                .contains(&format!("SUCCESS{round}"))
        );
        tmux.wait_screen(|screen| screen.text().contains(&format!("{}\nsh>", 1000 + round)));
    }
    tmux.send_line("exit");
    tmux.wait_success();
}
