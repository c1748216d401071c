use crate::pattern::{line, re};
use crate::screen::tests::screen;
use crate::term::Color;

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
