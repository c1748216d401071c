//! Where a secret is masked, and in which forms.
//!
//! This binary is one process, so a secret that one test types is masked in the reports of all. A test's
//! secret must share no six characters with other words. One that does, or is shorter, needs a `rerun`.

use std::{fs, thread};

use expectty::{Explorer, Key, Session, Spec, re, require_pty};
use serde_json::Value;

use crate::support::{BRIEF, is_rerun, outcome, panic_message, puppet, reran_alone, rerun};

/// Types the secret in a session that then ends.
fn type_elsewhere(secret: &str) {
    let app = Session::spawn(puppet(&["wait"]).echo(false)).unwrap();
    app.send_secret(secret);
    app.wait_success();
}

/// A child that prints the text once it has read a line.
fn printing(text: &str) -> Spec {
    puppet(&["wait", &format!("say={text}"), "say=\nend", "hang"]).echo(false)
}

fn report(app: &Session) -> String {
    app.expect_screen("end");
    let error = app.within(BRIEF).try_expect("never").unwrap_err();
    error.to_string()
}

/// The report of a child that is given the secret and prints the text.
fn report_after(secret: &str, text: &str) -> String {
    let app = Session::spawn(printing(text)).unwrap();
    app.send_secret(secret);
    report(&app)
}

#[track_caller]
fn assert_has_row(report: &str, row: &str) {
    assert!(report.contains(&format!("  0 │ {row}\n")), "{report}");
}

#[test]
fn a_run_of_six_is_masked_and_a_shorter_one_is_not() {
    require_pty!();
    if reran_alone() {
        return;
    }
    let report = report_after("the-admin-password", "the admin may not pass: n-pass");
    assert_has_row(&report, "the admin may not pass: ******");
}

#[test]
fn a_blank_between_two_words_counts_among_the_six() {
    require_pty!();
    let report = report_after("Jx5wq Pz8 Rt2", "wq Pz8, 8 Rt2, q Pz, Jx5wq");
    assert_has_row(&report, "** ***, 8 Rt2, q Pz, Jx5wq");
}

#[test]
fn a_short_secret_is_masked_only_whole() {
    require_pty!();
    if reran_alone() {
        return;
    }
    let report = report_after("4711", "471 or 711, x4711x NDcxMQ==");
    assert_has_row(&report, "471 or 711, x****x ********");
}

