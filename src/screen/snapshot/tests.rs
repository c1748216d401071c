use crate::pattern::{any, line, re};
use crate::screen::tests::screen;
use crate::term::Color;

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
fn a_mask_moves_nothing_and_keeps_styles() {
    let shown = screen((8, 4), "|\x1b[31m12\x1b[m:34 日本|\r\ne\u{301}x");
    assert_eq!(shown.text(), "|12:34\n日本|\ne\u{301}x");
    let masked = shown.mask(re(r"\d+|日")).mask("e");
    assert_eq!(masked.text(), "|▒▒:▒▒\n▒▒本|\n▒x");
    assert_eq!(masked.cell(2, 0).unwrap().foreground(), Color::Indexed(1));
    assert_eq!(shown.mask("4 日").text(), "|12:3▒▒\n▒▒本|\ne\u{301}x");
    assert_eq!(shown.mask(re("z*")), shown);
    assert_eq!(shown.mask(line("e\u{301}x")).text(), "|12:34\n日本|\n▒▒");
    assert_eq!(
        shown.mask_area(1..3, 1..=1).text(),
        "|12:34\n ▒▒ |\ne\u{301}x"
    );
    assert_eq!(
        shown.mask_area(6..99, 2..).text(),
        "|12:34\n日本|\ne\u{301}x    ▒▒\n      ▒▒"
    );
    assert_eq!(shown.mask_area(99.., ..), shown);
}

#[test]
fn a_crop_is_a_screen_of_its_own() {
    let shown = screen((8, 4), "abcdefgh日本語\r\n\x1b[1mxyz");
    let part = shown.crop(1..5, 1..);
    assert_eq!(
        (part.text().as_str(), part.size(), part.cursor()),
        (" 本\nyz", (4, 3), (2, 1))
    );
    assert!(part.cell(0, 1).unwrap().is_bold() && !shown.crop(.., ..1).is_cursor_visible());
    assert!(shown.crop(.., ..2).contains("h日") && !shown.crop(..7, ..2).contains("g日"));
    assert_eq!(shown.crop(.., ..), shown);
    let panic = std::panic::catch_unwind(|| shown.crop(8.., 1..2)).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<String>().unwrap(),
        "there is nothing to crop: columns 8..8 and rows 1..2 of the 8x4 screen"
    );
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
