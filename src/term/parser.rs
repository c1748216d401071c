//! Feeds valid text to vte, and parses the commonest output without it.
//!
//! Unoptimised, vte is slower than the kernel's terminal. It is given only whole characters, because
//! it loses a byte after one that is split.

use std::mem;

use vte::Params;

use super::command::Command;
use super::handler::Handler;
use super::printer;
use super::scan::{take_sequence, until_control, until_escape};
use super::sequence::{MAX_VALUES, Sequence};
use crate::pattern::floor_boundary;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;

#[derive(Default)]
pub(crate) struct Parser {
    vte: vte::Parser,
    state: VteState,
    command: Command,
}

/// What is known of vte's state, which it does not show.
#[derive(Clone, Copy, Default)]
enum VteState {
    #[default]
    Ground,
    Escape,
    /// In an operating system command.
    Command,
    /// In a device control string.
    Device,
    /// In `ESC k`, with which screen and tmux name a window. vte does not know it, and is at ground.
    WindowName,
    Unknown,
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

    /// Gives vte the start of `text`, never past the start of the next sequence.
    fn parse(&mut self, text: &str, handler: &mut impl Handler) -> usize {
        let bytes = text.as_bytes();
        let mut performer = Performer {
            handler,
            command: &mut self.command,
            at_ground: false,
        };
        let until = |ends: fn(u8) -> bool| bytes.iter().take_while(|&&it| !ends(it)).count();
        let (length, next) = match (self.state, bytes) {
            (_, [ESC, b'[', rest @ ..]) => (2 + until_escape(rest), VteState::Unknown),
            (_, [ESC, ..]) => (1, VteState::Escape),
            (VteState::Escape, [b']', ..]) => (1, VteState::Command),
            (VteState::Escape, [b'P', ..]) => (1, VteState::Device),
            (VteState::Escape, [b'k', ..]) => {
                self.vte.advance(&mut performer, b"k");
                self.state = VteState::WindowName;
                return 1;
            }
            (VteState::Escape, [b' '..=b'~', ..]) => (1, VteState::Unknown),
            (VteState::Escape, _) => (
                text.chars().next().map_or(0, char::len_utf8),
                VteState::Escape,
            ),
            (VteState::WindowName, [end @ 0..=0x1f, ..]) => {
                self.state = VteState::Ground;
                return usize::from(*end == BEL);
            }
            (VteState::WindowName, _) => return until_control(bytes),
            (VteState::Command, [BEL, ..]) | (_, [CAN | SUB, ..]) => (1, VteState::Unknown),
            (VteState::Command, _) => {
                let length = until_control(bytes);
                self.command.push(&bytes[..length]);
                // Any other control within the command is skipped.
                return length.max(1);
            }
            // vte would take the byte 0x9C in a character such as ✓ for the end of the string.
            (VteState::Device, [0x80..=0xff, ..]) => return until(|byte| byte < 0x80),
            (VteState::Device, _) => (
                until(|byte| matches!(byte, CAN | SUB | ESC | 0x80..)),
                VteState::Device,
            ),
            _ => (until_escape(bytes), VteState::Unknown),
        };
        let piece = &bytes[..length];
        let taken = self.vte.advance_until_terminated(&mut performer, piece);
        self.state = if performer.at_ground {
            VteState::Ground
        } else {
            next
        };
        floor_boundary(text, taken)
    }
}

/// Takes text, controls and the shortest colour sequences off `rest`, which is a suffix of `text`.
fn take_plain<'a>(text: &str, mut rest: &'a [u8], handler: &mut impl Handler) -> &'a [u8] {
    loop {
        let code;
        (code, rest) = match rest {
            [b' '..=b'~' | 0x80..=0xff, ..] => {
                rest = printer::print(text, rest, handler);
                continue;
            }
            [ESC, b'[', b'm', tail @ ..] => (0, tail),
            [ESC, b'[', ones @ b'0'..=b'9', b'm', tail @ ..] => (*ones - b'0', tail),
            [
                ESC,
                b'[',
                tens @ b'0'..=b'9',
                ones @ b'0'..=b'9',
                b'm',
                tail @ ..,
            ] => ((*tens - b'0') * 10 + (*ones - b'0'), tail),
            [] | [ESC, ..] => return rest,
            [byte, tail @ ..] => {
                control(*byte, handler);
                rest = tail;
                continue;
            }
        };
        let terminal = handler.terminal();
        terminal.pen.style.select_one(code as u16);
        terminal.last.interrupt();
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
    /// Set by each call that vte makes on its way back to the ground state.
    at_ground: bool,
}

impl<H: Handler> vte::Perform for Performer<'_, H> {
    fn print(&mut self, c: char) {
        self.at_ground = true;
        let text = c.to_string();
        printer::print(&text, text.as_bytes(), self.handler);
    }

    fn execute(&mut self, byte: u8) {
        self.at_ground |= matches!(byte, CAN | SUB);
        control(byte, self.handler);
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        self.at_ground = true;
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
            intermediates,
            action,
        };
        sequence(&found, self.handler);
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        self.at_ground = true;
        let terminal = self.handler.terminal();
        terminal.last.interrupt();
        if !terminal.pen.charsets.escape(intermediates, action) {
            terminal.last.close();
            self.handler.escape(intermediates, action);
        }
    }

    fn osc_dispatch(&mut self, parts: &[&[u8]], ended_by_bell: bool) {
        self.at_ground = ended_by_bell;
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

    fn terminated(&self) -> bool {
        self.at_ground
    }
}

/// Parses without the fast paths, for a test to compare them with.
#[cfg(test)]
pub(crate) fn feed_to_vte_alone(text: &str, handler: &mut impl Handler) {
    let mut performer = Performer {
        handler,
        command: &mut Command::default(),
        at_ground: false,
    };
    vte::Parser::new().advance(&mut performer, text.as_bytes());
}