#[test]
fn a_secret_is_masked_in_its_escaped_forms() {
    require_pty!();
    let secret = "Zq/é \"😀?>~k@9";
    for (printed, masked) in [
        ("Zq%2F%C3%A9%20%22%F0%9F%98%80%3F%3E~k%409", "%20"),
        ("Zq/%c3%a9+%22%f0%9f%98%80%3f%3e%7ek@9", ""),
        (r#"Zq/é \"😀?>~k@9"#, " "),
        (r#"Zq\/\u00e9 \"\ud83d\uDE00?\u003e~k@9"#, " "),
        // Base64, after none, one and two other bytes, and then in the alphabet for URLs.
        ("WnEvw6kgIvCfmIA/Pn5rQDk=", ""),
        ("dG9tOlpxL8OpICLwn5iAPz5+a0A5", "dG9tOl"),
        ("dXNlcjpacS/DqSAi8J+YgD8+fmtAOQ==", "dXNlcjp"),
        ("dXNlcjpacS_DqSAi8J-YgD8-fmtAOQ==", "dXNlcjp"),
    ] {
        let report = report_after(secret, &format!("<{printed}>"));
        let (_, row) = report.split_once("  0 │ <").unwrap();
        let (row, _) = row.split_once(">\n").unwrap();
        assert_eq!(row.replace('*', ""), masked, "{report}");
    }
}

#[test]
fn a_session_that_began_earlier_masks_what_another_thread_has_typed() {
    require_pty!();
    let app = Session::spawn(printing("is Vk8日本語wQ3z.").size(9, 5)).unwrap();
    let typing = thread::spawn(|| type_elsewhere("Vk8日本語wQ3z"));
    typing.join().unwrap();
    app.send_line("");
    let report = report(&app);
    assert!(report.contains("  │ is **********.\n"), "{report}");
    assert!(!report.contains(['日', '語']), "{report}");
    let invalid = app.try_expect(re("(Vk8日本語wQ3z")).unwrap_err();
    assert!(invalid.to_string().contains("(**********"), "{invalid}");
    let panic = panic_message(|| app.screen().find(re("(Vk8日本語wQ3z")));
    assert!(panic.contains("(**********"), "{panic}");
}

#[test]
fn a_snapshot_masks_only_its_own_sessions_secrets() {
    require_pty!();
    type_elsewhere("Hj4xW9qZr");
    let app = Session::spawn(printing("Hj4xW9qZr Bn6yK2vXt")).unwrap();
    app.send_secret("Bn6yK2vXt");
    assert_has_row(&report(&app), "********* *********");
    let screen = app.screen();
    assert!(screen.to_string().contains("Hj4xW9qZr Bn6yK2vXt"));
    let styled = screen.styled().to_string();
    for shown in [styled, screen.to_svg(), format!("{screen:?}")] {
        assert!(shown.contains("Hj4xW9qZr *********"), "{shown}");
    }
}

#[test]
fn a_secret_that_was_never_typed_is_masked_only_in_its_own_session() {
    require_pty!();
    let refusing = Session::spawn(printing("Gw5zT8kQy").echo(true)).unwrap();
    assert!(refusing.within(BRIEF).try_send_secret("Gw5zT8kQy").is_err());
    refusing.send_line("");
    assert!(!report(&refusing).contains("Gw5zT8kQy"));
    let other = Session::spawn(printing("Gw5zT8kQy")).unwrap();
    other.send_line("");
    assert_has_row(&report(&other), "Gw5zT8kQy");
}

#[test]
fn a_finding_and_a_failed_run_mask_another_sessions_secret() {
    require_pty!();
    type_elsewhere("Pf3zY7wKq");
    let explorer = Explorer::new(puppet(&["say=Pf3zY7wKq", "answer"]))
        .keys([Key::Enter])
        .check(|app, _| panic!("saw {}", app.text()));
    let finding = explorer.try_run().unwrap_err().to_string();
    assert!(finding.contains("saw *********"), "{finding}");
    let hanging = puppet(&["say=Pf3zY7wKq", "hang"]).timeout(BRIEF);
    let failure = expectty::run(hanging).unwrap_err().to_string();
    for report in [finding, failure] {
        assert!(report.contains("say=*********"), "{report}");
        assert!(!report.contains("Pf3zY7"), "{report}");
    }
}

#[test]
fn the_log_and_the_saved_files_of_a_restarted_program_mask_the_secret() {
    const SECRET: &str = "Жщ日Zx8Qw本Ю";
    require_pty!();
    if is_rerun() {
        type_elsewhere(SECRET);
        let script = ["say=<Жщ日", "wait", "say=Zx8Qw本Ю>", "answer", SECRET];
        let app = Session::spawn(puppet(&script).echo(false)).unwrap();
        app.expect("日");
        app.send_line("");
        app.expect(">");
        app.send("Жщ日Zx");
        app.send_line("8Qw本Ю");
        app.expect(format!("got <{SECRET}>"));
        app.within(BRIEF).expect("never");
    }
    let dir = tempfile::tempdir().unwrap();
    let mut command = rerun();
    command.env("EXPECTTY_RECORD", dir.path());
    let printed = outcome(command.env("EXPECTTY_LOG", "1"), false);
    // The log has a line for each read, and the output may be split anywhere.
    let reads = printed.lines().filter_map(|line| line.split_once("s] │ "));
    let logged = String::from_iter(reads.map(|(_, read)| read));
    assert_eq!(logged, "<**********>got <**********>", "{printed}");
    let log = printed
        .lines()
        .filter(|line| line.starts_with("[secrets::"));
    assert!(!String::from_iter(log).contains(SECRET), "{printed}");

    let saved = |extension: &str| {
        let mut paths = fs::read_dir(&dir).unwrap().map(|it| it.unwrap().path());
        let path = paths.find(|path| path.extension().unwrap() == extension);
        fs::read_to_string(path.unwrap()).unwrap()
    };
    let cast = saved("cast");
    let events = cast.lines().map(|it| serde_json::from_str(it).unwrap());
    let events: Vec<Value> = events.collect();
    let all = |code: &str| -> String {
        let events = events.iter().filter(|event| event[1] == code);
        events.map(|event| event[2].as_str().unwrap()).collect()
    };
    assert_eq!(all("i"), "\r**********\r");
    assert_eq!(all("o"), "<**********>got <**********>\r\n");
    assert!(!saved("svg").contains(['Ж', 'Q', 'Ю']), "{}", saved("svg"));
    assert!(!saved("html").contains("Zx8Qw"), "{}", saved("html"));
}
