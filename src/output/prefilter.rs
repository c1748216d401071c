//! Watches a growing text for anything that could be a match, without keeping the text.
//!
//! A regex such as `a.*b` may match across lines, since a `Regex` hides its options, so all the text
//! would have to be kept and searched again after each read. A prefilter reads each byte once, with the
//! pattern's widest reading, and the real search runs only when that matches.
//!
//! It builds its own table rather than use the regex crate's lazy DFA, which cannot tell where no match
//! is under way, and unoptimised takes several calls for each byte.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use regex_automata::nfa::thompson::{self, NFA, State, WhichCaptures};
use regex_automata::util::primitives::StateID;

use crate::pattern::{Needle, Pattern};

/// Past any of these a prefilter gives up, and takes all text for suspect.
const MAX_NFA_BYTES: usize = 1 << 20;
const MAX_ROWS: usize = 512;
const MAX_THREADS: usize = 64 << 10;

/// The row in which no match is under way.
const CLEAR: usize = 0;
const UNKNOWN: u16 = u16::MAX;

pub(super) struct Prefilter {
    /// `None` once it has given up.
    table: Option<Table>,
    row: usize,
}

/// What a prefilter made of some text.
pub(super) struct Verdict {
    /// The last offset, before anything suspect, that no match can span.
    pub(super) clear_at: Option<usize>,
    pub(super) is_suspect: bool,
}

/// A DFA, whose rows are filled in as the text needs them.
struct Table {
    nfa: NFA,
    /// Where a match that starts at the next byte is. It is left out of every row.
    fresh: Vec<StateID>,
    rows: Vec<Row>,
    known: HashMap<Arc<[StateID]>, u16>,
    threads: usize,
}

struct Row {
    /// How far the matches that are under way have got.
    threads: Arc<[StateID]>,
    is_match: bool,
    next: [u16; 256],
}

impl Prefilter {
    pub(super) fn new(pattern: &Pattern) -> Self {
        Self {
            table: Table::new(pattern),
            row: CLEAR,
        }
    }

    /// Starts again on a text that is known to hold no match.
    pub(super) fn restart(&mut self, text: &str) {
        self.row = CLEAR;
        let mut rest = text.as_bytes();
        while !rest.is_empty() && self.table.is_some() {
            rest = &rest[self.advance(rest, &mut None)..];
        }
    }

    pub(super) fn read(&mut self, text: &str) -> Verdict {
        // A match that ended the earlier text may have depended on what follows, as `\B` does.
        let mut clear_at = None;
        if !self.is_suspect() {
            self.advance(text.as_bytes(), &mut clear_at);
        }
        Verdict {
            clear_at,
            is_suspect: self.is_suspect(),
        }
    }

    fn is_suspect(&self) -> bool {
        (self.table.as_ref()).is_none_or(|table| table.rows[self.row].is_match)
    }

    /// Reads up to the end of the next match, and tells how many bytes that took.
    fn advance(&mut self, bytes: &[u8], clear_at: &mut Option<usize>) -> usize {
        let mut at = 0;
        let length = bytes.len();
        while let Some(table) = self.table.as_mut().filter(|_| at < length) {
            let rows = &table.rows[..];
            let mut row = self.row;
            while at < length {
                let next = rows[row].next[bytes[at] as usize];
                if next == UNKNOWN {
                    break;
                }
                (row, at) = (next as usize, at + 1);
                if row == CLEAR {
                    *clear_at = Some(at);
                } else if rows[row].is_match {
                    self.row = row;
                    return at;
                }
            }
            self.row = row;
            if at < length && table.fill_in(row, bytes[at]).is_none() {
                self.table = None;
            }
        }
        at
    }
}

impl Table {
    /// Gives `None` for a pattern that is too large, or that could match anywhere.
    fn new(pattern: &Pattern) -> Option<Self> {
        let readings: Option<Vec<_>> = pattern.needles().map(Needle::widest_reading).collect();
        let config = thompson::Config::new()
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(MAX_NFA_BYTES));
        let mut compiler = NFA::compiler();
        let nfa = compiler
            .configure(config)
            .build_many_from_hir(&readings?)
            .ok()?;
        let mut table = Self {
            fresh: closure(&nfa, vec![nfa.start_anchored()]),
            nfa,
            rows: Vec::new(),
            known: HashMap::new(),
            threads: 0,
        };
        table.row_of(Vec::new())?;
        (!has_match(&table.nfa, &table.fresh)).then_some(table)
    }

    fn fill_in(&mut self, row: usize, byte: u8) -> Option<()> {
        let threads = self.rows[row].threads.iter().chain(&self.fresh);
        let moved = threads.filter_map(|&thread| match self.nfa.state(thread) {
            State::ByteRange { trans } => trans.matches_byte(byte).then_some(trans.next),
            State::Sparse(ranges) => ranges.matches_byte(byte),
            State::Dense(ranges) => ranges.matches_byte(byte),
            _ => None,
        });
        let next = self.row_of(closure(&self.nfa, moved.collect()))?;
        // The NFA treats all the bytes of a class alike.
        let classes = self.nfa.byte_classes();
        let is_alike = |&other: &u8| classes.get(other) == classes.get(byte);
        let alike = (0..byte).rev().take_while(is_alike);
        for other in alike.chain((byte..=u8::MAX).take_while(is_alike)) {
            self.rows[row].next[usize::from(other)] = next;
        }
        Some(())
    }

    fn row_of(&mut self, threads: Vec<StateID>) -> Option<u16> {
        if let Some(&row) = self.known.get(&threads[..]) {
            return Some(row);
        }
        self.threads += threads.len();
        if self.rows.len() == MAX_ROWS || self.threads > MAX_THREADS {
            return None;
        }
        let row = self.rows.len() as u16;
        let threads = Arc::<[StateID]>::from(threads);
        self.known.insert(Arc::clone(&threads), row);
        self.rows.push(Row {
            is_match: has_match(&self.nfa, &threads),
            threads,
            next: [UNKNOWN; 256],
        });
        Some(row)
    }
}

fn has_match(nfa: &NFA, threads: &[StateID]) -> bool {
    (threads.iter()).any(|&thread| matches!(nfa.state(thread), State::Match { .. }))
}

/// The states, in order, that `pending` leads to without a byte. Every assertion is taken to hold.
fn closure(nfa: &NFA, mut pending: Vec<StateID>) -> Vec<StateID> {
    let mut seen = HashSet::new();
    let mut reached = Vec::new();
    while let Some(state) = pending.pop() {
        match nfa.state(state) {
            _ if !seen.insert(state) => {}
            State::Look { next, .. } | State::Capture { next, .. } => pending.push(*next),
            State::Union { alternates } => pending.extend(alternates),
            State::BinaryUnion { alt1, alt2 } => pending.extend([alt1, alt2]),
            State::Fail => {}
            _ => reached.push(state),
        }
    }
    reached.sort();
    reached
}
