//! What a screen has beside its text: links, bells, the clipboard and the cursor's shape.

use std::panic::catch_unwind;

use crate::screen::tests::{feed, screen};
use crate::screen::{CursorShape, Grid, Screen};

fn linked(target: &str, text: &str) -> String {
    format!("\x1b]8;id=1;{target}\x1b\\{text}\x1b]8;;\x07")
}

/// The text of the cells that have this link.
fn under(screen: &Screen, target: &str) -> String {
    let cells = screen.rows.iter().flat_map(|row| &row.cells);
    let linked = cells.filter(|cell| cell.link() == Some(target));
    linked.map(|cell| cell.text()).collect()
}

fn at_every_split(raw: &str, check: impl Fn(Screen)) {
    for at in (0..=raw.len()).filter(|&at| raw.is_char_boundary(at)) {
        let mut grid = Grid::new((20, 3));
        feed(&mut grid, &raw[..at]);
        check(feed(&mut grid, &raw[at..]));
    }
}

#[test]
fn a_link_has_the_cells_that_were_printed_while_it_was_open() {
    let target = format!("http://é/{}", "a;".repeat(20));
    let inside = "\x1b[1mb\x1b[m日e\u{301}⚠\u{fe0f}x\x1b[2b\x1b[K\x1b]8;;next\x07n";
    at_every_split(&format!("a{}z", linked(&target, inside)), |shown| {
        assert_eq!(under(&shown, &target), "b日e\u{301}⚠\u{fe0f}xxx");
        assert_eq!(under(&shown, "next"), "n");
        assert_eq!(shown.cell(3, 0).unwrap().link(), Some(&*target));
        assert_eq!(under(&shown.mask("b").crop(..2, ..), &target), "▒");
    });
    let over = screen((9, 1), &(linked("t", "abcd") + "\rx\x1b[X"));
    assert_eq!(under(&over, "t"), "cd");
}

#[test]
fn a_link_follows_its_cells_through_wraps_scrolls_edits_and_resizes() {
    let mut grid = Grid::new((5, 4));
    feed(
        &mut grid,
        &format!("\n\n\n12{}34", linked("t", "a 日本cdef")),
    );
    for size in [(5, 4), (3, 9), (40, 2)] {
        grid.resize(size);
        assert_eq!(under(&feed(&mut grid, ""), "t"), "a 日本cdef", "{size:?}");
    }
    let shifted = feed(&mut grid, "\r\x1b[3@\x1b[P");
    let (col, row) = shifted.find("a").unwrap();
    assert_eq!(
        (col, shifted.cell(col, row).unwrap().link()),
        (4, Some("t"))
    );
}

#[test]
fn equality_and_the_stored_forms_leave_all_of_these_out() {
    let raw = linked("t", "a b  ") + "\x07\x1b]52;c;aGk=\x07\x1b[5 q";
    let with = screen((9, 2), &raw);
    let without = screen((9, 2), "a b  ");
    assert_eq!((&with, with.cell(0, 0)), (&without, without.cell(0, 0)));
    let forms = |it: &Screen| [it.to_string(), it.styled().to_string(), it.to_svg()];
    assert_eq!(forms(&with), forms(&without));
}

#[test]
fn only_a_bel_outside_a_string_rings() {
    let raw = "\x07a\x1b]0;t\x07\x1b]8;;\x07\x1bkname\x07\x1bPq\x07\x1b\\\x1b_\x07\x1b\\\x1b[1\x07m\x1bc\x07";
    at_every_split(raw, |shown| assert_eq!(shown.bells(), 3));
}

#[test]
fn a_flood_that_is_skipped_loses_no_bell_and_ends_no_link() {
    let raw = format!("\x1b]8;;t\x07{}end", "line\x07\x1b[m\r\n".repeat(5000));
    let shown = screen((9, 2), &raw);
    assert_eq!((shown.bells(), &*under(&shown, "t")), (5000, "lineend"));
}

#[test]
fn the_clipboard_has_the_last_copy_decoded() {
    for (command, wanted) in [
        ("52;c;w6kKPz8+fn4/", Some("é\n??>~~?")),
        ("52;;YQ==", Some("a")),
        ("52;ps;YWI", Some("ab")),
        ("52;c;YW\r\nJj", Some("abc")),
        ("52;c;/w==", Some("\u{fffd}")),
        ("52;c;", Some("")),
        ("52;c;?", Some("old")),
        ("52;c;not base64!", None),
    ] {
        let raw = format!("\x1b]52;c;b2xk\x07\x1b]{command}\x1b\\\x1bc");
        at_every_split(&raw, |shown| {
            assert_eq!(shown.clipboard(), wanted, "{command}")
        });
    }
}

#[test]
fn past_its_limit_a_link_or_a_copy_is_refused_and_not_cut() {
    let message = |panic: Box<dyn std::any::Any + Send>| *panic.downcast::<String>().unwrap();
    let link = |length| {
        screen((9, 1), &linked(&"t".repeat(length), "a"))
            .cell(0, 0)
            .unwrap()
    };
    assert_eq!(link(8185).link().unwrap().len(), 8185);
    assert_eq!(
        message(catch_unwind(|| link(8186).link().is_some()).unwrap_err()),
        "the cell's link was not kept: it is longer than 8 KiB"
    );
    let copy = |end: &str| {
        screen(
            (9, 1),
            &format!("\x1b]52;c;{}{end}\x07", "YWFh".repeat((4 << 20) / 3)),
        )
    };
    assert_eq!(copy("YQ==").clipboard().unwrap().len(), 4 << 20);
    for end in ["YWE=", &"YWFh".repeat(9000)] {
        assert_eq!(
            message(catch_unwind(|| copy(end).clipboard().is_some()).unwrap_err()),
            "the child's last copy was not kept: it is larger than 4 MiB"
        );
    }
}

#[test]
fn the_cursor_has_the_shape_that_was_last_asked_for() {
    use CursorShape::*;
    for (raw, wanted) in [
        ("\x1b[1 q", Block),
        ("\x1b[2 q", Block),
        ("\x1b[3 q", Underline),
        ("\x1b[4 q", Underline),
        ("\x1b[2 q\x1b[6 q", Bar),
        ("\x1b[9 q\x1b[2q", Bar),
        ("\x1b[ q", Default),
        ("\x1b[!p", Default),
        ("\x1bc", Default),
    ] {
        let shown = screen((9, 1), &format!("\x1b[5 q{raw}"));
        assert_eq!(shown.cursor_shape(), wanted, "{raw:?}");
    }
}
