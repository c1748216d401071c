use std::sync::Arc;

use fastrand::Rng;
use regex::RegexBuilder;

use super::text::TextView;
use super::{Finder, Form, Offsets, Output, Search, Visible, strip_ansi};
use crate::pattern::{Pattern, any, line, re};
use crate::report::tests::report;
use crate::screen::Grid;
use crate::screen::tests::feed;
use crate::secrets::Secrets;
use crate::term::Terminal;
use crate::term::tests::escapes;

fn output(history: usize) -> Output {
    Output::new(Terminal::new((80, 24), true), history)
}

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Output {
    let mut output = output(usize::MAX);
    pieces.into_iter().for_each(|piece| output.push(piece));
    output.finish();
    output
}

fn text(output: &Output) -> &str {
    output.tape(Form::Text).since(0)
}

fn visible(output: &Output) -> Visible<'_> {
    Visible::new(output.tape(Form::Text), None)
}

pub(crate) fn split<'a>(random: &mut Rng, mut bytes: &'a [u8], longest: usize) -> Vec<&'a [u8]> {
    let next = || {
        let (piece, rest) = bytes.split_at(random.usize(1..=longest).min(bytes.len()));
        bytes = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    };
    std::iter::from_fn(next).collect()
}

/// Sequences, some of them damaged by random bytes and huge numbers.
pub(crate) fn hostile(random: &mut Rng, pieces: usize) -> Vec<u8> {
    let mut bytes = escapes(random, pieces).into_bytes();
    for _ in 0..random.usize(..=pieces / 3) {
        let odd = [
            "\x1b",
            "\x1b[",
            "\x1b]",
            "\x1bP",
            "\x1bPq✜",
            "99999",
            ";",
            "\x18",
            "\u{301}",
            "\x1b[65535b",
            "\x1b[4h",
            "\x1b#8",
        ];
        let insert = if random.bool() {
            vec![random.u8(..)]
        } else {
            random.choice(odd).unwrap().into()
        };
        let at = random.usize(..=bytes.len());
        bytes.splice(at..at, insert);
    }
    bytes
}

#[test]
fn each_case_gives_its_text_at_every_split() {
    let cases = std::fs::read_to_string("fixtures/cases/text.jsonl").unwrap();
    assert_eq!(cases.lines().count(), 25);
    for case in cases
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
    {
        let raw = case["raw"].as_str().unwrap().as_bytes();
        for at in 0..=raw.len() {
            assert_eq!(
                text(&read([&raw[..at], &raw[at..]])),
                case["text"],
                "{case} at {at}"
            );
        }
        assert_eq!(text(&read(raw.chunks(1))), case["text"], "{case}");
    }
}

#[test]
fn text_that_was_apart_on_screen_is_never_joined() {
    for (raw, wanted) in [
        ("abc\r\x1b[K\x1b[4Gx", "abc\nx"),
        ("abc\x1b[2Kx", "abc\nx"),
        ("abc\x1b[2Jx", "abc\nx"),
        ("abc\x1b[?1049hx\x1b[?1049l", "abc\nx"),
        ("abc\x1b[Sx", "abc\nx"),
        ("abc\x1b[K\x1b[Jx", "abcx"),
        ("a\x1b[3;1H\nb", "a\n\n\nb"),
    ] {
        assert_eq!(text(&read([raw.as_bytes()])), wanted, "{raw:?}");
    }
}

#[test]
fn line_drawing_and_strings_read_as_on_the_screen() {
    for (raw, wanted) in [
        ("\x1b(0x\x1b(Bit", "│it"),
        ("\x1b)0q\x0eq\x1b[2bQ\x0fq", "q───Qq"),
        ("a\x1bPq✓ hidden\x1b\\b", "ab"),
        ("a\x1bkname\x07b\x1bkname\x1b\\c", "abc"),
        ("e\u{301}\x1b[2b", "e\u{301}ee"),
    ] {
        for at in 0..=raw.len() {
            let (head, tail) = raw.as_bytes().split_at(at);
            assert_eq!(text(&read([head, tail])), wanted, "{raw:?} at {at}");
        }
        assert_eq!(feed(&mut Grid::new((80, 24)), raw).text(), wanted);
    }
}

