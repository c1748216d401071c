use super::{Answer, Surface};
use crate::term::Terminal;

fn draw(answer: &mut Answer, mut raw: &str) {
    while !raw.is_empty() {
        raw = &raw[answer.step(raw).unwrap()..];
    }
}

/// An answer that starts after a line was typed below a header of two rows.
fn below_header(region: &str) -> Answer {
    let mut answer = Answer::new(Terminal::new((9, 6), false));
    draw(
        &mut answer,
        &format!("a wide header\x1b[{region}r\x1b[4H> ls\r\n"),
    );
    answer.start_at_cursor();
    answer
}

fn lines(name: &str, count: usize) -> String {
    (1..=count).map(|line| format!("{name}{line}\n")).collect()
}

#[test]
fn the_rows_that_leave_a_region_below_a_header_are_kept_and_the_header_is_not() {
    for region in ["3;6", "3;5"] {
        for between in [
            "",
            "\x1b7\x1b[Hnew header\x1b8",
            "\x1b7\x1b[r\x1b8",
            "\x1b7\x1b[2;6r\x1b8",
            "\x1b7\x1b[4;6r\x1b8",
        ] {
            for count in [0, 1, 20] {
                let first = lines("a", count);
                let second = lines("b", 20);
                let mut answer = below_header(region);
                draw(
                    &mut answer,
                    &format!("{first}{between}{second}> ").replace('\n', "\r\n"),
                );
                let text = answer.all_before_prompt(2).unwrap();
                assert_eq!(text, first + &second, "{region} {between:?}");
            }
        }
    }
}

#[test]
fn a_resize_brings_no_header_into_the_answer() {
    for size in [(4, 6), (20, 6), (9, 2), (3, 3), (20, 9)] {
        let mut answer = below_header("3;6");
        let half = lines("a", 9);
        draw(&mut answer, &half.replace('\n', "\r\n"));
        answer.resize(size).unwrap();
        draw(&mut answer, &(half.replace('\n', "\r\n") + "> "));
        assert_eq!(
            answer.all_before_prompt(2).unwrap(),
            half.repeat(2),
            "{size:?}"
        );
    }
}

#[test]
fn a_cleared_screen_has_no_header() {
    let mut answer = below_header("3;6");
    draw(
        &mut answer,
        "1\r\n2\r\n3\r\n4\r\n5\r\n\x1b[r\x1b[2Jtop\r\n> ",
    );
    assert_eq!(answer.all_before_prompt(2).unwrap(), "1\n2\ntop\n");
}
