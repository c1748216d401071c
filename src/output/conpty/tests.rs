use std::fs;

use fastrand::Rng;
use serde_json::Value;

use crate::output::{Form, Output};
use crate::screen::Grid;
use crate::screen::tests::feed;
use crate::term::Terminal;
use crate::term::tests::escapes;

/// In these tests, the byte 0x1E is a resize, 0x1F a split between reads and 0x1D a silence.
struct Console {
    output: Output,
    grid: Grid,
    drawn: u64,
    next_size: (u16, u16),
}

impl Console {
    fn new(size: (u16, u16), next_size: (u16, u16)) -> Self {
        let mut output = Output::new(Terminal::new(size, false), 1 << 20);
        output.expect_repaints();
        Self {
            output,
            grid: Grid::new(size),
            drawn: 0,
            next_size,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| (0x1d..=0x1f).contains(byte)) {
            match piece {
                [head @ .., event @ 0x1d..=0x1f] => {
                    self.output.push(head);
                    match event {
                        0x1d => self.output.note_silence(),
                        0x1e => self.resize(),
                        _ => {}
                    }
                }
                _ => self.output.push(piece),
            }
        }
    }

    fn resize(&mut self) {
        let raw = self.output.tape(Form::Raw);
        feed(&mut self.grid, raw.since(self.drawn));
        self.drawn = raw.end();
        self.output
            .resize(self.next_size, self.grid.resize(self.next_size));
    }

    fn text(&self) -> &str {
        self.output.tape(Form::Text).since(0)
    }
}

#[track_caller]
fn assert_reads(size: (u16, u16), next_size: (u16, u16), raw: &str, text: &str) {
    let bytes = raw.as_bytes();
    let splits = (0..=bytes.len()).map(|at| vec![&bytes[..at], &bytes[at..]]);
    for pieces in splits.chain([bytes.chunks(1).collect()]) {
        let mut console = Console::new(size, next_size);
        pieces.iter().for_each(|piece| console.push(piece));
        assert_eq!(
            console.text(),
            text,
            "{raw:?} after {} bytes",
            pieces[0].len()
        );
    }
}

fn cases(name: &str) -> Vec<Value> {
    let cases = fs::read_to_string(format!("fixtures/cases/{name}.jsonl")).unwrap();
    cases
        .lines()
        .map(|case| serde_json::from_str(case).unwrap())
        .collect()
}

#[test]
fn each_case_gives_its_text_at_every_split() {
    let cases = cases("conpty");
    assert_eq!(cases.len(), 9);
    for case in cases {
        let size = |name: &str| serde_json::from_value(case[name].clone()).unwrap_or((1, 1));
        let [raw, text] = ["output", "text"].map(|name| case[name].as_str().unwrap());
        assert_reads(size("size"), size("resize"), raw, text);
    }
}

#[test]
fn output_that_is_passed_through_reads_as_on_unix() {
    for case in cases("text") {
        let [raw, text] = ["raw", "text"].map(|name| case[name].as_str().unwrap());
        assert_reads((80, 24), (1, 1), raw, text);
    }
    for (raw, text) in [
        (
            "saved\r\n\x1b[?1049hmenu\x1b[?1049lsaved\r\nend",
            "saved\nmenu\nsaved\nend",
        ),
        ("title\x1e\x1b[?25l\x1b[H\x1b[2Jtitle", "title\ntitle"),
        ("\n\n0123456789ab\r\n", "\n\n0123456789ab\n"),
        ("\x1b[cpadded    \r\n", "padded    \n"),
        ("a         \r\n", "a         \n"),
    ] {
        assert_reads((10, 3), (12, 3), raw, text);
    }
}

#[test]
fn what_is_held_at_the_margin_comes_out_once_it_is_known() {
    for (raw, text) in [
        ("\n\n0123456789\r\n", "\n\n0123456789"),
        ("\n\n0123456789\r\n\x1d", "\n\n0123456789\n"),
        ("\n\n0123456789\r\n\n", "\n\n0123456789\n\n"),
        ("\n\n0123456789\r\n\x1b[2;10Hx", "\n\n0123456789\nx"),
        ("\n\n01234567  \r\n\x1b[?25l\x1b[2;10H 9", "\n\n01234567  9"),
        ("\n\n01234567⚠️\r\n\x1b[2;9H⚠️x", "\n\n01234567⚠️x"),
        (
            "\n\n0123456789\r\n\x1b[2;10H9abcdefghij\r\n\x1b[2;10Hjk",
            "\n\n0123456789abcdefghijk",
        ),
        ("name? \x1d", "name? "),
        ("name?   x", "name?   x"),
        ("name?     \x1b[1;7H", "name? "),
        ("name?     \x1dwrapped", "name?     wrapped"),
    ] {
        assert_reads((10, 3), (1, 1), raw, text);
    }
    let mut console = Console::new((10, 3), (1, 1));
    console.push(b"\n\nlast      \r\n");
    console.output.finish();
    assert_eq!(console.text(), "\n\nlast\n");
}

