//! Sends output in the shapes of Windows' own console host through the whole Windows back end.
//!
//! Wine paints in another way, so these tests need a stand-in for ConPTY that sends the file which
//! `CONPTY_REPLAY` names in place of a console's output. In that file the byte 0x1E waits for a
//! resize, and 0x1F splits the output.

use std::{env, fs};

use expectty::{ErrorKind, Session, line};

use crate::support::{fails, is_rerun, outcome, puppet, rerun};

/// Tells whether this is the process that has the variable. If not, it has run that process.
fn has_replay() -> bool {
    rerun_with_replay().is_none()
}

/// Gives what the process that has the variable printed, unless this is that process.
fn rerun_with_replay() -> Option<String> {
    (!is_rerun()).then(|| {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("replay");
        outcome(rerun().env("CONPTY_REPLAY", file), true)
    })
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

/// The end of a picture whose last cell is green, as a tidy child leaves it too.
const ENDS_IN_GREEN: &str = "\x1b[?25l\x1b[m\x1b[32mend\r\n\x1b[?25h";

const CHECK: u32 = line!() + 5;
/// What `assert_restored` makes of this output, once it has all come.
fn restored(output: &str) -> expectty::Result<()> {
    let app = replay(&format!("{output}\x1b]0;over\x07"), (10, 3));
    app.wait_screen(|screen| screen.title() == "over");
    app.try_assert_restored()
}

#[test]
fn assert_restored_passes_over_the_hosts_own_pen_and_says_once_what_it_cannot_see() {
    expectty::require_pty!();
    let Some(printed) = rerun_with_replay() else {
        restored(ENDS_IN_GREEN).unwrap();
        restored(ENDS_IN_GREEN).unwrap();
        let hidden = restored(&format!("{ENDS_IN_GREEN}\x1b[?25l"));
        fails(hidden, ErrorKind::Invalid, "left with: cursor hidden");
        return;
    };
    let notices = Vec::from_iter(printed.lines().filter(|it| it.contains("SKIPPED")));
    assert_eq!(
        notices,
        [format!(
            "expectty: PARTLY SKIPPED assert_restored at conpty.rs:{CHECK}: Windows' console host hides \
             echo and line mode, focus reports, colours and attributes, links, line drawing, the scroll \
             region, wrapping, insert, origin and newline mode, and on some versions the alternate \
             screen and the modes of the mouse and the keys"
        )]
    );
}

#[test]
fn assert_restored_judges_the_pen_of_output_that_is_passed_through() {
    expectty::require_pty!();
    let Some(printed) = rerun_with_replay() else {
        let untidy = restored(&format!("\x1b[c{ENDS_IN_GREEN}"));
        fails(untidy, ErrorKind::Invalid, "with: colour or attribute on");
        restored(&format!("\x1b[c{ENDS_IN_GREEN}\x1b[m")).unwrap();
        return;
    };
    let notice = "host hides echo and line mode, and focus reports\n";
    assert!(printed.contains(notice), "{printed}");
}
