//! Rewrites the keys that Windows' console host would lose as win32-input-mode records.
//!
//! The host makes key events of the text that it is sent. A character that is on no key, and is neither a
//! letter nor wide, becomes Alt with digits of the number pad, and the console and crossterm crates drop
//! that. A record spells the event out instead.
//!
//! Once the host has seen a record, it no longer takes an escape at the end of its input for a key, but
//! waits for the rest of a sequence. So from then on those keys are records too.

use std::io::Write;

const ESC: char = '\x1b';
/// Hosts from before August 2022 cut a record's numbers down to this, and nothing tells them from later ones.
const LAST_SAFE_CHARACTER: char = '\u{7fff}';

/// `LEFT_ALT_PRESSED` and `SHIFT_PRESSED`.
const ALT: u8 = 0x02;
const SHIFT: u8 = 0x10;

/// Whether the console host takes records.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Support {
    /// It may still ask for them.
    #[default]
    Unknown,
    Yes,
    No,
}

/// One key, as the fields of a `KEY_EVENT_RECORD`.
#[derive(Clone, Copy)]
struct Record {
    virtual_key: u8,
    scan_code: u8,
    character: char,
    modifiers: u8,
}

/// Follows all the input of one console.
#[derive(Default)]
pub(super) struct KeyRecords {
    has_sent_one: bool,
}

impl KeyRecords {
    /// Adds the start of `input` to `queue` until that holds `limit` bytes, and tells how much it took.
    /// It never stops within a key, but stops before a symbol while the host's support is unknown.
    pub(super) fn translate(
        &mut self,
        input: &[u8],
        support: Support,
        queue: &mut Vec<u8>,
        limit: usize,
    ) -> usize {
        let mut rest = input;
        while !rest.is_empty() && queue.len() < limit {
            let (length, record) = self.next_key(rest);
            match (record, support) {
                (Some(_), Support::Unknown) => break,
                (Some(record), Support::Yes) => {
                    record.write(queue);
                    self.has_sent_one = true;
                }
                _ => queue.extend(&rest[..length]),
            }
            rest = &rest[length..];
        }
        input.len() - rest.len()
    }

    /// How many bytes the first key takes, and its record if it needs one.
    fn next_key(&self, input: &[u8]) -> (usize, Option<Record>) {
        match first_character(input) {
            None => (1, None),
            Some(ESC) => self.after_escape(&input[1..]),
            Some(c) if c.is_ascii() || is_letter(c) => (c.len_utf8(), None),
            Some(c) => (c.len_utf8(), Record::off_the_keyboard(c, 0)),
        }
    }

    /// Like `next_key`, for an escape that is followed by `rest`.
    fn after_escape(&self, rest: &[u8]) -> (usize, Option<Record>) {
        let record = match first_character(rest) {
            // The host drops Alt with any character that is on no key, even a letter.
            Some(c) if !c.is_ascii() => {
                return (1 + c.len_utf8(), Record::off_the_keyboard(c, ALT));
            }
            _ if self.has_sent_one => Record::for_unfinished_sequence(rest),
            _ => None,
        };
        (if record.is_some() { 1 + rest.len() } else { 1 }, record)
    }
}

impl Record {
    fn off_the_keyboard(character: char, modifiers: u8) -> Option<Self> {
        (character <= LAST_SAFE_CHARACTER).then_some(Self {
            virtual_key: 0,
            scan_code: 0,
            character,
            modifiers,
        })
    }

    /// The key of a US keyboard that sends an escape and then `rest`, if the host would wait for more.
    fn for_unfinished_sequence(rest: &[u8]) -> Option<Self> {
        let (virtual_key, scan_code, character, modifiers) = match rest {
            b"" => (0x1b, 0x01, ESC, 0),
            b"\x1b" => (0x1b, 0x01, ESC, ALT),
            b"\x7f" => (0x08, 0x0e, '\x08', ALT),
            b"[" => (0xdb, 0x1a, '[', ALT),
            b"]" => (0xdd, 0x1b, ']', ALT),
            b"O" => (b'O', 0x18, 'O', ALT | SHIFT),
            b"P" => (b'P', 0x19, 'P', ALT | SHIFT),
            b"X" => (b'X', 0x2d, 'X', ALT | SHIFT),
            b"^" => (b'6', 0x07, '^', ALT | SHIFT),
            b"_" => (0xbd, 0x0c, '_', ALT | SHIFT),
            _ => return None,
        };
        Some(Self {
            virtual_key,
            scan_code,
            character,
            modifiers,
        })
    }

    /// Writes the press and the release.
    fn write(self, queue: &mut Vec<u8>) {
        let Self {
            virtual_key,
            scan_code,
            modifiers,
            ..
        } = self;
        let unit = u32::from(self.character);
        for is_down in [1, 0] {
            let _ = write!(
                queue,
                "\x1b[{virtual_key};{scan_code};{unit};{is_down};{modifiers};1_"
            );
        }
    }
}

