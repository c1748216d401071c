use crate::pattern::{line, re};
use crate::screen::tests::{feed, screen};
use crate::screen::{Cell, Grid, Screen};
use crate::secrets::Secrets;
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

#[test]
fn what_masks_and_crops_leave_of_a_secret_stays_hidden() {
    let mut secrets = Secrets::default();
    secrets.add("QZ日JXKWY");
    let mut grid = Grid::new((8, 2));
    feed(&mut grid, "is \x1b[1mQZ日JXKWY.");
    let shown = grid.screen(secrets);
    let cuts: [fn(&Screen) -> Screen; 7] = [
        |it| it.mask("日"),
        |it| it.only(|cell| !["Z", "X", "W"].contains(&cell.text())),
        |it| it.mask(re("[JK]")),
        |it| it.mask_area(4..6, ..),
        |it| it.mask_area(.., 1..),
        |it| it.crop(..4, ..),
        |it| it.crop(1.., ..),
    ];
    for (first, second) in cuts.iter().flat_map(|a| cuts.iter().map(move |b| (a, b))) {
        let cut = second(&first(&shown));
        let lines = cut.masked_lines('|').concat();
        for form in [
            cut.styled().to_string(),
            cut.to_svg(),
            format!("{cut:?}"),
            lines,
        ] {
            assert!(
                !form.contains(['Q', 'Z', '日', 'J', 'X', 'K', 'W', 'Y']),
                "{form}"
            );
        }
    }
    let masked = shown.mask("日J").mask("K");
    assert_eq!(masked.text(), "is QZ▒▒▒\nX▒WY.");
    assert!(masked.styled().to_string().starts_with("is **▒▒▒\n*▒**.\n"));
    assert_eq!(shown.crop(.., ..), shown);
}

#[test]
fn only_blanks_every_other_cell_and_moves_nothing() {
    let shown = screen((6, 3), "\x1b[44ma日\x1b[0;7mb 本cd\x1b[m e");
    let inverse = shown.only(Cell::is_inverse);
    assert_eq!(inverse.text(), "   b\n本cd");
    assert!(inverse.contains("b 本cd") && !inverse.contains("e"));
    assert_eq!(inverse.cell(1, 0), screen((1, 1), "").cell(0, 0));
    let wide = shown.only(|cell| cell.text() == "日");
    assert_eq!(
        wide.styled().to_string(),
        " 日\n-- styles --\n(1, 0) \"日\" on blue"
    );
    assert_eq!(shown.only(|cell| cell.text().is_empty()).text(), "");
    assert_eq!(shown.only(|_| true), shown);
}
