use std::fs;

use fastrand::Rng;

use super::{Grid, Key, Modes, Screen, Terminal};
use crate::output::Output;
use crate::pattern::{line, re};
use crate::secrets::Secrets;

/// Output that is dense in the sequences that move the cursor.
pub(crate) fn escapes(random: &mut Rng, pieces: usize) -> String {
    const WORDS: &[&str] = &[
        "a",
        "word ",
        "a longer run of text",
        "é",
        "да",
        "日",
        "🦀",
        "\r",
        "\n",
        "\r\n",
        "\t",
        "\x08",
        "\x07",
        "\x7f",
        "\u{85}",
        "\u{a0}",
        "\u{fffd}",
        "\x1b[m",
        "\x1b[1;31m",
        "\x1b[38:5:9m",
        "\x1b[K",
        "\x1b7",
        "\x1b8",
        "\x1bM",
        "\x1bD",
        "\x1bE",
        "\x1bH",
        "\x1b[s",
        "\x1b[u",
        "\x1b[!p",
        "\x1b]0;é\x07",
        "\x1b]2;t\x1b\\",
        "\x1bP+q1\x1b\\",
        "\x1b[6n",
        "\x1b[20h",
        "\x1b[20l",
        "\x1b[1?m",
        "\x1b[3\n1m",
    ];
    let piece = |random: &mut Rng| match random.u8(..100) {
        0 => "\x1bc".to_owned(),
        1..60 => random.choice(WORDS).unwrap().to_string(),
        60..80 => format!(
            "\x1b[{}{}",
            random.u8(..12),
            random.choice(*b"ABCDEFGIJKLMPSTXZ@`adeg").unwrap() as char
        ),
        80..90 => format!(
            "\x1b[{};{}{}",
            random.u8(..9),
            random.u8(..14),
            random.choice(*b"HHfr").unwrap() as char
        ),
        _ => format!(
            "\x1b[?{}{}",
            random.choice([6, 7, 25, 47, 1048, 1049, 2026]).unwrap(),
            random.choice(['h', 'l']).unwrap()
        ),
    };
    (0..pieces).map(|_| piece(random)).collect()
}

pub(crate) fn feed(grid: &mut Grid, mut raw: &str) -> Screen {
    while !raw.is_empty() {
        raw = &raw[grid.step(raw)..];
    }
    grid.screen(String::new(), Secrets::default())
}

fn screen(size: (u16, u16), raw: &str) -> Screen {
    feed(&mut Grid::new(size), raw)
}

fn replies(raw: &str) -> String {
    let mut output = Output::new(Terminal::new((80, 24), true), 1000);
    output.push(raw.as_bytes());
    String::from_utf8(output.view.terminal.queries.pending).unwrap()
}

#[test]
fn each_capture_shows_what_tmux_showed() {
    let captures = fs::read_dir("fixtures/cases/screens")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let captures: Vec<_> = captures
        .filter(|path| path.extension().unwrap() == "raw")
        .collect();
    assert_eq!(captures.len(), 6);
    for path in captures {
        let shown = screen((80, 24), &fs::read_to_string(&path).unwrap());
        assert_eq!(
            format!("{shown}\n"),
            fs::read_to_string(path.with_extension("screen")).unwrap(),
            "{path:?}"
        );
    }
}

#[test]
fn the_cursor_is_followed_exactly_as_the_grid_moves_it() {
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let size = (random.u16(1..20), random.u16(1..8));
        let (mut output, mut grid) = (
            Output::new(Terminal::new(size, true), 1 << 20),
            Grid::new(size),
        );
        let mut all = String::new();
        for _ in 0..80 {
            let piece = escapes(&mut random, 1);
            all += &piece;
            output.push(piece.as_bytes());
            grid.draw(&piece);
            assert_eq!(
                output.view.terminal.cursor.at,
                grid.resize(size),
                "{size:?} {all:?}"
            );
        }
    }
}

