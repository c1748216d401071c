use std::fs;

use fastrand::Rng;

use super::{Grid, Screen};
use crate::output::Output;
use crate::pattern::{line, re};
use crate::secrets::Secrets;
use crate::term::Terminal;
use crate::term::tests::escapes;
use crate::term::{Color, Place};

pub(crate) fn feed(grid: &mut Grid, mut raw: &str) -> Screen {
    while !raw.is_empty() {
        raw = &raw[grid.step(raw)..];
    }
    grid.screen(String::new(), Secrets::default())
}

pub(super) fn screen(size: (u16, u16), raw: &str) -> Screen {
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
fn each_case_shows_the_cells_that_tmux_showed_at_every_split() {
    let cases = fs::read_to_string("fixtures/cases/cells.jsonl").unwrap();
    assert_eq!(cases.lines().count(), 25);
    for case in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(case).unwrap();
        let raw = case["raw"].as_str().unwrap();
        for at in (0..=raw.len()).filter(|&at| raw.is_char_boundary(at)) {
            let mut grid = Grid::new((20, 5));
            feed(&mut grid, &raw[..at]);
            let shown = feed(&mut grid, &raw[at..]);
            let style = *shown.cell(0, 0).unwrap().style();
            let index = |color| match color {
                Color::Indexed(index) => serde_json::json!(index),
                Color::Default => serde_json::Value::Null,
                other => panic!("{other:?}"),
            };
            let seen = serde_json::json!({
                "raw": raw,
                "text": shown.text(),
                "cursor": shown.cursor(),
                "first": {
                    "foreground": index(style.foreground),
                    "background": index(style.background),
                    "attributes": style.attributes().map(|it| it.name()).collect::<Vec<_>>(),
                },
            });
            assert_eq!(seen, case, "at {at}");
        }
    }
}

#[test]
fn the_two_cursors_agree_and_no_split_changes_a_cell() {
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let mut size = (random.u16(1..20), random.u16(1..8));
        let mut output = Output::new(Terminal::new(size, true), 1 << 20);
        let (mut grid, mut by_chars) = (Grid::new(size), Grid::new(size));
        for _ in 0..30 {
            let piece = escapes(&mut random, 4);
            output.push(piece.as_bytes());
            piece
                .split_inclusive(|_| true)
                .for_each(|c| by_chars.draw(c));
            assert_eq!(
                feed(&mut grid, &piece),
                feed(&mut by_chars, ""),
                "seed {seed}: {piece:?}"
            );
            assert_eq!(
                output.view.terminal.cursor.places(),
                grid.resize(size),
                "seed {seed}: {piece:?}"
            );
            if random.u8(..8) == 0 {
                size = (random.u16(1..20), random.u16(1..8));
                by_chars.resize(size);
                output.resize(size, grid.resize(size));
            }
        }
    }
}

#[test]
fn where_avt_reads_the_output_right_the_grid_agrees_with_it() {
    // avt gives marks cells of their own, obeys C1 controls, repeats what is behind the cursor, saves
    // neither modes nor character sets, and misplaces a reverse feed in origin mode.
    let is_misread = |piece: &str| {
        piece.contains([
            '\u{301}', '\u{fe0f}', '\u{fe0e}', '\u{200d}', '🏽', '🇯', '\u{85}',
        ]) || piece.ends_with(['b', '0'])
            || ["?6", "$t"].iter().any(|part| piece.contains(part))
    };
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        // From 13 rows on, no margin is past the screen.
        let size = (random.u16(2..20), random.u16(13..16));
        let (mut grid, mut all) = (Grid::new(size), String::new());
        let mut alone = avt::Terminal::new(size.0.into(), size.1.into()).unwrap();
        for _ in 0..100 {
            let piece = escapes(&mut random, 1);
            if is_misread(&piece) {
                continue;
            }
            all += &piece;
            alone.feed(piece.as_str());
            let rows = alone
                .screen()
                .visible_rows()
                .map(|row| row.text().trim_end_matches(' ').to_owned());
            let (shown, cursor) = (feed(&mut grid, &piece), alone.cursor());
            assert_eq!(
                (shown.text().as_str(), grid.resize(size).at),
                (
                    rows.collect::<Vec<_>>().join("\n").trim_end_matches('\n'),
                    Place {
                        row: cursor.row,
                        col: cursor.col
                    }
                ),
                "{size:?} {all:?}"
            );
        }
    }
}

#[test]
fn a_cluster_is_one_cell_as_wide_as_unicode_width_says() {
    for cluster in ["⚠️", "👩🏽‍❤️‍💋‍👨🏿", "🏃‍♀️", "🏳️‍🌈", "☝🏽", "🇯🇵", "⌚︎", "\u{40001}", "한"]
    {
        let width = unicode_width::UnicodeWidthStr::width(cluster) as u16;
        let shown = screen((9, 2), &format!("{cluster}{cluster}x"));
        assert_eq!(shown.cell(0, 0).unwrap().text(), cluster);
        assert_eq!(shown.find("x"), Some((2 * width, 0)), "{cluster}");
    }
    let wrapped = screen((4, 2), "abc⚠️d");
    assert_eq!(
        (wrapped.text().as_str(), wrapped.find("c⚠️d")),
        ("abc\n⚠️d", Some((2, 0)))
    );
    assert_eq!(screen((9, 1), "xyz\r\x1b[4h⚠️").text(), "⚠️xyz");
}

