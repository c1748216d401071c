use std::fs;

use fastrand::Rng;

use super::{Grid, Screen};
use crate::output::Output;
use crate::pattern::{line, re};
use crate::secrets::Secrets;
use crate::term::Terminal;
use crate::term::tests::escapes;

pub(crate) fn feed(grid: &mut Grid, mut raw: &str) -> Screen {
    while !raw.is_empty() {
        raw = &raw[grid.step(raw)..];
    }
    grid.screen(String::new(), Secrets::default())
}

fn screen(size: (u16, u16), raw: &str) -> Screen {
    feed(&mut Grid::new(size), raw)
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
