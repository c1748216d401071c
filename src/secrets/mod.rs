//! Masks what `send_secret` typed, however the child prints it back.
//!
//! `fragments` holds what to look for, `reading` takes a text apart, and `stars` compares the two.

mod base64;
mod fragments;
mod reading;
mod stars;
#[cfg(test)]
pub(crate) mod tests;

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) use base64::from_base64;
use fragments::Fragments;
use stars::{Ending, Stars};

/// How many bytes on each side of a part are read with it. That is more than a row of blanks.
const MARGIN: usize = 4096;

/// Every secret that a session of this process has typed.
static TYPED: Mutex<Secrets> = Mutex::new(Secrets(None));

/// A set of secrets, which is cheap to clone. Masking turns each character of one into `*`.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Option<Arc<SecretSet>>);

#[derive(Clone, Default)]
struct SecretSet {
    whole: Vec<Arc<str>>,
    fragments: Fragments,
}

impl Secrets {
    /// Has the secret masked for every session, since a restarted program may print it.
    pub(crate) fn add_to_process(secret: &str) {
        TYPED.lock().add(secret);
    }

    /// These secrets, and all that the process has typed.
    pub(crate) fn and_those_of_process(&self) -> Self {
        let mut all = TYPED.lock().clone();
        for secret in self.0.iter().flat_map(|set| &set.whole) {
            all.add(secret);
        }
        all
    }

    pub(crate) fn add(&mut self, secret: &str) {
        let has_it = |set: &SecretSet| set.whole.iter().any(|it| **it == *secret);
        if !self.0.as_deref().is_some_and(has_it) && !secret.trim_ascii().is_empty() {
            let set = Arc::make_mut(self.0.get_or_insert_default());
            set.whole.push(secret.into());
            set.fragments.add_secret(secret);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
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
        let Some(set) = &self.0 else {
            return;
        };
        let text: String = pieces.iter().map(|piece| piece.as_str()).collect();
        let stars = Stars::new(&text, &set.fragments, Ending::Closed);
        let mut start = 0;
        for piece in pieces {
            let end = start + piece.len();
            *piece = stars.part(start..end);
            start = end;
        }
    }

    fn mask_in_context(&self, text: &str, part: Range<usize>, ending: Ending) -> String {
        let Some(set) = &self.0 else {
            return text[part].to_owned();
        };
        let is_boundary = |&at: &usize| text.is_char_boundary(at);
        let start = (part.start.saturating_sub(MARGIN)..part.start).find(is_boundary);
        let end = (part.end..=text.len().min(part.end + MARGIN)).rfind(is_boundary);
        let start = start.unwrap_or(part.start);
        let end = end.unwrap_or(part.end);
        let stars = Stars::new(&text[start..end], &set.fragments, ending);
        stars.part(part.start - start..part.end - start)
    }
}
