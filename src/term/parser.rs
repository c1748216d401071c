//! Feeds valid text to vte, and parses the commonest output without it.
//!
//! Unoptimised, vte is slower than the kernel's terminal. It is given only whole characters, because
//! it loses a byte after one that is split.

use std::mem;

use vte::Params;

use super::command::Command;
use super::handler::Handler;
use super::printer;
use super::scan::{apply_short_colour, take_sequence, until_control};
use super::sequence::{MAX_VALUES, Sequence};

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;

#[derive(Default)]
pub(crate) struct Parser {
    vte: vte::Parser,
    state: VteState,
    command: Command,
    /// See [`Sequence::has_numbers`], which vte does not tell.
    has_numbers: bool,
}

/// What is known of vte's state, which it does not show.
#[derive(Clone, Copy, Default)]
enum VteState {
    #[default]
    Ground,
    Escape,
    /// In an escape sequence, after a character such as `(`.
    Intermediate,
    /// In a control sequence.
    Control,
    /// In an operating system command.
    Command,
    /// In a device control string, or in another string that only ST ends.
    Text,
    /// In `ESC k`, with which screen and tmux name a window. vte does not know it, and is at ground.
    WindowName,
}

impl VteState {
    /// The state after an ASCII character.
    #[inline(always)]
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, ESC) => Self::Escape,
            (_, CAN | SUB) | (Self::Command, BEL) => Self::Ground,
            (Self::Escape, b'[') => Self::Control,
            (Self::Escape, b']') => Self::Command,
            (Self::Escape, b'P' | b'X' | b'^' | b'_') => Self::Text,
            (Self::Escape, b'k') => Self::WindowName,
            (Self::Escape, b' '..=b'/') => Self::Intermediate,
            (Self::Escape | Self::Intermediate, b'0'..=b'~') | (Self::Control, b'@'..=b'~') => {
                Self::Ground
            }
            _ => self,
        }
    }
}

impl Parser {
    pub(crate) fn is_between_sequences(&self) -> bool {
        matches!(self.state, VteState::Ground)
    }

    /// Tells how many bytes it took, which is all of them unless the handler wants a pause.
    pub(crate) fn feed(&mut self, text: &str, handler: &mut impl Handler) -> usize {
        let mut rest = text.as_bytes();
        let mut values = [0; MAX_VALUES];
        loop {
            if let VteState::Ground = self.state {
                rest = take_plain(text, rest, handler);
                if let Some(found) = take_sequence(&mut rest, &mut values) {
                    sequence(&found, handler);
                    if handler.wants_pause() {
                        break;
                    }
                    continue;
                }
            }
            if rest.is_empty() {
                break;
            }
            rest = &rest[self.parse(&text[text.len() - rest.len()..], handler)..];
            if handler.wants_pause() {
                break;
            }
        }
        text.len() - rest.len()
    }

    /// Takes the start of `text`, which is within a sequence or begins one, and tells how many bytes.
    fn parse(&mut self, text: &str, handler: &mut impl Handler) -> usize {
        let bytes = text.as_bytes();
        match (self.state, bytes[0]) {
            (VteState::WindowName, end @ 0..=0x1f) => {
                self.state = VteState::Ground;
                usize::from(end == BEL)
            }
            (VteState::WindowName, _) => until_control(bytes),
            (VteState::Command, b' '..) => {
                let length = until_control(bytes);
                self.command.push(&bytes[..length]);
                length
            }
            // vte would take the byte 0x9C in a character such as ✓ for the end of the string.
            (VteState::Text, 0x80..) => bytes.iter().take_while(|it| !it.is_ascii()).count(),
            // As in xterm, such a character ends a sequence that was cut short, and is lost with it.
            (_, 0x80..) => {
                self.advance(&[CAN], handler);
                text.chars().next().map_or(0, char::len_utf8)
            }
            _ => self.advance(bytes, handler),
        }
    }

    /// Gives vte the ASCII at the start of `bytes`, up to the end of the sequence or the start of a string.
    fn advance(&mut self, bytes: &[u8], handler: &mut impl Handler) -> usize {
        let mut rest = bytes;
        while let [byte @ ..0x80, tail @ ..] = rest {
            rest = tail;
            self.state = self.state.after(*byte);
            self.has_numbers = *byte != ESC && (self.has_numbers || matches!(byte, b'0'..=b';'));
            if let VteState::Ground | VteState::Command | VteState::WindowName = self.state {
                break;
            }
        }
        let length = bytes.len() - rest.len();
        let mut performer = Performer {
            handler,
            command: &mut self.command,
            has_numbers: self.has_numbers,
        };
        self.vte.advance(&mut performer, &bytes[..length]);
        length
    }
}

