use fastrand::Rng;

use super::Grid;
use crate::output::Output;
use crate::screen::tests::{feed, screen};
use crate::term::tests::escapes;
use crate::term::{Color, Terminal};

pub(crate) fn check_cursors(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut size = (random.u16(1..20), random.u16(1..8));
    let mut output = Output::new(Terminal::new(size, true), 1 << 20);
    let mut grid = Grid::new(size);
    let mut by_chars = Grid::new(size);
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

#[test]
fn the_two_cursors_agree_and_no_split_changes_a_cell() {
    (0..400).for_each(check_cursors);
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
    let mut grid = Grid::new((20, 4));
    let mut output = Output::new(Terminal::new((20, 4), true), 1000);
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
    let before = feed(&mut grid, "");
    feed(&mut grid, "!");
    let shared = before
        .rows
        .iter()
        .zip(feed(&mut grid, "").rows)
        .map(|(a, b)| a.is_shared_with(&b));
    assert_eq!(shared.take(2).collect::<Vec<_>>(), [true, false]);
}

pub(crate) fn check_skipping(seed: u64) {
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
    let mut random = Rng::with_seed(seed);
    let size = (random.u16(1..20), random.u16(1..6));
    let log: String = (0..150).map(|_| random.choice(words).unwrap()).collect();
    let start = escapes(&mut random, 8);
    let mut skipping = Grid::new(size);
    let mut plain = Grid::new(size);
    feed(&mut skipping, &start);
    plain.draw(&(start.clone() + &log));
    assert_eq!(
        feed(&mut skipping, &log),
        feed(&mut plain, ""),
        "{start:?} {log:?}"
    );
}

#[test]
fn skipping_ahead_leaves_the_same_screen() {
    (0..300).for_each(check_skipping);
    let log = "a line\r\n".repeat(10_000);
    assert!(Grid::new((80, 24)).step(&log) > 79_000);
}

#[test]
fn a_row_stops_wrapping_when_the_next_is_deleted_after_a_look() {
    let mut grid = Grid::new((3, 4));
    assert!(feed(&mut grid, "abcd\r\nx").contains("cd"));
    assert!(!feed(&mut grid, "\x1b[2H\x1b[M").contains("cx"));
}

#[test]
fn a_wrapped_line_reads_as_printed_when_a_cell_changes_its_width() {
    for cell in ["⚠\u{fe0f}", "🇯🇵", "☝🏽", "⌚\u{fe0e}", "日"] {
        for start in ["ab", "ab ", "abc", "abc ", "ab  ", "abcd"] {
            let line = format!("{start}{cell}z");
            for cols in 2..8 {
                let mut grid = Grid::new((cols, 9));
                assert!(feed(&mut grid, &line).contains(&line), "{line} in {cols}");
                for cols in [3, 4, 5, 20] {
                    grid.resize((cols, 9));
                    assert!(feed(&mut grid, "").contains(&line), "{line} at {cols}");
                }
            }
        }
    }
}

#[test]
fn a_wrapped_row_that_is_erased_from_the_left_keeps_its_length() {
    let mut grid = Grid::new((3, 2));
    feed(&mut grid, "abcde\x1b[1;3H\x1b[1K");
    grid.resize((9, 2));
    assert_eq!(feed(&mut grid, "").text(), "   de");
}

#[test]
fn a_row_stops_wrapping_when_it_is_parted_from_the_next() {
    let scrolled = screen((3, 4), "\x1b[2Habcd\x1b[1;2r\x1b[S\x1b[2Hx");
    assert_eq!(scrolled.text(), "abc\nx\nd");
    assert!(!scrolled.contains("cx"));

    let mut grid = Grid::new((3, 3));
    feed(&mut grid, "abcdefg\x1b[H");
    grid.resize((3, 2));
    grid.resize((3, 3));
    assert!(!feed(&mut grid, "\x1b[3Hx").contains("fx"));
}

#[test]
fn the_alternate_screen_is_clipped_while_the_main_one_shows() {
    let mut grid = Grid::new((6, 3));
    feed(&mut grid, "\x1b[?47habcdef\r\nb\r\nc\x1b[?47l");
    grid.resize((3, 2));
    assert_eq!(feed(&mut grid, "\x1b[?47h").text(), "abc\nb");
}

#[test]
fn a_hidden_space_is_text() {
    assert!(screen((9, 1), "a\x1b[8m \r").contains(crate::re("a $")));
}

#[test]
fn any_number_of_different_clusters_show_as_printed() {
    let cluster = |index: u32| {
        let mark = |index| char::from_u32(0x300 + index % 64).unwrap();
        String::from_iter(['e', mark(index), mark(index / 64), mark(index / 4096)])
    };
    let raw: String = (0..31_000).map(|index| cluster(index) + "\r").collect();
    assert_eq!(screen((9, 1), &raw).text(), cluster(30_999));
}
