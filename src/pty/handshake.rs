//! ConPTY's opening questions. It shows nothing until they are answered.

use super::key_records::Support;

const CURSOR: (&[u8], &[u8]) = (b"\x1b[6n", b"\x1b[1;1R");
/// Newer versions also ask for device attributes.
const ATTRIBUTES: (&[u8], &[u8]) = (b"\x1b[c", b"\x1b[?62;22c");
/// The request for win32-input-mode.
const RECORDS: &[u8] = b"\x1b[?9001h";
/// What else ConPTY says in its opening. It is passed on.
const GREETINGS: [&[u8]; 3] = [RECORDS, b"\x1b[?1004h", b"\x1b[1t"];

/// Takes the questions out of the output, so that no reader answers them a second time.
pub(super) struct Handshake {
    unasked: Vec<(&'static [u8], &'static [u8])>,
    /// The start of a sequence that was split across reads.
    held: Vec<u8>,
    asked_for_attributes: bool,
    records: Support,
}

impl Handshake {
    pub(super) fn new() -> Self {
        Self {
            unasked: vec![CURSOR, ATTRIBUTES],
            held: Vec::new(),
            asked_for_attributes: false,
            records: Support::Unknown,
        }
    }

    /// Returns the output to pass on, and adds the answers to `input`.
    pub(super) fn filter(&mut self, bytes: &[u8], input: &mut Vec<u8>) -> Vec<u8> {
        self.held.extend(bytes);
        let mut output = Vec::new();
        let mut rest = &self.held[..];
        while !self.unasked.is_empty() || self.records == Support::Unknown {
            let questions = || self.unasked.iter().map(|(question, _)| *question);
            if let Some(index) = questions().position(|question| rest.starts_with(question)) {
                let (question, answer) = self.unasked.remove(index);
                self.asked_for_attributes |= question == ATTRIBUTES.0;
                input.extend(answer);
                rest = &rest[question.len()..];
            } else if let Some(greeting) = GREETINGS.iter().find(|known| rest.starts_with(known)) {
                if *greeting == RECORDS {
                    self.records = Support::Yes;
                }
                output.extend(*greeting);
                rest = &rest[greeting.len()..];
            } else if questions().chain(GREETINGS).any(|it| it.starts_with(rest)) {
                self.held = rest.to_vec();
                return output;
            } else if self.records == Support::Unknown {
                // A host that wants records asks for them before it paints.
                self.records = Support::No;
            } else if self.unasked.contains(&CURSOR) {
                output.push(rest[0]);
                rest = &rest[1..];
            } else {
                // The opening is over, so a later question is the child's.
                self.unasked.clear();
            }
        }
        output.extend(rest);
        self.held.clear();
        output
    }

    /// Only the versions of ConPTY that pass the child's output through ask for device attributes.
    pub(super) fn asked_for_attributes(&self) -> bool {
        self.asked_for_attributes
    }

    pub(super) fn records(&self) -> Support {
        self.records
    }

    /// What is still held when the output ends.
    pub(super) fn finish(self) -> Vec<u8> {
        self.held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(stream: &str, output: &str, input: &str) {
        for size in 1..=stream.len() {
            let mut handshake = Handshake::new();
            let mut answers = Vec::new();
            let chunks = stream.as_bytes().chunks(size);
            let mut shown: Vec<u8> = chunks
                .flat_map(|chunk| handshake.filter(chunk, &mut answers))
                .collect();
            let handshake_asked = handshake.asked_for_attributes();
            shown.extend(handshake.finish());
            assert_eq!(
                (&shown[..], &answers[..]),
                (output.as_bytes(), input.as_bytes()),
                "{size}"
            );
            assert_eq!(handshake_asked, input.contains('c'));
        }
    }

    #[test]
    fn both_questions_are_answered_once_and_hidden_however_they_are_split() {
        check(
            "\x1b[6n\x1b[c\x1b[?1004hhi\x1b[6n",
            "\x1b[?1004hhi\x1b[6n",
            "\x1b[1;1R\x1b[?62;22c",
        );
        check(
            "\x1b[1t\x1b[c\x1b[2J\x1b[6nhi",
            "\x1b[1t\x1b[2Jhi",
            "\x1b[?62;22c\x1b[1;1R",
        );
    }

    #[test]
    fn a_question_after_the_opening_is_left_to_the_reader() {
        check(
            "\x1b[?9001h\x1b[6n\x1b[?25l\x1b[c",
            "\x1b[?9001h\x1b[?25l\x1b[c",
            "\x1b[1;1R",
        );
    }

    #[test]
    fn the_host_takes_records_if_it_asks_for_them_in_its_opening() {
        for (stream, support) in [
            ("\x1b[6n\x1b[?90", Support::Unknown),
            ("\x1b[?9001h\x1b[?1004h\x1b[6n", Support::Yes),
            ("\x1b[6n\x1b[c\x1b[?1004h\x1b[?9001hhi", Support::Yes),
            ("\x1b[6n\x1b[?1004hhi", Support::No),
            ("\x1b[6n\x1b[?25l\x1b[?9001h", Support::No),
        ] {
            for size in 1..=stream.len() {
                let mut handshake = Handshake::new();
                for chunk in stream.as_bytes().chunks(size) {
                    handshake.filter(chunk, &mut Vec::new());
                }
                assert_eq!(handshake.records(), support, "{stream:?} by {size}");
            }
        }
    }

    #[test]
    fn an_unfinished_sequence_is_not_lost() {
        check("\x1b[6n\x1b[", "\x1b[", "\x1b[1;1R");
    }
}
