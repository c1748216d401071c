use std::sync::Arc;

use parking_lot::Mutex;

use super::{Echo, Input, Sight};
use crate::output::{Form, Output, Visible};
use crate::screen::{Grid, tests::feed};
use crate::term::Terminal;

const SIZE: (u16, u16) = (20, 4);

/// What the reader sees once the child has printed `after` and come to rest, at every split of it.
#[track_caller]
fn assert_sees(shown: &str, typed: &str, after: &str, wanted: &str) {
    assert_sees_through(false, shown, typed, after, wanted);
}

#[track_caller]
fn assert_sees_through(conpty: bool, shown: &str, typed: &str, after: &str, wanted: &str) {
    for (rows_above, piece) in [(0, after.len()), (0, 1), (9, after.len()), (9, 1)] {
        let shown = "\r\n".repeat(rows_above) + shown;
        let mut output = Output::new(Terminal::new(SIZE, true), 1 << 20);
        if conpty {
            output.expect_repaints();
        }
        output.push(shown.as_bytes());
        let (screen, scrolled) = (
            feed(&mut Grid::new(SIZE), &shown),
            output.view.terminal.cursor.scrolled,
        );
        let input = Input::find(typed, None, &Sight { screen, scrolled }).unwrap();
        let (start, echo) = (
            output.ends().text,
            Arc::new(Mutex::new(Echo::new(input, None, &output.view))),
        );
        output.watch(Arc::clone(&echo));
        let seen = |output: &Output| {
            let echo = echo.lock();
            let visible = Visible::new(output.tape(Form::Text), Some(echo.gaps()));
            visible.copy(start, visible.end())
        };
        for bytes in after.as_bytes().chunks(piece) {
            output.push(bytes);
            assert!(
                wanted.contains(typed) || !seen(&output).contains(typed),
                "{:?}",
                seen(&output)
            );
        }
        if echo.lock().awaits_rest(&output.view) {
            echo.lock().settle(&output.view);
        }
        assert_eq!(
            seen(&output),
            wanted,
            "{rows_above} rows down, in pieces of {piece}"
        );
    }
}

#[test]
fn a_repaint_or_a_summary_on_the_inputs_row_is_echo() {
    assert_sees("> 6*7", "6*7", "\r\n42\r\n> ", "42\n> ");
    assert_sees("> 6*7", "6*7", "\r> 6*7\r\n42\r\n> ", "42\n> ");
    assert_sees("> echo hi", "echo hi", "\x1b[7Decho\r\nhi\r\n", "hi\n");
    assert_sees(
        "? Name (me) › tom",
        "tom",
        "\r\n\x1b[A\x1b[K✔ Name · tom\r\nhi",
        "hi",
    );
    assert_sees(
        "? Name\r\n│ tom\r\n└\r\n",
        "tom",
        "\x1b[3A\x1b[J◇ Name\r\n│ tom\r\n",
        "◇ Name\n",
    );
}

#[test]
fn an_answer_that_repeats_the_line_beneath_it_is_no_echo() {
    assert_sees("tom", "tom", "\r\ntom\r\n", "tom\n");
    assert_sees("> tom", "tom", "\r\n> tom\r\n", "> tom\n");
    assert_sees(
        "> 123456789012345678 \r",
        "123456789012345678",
        "\x1b[A\x1b[19C8\r\n45678\r\n",
        "45678\n",
    );
}

#[test]
fn an_answer_is_kept_on_a_row_that_a_shorter_summary_has_left() {
    // The input is wrapped at its words on to three rows, and its summary takes two.
    let typed = "to abcdefghijklmnopqr stuvwx";
    let shown = "> to\r\nabcdefghijklmnopqr\r\nstuvwx";
    let summary = "\r\x1b[2A\x1b[J> to abcdefghijklmno\r\npqr stuvwx\r\n";
    for answer in ["stuvwx\n", "no abcdefgh here\n", &format!("{typed}\n")] {
        let after = summary.to_owned() + &answer.replace('\n', "\r\n");
        assert_sees(shown, typed, &after, answer);
    }
    // The same rows are echo while they are being drawn, however often that is.
    let again = format!("{summary}\x1b[2A\x1b[J{shown}\r\nok\r\n");
    assert_sees(shown, typed, &again, "ok\n");
}

#[test]
fn a_row_of_the_input_that_follows_its_last_letter_is_echo() {
    let typed = "f(abcdefghijklmnop)";
    let shown = "> f(abcdefghijklmnop\r\n)";
    assert_sees(shown, typed, &format!("\r\x1b[A{shown}\r\nok\r\n"), "ok\n");
    let typed = "abcdefghijklmnopqrstuvwx";
    let twice = format!("\r\x1b[A> {typed}\r\n\x1b[Astuvwx\r\nok\r\n");
    assert_sees(&format!("> {typed}"), typed, &twice, "ok\n");
}

#[test]
fn an_error_is_kept_wherever_it_is_drawn() {
    assert_sees(
        "Port: x",
        "x",
        "\r\x1b[Kexit or a port\r\nPort: ",
        "exit or a port\nPort: ",
    );
    assert_sees("Port: x", "x", " is no port\r\n", " is no port\n");
    assert_sees("Port: xyz", "xyz", "\r\x1b[Kbad: xyz!\r\n", "bad: !\n");
}

#[test]
fn a_prompt_that_asks_again_loses_only_the_typed_text() {
    assert_sees(
        "Port? xyz",
        "xyz",
        "\r# no port\r\nPort? xyz ",
        "# no port\nPort?  ",
    );
    assert_sees(
        "Port? xyz",
        "xyz",
        "\r\nno port\r\nPort? xyz",
        "no port\nPort? ",
    );
    assert_sees(
        "Port? xyz",
        "xyz",
        "\rPort? xyz\r\nno port\r\x1b[A",
        "Port? \nno port",
    );
    let (typed, rows) = ("abcdefghijklmnopqr", "Port? abcdefghijklmn\r\nopqr");
    assert_sees(
        rows,
        typed,
        &format!("\r\x1b[A\x1b[J# no port\r\n{rows}"),
        "# no port\n",
    );
}

#[test]
fn the_inputs_row_is_followed_when_the_screen_is_scrolled_under_it() {
    assert_sees(
        "\r\n\r\n> tom",
        "tom",
        "\x1b[2S\x1b[2A\r> tom\r\nhi\r\n",
        "hi\n",
    );
}

#[test]
fn the_echo_is_found_in_the_shapes_that_conpty_paints() {
    let (full, long) = ("012345678901234567", "012345678901234567wrapped");
    let wrapped = format!("\n\n\n> {full}\r\n\x1b[3;20H7wrapped");
    assert_sees_through(
        true,
        &wrapped,
        long,
        "\r\nanswer is here      \r\n>\x1b[1C",
        "answer is here\n> ",
    );
    let answer = format!("\r\n{full}wr\r\n\x1b[3;20Hrapped\r\n");
    assert_sees_through(true, &wrapped, long, &answer, &format!("{long}\n"));
    assert_sees_through(true, &format!("\n\n\n> {full}"), full, "\r\nok\r\n", "ok\n");
    assert_sees_through(
        true,
        "> almost all of   ",
        "almost all of",
        "  \r\nok\r\n",
        "ok\n",
    );
}