#[test]
fn an_overlong_command_is_cut_and_what_follows_is_text() {
    let raw = format!("a\x1b]0;{}\x07b", "é".repeat(50_000));
    let output = read(raw.as_bytes().chunks(999));
    assert_eq!(
        (
            text(&output),
            output.view.terminal.status.title.chars().count()
        ),
        ("ab", 1024)
    );
}

/// Everything from bytes to a report, in two different splits.
pub(crate) fn check_any_bytes(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let bytes = hostile(&mut random, 150);
    let whole = read([&bytes[..]]);
    let pieces = read(split(&mut random, &bytes, 9));
    let observe = |output: &Output| {
        let terminal = &output.view.terminal;
        (
            text(output).to_owned(),
            terminal.queries.pending.clone(),
            terminal.cursor.at,
            terminal.status.title.clone(),
        )
    };
    assert_eq!(observe(&whole), observe(&pieces), "seed {seed}");
    assert_eq!(pieces.raw_bytes(0), bytes, "seed {seed}");
    let raw = pieces.tape(Form::Raw).since(0);
    assert_eq!(raw, String::from_utf8_lossy(&bytes), "seed {seed}");
    assert!(
        !text(&whole).contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
        "seed {seed}"
    );

    let size = |random: &mut Rng| (random.u16(1..30), random.u16(1..9));
    let first = size(&mut random);
    let mut small = Output::new(Terminal::new(first, true), 1 << 20);
    let mut grid = Grid::new(first);
    let mut secrets = Secrets::default();
    secrets.add(&escapes(&mut random, 2));
    for piece in split(&mut random, &bytes, 400) {
        let drawn = small.ends().raw;
        small.push(piece);
        feed(&mut grid, small.tape(Form::Raw).since(drawn));
        let next = size(&mut random);
        small.resize(next, grid.resize(next));
    }
    let screen = grid.screen(secrets.clone());
    let pattern = Pattern::from(escapes(&mut random, 2)).or(line("a"));
    drop((
        screen.to_svg(),
        screen.to_escapes(),
        screen.locate(&pattern),
    ));
    let report = report(&bytes, pattern, screen, secrets);
    assert!(
        report.len() < 16 << 10 && !report.contains(|c: char| c.is_control() && c != '\n'),
        "seed {seed}"
    );
}

#[test]
fn any_bytes_read_the_same_however_they_are_split() {
    (0..150).for_each(check_any_bytes);
}

fn assert_fast_path_agrees_with_vte_alone(raw: &str) {
    let mut plain = TextView::new(Terminal::new((80, 24), true));
    crate::term::feed_to_vte_alone(raw, &mut plain);
    let fast = read([raw.as_bytes()]);
    let state = |view: &TextView| (view.terminal.cursor.at, view.terminal.pen.style);
    assert_eq!(
        (text(&fast), state(&fast.view)),
        (plain.text.since(0), state(&plain)),
        "{raw:?}"
    );
}

#[test]
fn the_fast_path_agrees_with_vte_alone() {
    for seed in 0..300 {
        let raw = escapes(&mut Rng::with_seed(seed), 200) + "e\u{301}\u{ad}\u{483}ʰ";
        assert_fast_path_agrees_with_vte_alone(&raw);
    }
}

#[test]
fn a_run_across_colours_reads_as_its_parts_do() {
    let long = "long ".repeat(51);
    let words = [
        "a", "word", &long, "\x1b[m", "\x1b[1m", "\x1b[32m", "\r\n", "\u{301}",
    ];
    let modes = ["\x1b[2b", "\x1b[?7l", "\x1b[?7h", "\x1b(0", "\x1b(B"];
    let pieces = [&words[..], &words, &modes].concat();
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let raw: String = (0..30).map(|_| *random.choice(&pieces).unwrap()).collect();
        assert_fast_path_agrees_with_vte_alone(&raw);
    }
}

#[test]
fn on_colour_alone_the_text_agrees_with_strip_ansi_escapes() {
    let words = [
        "word",
        " ",
        "да 日本",
        "\r\n",
        "\n",
        "\x1b[m",
        "\x1b[1;38;5;200m",
        "\x1b[4:3m",
    ];
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let raw: String = (0..200).map(|_| random.choice(words).unwrap()).collect();
        assert_eq!(
            text(&read(split(&mut random, raw.as_bytes(), 20))),
            strip_ansi_escapes::strip_str(&raw)
        );
    }
}

#[test]
fn strip_ansi_keeps_tabs_and_unfinished_lines() {
    assert_eq!(
        strip_ansi(b"a\t\x1b[1mb\x7f\x1b]0;t\x07\xff\r\nc"),
        "a\tb\u{fffd}\nc"
    );
}