#[test]
fn skipping_ahead_leaves_the_same_screen() {
    let words = [
        "\r\n",
        "\r\n",
        "\n",
        "text ",
        "a longer run 日本",
        "\t",
        "\x08",
        "\x1b[K",
        "\x1b[m",
        "\x1b[1m",
        "\x1b[22m",
        "\x1b[44m",
        "\x1b[32m",
        "e\u{301}",
    ];
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let size = (random.u16(1..20), random.u16(1..6));
        let log: String = (0..150).map(|_| random.choice(words).unwrap()).collect();
        let start = escapes(&mut random, 8);
        let (mut skipping, mut plain) = (Grid::new(size), Grid::new(size));
        feed(&mut skipping, &start);
        plain.draw(&(start.clone() + &log));
        assert_eq!(
            feed(&mut skipping, &log),
            feed(&mut plain, ""),
            "{start:?} {log:?}"
        );
    }
    let log = "a line\r\n".repeat(10_000);
    assert!(Grid::new((80, 24)).step(&log) > 79_000);
}

#[test]
fn combining_marks_share_their_letters_cell() {
    let shown = screen((4, 3), "\u{301}e\u{301}\u{302}日\u{fe0f}o\u{308}x");
    assert_eq!(shown.text(), "e\u{301}\u{302}日\u{fe0f}o\u{308}\nx");
    assert_eq!(
        (shown.find("o\u{308}x"), shown.cursor()),
        (Some((3, 0)), (1, 1))
    );
}

#[test]
fn a_search_sees_blanks_only_where_they_may_be_spaces() {
    let shown = screen((8, 4), "1234567日本\r\nname: ");
    assert_eq!(
        [
            shown.find("7日"),
            shown.find("本"),
            shown.find(line("name:"))
        ],
        [Some((6, 0)), Some((2, 1)), Some((0, 2))]
    );
    assert!(
        shown.contains("name: ") && shown.contains(re("name: $")) && !shown.contains(re("name: ."))
    );
}

#[test]
fn queries_get_true_answers() {
    for (query, reply) in [
        ("\x1b[5n", "\x1b[0n"),
        ("ab\x1b[6n\r\n\x1b[?6n", "\x1b[1;3R\x1b[?2;1R"),
        ("\x1b[999;999Hx\x1b[6n", "\x1b[24;80R"),
        ("\x1b[5;9r\x1b[?6h\n\x1b[6n", "\x1b[2;1R"),
        (
            "\x1b[c\x1b[0c\x1b[>c",
            "\x1b[?62;22c\x1b[?62;22c\x1b[>1;10;0c",
        ),
        (
            "\x1b[>0q",
            concat!("\x1bP>|expectty(", env!("CARGO_PKG_VERSION"), ")\x1b\\"),
        ),
        ("\x1b[18t", "\x1b[8;24;80t"),
        (
            "\x1b]10;?\x07\x1b]11;?\x1b\\",
            "\x1b]10;rgb:e5e5/e5e5/e5e5\x07\x1b]11;rgb:0000/0000/0000\x1b\\",
        ),
        (
            "\x1b[?2026$p\x1b[?2004h\x1b[?2004$p\x1b[?2027$p",
            "\x1b[?2026;2$y\x1b[?2004;1$y\x1b[?2027;0$y",
        ),
        ("\x1b[?u\x1b[14t\x1b[?62;22c\x1b[>1;10;0c\x1b[1;1R", ""),
    ] {
        assert_eq!(replies(query), reply, "{query:?}");
    }
    assert!(replies(&"\x1b[c".repeat(50_000)).len() < 66_000);
}

#[test]
fn keys_are_encoded_as_xterm_does() {
    use Key::*;
    let other_keys = Modes {
        other_keys: 2,
        ..Modes::default()
    };
    for (key, plain, modified) in [
        (Enter, "\r", "\r"),
        (Enter.shift(), "\r", "\x1b[27;2;13~"),
        (Tab.shift(), "\x1b[Z", "\x1b[Z"),
        (Backspace, "\x7f", "\x7f"),
        (Backspace.ctrl().alt(), "\x1b\x08", "\x1b\x08"),
        (Esc, "\x1b", "\x1b"),
        (Insert, "\x1b[2~", "\x1b[2~"),
        (Delete.ctrl(), "\x1b[3;5~", "\x1b[3;5~"),
        (PageUp, "\x1b[5~", "\x1b[5~"),
        (Home, "\x1b[H", "\x1b[H"),
        (End.shift().alt(), "\x1b[1;4F", "\x1b[1;4F"),
        (F(1), "\x1bOP", "\x1bOP"),
        (F(12), "\x1b[24~", "\x1b[24~"),
        (F(13), "\x1b[1;2P", "\x1b[1;2P"),
        (Char('a').shift(), "A", "A"),
        (Ctrl('c'), "\x03", "\x1b[27;5;99~"),
        (Ctrl(' '), "\0", "\x1b[27;5;32~"),
        (Alt('é'), "\x1bé", "\x1b[27;3;233~"),
    ] {
        assert_eq!(
            [
                key.encode(&Modes::default()).unwrap(),
                key.encode(&other_keys).unwrap()
            ],
            [plain, modified],
            "{key:?}"
        );
    }
    for key in [F(0), Ctrl('1'), Char('1').shift()] {
        key.encode(&Modes::default()).unwrap_err();
    }
}

