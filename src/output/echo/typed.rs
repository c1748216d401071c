//! Recognises typed text however a prompt spaces, wraps or frames it.

use std::ops::Range;

/// What was typed. It is compared by its letters and digits alone, unless it has none.
pub(super) struct Typed {
    text: String,
    has_letters: bool,
    letters: String,
}

impl Typed {
    pub(super) fn new(text: &str) -> Self {
        let has_letters = text.contains(char::is_alphanumeric);
        let mut typed = Self {
            text: text.trim().to_owned(),
            has_letters,
            letters: String::new(),
        };
        typed.letters = typed.letters_of(text);
        typed
    }

    pub(super) fn letters(&self) -> &str {
        &self.letters
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    fn counts(&self, c: char) -> bool {
        match self.has_letters || self.text.is_empty() {
            true => c.is_alphanumeric(),
            false => !c.is_whitespace() && !c.is_control(),
        }
    }

    /// The characters of `text` that a comparison goes by.
    pub(super) fn letters_of(&self, text: &str) -> String {
        text.chars().filter(|&c| self.counts(c)).collect()
    }

    /// The punctuation after its last letter.
    pub(super) fn trail(&self) -> &str {
        &self.text[self.text.trim_end_matches(|c| !self.counts(c)).len()..]
    }

    /// Where `line` shows it.
    pub(super) fn places_in(&self, line: &str) -> Vec<Range<usize>> {
        if self.letters.is_empty() {
            return Vec::new();
        }
        // For each byte of the line's letters, its offset in the line.
        let letters = line.char_indices().filter(|&(_, c)| self.counts(c));
        let offsets: Vec<_> = letters.flat_map(|(at, c)| at..at + c.len_utf8()).collect();
        let lead = &self.text[..self.text.find(|c| self.counts(c)).unwrap_or(0)];
        let trail = self.trail();
        let with_punctuation = |(at, _)| {
            let (start, end) = (offsets[at], offsets[at + self.letters.len() - 1] + 1);
            let before = line[..start].strip_suffix(lead).map_or(start, str::len);
            before
                ..line[end..]
                    .strip_prefix(trail)
                    .map_or(end, |_| end + trail.len())
        };
        self.letters_of(line)
            .match_indices(&self.letters)
            .map(with_punctuation)
            .collect()
    }

    /// Where `line` shows it, other than inside a longer word.
    pub(super) fn words_in(&self, line: &str) -> Vec<Range<usize>> {
        let is_wordy = |c: char| c.is_ascii_alphanumeric();
        let mut places = self.places_in(line);
        places.retain(|place| {
            !line[..place.start].ends_with(is_wordy) && !line[place.end..].starts_with(is_wordy)
        });
        places
    }
}