#[test]
fn a_repaint_adds_only_what_the_child_printed_meanwhile() {
    for (before, rows, cursor, text) in [
        (
            "saved\r\n> ",
            "saved\r\n> go\r\nsaved\r\n",
            "4;1",
            "saved\n> go\nsaved\n!",
        ),
        ("ok\r\n", "ok\r\nok\r\n\r\n", "3;1", "ok\nok\n!"),
        (
            "a\r\nok\r\nok\r\n> ",
            "ok\r\n> x\r\nok\r\n>",
            "4;3",
            "a\nok\nok\n> x\nok\n> !",
        ),
        (
            "a\r\nb\r\nc\r\nok\r\n",
            "x\r\ny\r\nok\r\n",
            "4;1",
            "a\nb\nc\nok\nx\ny\nok\n!",
        ),
        ("10%\r\n> ", "20%\r\n>\r\n\r\n", "2;3", "10%\n> \n20%\n!"),
        (
            "0123456789\r\n> ",
            "0123456789\r\n>\r\n",
            "3;3",
            "0123456789\n> !",
        ),
        (
            "0123456789\r\na\r\nb\r\n> ",
            "89\r\na\r\nb\r\n>",
            "4;3",
            "0123456789\na\nb\n> !",
        ),
        ("a\r\n\r\n  b\r\n", "a\r\n\r\n  b\r\n", "4;1", "a\n\n  b\n!"),
        (
            "one\r\ntwo",
            "on\x1de\r\nt\x1dwo\x1d\r\n\r\n",
            "2;4",
            "one\ntwo!",
        ),
        ("> ", "> ne\x1dw\r\n\r\n\r\n", "1;6", "> new!"),
    ] {
        let rows = rows.replace("\r\n", "\x1b[K\r\n");
        let raw = format!("{before}\x1e\x1b[?25l\x1b[H{rows}\x1b[K\x1b[{cursor}H\x1b[?25h!");
        assert_reads((20, 4), (8, 4), &raw, text);
    }
}

#[test]
fn each_resize_is_followed_by_its_own_repaint_whatever_was_on_the_way() {
    let repaint = "\x1b[?25l\x1b[Hold\x1b[K\r\nlate\x1b[K\r\n\x1b[K\x1b[?25h";
    let raw = format!("old\r\n\x1e\x1elate\r\n{repaint}{repaint}new");
    assert_reads((20, 3), (30, 3), &raw, "old\nlate\nnew");
    assert_reads(
        (20, 2),
        (30, 2),
        "\x1b[?25lold\x1e\x1b[Hold\x1b[K\r\nnew\x1b[K\x1b[27C\x1d",
        "old\nnew",
    );
}

#[test]
fn the_cursor_moves_as_without_the_stage_on_any_output() {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let [size, next_size] = [(); 2].map(|()| (random.u16(1..20), random.u16(1..6)));
        let mut console = Console::new(size, next_size);
        let mut plain = Console::new(size, next_size);
        plain.output.expect_no_repaints();
        for _ in 0..100 {
            let piece = match random.u8(..8) {
                0 => random
                    .choice(["\x1e\x1b[?25l\x1b[H", "\x1d", "   ", "\r\n"])
                    .unwrap()
                    .to_owned(),
                _ => escapes(&mut random, 1),
            };
            if !piece.ends_with(['b', 'r']) {
                console.push(piece.as_bytes());
                plain.push(piece.as_bytes());
            }
            let [ours, theirs] = [&console, &plain].map(|it| &it.output.view.terminal.cursor);
            assert_eq!(
                (ours.at, ours.scrolled),
                (theirs.at, theirs.scrolled),
                "seed {seed}: {piece:?}"
            );
        }
    }
}

#[test]
fn a_size_that_the_child_sets_is_followed_by_a_repaint_too() {
    let raw =
        "old\r\n\x1b[?25l\x1b[8;3;20t\x1b[Hold\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[2;1H\x1b[?25hnew";
    assert_reads((20, 3), (1, 1), raw, "old\nnew");
}

#[test]
fn a_repainted_line_that_the_edge_has_cut_is_old() {
    let repaint = "\x1b[?25l\x1b[H01234567\r\n>\x1b[K\r\n\x1b[K\x1b[2;3H\x1b[?25h";
    let raw = format!("0123456789ab\r\n> \x1e{repaint}!");
    assert_reads((20, 3), (8, 3), &raw, "0123456789ab\n> !");
}
