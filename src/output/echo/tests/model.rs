//! A model prompt that repaints in random ways, and then answers in a random way.
//!
//! Only typed text has capitals, so the capitals that the reader sees must be those of the answer.

use fastrand::Rng;

use super::{Desk, Showing};
use crate::output::Weight;
use crate::output::tests::split;

/// Each prompt, with a summary that it may give way to.
const PROMPTS: [(&str, &str); 6] = [
    ("> ", "> "),
    ("sh-5.2$ ", "$ "),
    ("? name (me) › ", "✔ name · "),
    ("│  ", "│  "),
    ("in [9]: ", "in [9]: "),
    ("名前: ", "名前: "),
];

struct Model {
    random: Rng,
    cols: usize,
    prompt: &'static str,
    summary: &'static str,
    /// It breaks its rows itself, and does not leave that to the terminal.
    breaks_rows: bool,
    /// How many rows the cursor is below the input's first.
    below: usize,
}

impl Model {
    /// A drawing from the start of the input's first row.
    fn draw(&mut self, prompt: &str, typed: &str) -> String {
        let mut drawn = String::new();
        let mut col = 0;
        self.below = 0;
        for c in prompt.chars().chain(typed.chars()) {
            let width = unicode_width::UnicodeWidthChar::width(c).unwrap();
            if col + width > self.cols {
                drawn += if self.breaks_rows { "\r\n" } else { "" };
                col = 0;
                self.below += 1;
            }
            drawn += ["", "", "", "\x1b[1m", "\x1b[0m"][self.random.usize(..5)];
            drawn.push(c);
            col += width;
        }
        drawn
    }

    fn go_back(&mut self, must_erase: bool) -> String {
        let up = "\x1b[A".repeat(self.below);
        match self.random.usize(usize::from(must_erase)..4) {
            0 => format!("\r{up}"),
            1 => format!("\r{up}\x1b[J"),
            2 => format!("\r\n\x1b[A{up}\x1b[J"),
            _ => "\x1b[2K\x1b[A".repeat(self.below) + "\x1b[2K\r",
        }
    }

    fn repaint(&mut self, typed: &str) -> String {
        let back = self.go_back(false);
        match self.random.usize(..6) {
            // Only the typed text is drawn again, as for its colours.
            0 if back.len() == 1 && self.prompt.is_ascii() => {
                format!("\r\x1b[{}C{typed}", self.prompt.len())
            }
            1 if back.contains("[J") => back + self.prompt + "\r" + &self.draw(self.prompt, typed),
            _ => back + &self.draw(self.prompt, typed),
        }
    }

    /// What it prints once it has read Enter, with the answer's capitals.
    fn finish(&mut self, typed: &str) -> (String, String) {
        let mut printed: String = (0..self.random.usize(..3))
            .map(|_| self.repaint(typed))
            .collect();
        if self.random.u8(..5) == 0 {
            let error = self.go_back(true) + "no " + typed + " here\r\n";
            return (
                printed + &error + &self.draw(self.prompt, typed),
                capitals(typed),
            );
        } else if self.random.bool() {
            printed += &(self.go_back(true) + &self.draw(self.summary, typed));
        }
        let clear = [
            "",
            "",
            "",
            "\x1b[H\x1b[2J",
            "\x1b[H\x1b[J",
            "\x1b[?1049h\x1b[H",
        ][self.random.usize(..6)];
        let last_word = typed.rsplit(' ').next().unwrap();
        let answer = match self.random.usize(..4) {
            0 => typed.to_owned(),
            1 => format!("hello, {typed}!"),
            2 => last_word.to_owned(),
            _ => "done".to_owned(),
        };
        (
            format!("{printed}\r\n{clear}{answer}\r\n{}", self.prompt),
            capitals(&answer),
        )
    }

    fn line(&mut self) -> String {
        let alphabet =
            [&['A', 'B'][..], &['Q', 'W', 'Ж', '7', '-', '('], &['Z']][self.random.usize(..3)];
        let mut word = || {
            (0..self.random.usize(..8))
                .map(|_| alphabet[self.random.usize(..alphabet.len())])
                .collect::<String>()
                + "X"
        };
        let words = [word(), word(), word(), word()];
        words[..self.random.usize(1..=4)].join(" ")
    }
}

fn capitals(text: &str) -> String {
    text.replace(|c: char| !c.is_uppercase(), "")
}

fn check(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let cols = random.u16(18..50);
    let rows = random.u16(5..12);
    let (prompt, summary) = PROMPTS[random.usize(..PROMPTS.len())];
    let mut model = Model {
        random: random.fork(),
        cols: cols.into(),
        prompt,
        summary,
        breaks_rows: random.bool(),
        below: 0,
    };
    let mut desk = Desk::new((cols, rows));
    let typed = model.line();
    let above = "\r\n".repeat(random.usize(..3) * random.usize(..8));
    let mut after = String::new();
    let is_sent = seed % 3 == 0;
    if is_sent {
        desk.send_line(&(above + &model.draw(prompt, "")), &typed);
        let keys = typed.char_indices().skip(1).map(|(at, _)| at);
        let keys = keys.filter(|_| seed % 2 == 0).chain([typed.len()]);
        after.extend(keys.map(|at| model.go_back(false) + &model.draw(prompt, &typed[..at])));
    } else if random.bool() {
        desk.enter(
            Showing::Child,
            &format!("{above}{prompt}‸\r{}", model.draw(prompt, &typed)),
            &typed,
        );
    } else {
        // The line is typed ahead, of a prompt that is known or else shows itself to be an editor.
        if random.bool() {
            desk.enter(Showing::Child, &format!("{above}{prompt}‸go"), "go")
        } else {
            after += "\x1b[?2004h"
        }
        desk.enter(Showing::Kernel, &format!("\r\nbusy\r\n‸{typed}"), &typed);
        after = format!("\r\nstill busy\r\n{after}{}", model.draw(prompt, ""));
        let keys = typed.char_indices().skip(1).map(|(at, _)| at);
        let keys = keys.filter(|_| seed % 2 == 0).chain([typed.len()]);
        after.extend(keys.map(|at| model.go_back(false) + &model.draw(prompt, &typed[..at])));
    }
    let (printed, wanted) = model.finish(&typed);
    after += &printed.replace("\r\n\x1b[H", "\x1b[?2004l\r\n\x1b[H");
    let seen = |desk: &Desk| {
        let evidence = capitals(&desk.weighing(Weight::Evidence));
        [(!is_sent).then(|| capitals(&desk.seen())), Some(evidence)]
    };
    for piece in split(&mut random, after.as_bytes(), 12) {
        desk.output.push(piece);
        for seen in seen(&desk).into_iter().flatten() {
            assert!(
                wanted.starts_with(&seen),
                "seed {seed}: {seen:?} of {after:?}"
            );
        }
    }
    desk.fall_asleep();
    for seen in seen(&desk).into_iter().flatten() {
        assert_eq!(seen, wanted, "seed {seed}: {after:?}");
    }
    assert_eq!(desk.doubts(), "", "seed {seed}: {after:?}");
}

#[test]
fn the_reader_sees_all_of_the_answer_and_none_of_the_echo() {
    (0..3000).for_each(check);
}
