//! Keeps the last of the output, as text and as raw text, and can give back its exact bytes.

use std::mem;

use super::decode::Decoder;
use super::echo::{Echo, InputLayout, Showing};
use super::echoes::{Echoes, ReaderId};
use super::resizes::{Resize, Resizes};
use super::stream::{Form, Offsets};
use super::tape::Tape;
use super::text::TextView;
use super::updates::Updates;
use crate::term::{Reflowed, Terminal, UpdateTimeout};

const REPLACEMENT: &str = "\u{fffd}";
/// A shorter history is kept as if it were this long, since the grid can skip plain output only in large pieces.
const MIN_KEPT: u64 = 1 << 20;

/// All that came from one source, as far as the history keeps it.
pub(crate) struct Output {
    pub(crate) view: TextView,
    decoder: Decoder,
    /// Nothing has come since `note_silence`.
    is_silent: bool,
    raw: Tape,
    pub(crate) resizes: Resizes,
    /// The bytes behind each U+FFFD in `raw`. All have their top bit set, so the last byte of each
    /// group is stored with it cleared.
    replaced: Vec<u8>,
    /// The start of a character whose end has not been read.
    partial: Vec<u8>,
    pub(crate) updates: Updates,
    pub(crate) echoes: Echoes,
    /// `Spec::history`.
    pub(crate) limit: u64,
    /// A tape is cut back to `kept` bytes once it has `slack` more.
    pub(crate) kept: u64,
    slack: u64,
}

