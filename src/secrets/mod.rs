//! Hides what `send_secret` typed, however the child prints it back.
//!
//! Every output for a person is masked by [`Secrets::mask_part`] or [`Secrets::mask_pieces`], and
//! both take their answer from one scan.

mod encoded;
mod runs;
mod scan;
#[cfg(test)]
pub(crate) mod tests;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use encoded::from_base64;
use runs::{Runs, is_border, shows};
use scan::{Ending, Stars};

/// How many bytes on each side of a part are read with it. That is more than a row of blanks.
const MARGIN: usize = 4096;

/// The secrets of one session. Masking turns each character of one into `*`.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Option<Arc<Known>>);

#[derive(Clone, Default)]
struct Known {
    typed: Vec<String>,
    runs: Runs,
    /// How many of `typed` have been compared with the output that came before them.
    excused: usize,
    /// The child's own phrases that look like a secret, such as `password:`.
    innocent: Vec<String>,
}

impl Secrets {
    pub(crate) fn add(&mut self, secret: &str) {
        let is_known = |known: &Known| known.typed.iter().any(|typed| typed == secret);
        if secret.contains(shows) && !self.0.as_deref().is_some_and(is_known) {
            let known = Arc::make_mut(self.0.get_or_insert_default());
            known.typed.push(secret.to_owned());
            known.runs.add(secret);
        }
    }

    /// Takes note of what the child printed before it could know the newest secrets.
    pub(crate) fn excuse(&mut self, earlier: &str) {
        let Some(known) = self.0.as_mut().map(Arc::make_mut) else {
            return;
        };
        let mut newest = Self::default();
        for secret in &known.typed[known.excused..] {
            newest.add(secret);
        }
        known.excused = known.typed.len();
        known.innocent.extend(newest.phrases(earlier));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether `text` shows a secret, other than in a phrase that the child used before it was typed.
    pub(crate) fn leak_in(&self, text: &str) -> bool {
        self.0.as_deref().is_some_and(|known| {
            let phrases = self.phrases(text);
            phrases.iter().any(|it| !known.innocent.contains(it))
        })
    }

    /// Each run that is masked in a line, with the character that shows next on that line.
    fn phrases(&self, text: &str) -> Vec<String> {
        let text = scan::without_escapes(text);
        let mut phrases = Vec::new();
        let mut phrase = String::new();
        for (c, masked) in text.chars().zip(self.mask(&text).chars()) {
            if c != masked {
                phrase.push(c);
            } else if !phrase.is_empty() && (c == '\n' || shows(c)) {
                phrase.extend(Some(c).filter(|&c| c != '\n' && !is_border(c)));
                phrases.push(std::mem::take(&mut phrase));
            }
        }
        phrases.extend(Some(phrase).filter(|phrase| !phrase.is_empty()));
        phrases
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.mask_part(text, 0..text.len())
    }

    /// Masks `text[part]`, including a secret that crosses its edges.
    pub(crate) fn mask_part(&self, text: &str, part: Range<usize>) -> String {
        self.mask_in_context(text, part, Ending::Closed)
    }

    /// Masks `text[from..]`, where the next read may complete a secret that has only just begun.
    pub(crate) fn mask_live(&self, text: &str, from: usize) -> String {
        self.mask_in_context(text, from..text.len(), Ending::Open)
    }

    /// Masks pieces that together are one text.
    pub(crate) fn mask_pieces(&self, pieces: Vec<&mut String>) {
        let Some(known) = &self.0 else {
            return;
        };
        let text: String = pieces.iter().map(|piece| piece.as_str()).collect();
        let stars = known.stars(&text, Ending::Closed);
        let mut start = 0;
        for piece in pieces {
            let part = start..start + piece.len();
            start = part.end;
            if stars.change(part.clone()) {
                *piece = stars.masked(part);
            }
        }
    }

    fn mask_in_context(&self, text: &str, part: Range<usize>, ending: Ending) -> String {
        let Some(known) = &self.0 else {
            return text[part].to_owned();
        };
        let is_boundary = |&at: &usize| text.is_char_boundary(at);
        let start = (part.start.saturating_sub(MARGIN)..part.start).find(is_boundary);
        let end = (part.end..=text.len().min(part.end + MARGIN)).rfind(is_boundary);
        let start = start.unwrap_or(part.start);
        let end = end.unwrap_or(part.end);
        let stars = known.stars(&text[start..end], ending);
        stars.masked(part.start - start..part.end - start)
    }
}

impl Known {
    fn stars<'a>(&self, text: &'a str, ending: Ending) -> Stars<'a> {
        let mut stars = Stars::over_runs(text, &self.runs, ending);
        if text.as_bytes().contains(&scan::ESC) {
            self.typed.iter().for_each(|it| stars.hide_verbatim(it));
        }
        for payload in encoded::payloads(text) {
            let mut start = 0;
            for chunk in payload.bytes().utf8_chunks() {
                let inner = Stars::over_runs(chunk.valid(), &self.runs, ending);
                for byte in inner.hidden() {
                    stars.hide_all(payload.source(start + byte));
                }
                start += chunk.valid().len() + chunk.invalid().len();
            }
        }
        stars
    }
}
