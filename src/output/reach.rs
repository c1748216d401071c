//! Tells how far back an unfinished match can start, so that a search need not begin again.
//!
//! For each byte it works out the most times that one match can contain it. A match that is still
//! open at the end of the text cannot start before the point where a count is exceeded: for `.*`,
//! the last newline.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::pattern::{Needle, floor_boundary};

const UNLIMITED: u32 = u32::MAX;
type Counts = [u32; 256];

pub(super) struct MatchReach {
    counts: Counts,
    longest: usize,
}

impl MatchReach {
    pub(super) fn of(needle: &Needle) -> Self {
        let hir = needle.widest_reading();
        let longest = hir.as_ref().and_then(|hir| hir.properties().maximum_len());
        Self {
            counts: hir.as_ref().map_or([UNLIMITED; 256], counts),
            longest: longest.unwrap_or(usize::MAX),
        }
    }

    /// More text cannot change whether, or how, a match starts before this offset.
    pub(super) fn decided_until(&self, text: &str) -> usize {
        let earliest = text.len().saturating_sub(self.longest);
        let mut left = self.counts;
        let mut rest = &text.as_bytes()[earliest..];
        if left == [UNLIMITED; 256] {
            rest = &[];
        }
        while let [head @ .., last] = rest {
            if left[*last as usize] == 0 {
                break;
            }
            left[*last as usize] -= 1;
            rest = head;
        }
        floor_boundary(text, earliest + rest.len())
    }
}

fn counts(hir: &Hir) -> Counts {
    let combine = |parts: &[Hir], join: fn(u32, u32) -> u32| {
        let mut all = [0; 256];
        for part in parts.iter().map(counts) {
            (0..256).for_each(|byte| all[byte] = join(all[byte], part[byte]));
        }
        all
    };
    let mut one = [0; 256];
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => literal
            .0
            .iter()
            .for_each(|&byte| one[usize::from(byte)] += 1),
        HirKind::Class(Class::Bytes(class)) => {
            class
                .iter()
                .for_each(|range| one[range.start().into()..=range.end().into()].fill(1));
        }
        HirKind::Class(Class::Unicode(class)) => {
            for range in class.iter().take_while(|range| range.start().is_ascii()) {
                one[range.start() as usize..=(range.end() as usize).min(0x7f)].fill(1);
            }
            if !class.is_ascii() {
                one[0x80..].fill(3);
            }
        }
        HirKind::Capture(group) => return counts(&group.sub),
        HirKind::Repetition(repeat) => {
            let times = repeat.max.unwrap_or(UNLIMITED);
            return counts(&repeat.sub).map(|count| count.saturating_mul(times));
        }
        HirKind::Concat(parts) => return combine(parts, u32::saturating_add),
        HirKind::Alternation(parts) => return combine(parts, u32::max),
    }
    one
}