impl Output {
    pub(crate) fn new(terminal: Terminal, history: usize) -> Self {
        let limit = (history as u64).min(u64::MAX / 4);
        let kept = limit.max(MIN_KEPT);
        Self {
            resizes: Resizes::default(),
            view: TextView::new(terminal),
            decoder: Decoder::default(),
            is_silent: true,
            raw: Tape::default(),
            replaced: Vec::new(),
            partial: Vec::new(),
            updates: Updates::default(),
            echoes: Echoes::default(),
            limit,
            kept,
            slack: kept / 8,
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let joined;
        let mut bytes = bytes;
        if !self.partial.is_empty() {
            joined = [&mem::take(&mut self.partial), bytes].concat();
            bytes = &joined;
        }
        loop {
            let error = match std::str::from_utf8(bytes) {
                Ok(text) => return self.push_valid(text),
                Err(error) => error,
            };
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            self.push_valid(std::str::from_utf8(valid).unwrap_or_default());
            let Some(length) = error.error_len() else {
                return self.partial.extend(rest);
            };
            self.push_invalid(&rest[..length]);
            bytes = &rest[length..];
        }
    }

    /// Nothing more will come.
    pub(crate) fn finish(&mut self) {
        let partial = mem::take(&mut self.partial);
        if !partial.is_empty() {
            self.push_invalid(&partial);
        }
        self.updates.close();
        self.expect_no_repaints();
        self.tell_echoes(Echo::finish);
    }

    /// Follows the echo of a line that is about to be typed.
    pub(crate) fn follow_line(&mut self, input: InputLayout) {
        self.echoes.begin(input, &mut self.view);
    }

    /// Leaves that echo out of what the reader sees from here on.
    pub(crate) fn enter_line(&mut self, reader: &ReaderId, showing: Showing) {
        self.echoes.enter(reader, showing, &mut self.view);
    }

    /// Tells each line that is followed what has been seen of the child.
    pub(crate) fn tell_echoes(&mut self, tell: impl Fn(&mut Echo, &TextView)) {
        self.echoes.tell(&self.view, tell);
    }

    /// The child has stopped drawing.
    pub(crate) fn decide_echoes(&mut self) {
        self.tell_echoes(|echo, view| {
            if echo.awaits_sleep(view) {
                echo.decide(view);
            }
        });
    }

    fn push_valid(&mut self, text: &str) {
        if text.as_bytes().contains(&REPLACEMENT.as_bytes()[0]) {
            text.matches(REPLACEMENT)
                .for_each(|own| self.remember(own.as_bytes()));
        }
        self.decode(text);
    }

    fn push_invalid(&mut self, bytes: &[u8]) {
        self.remember(bytes);
        self.decode(REPLACEMENT);
    }

    /// Keeps the bytes that the next U+FFFD in `raw` stands for.
    fn remember(&mut self, bytes: &[u8]) {
        self.replaced.extend_from_slice(bytes);
        let last = self.replaced.len() - 1;
        self.replaced[last] &= 0x7f;
    }

    fn decode(&mut self, text: &str) {
        let opened = self.decoder.feed(text, &mut self.view);
        let opened = opened.map(|offset| self.raw.end() + offset as u64);
        self.updates.follow(opened, &self.view.terminal.modes);
        self.raw.kept.push_str(text);
        self.is_silent = false;
        self.echoes.follow(&mut self.view);
    }

    /// Ends the synchronized update that is open, although the child has not closed it.
    pub(crate) fn time_out_update(&mut self) {
        self.view.terminal.modes.update_timeout = UpdateTimeout::Passed;
        self.updates.time_out(self.raw.end());
    }

    pub(crate) fn resize(&mut self, size: (u16, u16), places: Reflowed) {
        if let Some(conpty) = &mut self.decoder.conpty {
            conpty.resize(size, &mut self.view);
            self.echoes.follow(&mut self.view);
        }
        self.tell_echoes(|echo, _| echo.note_resize());
        self.view.resize(size, places);
        let offset = self.raw.end();
        self.resizes.push(Resize { offset, size });
    }

    /// Says, before any output, that it will be painted by ConPTY.
    #[cfg(any(windows, test))]
    pub(crate) fn expect_repaints(&mut self) {
        let conpty = super::conpty::Conpty::new(self.view.terminal.size());
        self.decoder.conpty = Some(Box::new(conpty));
    }

    pub(crate) fn expect_no_repaints(&mut self) {
        self.decoder.drop_conpty(&mut self.view);
        self.echoes.follow(&mut self.view);
    }

    /// Whether text is held back that `note_silence` may let through.
    pub(crate) fn awaits_silence(&self) -> bool {
        !self.is_silent
            && self
                .decoder
                .conpty
                .as_ref()
                .is_some_and(|it| it.is_holding())
    }

    /// Nothing has come for a while.
    pub(crate) fn note_silence(&mut self) {
        self.is_silent = true;
        if let Some(conpty) = &mut self.decoder.conpty {
            conpty.note_silence(&mut self.view);
            self.echoes.follow(&mut self.view);
        }
    }

    /// The raw offset that the terminal's state is that of. It is the end, or the start of an unfinished sequence.
    pub(crate) fn parsed_until(&self) -> u64 {
        let kept = self.raw.since(0);
        let unfinished = (!self.decoder.is_between_sequences()).then(|| kept.rfind('\x1b'));
        self.raw.start() + unfinished.flatten().unwrap_or(kept.len()) as u64
    }

    pub(crate) fn terminal(&self) -> &Terminal {
        &self.view.terminal
    }

    pub(crate) fn tape(&self, form: Form) -> &Tape {
        match form {
            Form::Text => &self.view.text,
            Form::Raw => &self.raw,
        }
    }

    pub(crate) fn ends(&self) -> Offsets {
        Offsets {
            raw: self.raw.end(),
            text: self.view.text.end(),
        }
    }

    /// The raw offset up to which the screen is whole.
    pub(crate) fn whole_until(&self) -> u64 {
        self.updates.open().unwrap_or(self.raw.end())
    }

    /// The first offset that the history promises. A tape may still hold more, but answers must not
    /// depend on when it was last cut.
    pub(crate) fn oldest(&self, form: Form) -> u64 {
        self.tape(form).end().saturating_sub(self.limit)
    }

    pub(crate) fn raw_bytes(&self, from: u64) -> Vec<u8> {
        let raw = self.raw.since(from);
        let mut replaced = &self.replaced[..];
        for _ in self.raw.between(0, from).matches(REPLACEMENT) {
            take_group(&mut replaced);
        }
        let mut bytes = Vec::with_capacity(raw.len());
        for (index, valid) in raw.split('\u{fffd}').enumerate() {
            if index > 0 {
                bytes.extend(take_group(&mut replaced).iter().map(|byte| byte | 0x80));
            }
            bytes.extend_from_slice(valid.as_bytes());
        }
        bytes.extend(&self.partial);
        bytes
    }

    /// Whether a tape is more than `beyond` bytes past the size at which it is due to be cut.
    pub(crate) fn is_overfull(&self, beyond: u64) -> bool {
        let most = self.kept + self.slack + beyond;
        self.raw.kept.len() as u64 > most || self.view.text.kept.len() as u64 > most
    }

    /// Where a tape is cut when nothing holds it back. One character stays as context.
    pub(crate) fn cut_point(&self, form: Form) -> u64 {
        self.tape(form)
            .boundary(self.tape(form).end().saturating_sub(self.kept + 1))
    }

    /// Cuts the oldest output, but keeps each form from its `needed` offset on.
    pub(crate) fn cut(&mut self, needed: impl Fn(Form) -> u64) {
        for form in [Form::Text, Form::Raw] {
            let at = self.cut_point(form).min(needed(form).saturating_sub(1));
            // A cut moves all that stays, so small ones would make it quadratic.
            if at < self.tape(form).start + self.slack / 4 {
                continue;
            }
            if form == Form::Text {
                self.view.text.cut_before(at);
                self.echoes.cut_before(at);
                continue;
            }
            let mut replaced = &self.replaced[..];
            if !replaced.is_empty() {
                self.raw
                    .between(0, at)
                    .matches('\u{fffd}')
                    .for_each(|_| _ = take_group(&mut replaced));
            }
            self.replaced.drain(..self.replaced.len() - replaced.len());
            self.raw.cut_before(at);
            self.resizes.cut_before(at);
            self.updates.cut_before(at);
        }
    }
}

/// Takes the bytes behind one U+FFFD off the front of `Output::replaced`.
fn take_group<'a>(replaced: &mut &'a [u8]) -> &'a [u8] {
    let length = match replaced {
        [..0x80, ..] => 1,
        [_, ..0x80, ..] => 2,
        _ => 3,
    };
    let (group, rest) = replaced.split_at(length);
    *replaced = rest;
    group
}
