//! The end of a session as an asciicast, version 2.

use std::collections::VecDeque;
use std::fmt::Write;

use crate::pattern::floor_boundary;
use crate::pty::Stopwatch;
use crate::secrets::Secrets;

/// Past this, the oldest events are dropped.
const MAX_BYTES: usize = 2 << 20;
/// What an event costs beside its data.
const OVERHEAD: usize = 64;

#[derive(Clone)]
pub(crate) struct Recording {
    stopwatch: Stopwatch,
    /// The terminal's size at the first event that is kept.
    size: (u16, u16),
    events: VecDeque<CastEvent>,
    bytes: usize,
    /// How many bytes of output have been dropped.
    pub(crate) cut: usize,
}

#[derive(Clone)]
struct CastEvent {
    seconds: f64,
    kind: CastCode,
    data: String,
}

#[derive(Clone, Copy, PartialEq)]
enum CastCode {
    Output,
    Input,
    Resize(u16, u16),
}

impl Recording {
    pub(crate) fn new(size: (u16, u16), stopwatch: Stopwatch) -> Self {
        Self {
            stopwatch,
            size,
            events: VecDeque::new(),
            bytes: 0,
            cut: 0,
        }
    }

    pub(crate) fn output(&mut self, raw: &str) {
        if !raw.is_empty() {
            self.push(CastCode::Output, raw);
        }
    }

    /// A huge input is cut, so that it does not push out all the output.
    pub(crate) fn input(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.push(
            CastCode::Input,
            &text[..floor_boundary(&text, MAX_BYTES / 8)],
        );
    }

    pub(crate) fn resize(&mut self, (cols, rows): (u16, u16)) {
        self.push(CastCode::Resize(cols, rows), &format!("{cols}x{rows}"));
    }

    fn push(&mut self, kind: CastCode, data: &str) {
        let seconds = self.stopwatch.elapsed().as_secs_f64();
        self.events.push_back(CastEvent {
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
                CastCode::Output => self.cut += oldest.data.len(),
                CastCode::Resize(cols, rows) => self.size = (cols, rows),
                CastCode::Input => {}
            }
        }
    }

    pub(crate) fn into_cast(mut self, title: &str, secrets: &Secrets) -> String {
        for kind in [CastCode::Output, CastCode::Input] {
            let events = self.events.iter_mut().filter(|event| event.kind == kind);
            secrets.mask_pieces(events.map(|event| &mut event.data).collect());
        }
        let (cols, rows) = self.size;
        let mut cast =
            format!("{{\"version\": 2, \"width\": {cols}, \"height\": {rows}, \"title\": ");
        push_json(&mut cast, title);
        cast += "}\n";
        let first = self.events.front().filter(|_| self.cut > 0);
        let skipped = first.map_or(0.0, |first| first.seconds);
        for event in self.events {
            let code = match event.kind {
                CastCode::Output => 'o',
                CastCode::Input => 'i',
                CastCode::Resize(..) => 'r',
            };
            let _ = write!(cast, "[{:.6}, \"{code}\", ", event.seconds - skipped);
            push_json(&mut cast, &event.data);
            cast += "]\n";
        }
        cast
    }
}

/// Appends `text` as a JSON string. It copies all between two escapes at once, since the report waits for it.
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
        rest = after;
        copied = text.len() - after.len();
    }
    *json += &text[copied..];
    json.push('"');
}
