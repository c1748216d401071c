//! Keeps the screens that pass over a grid, with their equal rows shared.

use std::collections::HashSet;
use std::mem;
use std::ops::Range;

use super::Screen;
use super::row::Row;
use super::surface::TooLong;
use crate::secrets::Secrets;
use crate::term::{Place, Terminal};

/// The most memory that the frames of one call take.
pub(crate) const MAX_FRAME_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct FrameRecorder {
    frames: Vec<Screen>,
    secrets: Secrets,
    kept: Kept,
    progress: FrameProgress,
    /// The last two contents of each row. A row that is erased and drawn again has the older one.
    recent: Vec<[Row; 2]>,
    /// The addresses of the rows that `bytes` includes.
    counted: HashSet<usize>,
    bytes: usize,
}

/// Which frames are kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kept {
    All,
    /// All but those within a repaint, which lie between an erasure and the drawing that follows it.
    Finished,
}

#[derive(Clone, Copy)]
enum FrameProgress {
    /// The screen has not changed since the recording began, so it does not count as a frame.
    Old,
    /// No cell was drawn or erased since the last frame.
    Fresh,
    /// The last cell that was drawn or erased.
    Reached(Place),
    /// Cells were erased since the last frame, and none drawn. Only [`Kept::Finished`] tells that apart.
    Erased,
}

impl FrameRecorder {
    pub(super) fn new(secrets: Secrets, kept: Kept) -> Self {
        Self {
            frames: Vec::new(),
            secrets,
            kept,
            progress: match kept {
                Kept::All => FrameProgress::Old,
                Kept::Finished => FrameProgress::Fresh,
            },
            recent: Vec::new(),
            counted: HashSet::new(),
            bytes: 0,
        }
    }

    /// Whether the frame that is being drawn has come as far as this cell.
    pub(super) fn has_reached(&self, place: Place) -> bool {
        matches!(self.progress, FrameProgress::Reached(last) if place <= last)
    }

    pub(super) fn note_drawn(&mut self, last: Place) {
        self.progress = FrameProgress::Reached(last);
    }

    /// The cells up to this one are about to be erased or moved.
    pub(super) fn note_erased(&mut self, last: Place) {
        match (self.kept, self.progress) {
            (Kept::All, _) => self.note_drawn(last),
            // An erasure ahead of the drawing is a part of it, and may be drawn over in the same frame.
            (Kept::Finished, FrameProgress::Reached(_)) => {}
            (Kept::Finished, _) => self.progress = FrameProgress::Erased,
        }
    }

    /// A synchronized update has closed, so even a screen that was only erased is finished.
    pub(super) fn close_update(&mut self) {
        if let FrameProgress::Erased = self.progress {
            self.progress = FrameProgress::Fresh;
        }
    }

    /// Says that the screen is a new one, although no cell was drawn.
    pub(super) fn begin(&mut self) {
        if let FrameProgress::Old = self.progress {
            self.progress = FrameProgress::Fresh;
        }
    }

    /// The last cell that was drawn moves up with its row, so a log that scrolls is one frame.
    pub(super) fn note_scroll(&mut self, region: Range<usize>, count: usize) {
        self.begin();
        let FrameProgress::Reached(last) = &mut self.progress else {
            return;
        };
        if (region.start + count..region.end).contains(&last.row) {
            last.row -= count;
        } else if region.contains(&last.row) {
            *last = Place::new(region.start, 0);
        }
    }

    /// Ends a frame. To save memory, a row that equals a recent one is replaced by a share of that one.
    pub(super) fn record(&mut self, terminal: &Terminal, rows: &mut [Row]) {
        if matches!(self.progress, FrameProgress::Old | FrameProgress::Erased)
            || self.check().is_err()
        {
            return;
        }
        self.progress = FrameProgress::Fresh;
        self.recent.resize(rows.len(), Default::default());
        for (row, [newer, older]) in rows.iter_mut().zip(&mut self.recent) {
            if row.is_shared_with(newer) {
                continue;
            }
            if !row.is_identical(newer) {
                if !row.is_identical(older) {
                    row.shrink();
                    if self.counted.insert(row.address()) {
                        self.bytes += row.bytes();
                    }
                    *older = row.clone();
                }
                mem::swap(newer, older);
            }
            *row = newer.clone();
        }
        let frame = Screen::of(terminal, rows.to_vec(), self.secrets.clone());
        if self.frames.pop_if(|last| *last == frame).is_none() {
            self.bytes += size_of::<Screen>() + size_of_val(rows);
        }
        self.frames.push(frame);
    }

    pub(super) fn check(&self) -> Result<(), TooLong> {
        if self.bytes > MAX_FRAME_BYTES {
            return Err(TooLong::Frames);
        }
        Ok(())
    }

    /// Gives up the frames so far, which then no longer count towards the limit.
    pub(super) fn take_frames(&mut self) -> Vec<Screen> {
        self.counted.clear();
        self.bytes = 0;
        mem::take(&mut self.frames)
    }
}
