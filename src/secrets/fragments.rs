//! The fragments of secrets that are masked: each run of six characters, and each shorter secret.
//!
//! A fragment is packed into a `u128`, with its last character in the lowest bits. The set is a table
//! of its own, because an unoptimised `HashSet` takes seconds over a recording.

use super::base64::to_base64;
use super::reading::Reading;

pub(super) const LONGEST: usize = 6;
const CHAR_BITS: usize = 21;
/// Sets the start of a secret apart from a fragment with the same characters.
const START: u128 = 1 << 127;
/// Fewer digits of Base64 than this would mask too much other text.
const MIN_DIGITS: usize = 3;

/// The last characters that have been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Window(u128);

impl Window {
    #[inline(always)]
    pub(super) fn push(&mut self, c: char) {
        self.0 = (self.0 << CHAR_BITS) | c as u128;
    }

    #[inline(always)]
    fn last(self, length: usize) -> u128 {
        self.0 & ((1 << (length * CHAR_BITS)) - 1)
    }
}

#[derive(Clone)]
pub(super) struct Fragments {
    /// A hash table with linear probing, in which a free slot is 0. At least half are free.
    slots: Box<[u128]>,
    count: usize,
    /// For each [`pair`], a bit for each length of the fragments that end in it. Most searches end here.
    lengths: Box<[u8]>,
}

impl Default for Fragments {
    fn default() -> Self {
        Self {
            slots: vec![0; 256].into(),
            count: 0,
            lengths: vec![0; 1 << 16].into(),
        }
    }
}

impl Fragments {
    /// Percent and JSON escapes need no forms here, since [`Reading::Decoded`] undoes them.
    pub(super) fn add_secret(&mut self, secret: &str) {
        self.add_form(secret, Reading::Verbatim);
        self.add_form(secret, Reading::Decoded);
        self.add_form(&secret.replace(' ', "+"), Reading::Verbatim);
        // Readings pass over blanks, so a run with one between two words makes a shorter fragment.
        for run in Vec::from_iter(secret.chars()).windows(LONGEST) {
            if run.iter().filter(|&&c| c == ' ').count() == 1 && run[1..LONGEST - 1].contains(&' ')
            {
                self.add_form(&String::from_iter(run), Reading::Verbatim);
            }
        }
        // The digits depend on where in a group of three bytes the secret starts.
        for offset in 0..3 {
            let bytes = [&[0; 2][..offset], secret.as_bytes()].concat();
            let encoded = to_base64(&bytes);
            // A digit at either end may also hold bits of what comes before or after the secret.
            let start = (offset * 4).div_ceil(3);
            let end = (bytes.len() * 4 / 3).max(start);
            let padded_end = &encoded[end.saturating_sub(LONGEST).max(start)..];
            for digits in [&encoded[start..end], padded_end] {
                if digits.len() >= MIN_DIGITS {
                    let for_urls = digits.replace('+', "-").replace('/', "_");
                    self.add_form(digits, Reading::Verbatim);
                    self.add_form(&for_urls, Reading::Verbatim);
                }
            }
        }
        let mut window = Window::default();
        let mut length = 0;
        Reading::Decoded.read(secret, |symbol| {
            length += 1;
            if length < LONGEST {
                window.push(symbol.c);
                self.insert(window.0 | START);
            }
        });
    }

    fn add_form(&mut self, form: &str, reading: Reading) {
        let mut window = Window::default();
        let mut length = 0;
        reading.read(form, |symbol| {
            window.push(symbol.c);
            length += 1;
            if length >= LONGEST {
                self.add_fragment(window.last(LONGEST), LONGEST);
            }
        });
        if (1..LONGEST).contains(&length) {
            self.add_fragment(window.0, length);
        }
    }

    fn add_fragment(&mut self, fragment: u128, length: usize) {
        self.insert(fragment);
        // Any character may come before a fragment that has only one.
        for before in 0..if length == 1 { 256 } else { 1 } {
            self.lengths[pair(fragment | (before << CHAR_BITS))] |= 1 << length;
        }
    }

    fn insert(&mut self, key: u128) {
        let slot = self.slot(key);
        self.count += usize::from(self.slots[slot] == 0);
        self.slots[slot] = key;
        if 2 * self.count > self.slots.len() {
            let larger = vec![0; 2 * self.slots.len()].into();
            for key in std::mem::replace(&mut self.slots, larger) {
                self.slots[self.slot(key)] = key;
            }
        }
    }

    /// The slot that holds the key, or else the free one that would.
    fn slot(&self, key: u128) -> usize {
        let mask = self.slots.len() - 1;
        let hash = key.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
        let mut slot = (hash >> 96) as usize & mask;
        while self.slots[slot] != key && self.slots[slot] != 0 {
            slot = (slot + 1) & mask;
        }
        slot
    }

    /// The length of the longest fragment that the window ends in, or else 0.
    #[inline(always)]
    pub(super) fn longest_at_end(&self, window: Window) -> usize {
        let lengths = self.lengths[pair(window.0)];
        let mut length = LONGEST;
        while lengths & ((2 << length) - 1) != 0 {
            if lengths & (1 << length) != 0 && self.contains(window.last(length)) {
                return length;
            }
            length -= 1;
        }
        0
    }

    /// The length of the longest start of a secret that the window ends in, or else 0.
    pub(super) fn longest_start_at_end(&self, window: Window) -> usize {
        let is_start = |&length: &usize| self.contains(window.last(length) | START);
        let read = (1..LONGEST).take_while(|length| window.0 >> ((length - 1) * CHAR_BITS) != 0);
        read.filter(is_start).max().unwrap_or(0)
    }

    fn contains(&self, key: u128) -> bool {
        self.slots[self.slot(key)] != 0
    }
}

/// The low bytes of the last two characters.
#[inline(always)]
fn pair(packed: u128) -> usize {
    let low = packed as usize;
    (low & 0xff) | ((low >> (CHAR_BITS - 8)) & 0xff00)
}
