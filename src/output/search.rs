//! Searches output as it grows, and agrees at each point with one search of all the text so far.
//!
//! A search copies what it needs into a window of its own, so the reader never waits for a regex.
//! The window keeps only the text in which a match can still start. For a regex that could span any number of
//! lines that is all of it, and the caller then paces the scans.

use std::ops::Range;
use std::sync::Arc;

use super::finder::Finder;
use super::found::Unknown;
use super::reach::MatchReach;
use super::{Match, Visible};
use crate::pattern::{Pattern, floor_boundary};
use crate::secrets::Secrets;

/// Text shorter than this is searched again sooner than a pattern is analysed.
const SMALL: usize = 2048;
/// A window that cannot shrink below this is too long to scan again after every read.
const LONG: usize = 4096;
/// Once a pattern has been analysed, a window of this size is worth shrinking.
const TINY: usize = 256;
/// The most text taken in at once while the window stays small.
const MAX_STEP: usize = 64 << 10;

/// Searches a growing text.
pub(crate) struct Search {
    finder: Finder,
    reaches: Vec<MatchReach>,
    revision: u64,
    /// The read position that it began at.
    pub(crate) from: u64,
    /// The text in which a match can still start, after `context` bytes of what came before.
    window: String,
    context: usize,
    /// The offset of the window's end.
    pub(crate) end: u64,
    /// Where the output ended at some moment of the search: the "text so far" that it answers for.
    goal: u64,
    step: usize,
    history: u64,
    found: Option<WindowMatch>,
    /// The window has not changed since it was last scanned.
    is_scanned: bool,
    /// A match has been passed over, so the rest of the window is scanned before it grows.
    has_passed_one: bool,
}

struct WindowMatch {
    choice: usize,
    /// In the window, as are the groups.
    range: Range<usize>,
    groups: Vec<Option<Range<usize>>>,
}

impl Search {
    /// Its offsets are those of `visible`. `history` is the limit of `Spec::history`.
    pub(crate) fn new(
        pattern: Arc<Pattern>,
        visible: Visible<'_>,
        from: u64,
        history: u64,
    ) -> Self {
        let window = visible.context(from).to_owned();
        Self {
            finder: Finder::new(pattern),
            reaches: Vec::new(),
            revision: visible.revision(),
            from,
            context: window.len(),
            window,
            end: from,
            goal: from,
            step: SMALL,
            history,
            found: None,
            is_scanned: false,
            has_passed_one: false,
        }
    }

    /// The oldest offset that must not be cut. The text that was passed over is kept for `Match::before`, until it
    /// is longer than the history.
    pub(crate) fn needs(&self) -> u64 {
        if self.end - self.from <= self.history + MAX_STEP as u64 {
            self.from
        } else {
            self.earliest_start()
        }
    }

    fn earliest_start(&self) -> u64 {
        self.offset_of(self.context)
    }

    fn offset_of(&self, index: usize) -> u64 {
        self.end - (self.window.len() - index) as u64
    }

    /// Whether it has scanned all that it set out to, and would scan much of that again for new text.
    pub(crate) fn is_rescan(&self) -> bool {
        self.is_current() && self.is_scanned && !self.has_found() && self.window.len() >= LONG
    }

    /// Whether so much text has come that searching the old text again adds only a constant factor.
    pub(crate) fn is_outgrown(&self, visible: Visible<'_>) -> bool {
        2 * visible.end().saturating_sub(self.end) >= self.end - self.earliest_start()
    }

    /// Takes in some more of the output. Steps start small, so that a near match is cheap however
    /// much follows it, and double. It gives `false` if its offsets no longer hold, or the history has
    /// dropped what comes next.
    pub(crate) fn fill(&mut self, visible: Visible<'_>) -> bool {
        if self.revision != visible.revision() || self.earliest_start() < visible.start() {
            return false;
        } else if self.end == self.goal {
            self.goal = visible.end().max(self.end);
        }
        if self.has_passed_one && !self.is_scanned {
            return true;
        }
        let unseen = visible.stretch(self.end, self.goal);
        let mut step = self.step.max(self.window.len());
        // One long step must not reach past the history, or the text before a match within it would be let go.
        let room = (self.from + self.history + MAX_STEP as u64).saturating_sub(self.end) as usize;
        if room > MAX_STEP {
            step = step.min(room);
        }
        let taken = floor_boundary(unseen, step);
        self.window.push_str(&unseen[..taken]);
        self.end += taken as u64;
        self.is_scanned &= taken == 0;
        if self.end < self.goal {
            self.step = MAX_STEP.min(2 * self.step);
        }
        true
    }

    /// Whether `scan` and `is_unfinished` could overrun a deadline.
    pub(crate) fn could_be_slow(&self) -> bool {
        let bytes = self.window.len() - self.context;
        (!self.is_scanned || self.has_found()) && self.finder.pattern.could_be_slow(bytes)
    }