pub(crate) fn check_strip(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let odd =
        "\x1b]8;;é\x1b\\|\x1b(B|\x1b[1\n2m|\x1b]\n\x07|\x1b_a\x1b\\|\u{9b}|§|\x7f|\t|\x1b[ 1m";
    let odd: Vec<_> = odd.split('|').collect();
    let mut bytes = Vec::new();
    for _ in 0..20 {
        bytes.extend(hostile(&mut random, 6));
        bytes.extend(random.choice(&odd).unwrap().as_bytes());
    }
    let wanted = super::strip::strip_slowly(&String::from_utf8_lossy(&bytes));
    assert_eq!(strip_ansi(&bytes), wanted, "seed {seed}");
}

#[test]
fn strip_ansi_agrees_with_the_library_alone() {
    (0..500).for_each(check_strip);
}

#[test]
fn marks_stay_right_as_history_is_dropped() {
    let mut random = Rng::with_seed(1);
    let mut output = output(50_000);
    let mut bytes = Vec::new();
    let mut marks = Vec::new();
    while bytes.len() < 3 << 20 {
        marks.push((output.ends(), bytes.len()));
        let piece = [
            &b"x".repeat(random.usize(..9000))[..],
            "é\u{fffd}".as_bytes(),
            b"\xff\xe2\x82\x1b[m.",
        ]
        .concat();
        output.push(&piece);
        bytes.extend(piece);
        if output.is_overfull(0) {
            output.cut(|_| u64::MAX);
            assert!(!output.is_overfull(0));
        }
    }
    assert!(output.tape(Form::Raw).start() > 1 << 20);
    marks.retain(|(mark, _)| mark.raw >= output.oldest(Form::Raw));
    assert!(marks.len() > 5);
    for (Offsets { text, raw }, index) in marks {
        assert!(output.raw_bytes(raw) == bytes[index..]);
        assert!(output.tape(Form::Text).since(text) == strip_ansi(&bytes[index..]));
    }
}

fn patterns() -> &'static [Arc<Pattern>] {
    static PATTERNS: std::sync::LazyLock<Vec<Arc<Pattern>>> = std::sync::LazyLock::new(|| {
        let regexes = [
            r"Z\d+",
            r"^Z",
            r"Z$",
            r"\bZ\b",
            r"\Bé+Z",
            r"a.*Z",
            r"(?s)Z.*Y",
            r"(?s)Z.*?Y",
            r"a\s+Z\n",
            r"Z(a|ab)(é)?",
            r"(?:a+)?\bZ\w{2}",
            r"\AZ|Y\z",
            r"(?s)é.*Z\B",
            r"(?s)^Z[^Y]*Y$",
            r"[^Z]*Y",
            r"(?s)a.{12}Z|b.*Y",
            r"(?s)Y.*Z|\A1Z?\z",
        ];
        let built = RegexBuilder::new("z . y")
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .ignore_whitespace(true)
            .build();
        let others = [
            "Z".into(),
            "aZ\n".into(),
            line("Z"),
            line("a\nZ"),
            any(["Z", "aZb"]),
            re(r"a+Z1").or("Z"),
            built.unwrap().into(),
            regex::Regex::new("a.*Z").unwrap().into(),
            regex::Regex::new("Y.*z|Z1").unwrap().into(),
            Pattern::from(regex::Regex::new("Y.*é1").unwrap()).or(line("Z")),
            RegexBuilder::new("Z.*Y")
                .line_terminator(b'1')
                .build()
                .unwrap()
                .into(),
        ];
        regexes
            .map(re)
            .into_iter()
            .chain(others)
            .map(Arc::new)
            .collect()
    });
    &PATTERNS
}

/// A regex with hidden options, which never matches the empty text.
fn random_regex(random: &mut Rng) -> regex::Regex {
    let parts = r".* .*? . [^Y]* \s* \n é é+ a 1{2} (a|b1)? ^ $ (?-u:\b) (?-u:\B) Y y |Y";
    let parts: Vec<_> = parts.split(' ').collect();
    let mut some = || -> String {
        let count = random.usize(..4);
        (0..count)
            .map(|_| *random.choice(&parts).unwrap())
            .collect()
    };
    let source = format!("(?:{})Z{}", some(), some());
    let mut builder = RegexBuilder::new(&source);
    builder
        .dot_matches_new_line(random.bool())
        .case_insensitive(random.bool())
        .multi_line(random.bool())
        .swap_greed(random.bool());
    builder.build().unwrap()
}

