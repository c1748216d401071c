mod model;

use std::sync::Arc;

use super::{InputLayout, Showing, Sight};
use crate::output::{Finder, Form, Output, ReaderId, Visible, Weight};
use crate::screen::{Grid, tests::feed};
use crate::term::Terminal;

const SIZE: (u16, u16) = (20, 4);

/// A terminal with one reader, and no child.
struct Desk {
    output: Output,
    grid: Grid,
    reader: ReaderId,
    /// The raw offset that the grid is drawn up to.
    drawn: u64,
    start: u64,
}

impl Desk {
    fn new(size: (u16, u16)) -> Self {
        Self {
            output: Output::new(Terminal::new(size, true), 1 << 20),
            grid: Grid::new(size),
            reader: ReaderId::default(),
            drawn: 0,
            start: 0,
        }
    }

    /// Types the line once this has been printed.
    fn follow(&mut self, showing: Showing, prompt: &str, typed: &str) {
        self.output.push(prompt.as_bytes());
        let now = Sight {
            screen: feed(
                &mut self.grid,
                self.output.tape(Form::Raw).since(self.drawn),
            ),
            scrolled: self.output.view.terminal.cursor.scrolled,
        };
        self.drawn = self.output.ends().raw;
        let mut input = match showing {
            Showing::Kernel => InputLayout::for_kernel("", typed, &self.output.view),
            _ => InputLayout::for_child(&[], "", typed, &now),
        };
        input.is_behind = true;
        self.output.follow_line(input);
        self.start = self.output.ends().text;
    }

    /// Presses Enter once the child, or else the kernel, has shown the line so. What comes before `‸` was
    /// there before the typing, and by default that is all before the line's first character.
    fn enter(&mut self, showing: Showing, shown: &str, typed: &str) {
        let start = || shown.find(&typed[..typed.len().min(2)]).unwrap();
        let split = shown.split_once('‸');
        let (prompt, echo) = split.unwrap_or_else(|| shown.split_at(start()));
        self.follow(showing, prompt, typed);
        self.output.push(echo.as_bytes());
        self.output.enter_line(&self.reader, showing);
        self.output
            .tell_echoes(|echo, view| echo.note_reading(false, view));
        self.start = self.output.ends().text;
    }

    /// Types the line and Enter in one go, at an editor that has shown this.
    fn send_line(&mut self, prompt: &str, typed: &str) {
        self.follow(Showing::Unread, prompt, typed);
        self.output.tell_echoes(|echo, view| {
            echo.await_reading();
            echo.note_reading(true, view);
        });
    }

    fn fall_asleep(&mut self) {
        self.output.decide_echoes();
    }

    /// The child is at work, but has printed nothing for a long time.
    fn stall(&mut self) {
        let view = &self.output.view;
        if !self
            .output
            .echoes
            .all()
            .any(|echo| echo.is_being_drawn(view))
        {
            self.fall_asleep();
        }
    }

    fn visible(&self) -> Visible<'_> {
        Visible::new(
            self.output.tape(Form::Text),
            self.output.echoes.gaps(&self.reader),
        )
    }

    fn seen(&self) -> String {
        let visible = self.visible();
        visible.copy(visible.offset_of(self.start), visible.end())
    }

    /// The characters that have this weight for any reader, if they are matched one at a time.
    fn weighing(&self, weight: Weight) -> String {
        let typed = self
            .output
            .echoes
            .typed_in(&(self.start..self.output.ends().text));
        let finder = Finder::new(Arc::new("".into()));
        let text = self.output.tape(Form::Text).since(self.start);
        let has_it = |&(at, c): &(usize, char)| {
            typed.weigh(&finder, &c.to_string(), self.start + at as u64) == weight
        };
        text.char_indices().filter(has_it).map(|it| it.1).collect()
    }

    fn doubts(&self) -> String {
        self.weighing(Weight::Doubt)
    }
}

/// What the reader sees once the child has printed `after` and fallen asleep, at every split of it, and
/// also if it stalls at each.
#[track_caller]
fn assert_sees(shown: &str, typed: &str, after: &str, wanted: &str) {
    assert_sees_through(false, shown, typed, after, wanted);
}

