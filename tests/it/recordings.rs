use std::fs;
use std::path::{Path, PathBuf};

use expectty::{require_pty, session};
use serde_json::Value;

use crate::support::{BRIEF, is_rerun, outcome, puppet, rerun};

const SECRET: &str = "s3cr\"et<é>";

/// Types a secret that the child prints back, and fails.
fn fail_after_a_secret() {
    let spec = puppet(&["say=pass <&\"word\">: ", "answer"]).size(60, 12);
    #[cfg(unix)]
    let spec = spec.echo(false);
    let app = session!(spec);
    app.expect("word");
    // On Windows the puppet cannot turn echo off, so the call fails and leaves Enter to the test.
    assert_eq!(app.try_send_secret(SECRET).is_err(), cfg!(windows));
    if cfg!(windows) {
        app.send_line("");
    }
    app.expect(format!("got <{SECRET}>"));
    if !cfg!(wine) {
        app.resize(50, 10);
    }
    app.send_line(SECRET);
    assert!(app.text().contains(SECRET));
    app.within(BRIEF).expect(format!("not {SECRET}"));
}

fn files(dir: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

#[test]
fn a_failure_is_logged_and_recorded_without_its_secret() {
    require_pty!();
    if is_rerun() {
        return fail_after_a_secret();
    }
    let dir = tempfile::tempdir().unwrap();
    let printed = outcome(
        rerun()
            .env("EXPECTTY_RECORD", dir.path().join("new"))
            .env("EXPECTTY_LOG", "1"),
        false,
    );
    let [cast, _page, svg] = &files(&dir.path().join("new"))[..] else {
        panic!("{printed}")
    };
    assert!(
        printed.contains(&format!(
            "recording {}\npicture   {}\n",
            cast.display(),
            svg.display()
        )),
        "{printed}"
    );
    let label = "[recordings::a_failure_is_logged_and_recorded_without_its_secret ";
    let log: Vec<_> = printed
        .lines()
        .filter(|line| line.starts_with(label))
        .collect();
    assert!(
        log.iter().any(|line| line.ends_with("  send_secret")),
        "{printed}"
    );
    // The text is logged in the pieces that it came in.
    let text: String = log
        .iter()
        .filter_map(|line| Some(line.split_once("│ ")?.1))
        .collect();
    assert!(text.contains("word"), "{printed}");

    let cast = fs::read_to_string(cast).unwrap();
    let svg = fs::read_to_string(svg).unwrap();
    let lines: Vec<Value> = cast
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        [
            &lines[0]["version"],
            &lines[0]["width"],
            &lines[0]["height"]
        ],
        [2, 60, 12]
    );
    assert!(lines[1..].is_sorted_by_key(|event| event[0].as_f64().unwrap()));
    let all = |code: &str| -> String {
        lines[1..]
            .iter()
            .filter(|event| event[1] == code)
            .map(|event| event[2].as_str().unwrap())
            .collect()
    };
    assert_eq!(all("i"), "**********\r**********\r");
    assert_eq!(all("r"), if cfg!(wine) { "" } else { "50x10" });
    assert!(all("o").contains("<**********>"), "{cast}");
    assert!(
        svg.contains("pass &lt;&amp;\"word\"&gt;:") && svg.contains("**********"),
        "{svg}"
    );
    for text in [&printed, &all("o"), &svg] {
        assert!(!text.contains("s3cr") && !text.contains('é'), "{text}");
    }
}

#[test]
fn a_test_that_passes_leaves_no_files_and_no_log() {
    require_pty!();
    if is_rerun() {
        session!(puppet(&["say=bye"]))
            .try_expect("an expected failure")
            .unwrap_err();
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let printed = outcome(
        rerun()
            .env("EXPECTTY_RECORD", dir.path())
            .env("EXPECTTY_LOG", "0"),
        true,
    );
    assert_eq!(files(dir.path()), Vec::<PathBuf>::new());
    assert!(!printed.contains("bye"), "{printed}");
}

#[test]
fn a_failed_assertion_and_a_returned_error_are_recorded() -> expectty::Result<()> {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&["say=bye"]));
        assert!(std::env::var_os("ASSERT").is_none());
        app.try_expect("hello")?;
    }
    let dir = tempfile::tempdir().unwrap();
    outcome(rerun().env("EXPECTTY_RECORD", dir.path()), false);
    outcome(
        rerun()
            .env("EXPECTTY_RECORD", dir.path())
            .env("ASSERT", "1"),
        false,
    );
    assert_eq!(files(dir.path()).len(), 6);
    Ok(())
}

#[test]
fn odd_and_equal_names_neither_collide_nor_escape() {
    require_pty!();
    let names = [
        "../../up",
        "/root",
        "a\\b:c*",
        "same",
        "same",
        "con",
        "",
        &"長".repeat(300),
    ];
    if is_rerun() {
        let fail = || {
            _ = expectty::Session::spawn(puppet(&[]))
                .unwrap()
                .expect("never")
        };
        let threads = names.map(|name| {
            std::thread::Builder::new()
                .name(name.into())
                .spawn(fail)
                .unwrap()
        });
        threads
            .into_iter()
            .for_each(|thread| _ = thread.join().unwrap_err());
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    outcome(rerun().env("EXPECTTY_RECORD", dir.path().join("a/b")), true);
    assert_eq!(files(&dir.path().join("a/b")).len(), 3 * names.len());
    assert_eq!(
        (files(dir.path()).len(), files(&dir.path().join("a")).len()),
        (1, 1)
    );
}

#[test]
fn a_folder_that_cannot_be_written_does_not_hide_the_failure() {
    require_pty!();
    if is_rerun() {
        session!(puppet(&[])).expect("never");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let printed = outcome(
        rerun().env("EXPECTTY_RECORD", file.path().join("below")),
        false,
    );
    assert!(
        printed.contains("expected \"never\", but the child exited"),
        "{printed}"
    );
    assert!(
        printed.contains("recording could not be saved in"),
        "{printed}"
    );
}

#[test]
#[cfg(unix)]
fn a_huge_screen_is_recorded_without_its_picture() {
    require_pty!();
    if is_rerun() {
        let app = session!(puppet(&["repeat=100001,x"]).size(500, 300));
        app.expect_screen("never");
    }
    let dir = tempfile::tempdir().unwrap();
    let printed = outcome(rerun().env("EXPECTTY_RECORD", dir.path()), false);
    assert!(
        printed.contains("picture   none: the screen is too large"),
        "{printed}"
    );
    assert_eq!(files(dir.path()).len(), 2);
}
