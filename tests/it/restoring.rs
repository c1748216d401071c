//! Real programs leave nothing behind that `assert_restored` names.

use expectty::{ErrorKind, Key, session};

use crate::installed::{isolated, shell};
use crate::support::{fails, panic_message, puppet};

#[test]
fn fish_restores_the_terminal_with_and_without_kitty_keys() {
    need!("fish");
    let home = tempfile::tempdir().unwrap();
    for kitty in [false, true] {
        let fish = session!(shell("fish", home.path()).kitty_keyboard(kitty));
        fish.expect("sh> ");
        assert_eq!(fish.ask("echo 42", "sh> "), "42\n");
        fish.enter("exit");
        fish.wait_success();
        fish.assert_restored();
    }
}

#[test]
fn fzf_restores_the_terminal_whether_or_not_it_fills_it() {
    need!("fzf");
    let home = tempfile::tempdir().unwrap();
    for args in [&[][..], &["--height", "5"]] {
        let fzf = session!(isolated("fzf", home.path()).args(args).pipe_stdin("a\nb\n"));
        fzf.expect_screen("2/2");
        fzf.press(Key::Enter);
        fzf.wait_success();
        fzf.assert_restored();
    }
}

#[test]
fn vim_gives_the_title_back() {
    need!("vim");
    let home = tempfile::tempdir().unwrap();
    let script = r"printf '\033]2;mine\007'; exec vim --clean -c 'set title titlestring=vims'";
    let vim = session!(isolated("sh", home.path()).args(["-c", script]));
    vim.wait_screen(|screen| screen.title() == "vims");
    vim.send_line(":q");
    vim.wait_success();
    vim.assert_restored();
    assert_eq!(vim.screen().title(), "mine");
}

#[test]
fn each_sequence_that_is_left_on_is_named() {
    let app = session!(puppet(&[
        "say=\x1b[?1004h\x1b[>1u\x1b[2;5r\x1b[?7l\x1b(0\x1b[31m"
    ]));
    app.wait_success();
    assert_eq!(
        panic_message(|| app.assert_restored())
            .lines()
            .next()
            .unwrap(),
        "expected the terminal to be restored, but it was left with: focus reports on, kitty keys \
         on, scroll region set, wrapping off, line drawing on, colour or attribute on"
    );
}

#[test]
fn a_script_that_puts_back_the_background_that_it_was_told_is_restored() {
    need!("bash");
    let home = tempfile::tempdir().unwrap();
    let change =
        r"stty -echo; printf '\e]11;?\a'; read -rd $'\a' told; stty echo; printf '\e]11;#402020\a'";
    let run = |script: &str| {
        let bash = isolated("bash", home.path()).args(["-c", script]);
        let app = session!(bash.background(250, 240, 230));
        app.wait_success();
        app.try_assert_restored()
    };
    fails(
        run(change),
        ErrorKind::Invalid,
        "left with: background colour changed",
    );
    run(&format!(r#"{change}; printf '%s\a' "$told""#)).unwrap();
}
