//! What a real child is shown and told, against what xterm has shown.

use std::fs;

use expectty::{re, session};
use serde_json::{Value, json};

use crate::support::puppet;

#[test]
fn the_screen_and_the_cursor_report_are_those_of_xterm() {
    let cases = fs::read_to_string("fixtures/cases/xterm.jsonl").unwrap();
    assert!(!cases.is_empty());
    for case in cases.lines() {
        let case: Value = serde_json::from_str(case).unwrap();
        let input = case["input"].as_str().unwrap();
        let say = format!("say={input}");
        let script = ["stty=raw -echo", &say, "key", "say=\x1b[6n\x1bc", "keys"];
        let app = session!(puppet(&script).size(10, 4));
        app.raw().expect(input);
        let screen = app.screen();
        let rows = Vec::from_iter((0..4).map(|row| screen.row(row)));
        assert_eq!(json!(rows), case["rows_text"], "{}", case["name"]);
        assert_eq!(json!(screen.cursor()), case["cursor"], "{}", case["name"]);

        app.send("x");
        app.raw().expect("\x1bc");
        app.send("!");
        let (col, row) = screen.cursor();
        // In origin mode, a report counts rows from the top of the scrolling region.
        let row = if input.contains("?6h") {
            r"\d".to_owned()
        } else {
            (row + 1).to_string()
        };
        app.expect(re(format!(r"\[{row};{}R", col + 1)));
    }
}

#[test]
fn a_child_is_told_its_size_in_pixels_anew_after_a_resize() {
    let ask = ["say=\x1b[14t\x1b[16tasked", "keys"];
    let app = session!(puppet(&["stty=raw -echo"]).args(ask).args(ask).size(80, 24));
    app.expect("asked");
    app.resize(50, 10);
    app.send("!");
    app.expect(r"<\x1b[4;432;720t\x1b[6;18;9t>");
    app.expect("asked");
    app.send("!");
    app.expect(r"<\x1b[4;180;450t\x1b[6;18;9t>");
}