#[track_caller]
fn assert_sees_through(conpty: bool, shown: &str, typed: &str, after: &str, wanted: &str) {
    let ways = [(after.len(), false), (1, false), (1, true)];
    for (rows_above, (piece, stalls)) in [0, 9].into_iter().flat_map(|it| ways.map(|way| (it, way)))
    {
        let mut desk = Desk::new(SIZE);
        if conpty {
            desk.output.expect_repaints();
        }
        desk.enter(Showing::Child, &("\r\n".repeat(rows_above) + shown), typed);
        for bytes in after.as_bytes().chunks(piece) {
            desk.output.push(bytes);
            if stalls {
                desk.stall();
            }
            let seen = desk.seen();
            assert!(wanted.contains(typed) || !seen.contains(typed), "{seen:?}");
        }
        desk.fall_asleep();
        assert_eq!(
            (&*desk.seen(), &*desk.doubts()),
            (wanted, ""),
            "{rows_above} rows down, in pieces of {piece}, with stalls: {stalls}"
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
        "? Name\r\n│\r\n└\r\n‸\x1b[2A│ tom\r\n└\r\n",
        "tom",
        "\x1b[3A\x1b[J◇ Name\r\n│ tom\r\n",
        "◇ Name\n",
    );
}

/// cliclack draws its box before it leaves line mode, so the kernel may echo early keys beneath it.
#[test]
fn what_the_kernel_echoed_before_the_prompt_took_over_is_not_the_input() {
    for (rest, back) in [("", ""), ("Esc quits ", "\x1b[10C")] {
        let mut desk = Desk::new(SIZE);
        desk.follow(
            Showing::Kernel,
            &format!("\x1b[?25l? Name\r\n│\r\n└\r\n{rest}"),
            "tom",
        );
        desk.output
            .push(format!("tom\r\x1b[2A│ tom\r\n└\r\n{back}").as_bytes());
        desk.output.enter_line(&desk.reader, Showing::Child);
        desk.start = desk.output.ends().text;
        desk.output
            .push("\r\x1b[3A\x1b[J◇ Name\r\n│ tom\r\nHi, tom\r\n".as_bytes());
        assert_eq!((&*desk.seen(), &*desk.doubts()), ("◇ Name\nHi, tom\n", ""));
    }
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
    assert_sees("Port: xyz", "xyz", "\r\x1b[Kbad: xyz!\r\n", "bad: xyz!\n");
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
    let typed = "abcdefghijklmnopqr";
    let rows = "Port? abcdefghijklmn\r\nopqr";
    assert_sees(
        rows,
        typed,
        &format!("\r\x1b[A\x1b[J# no port\r\n{rows}"),
        "# no port\nPort? \n",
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
    let full = "012345678901234567";
    let long = "012345678901234567wrapped";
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

#[test]
fn an_answer_that_quotes_the_line_is_kept_on_a_cleared_screen() {
    for clear in [
        "\x1b[H\x1b[2J",
        "\x1b[H\x1b[J",
        "\x1bc",
        "\x1b[?1049h\x1b[H",
    ] {
        for answer in ["Hello, tom!", "tom", "'tom'", "Name tom is taken", "to"] {
            let after = format!("\r\n{clear}{answer}\r\n");
            assert_sees("Name: tom", "tom", &after, &format!("{answer}\n"));
        }
        assert_sees("Name: tom", "tom", &format!("{clear}Name: tom\r\nhi"), "hi");
    }
    assert_sees("$ echo hi", "echo hi", "\r\n\x1b[H\x1b[Jhi\r\n$ ", "hi\n$ ");
    assert_sees("> book", "book", "\rok    \r\n", "ok    \n");
}

#[test]
fn a_prompt_is_known_though_its_clock_has_moved_on_or_it_has_shrunk() {
    assert_sees("9:59 $ tom", "tom", "\r\x1b[J10:00 $ tom\r\nhi", "hi");
    assert_sees("~/dir $ tom", "tom", "\r\x1b[J$ tom\r\nhi", "hi");
    assert_sees("~/dir $ tom", "tom", "\r\x1b[2K❯ tom\r\nhi", "hi");
}

#[test]
fn a_prompt_that_asks_again_beneath_is_told_from_an_answer_by_the_cursor() {
    let again = "\r\nbad\r\nPort? xyz\r\nhelp";
    assert_sees(
        "Port? xyz",
        "xyz",
        &format!("{again}\x1b[A"),
        "bad\nPort? \nhelp",
    );
    assert_sees("Port? xyz", "xyz", again, "bad\nPort? xyz\nhelp");
}

#[test]
fn text_that_an_editor_and_an_answer_could_both_print_is_in_doubt() {
    for (shown, after, seen) in [
        ("Name: tom", "\r\x1b[Ktom\r\n", "tom\n"),
        (
            "Your name? tom",
            "\x1b[H\x1b[2JName: tom\r\n",
            "Name: tom\n",
        ),
        ("tom", "\x1b[H\x1b[Jtom\r\n", "tom\n"),
        ("[I] $ tom", "\r[N] $ tom\r\n", "[N] $ tom\n"),
    ] {
        let mut desk = Desk::new(SIZE);
        desk.enter(Showing::Child, shown, "tom");
        desk.output.push(after.as_bytes());
        assert_eq!((&*desk.seen(), &*desk.doubts()), (seen, "tom\n"));
    }
}

#[test]
fn the_next_appearance_of_a_line_that_was_not_read_at_once_is_in_doubt() {
    for (answer, doubts) in [
        ("tom", "tom\n"),
        ("Name: tom", "tom\n"),
        ("Your name tom\ngot tom", "tom\n"),
        ("atom\nName tom\ngot tom", "tom\ntom\n"),
        // No editor draws more after the line.
        ("got <tom>", ""),
        ("Name: tom is here", ""),
    ] {
        let mut desk = Desk::new(SIZE);
        desk.enter(Showing::Kernel, "busy\r\ntom", "tom");
        let answer = format!("{answer}\n");
        desk.output
            .push(format!("\n{answer}").replace('\n', "\r\n").as_bytes());
        assert_eq!((desk.seen(), &*desk.doubts()), (answer, doubts));
    }
}

#[test]
fn a_stall_in_the_drawing_of_a_line_that_was_typed_ahead_shows_none_of_it() {
    let mut desk = Desk::new(SIZE);
    desk.enter(Showing::Child, "? Job › slow", "slow");
    desk.enter(Showing::Kernel, "\r\nbusy\r\ntom", "tom");
    for byte in "\r\n? Name › tom\r\x1b[2K✔ Name · tom\r\nok\r\n".bytes() {
        desk.output.push(&[byte]);
        desk.stall();
    }
    // Nothing tells a new prompt from an answer until the line follows it.
    assert_eq!(desk.seen(), "? Name › \nok\n");
}

#[test]
fn an_unfinished_answer_of_a_child_at_work_is_seen() {
    for answer in ["Wait", "#####"] {
        let mut desk = Desk::new(SIZE);
        desk.enter(Showing::Child, "> tom", "tom");
        desk.output.push(format!("\r\x1b[K{answer}").as_bytes());
        desk.stall();
        assert_eq!(desk.seen(), answer);
    }
}

#[test]
fn the_gaps_go_with_the_history() {
    let mut desk = Desk::new(SIZE);
    desk.enter(Showing::Child, "> tom", "tom");
    let repaints = "\r\x1b[K> tom\r\nworking\x1b[A".repeat(1000);
    for _ in 0..300 {
        desk.output.push(repaints.as_bytes());
        desk.output.cut(|_| u64::MAX);
    }
    // Each repaint is a gap, and the history keeps a little over 1 MiB of the text's 4.
    let count = desk.output.echoes.gaps(&desk.reader).unwrap().count();
    assert!((70_000..90_000).contains(&count), "{count}");
    let visible = desk.visible();
    assert_eq!(
        visible.copy(visible.end() - 16, visible.end()),
        "\nworking\nworking"
    );
}
