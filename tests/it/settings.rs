//! Real programs, isolated from a developer's settings and a CI runner's variables.

use std::{env, fs};

use expectty::{Session, Spec, require_pty, run};

use crate::support::{LONG, is_rerun, outcome, rerun};

/// What a program shows once it is idle or has ended.
fn styled_screen(spec: Spec) -> String {
    let app = Session::spawn(spec.size(60, 10).timeout(LONG)).unwrap();
    app.wait_idle().styled().to_string()
}

#[test]
fn git_vim_fish_and_less_look_the_same_for_every_developer() {
    for program in ["git", "vim", "fish", "less"] {
        need!(program);
    }
    require_pty!();
    let commands = [
        "git diff --no-index old new",
        "vim -n new",
        "fish -P",
        "less new",
    ];
    let spec = |command: &str| {
        let mut words = command.split(' ');
        let program = words.next().unwrap();
        // vim leaves its ruler out if a reply happens to arrive while it draws.
        Spec::new(program)
            .args(words)
            .answer_queries(program != "vim")
    };
    let isolated = |command| {
        // With no such folder, fish starts a job that reads every manual page.
        let spec = spec(command).file(".local/share/fish/generated_completions/none", "");
        styled_screen(
            spec.isolated(true)
                .file("old", "café\n")
                .file("new", "thé\n"),
        )
    };
    if is_rerun() {
        for (number, command) in commands.into_iter().enumerate() {
            let wanted = env::var(format!("SCREEN_{number}")).unwrap();
            assert_eq!(isolated(command), wanted);
            assert_ne!(styled_screen(spec(command)), wanted, "nothing to keep out");
        }
        return;
    }
    let home = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("old", "café\n"),
        ("new", "thé\n"),
        (".gitconfig", "[diff]\nnoprefix = true\n"),
        (".vimrc", "set number\n"),
        (".config/fish/config.fish", "echo my own greeting\n"),
        (".local/share/fish/generated_completions/none", ""),
    ] {
        let file = home.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let mut developer = rerun();
    developer.current_dir(&home).env("HOME", home.path());
    developer.env("XDG_CONFIG_HOME", home.path().join(".config"));
    developer.envs([("CI", "true"), ("LC_ALL", "C"), ("LESS", "-N")]);
    for (number, command) in commands.into_iter().enumerate() {
        developer.env(format!("SCREEN_{number}"), isolated(command));
    }
    outcome(&mut developer, true);
}

#[test]
fn cargo_still_finds_its_toolchain() {
    need!("cargo");
    require_pty!();
    if !is_rerun() {
        // As in a shell, where nothing but the real home leads to it.
        let mut bare = rerun();
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            let usual = env::var_os("HOME").map(|home| std::path::Path::new(&home).join(folder));
            if env::var_os(name).map(Into::into) == usual {
                bare.env_remove(name);
            }
        }
        outcome(&mut bare, true);
        return;
    }
    let manifest = "[package]\nname = 'hello'\nedition = '2021'\n";
    let cargo = Spec::new("cargo").args(["run", "--quiet", "--offline"]);
    let cargo = cargo.isolated(true).file("Cargo.toml", manifest);
    let source = r#"fn main() { println!("{}", 6 * 7); }"#;
    let output = run(cargo.file("src/main.rs", source).timeout(LONG)).unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "42\n");
}
