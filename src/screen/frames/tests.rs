use fastrand::Rng;

use super::{Frames, Grid, Screen, Surface};
use crate::screen::tests::feed;
use crate::secrets::Secrets;
use crate::term::tests::escapes;

fn draw(frames: &mut Frames, mut raw: &str) {
    while !raw.is_empty() {
        raw = &raw[frames.step(raw).unwrap()..];
    }
}

/// The frames of the pieces, on a screen that shows `before`.
fn frames<'a>(
    size: (u16, u16),
    before: &str,
    pieces: impl IntoIterator<Item = &'a str>,
) -> Vec<Screen> {
    let mut grid = Grid::new(size);
    feed(&mut grid, before);
    let mut frames = Frames::new(grid, Secrets::default());
    pieces
        .into_iter()
        .for_each(|piece| draw(&mut frames, piece));
    frames.finish().unwrap()
}

fn texts(frames: &[Screen]) -> String {
    Vec::from_iter(frames.iter().map(Screen::text)).join("|")
}

#[test]
fn no_finished_frame_lies_within_a_repaint_at_any_split() {
    for (raw, wanted) in [
        ("a\r\x1b[Kb\r\x1b[Kc", "a|b"),
        ("a\x1b[K\rb\x1b[K\rc", "a|b"),
        ("a\x1b[H\x1b[2J\x1b[?25lb\x1b[2J", "a|b"),
        ("a\r\nb\x1b[H\x1b[2Kc\r\n\x1b[2Kd\x1b[He", "a\nb|c\nd"),
        ("a\r\nb\x1b[2K\x1b[A\x1b[2K\rc\r\nd\x1b[?25l", "a\nb|c\nd"),
        ("a\x1b[?2026h\x1b[2J\x1b[?2026l", "a|"),
    ] {
        for split in 0..raw.len() {
            let mut frames = Frames::finished(Grid::new((10, 4)), Secrets::default());
            draw(&mut frames, &raw[..split]);
            draw(&mut frames, &raw[split..]);
            assert_eq!(texts(&frames.take()), wanted, "{raw:?} at {split}");
        }
    }
}

#[test]
fn each_rule_ends_a_frame_at_every_split() {
    for (raw, wanted) in [
        ("1%\r2%\r3%", "1%|2%|3%"),
        ("ab\x08c", "ab|ac"),
        ("a\x1b[3Cb\x1b[2Hc", "a   b\nc"),
        ("a\x1b[K\rb\x1b[K", "a|b"),
        ("a\r\x1b[Kb", "a||b"),
        ("a\r\nb\x1b[A\r\x1b[2Kc", "a\nb|\nb|c\nb"),
        ("a\x1b[2Xb\x1b[X\x1b[Cc", "a|ab c"),
        ("a\x1b[1K", "a|"),
        ("ab\x1b[D\x1b[P", "ab|a"),
        ("a\x1b[L", "a|\na"),
        ("a\x1bM", "a|\na"),
        ("a\x1b[2J\x1b[3Hb", "a||\n\nb"),
        ("a\x1b[H\x1b[Jb\x1bcc", "a||b||c"),
        ("a\x1b[?1049hb\x1b[?1049lc", "a|| b|a|ac"),
        ("a\x1b[?25lb\x1b[?25lc\x1b[?25h", "a|ab|abc"),
        ("a\x1b[?2026h\x1b[2J\rx\rb\x1b[?25l\x1b[?2026lc", "a|b|bc"),
        (
            "1\r\n2\r\n3\r\n4\r\n5678901\rx",
            "4\n567890\n1|4\n567890\nx",
        ),
        ("123456\x1b[K7", "123456\n7"),
        ("e\u{301}⚠\u{fe0f}🇯🇵", "e\u{301}⚠\u{fe0f}🇯🇵"),
        ("\x1b[?7l12345678", "123456|123457|123458"),
    ] {
        for at in (0..=raw.len()).filter(|&at| raw.is_char_boundary(at)) {
            let found = frames((6, 3), "", [&raw[..at], &raw[at..]]);
            assert_eq!(texts(&found), wanted, "{raw:?} at {at}");
        }
    }
}

#[test]
fn the_screen_from_before_the_start_is_no_frame() {
    for raw in ["\rnew", "\x1b[?25l\rnew", "\x1b[?2026h\x1b[?2026l\rnew"] {
        assert_eq!(texts(&frames((6, 3), "top\r\nold", [raw])), "top\nnew");
    }
    assert_eq!(texts(&frames((6, 3), "old", ["\x1b[2J"])), "");
}

#[test]
fn of_equal_frames_the_last_is_kept_with_its_links_and_its_bells() {
    let found = frames((6, 3), "", ["a\r\x07\x1b]8;;t\x07a\rb\x07"]);
    let facts = found
        .iter()
        .map(|it| (it.bells(), it.rows[0].cell(0).link()));
    assert_eq!(Vec::from_iter(facts), [(1, Some("t")), (2, Some("t"))]);
}

#[test]
fn a_resize_ends_a_frame() {
    let mut frames = Frames::new(Grid::new((6, 3)), Secrets::default());
    draw(&mut frames, "abcd");
    frames.resize((3, 3)).unwrap();
    assert_eq!(texts(&frames.finish().unwrap()), "abcd|abc\nd");
}

#[test]
fn equal_rows_are_shared_although_they_are_erased_and_drawn_again() {
    let raw: String = (0..4)
        .map(|step| format!("\x1b[H\x1b[2Jsame\r\n{step}"))
        .collect();
    let found = frames((6, 3), "", [&*raw]);
    assert_eq!(found.len(), 8);
    for pair in found.windows(3) {
        assert!(pair[0].rows[0].is_shared_with(&pair[2].rows[0]));
    }
}

pub(crate) fn check_frames(seed: u64) {
    let facts = |frames: &[Screen]| -> Vec<_> {
        let wraps = |it: &Screen| Vec::from_iter(it.rows.iter().map(|row| row.wraps));
        frames
            .iter()
            .map(|it| (it.clone(), it.bells(), wraps(it)))
            .collect()
    };
    let mut random = Rng::with_seed(seed);
    let size = (random.u16(1..12), random.u16(1..6));
    let raw = escapes(&mut random, 60) + &"a line\r\n".repeat(random.usize(..20));
    let whole = frames(size, "", [&*raw]);
    let by_chars = frames(size, "", raw.split_inclusive(|_| true));
    assert_eq!(facts(&whole), facts(&by_chars), "{size:?} {raw:?}");
    assert_eq!(
        whole.last(),
        Some(&feed(&mut Grid::new(size), &raw)),
        "{raw:?}"
    );
}

#[test]
fn no_split_changes_a_frame_and_the_last_is_the_screen() {
    (0..1000).for_each(check_frames);
}
