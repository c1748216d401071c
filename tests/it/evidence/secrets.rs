use expectty::{ErrorKind, session};

use crate::support::{fails, puppet};

const SHOWN: &str = "the child showed it";

#[test]
#[cfg(windows)]
fn a_secret_that_the_console_echoes_is_refused() {
    let app = session!(puppet(&["say=password: ", "answer"]));
    app.expect("password: ");
    fails(app.try_send_secret("hunter2"), ErrorKind::Invalid, SHOWN);
}

#[test]
#[cfg(unix)]
fn a_secret_that_an_editor_shows_is_refused_and_is_not_entered() {
    use crate::installed::{has, shell};
    let home = tempfile::tempdir().unwrap();
    let long = "Xq7vKz2Jw9Qm4Vb8Zt3Lk6Wp-".repeat(8);
    for name in ["bash", "zsh", "fish"].into_iter().filter(|it| has(it)) {
        for (secret, rows) in [("hunter2", 9), ("成功 Jq8z", 9), (&long, 9), (&long, 2)] {
            let app = session!(shell(name, home.path()).size(30, rows));
            app.expect("sh> ");
            let report = fails(app.try_send_secret(secret), ErrorKind::Invalid, SHOWN);
            assert!(
                !report.contains(secret) && !app.text().contains("found"),
                "{report}"
            );
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn behind_a_relay_the_inner_terminals_echo_decides() {
    need!("script");
    for (stty, is_shown) in [("echo", true), ("-echo", false)] {
        let command = format!("stty {stty}; printf 'password: '; read x; echo got ${{#x}}");
        let app = session!(crate::installed::system("script").args(["-qc", &command, "/dev/null"]));
        app.expect("password: ");
        if is_shown {
            fails(app.try_send_secret("hunter2"), ErrorKind::Invalid, SHOWN);
        } else {
            app.send_secret("hunter2");
            app.expect("got 7");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_secret_that_is_shown_and_then_masked_is_refused() {
    let mask = "say=\r\x1b[KPIN: ******";
    let app = session!(puppet(&[
        "stty=raw -echo",
        "say=PIN: ",
        "copy=6",
        mask,
        "key"
    ]));
    app.expect("PIN: ");
    fails(app.try_send_secret("907153"), ErrorKind::Invalid, SHOWN);
}

#[test]
#[cfg(unix)]
fn a_prompt_that_has_the_same_word_and_later_output_are_not_held_against_it() {
    let mut script = vec!["stty=raw -echo", "say=wachtwrd: "];
    script.extend(["key", "say=\r\x1b[Kwachtwrd: *"].repeat(8));
    script.extend(["key", "say=\r\nweak: wachtwrd"]);
    let app = session!(puppet(&script));
    app.expect("wachtwrd: ");
    app.send_secret("wachtwrd");
    app.expect("weak: wachtwrd");
    app.wait_success();
}