    /// Whether it has taken in all the output that there was at some moment.
    pub(crate) fn is_current(&self) -> bool {
        self.end == self.goal
    }

    pub(crate) fn has_found(&self) -> bool {
        self.found.is_some()
    }

    /// Whether more text could lengthen or undo the match. A very long one is taken as it is, since a flood
    /// could lengthen it faster than it can be searched.
    pub(crate) fn is_unfinished(&mut self) -> bool {
        let Some(WindowMatch { choice, range, .. }) = &self.found else {
            return false;
        };
        if !self.is_current() || range.len() > MAX_STEP || !self.finder.has_open_end() {
            return false;
        }
        let start = range.start;
        let found = Some((*choice, range.clone()));
        let from = self.keep_from().max(self.context);
        from <= start && (self.finder).any_next(&self.window, from, |next| next != found)
    }

    /// Goes on after the match, and gives its text.
    pub(crate) fn pass_over(&mut self) -> String {
        let range = self.found.take().expect("it has found one").range;
        let passed = self.window[range.clone()].to_owned();
        self.shrink(range.end);
        self.is_scanned = false;
        self.has_passed_one = true;
        self.step = SMALL;
        passed
    }

    /// Where the match is on the tape, unless the search's offsets no longer hold.
    pub(crate) fn place(&self, visible: Visible<'_>) -> Option<Range<u64>> {
        let range = &self.found.as_ref()?.range;
        let end = visible.real_offset(self.offset_of(range.end));
        // A gap that ends where the match starts is no part of it.
        let start = visible.real_offset(self.offset_of(range.start) + 1) - 1;
        (self.revision == visible.revision()).then_some(start.min(end)..end)
    }

    pub(crate) fn scan(&mut self) {
        if std::mem::replace(&mut self.is_scanned, true) {
            return;
        }
        self.found = None;
        let worth_shrinking = if self.reaches.is_empty() { SMALL } else { TINY };
        match self.finder.find(&self.window, self.context) {
            // Short of the goal, more text could lengthen the match or complete an earlier one.
            Some((choice, range)) if self.end == self.goal || range.start < self.keep_from() => {
                let regex = self.finder.pattern.choices[choice].needle.regex();
                let regex = regex.filter(|regex| regex.captures_len() > 1);
                let groups = regex.and_then(|regex| regex.captures_at(&self.window, range.start));
                let groups = groups
                    .iter()
                    .flat_map(|all| all.iter().map(|it| Some(it?.range())));
                self.found = Some(WindowMatch {
                    choice,
                    groups: groups.collect(),
                    range,
                });
            }
            _ if self.window.len() >= worth_shrinking => {
                let keep = self.keep_from();
                self.shrink(keep);
            }
            _ => {}
        }
    }

    /// Past the history, matches that are longer than this are given up.
    fn longest(&self) -> usize {
        (self.history / 2).max(MAX_STEP as u64) as usize
    }

    /// More text cannot change whether, or how, a match starts before this index of the window.
    fn decided_until(&mut self) -> usize {
        if self.reaches.is_empty() {
            self.reaches = self.finder.pattern.needles().map(MatchReach::of).collect();
        }
        let decided = self.reaches.iter().map(|it| it.decided_until(&self.window));
        decided.min().unwrap_or(0)
    }

    /// Where the window must start.
    fn keep_from(&mut self) -> usize {
        let decided = self.decided_until();
        let longest = self.longest();
        if self.end - self.from > self.history
            && self.window.len() - decided > longest + longest / 4
        {
            return floor_boundary(&self.window, self.window.len() - longest);
        }
        decided
    }

    fn shrink(&mut self, keep: usize) {
        if keep > self.context {
            let cut = floor_boundary(&self.window, keep - 1);
            self.window.drain(..cut);
            self.context = keep - cut;
        }
    }

    /// The match that `has_found` announced, unless the search's offsets no longer hold.
    pub(crate) fn finish(&mut self, visible: Visible<'_>, secrets: Secrets) -> Option<Match> {
        if self.revision != visible.revision() {
            return None;
        }
        let WindowMatch {
            choice,
            range,
            groups,
        } = self.found.take().expect("it has found one");
        let start = self.offset_of(range.start);
        let end = self.offset_of(range.end);
        let kept = end - self.from <= self.history && self.from >= visible.start();
        let choice = &self.finder.pattern.choices[choice];
        let within = |group: Range<usize>| group.start - range.start..group.end - range.start;
        let regex = choice.needle.regex().filter(|_| !groups.is_empty());
        Some(Match {
            text: self.window[range.clone()].to_owned(),
            before: if kept {
                Ok(visible.copy(self.from, start))
            } else {
                Err(Unknown::Dropped(self.history))
            },
            index: choice.index,
            regex: regex.cloned(),
            groups: groups.into_iter().map(|group| group.map(within)).collect(),
            secrets,
        })
    }
}
