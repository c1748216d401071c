//! What a reader leaves out: parts of the text for `expect`, and rows for `ask`.

use std::ops::Range;

use super::printed::Erasure;

/// The parts of the text that a reader leaves out.
#[derive(Debug)]
pub(crate) struct Gaps {
    /// Where Enter was pressed. The reader takes this for the start of a line.
    pub(super) origin: u64,
    /// In order, and apart.
    pub(super) gaps: Vec<Gap>,
    /// What follows this may yet turn out to be echo, so the reader does not see it yet.
    decided: u64,
    /// While later gaps may have to be taken back, the reader is held at this offset.
    held: u64,
    /// Goes up when a gap changes, which shifts the offsets after it.
    pub(super) revision: u64,
}

#[derive(Debug)]
pub(super) struct Gap {
    pub(super) range: Range<u64>,
    /// Where it falls in the visible text.
    pub(super) visible_at: u64,
}

impl Gaps {
    pub(super) const NONE: &Self = &Self {
        origin: u64::MAX,
        gaps: Vec::new(),
        decided: u64::MAX,
        held: u64::MAX,
        revision: 0,
    };

    /// `last` are the gaps of the line that the reader entered before, which these replace.
    pub(super) fn new(origin: u64, last: Option<&Self>) -> Self {
        Self {
            origin,
            gaps: Vec::new(),
            decided: origin,
            held: u64::MAX,
            revision: last.map_or(0, |last| last.revision) + 1,
        }
    }

    #[cfg(test)]
    pub(super) fn count(&self) -> usize {
        self.gaps.len()
    }

    pub(super) fn decided(&self) -> u64 {
        self.decided.min(self.held)
    }

    /// Whether any text from this offset on has been let through since Enter.
    pub(super) fn has_shown(&self, from: u64) -> bool {
        self.to_visible(self.decided) > self.to_visible(from.max(self.origin))
    }

    /// Keeps the reader from all that is decided from now on, or lets it go on.
    pub(super) fn hold(&mut self, is_held: bool) {
        self.held = if is_held { self.decided() } else { u64::MAX };
    }

    /// Lets the reader see what has not been left out before this offset.
    pub(super) fn decide_until(&mut self, offset: u64) {
        self.decided = self.decided.max(offset);
    }

    /// Leaves out as much of the range as is undecided.
    pub(super) fn add(&mut self, range: Range<u64>) {
        self.push(range.start.max(self.decided)..range.end);
        self.decide_until(range.end);
    }

    fn push(&mut self, range: Range<u64>) {
        match self.gaps.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.range.end == range.start => last.range.end = range.end,
            _ => {
                let visible_at = self.to_visible(range.start);
                self.gaps.push(Gap { range, visible_at });
            }
        }
    }

    /// Shows the reader a part of the text that was left out.
    pub(super) fn restore(&mut self, part: Range<u64>) {
        let first = self.gaps.partition_point(|gap| gap.range.end <= part.start);
        for Gap { range, .. } in self.gaps.split_off(first) {
            self.push(range.start..range.end.min(part.start));
            self.push(range.start.max(part.end)..range.end);
        }
        self.revision += 1;
    }

    /// Forgets what the history has dropped. The last such gap stays, since later offsets count from it.
    pub(super) fn cut_before(&mut self, offset: u64) {
        let count = self.gaps.partition_point(|gap| gap.range.end < offset);
        self.gaps.drain(..count.saturating_sub(1));
    }

    pub(super) fn to_visible(&self, real: u64) -> u64 {
        let earlier = &self.gaps[..self.gaps.partition_point(|gap| gap.range.start < real)];
        earlier.last().map_or(real, |gap| {
            gap.visible_at + real.saturating_sub(gap.range.end)
        })
    }

    /// The real offset, counted on from the first `count` gaps.
    pub(super) fn to_real(&self, visible: u64, count: usize) -> u64 {
        self.gaps[..count]
            .last()
            .map_or(visible, |gap| gap.range.end + (visible - gap.visible_at))
    }
}

/// The rows that are no part of an answer. They count those that have scrolled away.
#[derive(Clone)]
pub(crate) struct RowGaps {
    /// The answer begins on this row. It is 0 while the input has not been shown.
    pub(crate) end: usize,
    /// Where the input stands, if it has moved into the answer.
    pub(crate) moved: Range<usize>,
    /// The first row that the input had.
    home: usize,
    /// The top row when the child switched to its other screen. What it draws on that one does not count.
    left_at: Option<usize>,
}

impl RowGaps {
    pub(super) fn new(input: Range<usize>, is_shown: bool) -> Self {
        let end = if is_shown { input.end } else { 0 };
        Self {
            end,
            moved: 0..0,
            home: input.start,
            left_at: None,
        }
    }

    /// The input has been drawn on these rows.
    pub(super) fn stand(&mut self, rows: Range<usize>) {
        match self.left_at {
            None if rows.start <= self.home || rows.start < self.end => self.end = rows.end,
            None => self.moved = rows,
            Some(_) => {}
        }
    }

    /// The input has been erased or written over, from this row on.
    pub(super) fn erase(&mut self, row: usize, how: Erasure) {
        match (how, self.left_at) {
            (Erasure::Switched, None) => self.left_at = Some(row),
            (Erasure::Switched, Some(top)) => {
                // The count has taken in the rows that scrolled off the other screen.
                let shift = |old: usize| if old == 0 { 0 } else { old + (row - top) };
                self.moved = shift(self.moved.start)..shift(self.moved.end);
                self.end = shift(self.end);
                self.home += row - top;
                self.left_at = None;
            }
            (_, Some(_)) => {}
            (_, None) => {
                let row = if how == Erasure::Rows {
                    row.max(self.home)
                } else {
                    row
                };
                self.end = self.end.min(row);
                if self.moved.end > row {
                    self.moved = 0..0;
                }
            }
        }
    }
}