pub(crate) fn check_search(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let pattern = &if random.bool() {
        Arc::clone(random.choice(patterns()).unwrap())
    } else {
        Arc::new(random_regex(&mut random).into())
    };
    let rare = random.choice([20, 300, 3000]).unwrap();
    let mut word = || match random.usize(..rare) {
        0 => random.choice(["Z", "Y", "Z\nY", "\nZ\n", "aZb"]).unwrap(),
        _ => random
            .choice(["a", "b", " ", "\n", "é", "1", "aaa"])
            .unwrap(),
    };
    let all: String = (0..3 * rare).map(|_| word()).collect();
    let longest = random.choice([40, 3000, 30_000]).unwrap();
    let mut output = output(usize::MAX);
    let mut search = Search::new(Arc::clone(pattern), visible(&output), 0, output.limit);
    for piece in split(&mut random, all.as_bytes(), longest.max(rare / 4)) {
        output.push(piece);
        loop {
            let from = search.from as usize;
            let plain = pattern
                .needles()
                .filter_map(|needle| needle.find(text(&output), from))
                .min_by_key(|found| found.start);
            loop {
                search.fill(visible(&output));
                search.scan();
                if search.has_found() || (search.is_current() && search.end == output.ends().text) {
                    break;
                }
            }
            assert_eq!(
                search.has_found(),
                plain.is_some(),
                "seed {seed}: {pattern:?}"
            );
            let Some(plain) = plain else { break };
            let end = search.place(visible(&output)).unwrap().end;
            let found = search.finish(visible(&output), Secrets::default()).unwrap();
            assert_eq!(
                (from + found.before().len(), end as usize),
                (plain.start, plain.end),
                "seed {seed}: {pattern:?}"
            );
            search = Search::new(Arc::clone(pattern), visible(&output), end, output.limit);
        }
    }
}

#[test]
fn after_each_read_the_search_agrees_with_one_over_all_the_text() {
    (0..400).for_each(check_search);
}

#[test]
fn a_regex_that_could_span_lines_is_due_for_few_scans_however_the_text_comes() {
    let pattern = Arc::new(regex::Regex::new("é.*Z").unwrap().into());
    let mut output = output(usize::MAX);
    let mut search = Search::new(pattern, visible(&output), 0, output.limit);
    let mut scans = 0;
    for _ in 0..4000 {
        output.push("é 123456789 123456789\n".as_bytes());
        if !search.is_rescan() || search.is_outgrown(visible(&output)) {
            search.fill(visible(&output));
            search.scan();
            scans += 1;
        }
    }
    assert!(scans < 300, "{scans} scans");
}

#[test]
fn a_long_match_can_depend_on_the_character_that_comes_after_it() {
    let mut output = output(usize::MAX);
    let pattern = Arc::new(re(r"(?s)<.*Z\B"));
    let mut search = Search::new(pattern, visible(&output), 0, output.limit);
    for piece in ["<", &" ".repeat(9000), "Z", "a"] {
        assert!(!search.has_found());
        output.push(piece.as_bytes());
        while !(search.has_found() || search.is_current() && search.end == output.ends().text) {
            search.fill(visible(&output));
            search.scan();
        }
    }
    assert!(search.has_found());
}

#[test]
fn a_count_that_is_abandoned_stops() {
    let finder = Finder::new(Arc::new("a".into()));
    assert_eq!(finder.count("aaa", 0), 3);
    finder.clone().abandon();
    assert_eq!(finder.count("aaa", 0), 0);
}

#[test]
fn the_prefilter_changes_no_result() {
    let mut random = Rng::with_seed(2);
    let text: String = (0..14_000)
        .map(|_| {
            random
                .choice(["é", " ", "a", "\n", "aa", "éZ", "Za"])
                .unwrap()
        })
        .collect();
    for source in [r"\bZa\b", r"\Bé+Z", r"(?:a+)?\bZ\w{2}", r"\bnever\b"] {
        let wanted = regex::Regex::new(source).unwrap().find_iter(&text).count();
        assert_eq!(
            Finder::new(Arc::new(re(source))).count(&text, 0),
            wanted,
            "{source}"
        );
    }
}