#[test]
fn a_row_that_scrolls_in_keeps_only_the_background() {
    for raw in ["\x1b[7;44m\n\n", "\x1b[7;44m\n123456"] {
        let cell = screen((5, 2), raw).cell(4, 1).unwrap();
        assert_eq!(
            (cell.is_inverse(), cell.background()),
            (false, Color::Indexed(4)),
            "{raw:?}"
        );
    }
}

#[test]
fn hidden_text_is_in_the_text_but_not_in_the_svg() {
    let shown = screen((20, 1), "a\x1b[8;4msecret 日\u{301} \x1b[28mb");
    assert_eq!(shown.text(), "asecret 日\u{301} b");
    let hidden: Vec<_> = (0..20)
        .filter(|&col| shown.cell(col, 0).unwrap().is_hidden())
        .collect();
    assert_eq!(hidden, Vec::from_iter(1..11));
    assert!(!shown.to_svg().contains("secret") && !shown.to_svg().contains('日'));
    assert_eq!(screen((20, 1), &shown.to_escapes()), shown);
}

#[test]
fn a_resize_keeps_what_fits() {
    let mut grid = Grid::new((40, 10));
    feed(
        &mut grid,
        &format!("first\r\n{:030}\r\nr\x1b[10H\x1b[K\x1b[3;2H", 0),
    );
    grid.resize((20, 10));
    assert_eq!(
        feed(&mut grid, "!").text(),
        format!("first\n{:020}\n{:010}\nr!", 0, 0)
    );

    let mut grid = Grid::new((6, 4));
    feed(&mut grid, "\r\nabcdef\r\nlast\x1b[2H");
    grid.resize((4, 3));
    assert_eq!(feed(&mut grid, "").text(), "abcd\nef\nlast");

    let mut grid = Grid::new((16, 2));
    grid.resize((30, 2));
    assert_eq!(feed(&mut grid, "\t\tx").find("x"), Some((16, 0)));
}

#[test]
fn a_resize_clips_the_alternate_screen_and_wraps_the_main_one_with_its_saved_cursor() {
    let raw = "0123456789ab\x1b[?1049h\x1b[Habcdefg日hi\r\nnext";
    let (mut grid, mut output) = (
        Grid::new((20, 4)),
        Output::new(Terminal::new((20, 4), true), 1000),
    );
    feed(&mut grid, raw);
    output.push(raw.as_bytes());
    output.resize((8, 4), grid.resize((8, 4)));
    let clipped = feed(&mut grid, "");
    assert_eq!(
        (clipped.text().as_str(), clipped.is_alternate()),
        ("abcdefg\nnext", true)
    );
    output.push(b"\x1b[?1049l\x1b[6n");
    assert_eq!(output.view.terminal.queries.pending, b"\x1b[2;5R");
    assert_eq!(feed(&mut grid, "\x1b[?1049l!").text(), "01234567\n89ab!");
}

#[test]
fn a_full_screen_that_is_narrowed_keeps_its_last_text() {
    let mut grid = Grid::new((500, 200));
    feed(&mut grid, &format!("{}the last words", "x".repeat(99_900)));
    grid.resize((2, 7));
    assert_eq!(feed(&mut grid, "").text(), "th\ne\nla\nst\n w\nor\nds");
}

#[test]
fn a_step_stops_after_a_few_costly_sequences() {
    for costly in [
        "\x1bc",
        "─\x1b[2000b",
        "\x1b[44m\x1b[2J",
        "\x1b[?1049h\x1b[999H\x1b[K\x1b[?1049l",
        "\x1b#8",
    ] {
        let taken = Grid::new((1000, 1000)).step(&costly.repeat(2000));
        assert!(taken <= 64, "{taken} bytes of {costly:?}");
    }
}

#[test]
fn screens_share_the_rows_that_have_not_changed() {
    let mut grid = Grid::new((10, 3));
    feed(&mut grid, "one\r\ntwo");
    let before = grid.frame();
    feed(&mut grid, "!");
    let shared = before
        .rows
        .iter()
        .zip(grid.frame().rows)
        .map(|(a, b)| a.is_shared_with(&b));
    assert_eq!(shared.take(2).collect::<Vec<_>>(), [true, false]);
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
    for picture in [
        shown.to_svg(),
        shown.to_escapes(),
        shown.styled().to_string(),
        format!("{shown:?}"),
    ] {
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

#[test]
fn a_row_stops_wrapping_when_the_next_is_deleted_after_a_look() {
    let mut grid = Grid::new((3, 4));
    assert!(feed(&mut grid, "abcd\r\nx").contains("cd"));
    assert!(!feed(&mut grid, "\x1b[2H\x1b[M").contains("cx"));
}
