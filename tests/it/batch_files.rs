use std::fs;

use expectty::{ErrorKind, Session, Spec, session};
use tempfile::TempDir;

use crate::support::fails;

/// A folder with spaces that holds `tool`, a script for a Unix shell, beside a batch file that
/// passes its arguments to the puppet, as Node's `npm` and `npm.cmd` do.
fn tool(extension: &str) -> (TempDir, Spec) {
    let dir = tempfile::Builder::new()
        .prefix("my (x86) tools ")
        .tempdir()
        .unwrap();
    fs::write(dir.path().join("tool"), "#!/bin/sh\n").unwrap();
    let script = "@\"%PUPPET%\" %*\r\n@exit /b %ERRORLEVEL%\r\n";
    fs::write(dir.path().join("tool").with_extension(extension), script).unwrap();
    let puppet = std::path::absolute(env!("CARGO_BIN_EXE_puppet")).unwrap();
    let spec = Spec::new("tool")
        .env("PATH", dir.path())
        .env("PUPPET", puppet);
    (dir, spec)
}

#[test]
fn a_batch_file_starts_by_its_bare_name_and_gives_its_exit_code() {
    for extension in ["cmd", "BAT"] {
        let (_dir, spec) = tool(extension);
        let app = session!(spec.args(["greet", "exit=7"]));
        app.expect("name? ");
        app.send_line("tom");
        app.expect("hello, tom!");
        assert_eq!(app.wait_exit().code(), Some(7));
    }
}

#[test]
fn cmd_acts_on_no_argument() {
    let args = [
        "two words",
        "",
        "a&b",
        "a|b",
        "<in>",
        "(x)",
        "a^b",
        "!PATH!",
        "a & b",
        "é日本",
        "k=v,w;",
        "dir\\",
    ];
    let (_dir, spec) = tool("cmd");
    let app = session!(spec.arg("args").args(args));
    app.wait_success();
    assert_eq!(
        app.text(),
        args.map(|arg| format!("arg <{arg}>\n")).concat()
    );
}

#[test]
fn an_argument_that_would_not_arrive_whole_is_refused() {
    let (_dir, spec) = tool("cmd");
    for arg in ["a\"&b", "%PATH%", "two\nlines", "my dir\\"] {
        fails(
            Session::spawn(spec.clone().arg(arg)),
            ErrorKind::Invalid,
            "cmd cannot pass",
        );
    }
}