/// Unicode also calls some symbols alphabetic, such as `Ⓐ` and `Ⅷ`. They are all in these blocks.
fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !('\u{2100}'..='\u{2bff}').contains(&c)
}

/// `None` if the bytes do not begin with a whole character.
fn first_character(bytes: &[u8]) -> Option<char> {
    let start = &bytes[..bytes.len().min(4)];
    start.utf8_chunks().next()?.valid().chars().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EURO: &str = "\x1b[0;0;8364;1;0;1_\x1b[0;0;8364;0;0;1_";
    const ESCAPE: &str = "\x1b[27;1;27;1;0;1_\x1b[27;1;27;0;0;1_";

    /// What the host is sent for the last of these inputs.
    fn sent(support: Support, inputs: &[&str]) -> String {
        let mut records = KeyRecords::default();
        let mut queue = Vec::new();
        for input in inputs {
            queue.clear();
            let count = records.translate(input.as_bytes(), support, &mut queue, usize::MAX);
            assert_eq!(count, input.len());
        }
        String::from_utf8(queue).unwrap()
    }

    #[test]
    fn a_symbol_is_pressed_and_released_and_the_text_around_it_stays() {
        assert_eq!(sent(Support::Yes, &["5 €\r"]), format!("5 {EURO}\r"));
        assert_eq!(
            sent(Support::Yes, &["\x1b[200~€\x1b[201~"]),
            format!("\x1b[200~{EURO}\x1b[201~")
        );
        for (symbol, unit) in [("→", 8594), ("Ⓐ", 9398), ("\u{301}", 769)] {
            let expected = EURO.replace("8364", &unit.to_string());
            assert_eq!(sent(Support::Yes, &[symbol]), expected);
        }
    }

    #[test]
    fn what_the_host_types_rightly_or_could_cut_down_is_sent_as_it_is() {
        for input in [
            "a~\t\x7f",
            "éЖ日한",
            "🙂",
            "\x1b[A",
            "\x1bOP",
            "\x1bx",
            "\x1b\r",
        ] {
            assert_eq!(sent(Support::Yes, &["€", input]), input);
        }
    }

    #[test]
    fn escape_is_a_record_only_after_another_record() {
        assert_eq!(sent(Support::Yes, &["é", "\x1b"]), "\x1b");
        assert_eq!(sent(Support::Yes, &["€", "a", "\x1b"]), ESCAPE);
        assert_eq!(sent(Support::Yes, &["€\x1b"]), format!("{EURO}{ESCAPE}"));
    }

    #[test]
    fn so_is_alt_with_a_key_that_could_begin_a_sequence() {
        for (input, key, modifiers) in [
            ("\x1b\x1b", "27;1;27", 2),
            ("\x1b\x7f", "8;14;8", 2),
            ("\x1b[", "219;26;91", 2),
            ("\x1b]", "221;27;93", 2),
            ("\x1bO", "79;24;79", 18),
            ("\x1bP", "80;25;80", 18),
            ("\x1bX", "88;45;88", 18),
            ("\x1b^", "54;7;94", 18),
            ("\x1b_", "189;12;95", 18),
        ] {
            assert_eq!(sent(Support::Yes, &[input]), input);
            assert_eq!(
                sent(Support::Yes, &["€", input]),
                format!("\x1b[{key};1;{modifiers};1_\x1b[{key};0;{modifiers};1_")
            );
        }
    }

    #[test]
    fn alt_with_a_character_that_is_on_no_key_is_one_record() {
        let expected = "\x1b[0;0;233;1;2;1_\x1b[0;0;233;0;2;1_";
        assert_eq!(sent(Support::Yes, &["\x1bé"]), expected);
    }

    #[test]
    fn a_host_that_has_not_asked_for_records_gets_none() {
        assert_eq!(sent(Support::No, &["€", "→\x1b"]), "→\x1b");
    }

    #[test]
    fn a_symbol_waits_until_the_host_has_said_whether_it_takes_records() {
        let mut queue = Vec::new();
        let input = "é5€!".as_bytes();
        let count = KeyRecords::default().translate(input, Support::Unknown, &mut queue, 100);
        assert_eq!(count, 3);
        assert_eq!(queue, "é5".as_bytes());
    }

    #[test]
    fn a_full_queue_changes_nothing_that_is_sent() {
        let input = b"a\xe2\x82\xac\x1b[A\xff\xe2\x82\x1bO\xc3\xa9\x1b";
        let middle = b"\x1b[A\xff\xe2\x82\x1bO\xc3\xa9";
        let expected = [b"a", EURO.as_bytes(), middle, ESCAPE.as_bytes()].concat();
        for limit in 1..expected.len() {
            let mut records = KeyRecords::default();
            let mut all = Vec::new();
            let mut rest = &input[..];
            while !rest.is_empty() {
                let mut queue = Vec::new();
                rest = &rest[records.translate(rest, Support::Yes, &mut queue, limit)..];
                assert!(queue.len() < limit + EURO.len());
                all.extend(queue);
            }
            assert_eq!(all, expected, "{limit}");
        }
    }
}
