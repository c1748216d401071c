//! Links, bells, copies, cursor shapes and themes, as real programs use them.

use expectty::{Cell, CursorShape, Key, session};

use crate::installed::{new_shell, system};
use crate::programs::tmux_running;

#[test]
#[cfg(target_os = "linux")]
fn ls_links_each_name_to_its_file() {
    need!("ls");
    let ls = system("ls").args(["--hyperlink=always", "--color=always"]);
    let ls = session!(ls.file("a b.txt", "").file("dir/inner", ""));
    ls.wait_success();
    ls.assert_restored();
    let screen = ls.screen();
    let only = |end: &str| {
        let ends_so = |link: &str| link.starts_with("file://") && link.ends_with(end);
        screen.only(|cell| cell.link().is_some_and(ends_so)).text()
    };
    assert!(only("/a%20b.txt").contains("a b.txt"), "{screen}");
    assert_eq!(only("/dir").trim(), "dir");
}

#[test]
fn a_shell_rings_once_when_nothing_completes() {
    need!("bash");
    let bash = session!(new_shell("bash"));
    bash.expect("sh> ");
    bash.send("printf '\\033]2;named\\007'\n");
    assert_eq!(bash.wait_screen(|it| it.title() == "named").bells(), 0);
    bash.expect("sh> ");
    bash.send("cat no-such-fi\tle");
    assert_eq!(bash.expect_screen("no-such-file").bells(), 1);
}

#[test]
fn vim_shows_a_bar_in_insert_mode() {
    need!("vim");
    let shapes = r#"let [&t_SI, &t_EI] = ["\e[6 q", "\e[2 q"]"#;
    let vim = session!(system("vim").args(["--clean", "--cmd", shapes]));
    vim.expect_screen("~");
    vim.send("i");
    vim.wait_screen(|it| it.cursor_shape() == CursorShape::Bar);
    vim.press(Key::Esc);
    vim.wait_screen(|it| it.cursor_shape() == CursorShape::Block);
}

#[test]
fn vim_picks_its_theme_from_the_background() {
    need!("vim");
    for (grey, theme) in [(250, "light"), (20, "dark")] {
        // It starts with the other theme, which it is told to take for its own guess.
        let guess = if theme == "light" { "15;0" } else { "0;15" };
        let status = "set laststatus=2 statusline=theme=%{&background}";
        let vim = system("vim").args(["--clean", "--cmd", status]);
        let vim = session!(vim.env("COLORFGBG", guess).background(grey, grey, grey));
        vim.expect_screen(format!("theme={theme}"));
    }
}

#[test]
fn tmux_takes_keys_in_a_row_for_keys_and_not_for_a_paste() {
    need!("tmux");
    let tmux = session!(tmux_running(
        "echo ready; exec cat",
        "bind -n x send-keys y"
    ));
    tmux.expect_screen("ready");
    tmux.type_keys("x".repeat(100) + "!");
    assert_eq!(tmux.expect_screen("!").row(1), "y".repeat(100) + "!");
}

#[test]
fn tmux_copies_what_is_selected() {
    need!("tmux");
    let conf = "set -g mode-keys vi\nset -g mode-style reverse";
    let tmux = session!(tmux_running("printf 'naïve words'; exec cat", conf));
    let screen = tmux.wait_screen(|screen| screen.row(0) == "naïve words");
    assert_eq!(screen.clipboard(), None);
    tmux.type_keys("\x02[");
    tmux.expect_screen("[0/0]");
    tmux.type_keys("0 e");
    tmux.wait_screen(|screen| screen.only(Cell::is_inverse).contains("naïv"));
    tmux.press(Key::Enter);
    tmux.wait_screen(|screen| screen.clipboard() == Some("naïve"));
    tmux.press(Key::Ctrl('d'));
    tmux.wait_success();
}
