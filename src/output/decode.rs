//! Feeds valid text to vte, and carries the commonest output past it.
//!
//! Unoptimised, vte is slower than the kernel's terminal. It is given only whole characters, because
//! it loses a byte after one that is split.

use super::text::TextView;
use crate::pattern::floor_boundary;
use crate::term::scan::{after_colour, until_escape};

const ESC: u8 = 0x1b;
/// vte would buffer an unfinished operating system command without limit.
const MAX_COMMAND: usize = 8192;

#[derive(Default)]
pub(super) struct Decoder {
    parser: vte::Parser,
    state: State,
}

/// What is known of vte's state, which it does not show.
#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Ground,
    Escape,
    /// In an operating system command, of which vte has this many bytes.
    Command(usize),
    Unknown,
}

impl Decoder {
    /// Gives the offset at which the last synchronized update to open in `text` did so.
    pub(super) fn feed(&mut self, text: &str, view: &mut TextView) -> Option<usize> {
        let (mut at, mut opened) = (0, None);
        loop {
            if let State::Ground = self.state {
                at += plain(&text[at..], view);
            }
            if at == text.len() {
                return opened;
            }
            let was_open = view.terminal.modes.synchronized;
            at += self.parse(&text[at..], view);
            if view.terminal.modes.synchronized && !was_open {
                opened = Some(at);
            }
        }
    }

    /// Gives vte the start of `text`, never past the start of the next sequence.
    fn parse(&mut self, text: &str, view: &mut TextView) -> usize {
        let bytes = text.as_bytes();
        let (length, next) = match (self.state, bytes) {
            (_, [ESC, b'[', rest @ ..]) => (2 + until_escape(rest), State::Unknown),
            (_, [ESC, ..]) => (1, State::Escape),
            (State::Escape, [b']', ..]) => (1, State::Command(0)),
            (State::Escape, [b' '..=b'~', ..]) => (1, State::Unknown),
            (State::Escape, _) => (text.chars().next().map_or(0, char::len_utf8), State::Escape),
            (State::Command(_), [0x07 | 0x18 | 0x1a, ..]) => (1, State::Unknown),
            (State::Command(held), _) => {
                let length = memchr::memchr3(0x07, 0x18, 0x1a, &bytes[..until_escape(bytes)]);
                let length = length.unwrap_or_else(|| until_escape(bytes));
                let kept = length.min(MAX_COMMAND - held);
                self.parser.advance(view, &bytes[..kept]);
                self.state = State::Command(held + kept);
                return length;
            }
            _ => (until_escape(bytes), State::Unknown),
        };
        view.at_ground = false;
        let taken = self.parser.advance_until_terminated(view, &bytes[..length]);
        self.state = if view.at_ground { State::Ground } else { next };
        floor_boundary(text, taken)
    }
}

/// Takes text, controls and colours up to the first other sequence, and tells how much that was.
fn plain(text: &str, view: &mut TextView) -> usize {
    let mut rest = text.as_bytes();
    loop {
        let start = text.len() - rest.len();
        match rest {
            [b' '..=b'~', ..] => {
                while let [
                    b' '..=b'~',
                    b' '..=b'~',
                    b' '..=b'~',
                    b' '..=b'~',
                    tail @ ..,
                ] = rest
                {
                    rest = tail;
                }
                while let [b' '..=b'~', tail @ ..] = rest {
                    rest = tail;
                }
                view.print_ascii(&text[start..text.len() - rest.len()]);
            }
            [ESC, ..] => match after_colour(rest) {
                Some(tail) => rest = tail,
                None => return start,
            },
            [0x80..=0xff, ..] => {
                while let [0x80..=0xff, tail @ ..] = rest {
                    rest = tail;
                }
                view.print_non_ascii(&text[start..text.len() - rest.len()]);
            }
            [control, tail @ ..] => {
                view.control(*control);
                rest = tail;
            }
            [] => return start,
        }
    }
}
