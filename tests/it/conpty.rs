//! Sends output in the shapes of Windows' own console host through the whole Windows back end.
//!
//! Wine paints in another way, so these tests need a stand-in for ConPTY that sends the file which
//! `CONPTY_REPLAY` names in place of a console's output. In that file the byte 0x1E waits for a
//! resize, and 0x1F splits the output.

use std::{env, fs};

use expectty::{Session, line};

use crate::support::{is_rerun, outcome, puppet, rerun};

/// Tells whether this is the process that has the variable. If not, it has run that process.
fn has_replay() -> bool {
    if !is_rerun() {
        let dir = tempfile::tempdir().unwrap();
        outcome(
            rerun().env("CONPTY_REPLAY", dir.path().join("replay")),
            true,
        );
    }
    is_rerun()
}

fn replay(output: &str, (cols, rows): (u16, u16)) -> Session {
    fs::write(env::var_os("CONPTY_REPLAY").unwrap(), output).unwrap();
    Session::spawn(puppet(&["hang"]).size(cols, rows)).unwrap()
}

#[test]
fn each_case_gives_its_text_and_a_transcript_of_it() {
    expectty::require_pty!();
    if !has_replay() {
        return;
    }
    for case in fs::read_to_string("fixtures/cases/conpty.jsonl")
        .unwrap()
        .lines()
    {
        let case: serde_json::Value = serde_json::from_str(case).unwrap();
        let size = |name: &str| serde_json::from_value::<(u16, u16)>(case[name].clone()).ok();
        let [output, text] = ["output", "text"].map(|name| case[name].as_str().unwrap());
        let app = replay(output, size("size").unwrap());
        if let Some((cols, rows)) = size("resize") {
            app.expect("> ");
            app.resize(cols, rows);
        }
        app.expect("end");
        assert_eq!(app.text(), text, "{case}");
        let transcript = app.transcript();
        let mut lines = text.lines();
        assert!(
            lines.all(|it| it == "menu" || transcript.find_all(line(it)).len() == 1),
            "{case}"
        );
    }
}

#[test]
fn a_held_line_end_comes_after_a_short_silence() {
    expectty::require_pty!();
    if !has_replay() {
        return;
    }
    for _ in 0..10 {
        let app = replay("one\r\ntwo\r\n0123456789\r\n", (10, 3));
        // These looks race with the reader thread to take the output in.
        while !app.contains("9") {}
        app.expect(line("0123456789"));
    }
}

#[test]
fn a_conpty_that_passes_output_through_is_read_as_it_is() {
    expectty::require_pty!();
    if has_replay() {
        let app = replay("\x1b[cpadded    \r\nend", (10, 3));
        assert_eq!(app.expect("end").before(), "padded    \n");
    }
}