#[test]
fn the_old_mouse_encodings_and_their_limits_hold() {
    let click = |modes: &[u16], col| {
        let mut terminal = Terminal::new((300, 5), true);
        modes
            .iter()
            .for_each(|&mode| terminal.modes.set(mode, true));
        terminal
            .click((col, 0))
            .map(|bytes| bytes.escape_ascii().to_string())
    };
    assert_eq!(click(&[9], 222).unwrap(), r"\x1b[M \xff!");
    assert_eq!(click(&[9, 1005], 223).unwrap(), r"\x1b[M \xc4\x80!");
    assert_eq!(
        click(&[1003, 1015], 0).unwrap(),
        r"\x1b[32;1;1M\x1b[35;1;1M"
    );
    assert!(click(&[1000], 223).unwrap_err().contains("222"));
}

#[test]
fn a_secret_is_masked_however_it_comes_back() {
    let mut secrets = Secrets::default();
    secrets.add("hunter2");
    for (text, masked) in [
        ("is hunter2.", "is *******."),
        ("xhunter2hunter2x", "x**************x"),
        ("> hunt\r\ner2", "> ****\r\n***"),
        ("> h\x1b[31mu\x1b(Bnter2", "> *\x1b[31m*\x1b(B*****"),
        ("> hun\r> hunt\r", "> ***\r> ****\r"),
        ("ter2 scrolled", "**** scrolled"),
        ("a hungry hunted hu", "a hungry hunted hu"),
    ] {
        assert_eq!(secrets.mask(text), masked);
    }
    assert_eq!(
        [
            secrets.mask_live("> hu", 2),
            secrets.mask_live("> hunter2", 4)
        ],
        ["**", "*****"]
    );

    let mut grid = Grid::new((6, 3));
    feed(&mut grid, "> hunter2");
    let shown = grid.screen("hunter2".into(), secrets);
    assert_eq!(
        (shown.text(), shown.masked_lines('|')),
        (
            "> hunt\ner2".into(),
            vec!["> ****".into(), "***|".into(), String::new()]
        )
    );
    for picture in [shown.to_svg(), shown.to_escapes(), format!("{shown:?}")] {
        assert!(
            !picture.contains("hunt") && !picture.contains("er2"),
            "{picture}"
        );
    }
}

#[test]
fn an_svg_places_styled_text_and_keeps_it_text() {
    let mut grid = Grid::new((20, 2));
    feed(
        &mut grid,
        "\x1b[1;31m<b>&\x1b[0;7m日\x1b[0;4;38;5;67mu\u{ffff}",
    );
    let svg = grid.screen("</title>".into(), Secrets::default()).to_svg();
    for part in [
        "<title>&lt;/title&gt;</title>",
        r##"<text x="0" y="14" textLength="36" fill="#cd0000" font-weight="bold">&lt;b&gt;&amp;</text>"##,
        r##"<rect x="36" y="0" width="18" height="18" fill="#e5e5e5"/>"##,
        r##"<text x="36" y="14" textLength="18" fill="#000000">日</text>"##,
        r##"<rect x="54" y="16" width="9" height="1" fill="#5f87af"/>"##,
        r#"id="cursor" opacity="0.6"><rect x="72" y="0""#,
    ] {
        assert!(svg.contains(part), "no {part} in {svg}");
    }
    assert!(!svg.contains('\u{ffff}'));
}

#[test]
fn a_drawn_screen_is_the_same_screen() {
    let shown = screen(
        (12, 3),
        "\x1b[1;38;2;1;2;3ma日\x1b[0;44m \r\n\x1b[mb\x1b[?25l",
    );
    assert_eq!(
        screen((12, 3), &format!("old\r\n\n{}", shown.to_escapes())),
        shown
    );
}
