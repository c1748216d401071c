//! The end of a session as an asciicast, version 2.

use std::collections::VecDeque;
use std::fmt::Write;
use std::time::Instant;

use crate::pattern::floor_boundary;
use crate::secrets::Secrets;

/// Past this, the oldest events go.
const MAX_BYTES: usize = 2 << 20;
/// What an event costs beside its data.
const OVERHEAD: usize = 64;

#[derive(Clone)]
pub(crate) struct Recording {
    started: Instant,
    /// As it was at the first event that is kept.
    size: (u16, u16),
    events: VecDeque<Event>,
    bytes: usize,
    /// How many bytes of output went.
    pub(crate) cut: usize,
}

#[derive(Clone)]
struct Event {
    seconds: f64,
    kind: Kind,
    data: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Output,
    Input,
    Resize(u16, u16),
}

impl Recording {
    pub(crate) fn new(size: (u16, u16), started: Instant) -> Self {
        Self {
            started,
            size,
            events: VecDeque::new(),
            bytes: 0,
            cut: 0,
        }
    }

    pub(crate) fn output(&mut self, raw: &str) {
        if !raw.is_empty() {
            self.push(Kind::Output, raw);
        }
    }

    /// A huge input is cut, so that it does not push out all the output.
    pub(crate) fn input(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.push(Kind::Input, &text[..floor_boundary(&text, MAX_BYTES / 8)]);
    }

    pub(crate) fn resize(&mut self, (cols, rows): (u16, u16)) {
        self.push(Kind::Resize(cols, rows), &format!("{cols}x{rows}"));
    }

    fn push(&mut self, kind: Kind, data: &str) {
        let seconds = self.started.elapsed().as_secs_f64();
        self.events.push_back(Event {
            seconds,
            kind,
            data: data.to_owned(),
        });
        self.bytes += data.len() + OVERHEAD;
        while self.bytes > MAX_BYTES {
            let Some(oldest) = self.events.pop_front() else {
                break;
            };
            self.bytes -= oldest.data.len() + OVERHEAD;
            match oldest.kind {
                Kind::Output => self.cut += oldest.data.len(),
                Kind::Resize(cols, rows) => self.size = (cols, rows),
                Kind::Input => {}
            }
        }
    }

    pub(crate) fn into_cast(mut self, title: &str, secrets: &Secrets) -> String {
        for kind in [Kind::Output, Kind::Input] {
            let events = self.events.iter_mut().filter(|event| event.kind == kind);
            secrets.mask_pieces(events.map(|event| &mut event.data).collect());
        }
        let (cols, rows) = self.size;
        let mut cast =
            format!("{{\"version\": 2, \"width\": {cols}, \"height\": {rows}, \"title\": ");
        push_json(&mut cast, title);
        cast += "}\n";
        let skipped = self
            .events
            .front()
            .filter(|_| self.cut > 0)
            .map_or(0.0, |first| first.seconds);
        for event in self.events {
            let code = match event.kind {
                Kind::Output => 'o',
                Kind::Input => 'i',
                Kind::Resize(..) => 'r',
            };
            let _ = write!(cast, "[{:.6}, \"{code}\", ", event.seconds - skipped);
            push_json(&mut cast, &event.data);
            cast += "]\n";
        }
        cast
    }
}

/// Appends `text` as a JSON string. It copies whole runs, since the report waits for it.
pub(super) fn push_json(json: &mut String, text: &str) {
    json.push('"');
    let mut rest = text.as_bytes();
    let mut copied = 0;
    while let [first, tail @ ..] = rest {
        let (code, after) = match (*first, tail) {
            (code @ (..0x20 | b'"' | b'\\' | 0x7f), after) => (u16::from(code), after),
            (0xc2, [code @ 0x80..=0x9f, after @ ..]) => (u16::from(*code), after),
            (0xe2, [0x80, 0xa8, after @ ..]) => (0x2028, after),
            (0xe2, [0x80, 0xa9, after @ ..]) => (0x2029, after),
            _ => {
                rest = tail;
                continue;
            }
        };
        *json += &text[copied..text.len() - rest.len()];
        match code {
            0x0a => *json += "\\n",
            0x0d => *json += "\\r",
            0x1b => *json += "\\u001b",
            0x22 => *json += "\\\"",
            0x5c => *json += "\\\\",
            _ => _ = write!(json, "\\u{code:04x}"),
        }
        (rest, copied) = (after, text.len() - after.len());
    }
    *json += &text[copied..];
    json.push('"');
}
