mod xterm;

use std::fs;

pub(crate) use super::frames::tests::check_frames;
pub(crate) use super::grid::tests::{check_cursors, check_skipping};
use super::{Grid, Screen};
use crate::pattern::{any, line, re};
use crate::secrets::Secrets;
use crate::term::Color;

pub(crate) fn feed(grid: &mut Grid, mut raw: &str) -> Screen {
    while !raw.is_empty() {
        raw = &raw[grid.step(raw)..];
    }
    grid.screen(Secrets::default())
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
                    "attributes": style.attribute_names(),
                },
            });
            assert_eq!(seen, case, "at {at}");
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
    assert_eq!(screen((4, 1), "\x1b[?7labc👩‍💻").text(), "abc");
    assert_eq!(screen((4, 1), "\x1b[?7labc⚠️").text(), "ab⚠️");
    assert_eq!(screen((9, 1), "xyz\r\x1b[4h⚠️").text(), "⚠️xyz");
}

#[test]
fn bold_and_dim_show_together_until_both_are_ended() {
    let shown = screen((9, 1), "\x1b[1m\x1b[2ma\x1b[0;2;1mb\x1b[22mc");
    let cells = [0, 1, 2].map(|col| shown.cell(col, 0).unwrap());
    assert_eq!(
        cells.map(|cell| (cell.is_bold(), cell.is_dim())),
        [(true, true), (true, true), (false, false)]
    );
    assert!(shown.styled().to_string().contains("bold dim"));
    assert!(
        shown
            .to_svg()
            .contains(r#"font-weight="bold" opacity="0.6">ab<"#)
    );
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
        ("> hunte\r> hunter\r", "> hunte\r> ******\r"),
        ("unter2 scrolled", "****** scrolled"),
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
    feed(&mut grid, "> hunter2\x1b]2;hunter2\x07");
    let shown = grid.screen(secrets);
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
        "\x1b[1;31m<b>&\x1b[0;7m日\x1b[0;4;38;5;67mu\u{ffff}\x1b]2;</title>\x07",
    );
    let svg = grid.screen(Secrets::default()).to_svg();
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
fn equality_goes_by_what_the_cells_show() {
    let after = |raw: &str| screen((9, 2), raw);
    assert_eq!(
        after("o\u{308}\re\u{301}\x1b[2H\x1b[K"),
        after("e\u{301}\r\n")
    );
    assert_ne!(after("o\u{308}"), after("e\u{301}"));
    assert_ne!(after("\x1b[8ma"), after("a"));
}

#[test]
fn find_all_gives_each_match_once_in_reading_order() {
    let shown = screen((6, 4), "日a bbb abbb\r\na ");
    assert_eq!(shown.find_all("a"), [(2, 0), (2, 1), (0, 2)]);
    assert_eq!(shown.find_all(any(["ab", "bb"])), [(4, 0), (2, 1), (4, 1)]);
    assert_eq!(shown.find_all("a "), [(2, 0), (0, 2)]);
    assert_eq!(shown.find_all(re("^")), [(0, 0), (0, 2), (0, 3)]);
    assert_eq!(shown.find_all("z"), []);
    assert!(screen((3, 2), "ab 日").contains("b 日") && !screen((3, 2), "ab日").contains("b 日"));
}

#[test]
fn the_styled_format_is_pinned() {
    let raw = "\x1b[1;31merror\x1b[m: \x1b[3;4;94;48;5;208m日\"x\x1b[m\r\n\x1b[2;5;7;8;9;38;2;1;2;255mh\x1b[0;42m\x1b[K";
    let styled = screen((12, 3), raw).styled().to_string();
    let wanted = r#"error: 日"x
h
-- styles --
(0, 0) "error" bold red
(7, 0) "日"x" italic underlined bright blue on color 208
(0, 1) "h" dim blinking inverse hidden struck #0102ff
(1, 1) "           " on green"#;
    assert_eq!(styled, wanted);
    let respelled = raw.replace("1;31merr", "38:5:1m\x1b[1me\x1b[1;2Hrr");
    assert_eq!(screen((12, 3), &respelled).styled().to_string(), wanted);
    assert_eq!(screen((12, 3), "plain\r\n").styled().to_string(), "plain");
}