/// Takes text, controls and the shortest colour sequences off `rest`, which is a suffix of `text`.
fn take_plain<'a>(text: &str, mut rest: &'a [u8], handler: &mut impl Handler) -> &'a [u8] {
    loop {
        rest = match rest {
            [b' '..=b'~', ..] if handler.takes_plain_runs() => {
                printer::print_across_colours(rest, handler)
            }
            [b' '..=b'~' | 0x80..=0xff, ..] => printer::print(text, rest, handler),
            [] => return rest,
            [ESC, ..] => {
                let terminal = handler.terminal();
                let Some(tail) = apply_short_colour(rest, &mut terminal.pen.style) else {
                    return rest;
                };
                terminal.last.interrupt();
                tail
            }
            [byte, tail @ ..] => {
                control(*byte, handler);
                tail
            }
        };
    }
}

#[inline(always)]
fn control(byte: u8, handler: &mut impl Handler) {
    let terminal = handler.terminal();
    match byte {
        0x08..=b'\r' => {
            terminal.last.close();
            return handler.control(byte);
        }
        BEL => terminal.status.bells += 1,
        0x0e | 0x0f => terminal.pen.charsets.shift_to(u8::from(byte == 0x0e)),
        _ => {}
    }
    terminal.last.interrupt();
}

fn sequence(sequence: &Sequence<'_>, handler: &mut impl Handler) {
    match (sequence.intermediates, sequence.action) {
        ([], 'm') => handler.terminal().pen.style.select(sequence),
        _ if sequence.after_colon != 0 => {}
        ([], 'b') => printer::repeat(sequence.parameter(0, 1), handler),
        // IL and DL do nothing outside the scrolling region.
        ([], 'L' | 'M') if !handler.terminal().cursor.is_in_region() => {}
        // No cell is protected, so a selective erase is a plain one.
        (b"?", 'J' | 'K') => pass_on(&sequence.as_plain(sequence.action), handler),
        // With a 0, or with several numbers, this is about the mouse and is not SD.
        ([], 'T')
            if sequence.values.len() > 1 || (sequence.has_numbers && sequence.values[0] == 0) => {}
        // SD, as one edition of ECMA-48 misprinted it.
        ([], '^') => pass_on(&sequence.as_plain('T'), handler),
        _ => pass_on(sequence, handler),
    }
    handler.terminal().last.interrupt();
}

#[inline(always)]
fn pass_on(sequence: &Sequence<'_>, handler: &mut impl Handler) {
    handler.terminal().last.close();
    handler.sequence(sequence);
}

/// Passes on what vte finds.
struct Performer<'a, H> {
    handler: &'a mut H,
    command: &'a mut Command,
    has_numbers: bool,
}

impl<H: Handler> vte::Perform for Performer<'_, H> {
    fn print(&mut self, c: char) {
        let text = c.to_string();
        printer::print(&text, text.as_bytes(), self.handler);
    }

    fn execute(&mut self, byte: u8) {
        control(byte, self.handler);
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        if ignore {
            return;
        }
        let mut values = Vec::new();
        let mut after_colon = 0;
        for parts in params {
            after_colon |= ((1 << parts.len()) - 2) << values.len();
            values.extend(parts);
        }
        let found = Sequence {
            values: &values,
            after_colon,
            has_numbers: self.has_numbers,
            intermediates,
            action,
        };
        sequence(&found, self.handler);
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        let terminal = self.handler.terminal();
        terminal.last.interrupt();
        terminal.unsupported.escape(intermediates, action);
        if !terminal.pen.charsets.escape(intermediates, action) {
            terminal.last.close();
            self.handler.escape(intermediates, action);
        }
    }

    fn osc_dispatch(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
        // `parse` keeps the text from vte, so it is here only under `feed_to_vte_alone`.
        if !matches!(parts, [] | [[]]) {
            self.command.push(&parts.join(&b';'));
        }
        self.command.ended_by_bell = ended_by_bell;
        let terminal = self.handler.terminal();
        terminal.last.interrupt();
        terminal.command(&mem::take(self.command));
    }

    fn hook(&mut self, _: &Params, intermediates: &[u8], _: bool, action: char) {
        let queries = &mut self.handler.terminal().queries;
        queries.device_string(intermediates, action);
    }
}

/// Parses without the fast paths, for a test to compare them with.
#[cfg(test)]
pub(crate) fn feed_to_vte_alone(text: &str, handler: &mut impl Handler) {
    let mut vte = vte::Parser::new();
    let mut performer = Performer {
        handler,
        command: &mut Command::default(),
        has_numbers: false,
    };
    for piece in text.split_inclusive('\x1b') {
        performer.has_numbers = piece.starts_with("[0");
        vte.advance(&mut performer, piece.as_bytes());
    }
}
