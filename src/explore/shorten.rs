//! Looks for fewer and plainer steps that bring the same fault. There is no I/O here.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter;
use std::ops::Range;

use crate::pty::Deadline;
use crate::session::Action;

pub(super) struct OutOfTime;

/// Owns the best steps so far.
pub(super) struct Shortener<F> {
    best: Vec<Action>,
    /// The size that resizes move towards.
    usual_size: (u16, u16),
    limit: Deadline,
    /// Takes steps on a new child. If the fault comes back, it gives those that were taken until then.
    attempt: F,
    /// The hashes of the lists that did not bring the fault back.
    passed: HashSet<u64>,
}

impl<F: FnMut(&[Action]) -> Option<Vec<Action>>> Shortener<F> {
    pub(super) fn new(
        steps: Vec<Action>,
        usual_size: (u16, u16),
        limit: Deadline,
        attempt: F,
    ) -> Self {
        Self {
            best: steps,
            usual_size,
            limit,
            attempt,
            passed: HashSet::new(),
        }
    }

    pub(super) fn into_best(self) -> Vec<Action> {
        self.best
    }

    /// Goes on until nothing helps. It gives `false` early for a fault that does not come back.
    pub(super) fn shorten(&mut self) -> Result<bool, OutOfTime> {
        if !self.keep_the_end()? {
            return Ok(false);
        }
        loop {
            let before = self.best.clone();
            let mut length = self.best.len() / 2;
            while length > 0 {
                self.drop_ranges(length, length)?;
                length /= 2;
            }
            self.move_sizes()?;
            // These take a try for each pair of steps, so they come only once the cheaper ways stop helping.
            if self.best == before {
                (1..before.len()).try_for_each(|length| self.drop_ranges(length, 1))?;
            }
            if self.best == before && !self.drop_a_pair()? && !self.join_a_pair()? {
                return Ok(true);
            }
        }
    }

    /// Most faults need only the last few steps. The last try has all of them, and so tells whether the
    /// fault repeats.
    fn keep_the_end(&mut self) -> Result<bool, OutOfTime> {
        let all = self.best.len();
        let lengths = iter::successors(Some(1), |length| Some(2 * length));
        for length in lengths.take_while(|&length| length < all).chain([all]) {
            if self.fails(self.without(0..all - length))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops each range of this length that is not needed, of those that start a `stride` apart.
    fn drop_ranges(&mut self, length: usize, stride: usize) -> Result<(), OutOfTime> {
        let mut start = 0;
        while start + length <= self.best.len() {
            if !self.fails(self.without(start..start + length))? {
                start += stride;
            }
        }
        Ok(())
    }

    /// Two steps may undo each other from afar, as two presses of Tab do around another key.
    fn drop_a_pair(&mut self) -> Result<bool, OutOfTime> {
        for second in 2..self.best.len() {
            for first in 0..second - 1 {
                let mut steps = self.without(second..second + 1);
                steps.remove(first);
                if self.fails(steps)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// One of the other steps may do the work of two, as a wide character does that of two letters.
    fn join_a_pair(&mut self) -> Result<bool, OutOfTime> {
        for second in 1..self.best.len() {
            for other in 0..self.best.len() {
                let mut steps = self.without(second..second + 1);
                steps[second - 1] = self.best[other].clone();
                if self.fails(steps)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn move_sizes(&mut self) -> Result<(), OutOfTime> {
        for index in 0..self.best.len() {
            self.move_side(index, self.usual_size.0, |size| &mut size.0)?;
            self.move_side(index, self.usual_size.1, |size| &mut size.1)?;
        }
        Ok(())
    }

    /// Tries `usual` for one side of a resize, and then halves the gap between what fails and what passes.
    fn move_side(
        &mut self,
        index: usize,
        usual: u16,
        side: fn(&mut (u16, u16)) -> &mut u16,
    ) -> Result<(), OutOfTime> {
        let mut passing = None;
        let length = self.best.len();
        while let Some(&Action::Resize(cols, rows)) = self.best.get(index) {
            let mut size = (cols, rows);
            let failing = *side(&mut size);
            let next = passing.map_or(usual, |passing: u16| (passing + failing) / 2);
            if next == failing || Some(next) == passing || self.best.len() != length {
                break;
            }
            *side(&mut size) = next;
            let mut steps = self.best.clone();
            steps[index] = Action::Resize(size.0, size.1);
            if !self.fails(steps)? {
                passing = Some(next);
            }
        }
        Ok(())
    }

    fn without(&self, range: Range<usize>) -> Vec<Action> {
        [&self.best[..range.start], &self.best[range.end..]].concat()
    }

    /// Tells whether the fault comes back, and if so keeps the steps.
    fn fails(&mut self, steps: Vec<Action>) -> Result<bool, OutOfTime> {
        let mut hasher = DefaultHasher::new();
        (steps.iter()).for_each(|step| step.to_string().hash(&mut hasher));
        if self.limit.has_passed() {
            return Err(OutOfTime);
        } else if self.passed.contains(&hasher.finish()) {
            return Ok(false);
        }
        let Some(taken) = (self.attempt)(&steps) else {
            self.passed.insert(hasher.finish());
            return Ok(false);
        };
        self.best = taken;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Key;

    fn keys(text: &str) -> Vec<Action> {
        text.chars().map(|c| Action::Press(Key::Char(c))).collect()
    }

    /// Gives the best steps, and how many tries they took.
    fn shortened(steps: Vec<Action>, fails: impl Fn(&[Action]) -> bool) -> (Vec<Action>, usize) {
        let mut tries = 0;
        let mut shortener = Shortener::new(steps, (80, 24), Deadline::NEVER, |steps| {
            tries += 1;
            fails(steps).then(|| steps.to_vec())
        });
        assert!(shortener.shorten().is_ok());
        (shortener.into_best(), tries)
    }

    #[test]
    fn it_drops_a_run_of_any_length_at_any_place() {
        let whole = keys("abcdefghijk");
        for start in 0..8 {
            let short = [&whole[..start], &whole[start + 3..]].concat();
            let fails = |steps: &[Action]| steps == whole || steps == short;
            assert_eq!(shortened(whole.clone(), fails).0, short);
        }
    }

    #[test]
    fn it_drops_two_steps_that_undo_each_other_from_afar() {
        let fails = |steps: &[Action]| steps == keys("tatb") || steps == keys("ab");
        assert_eq!(shortened(keys("tatb"), fails).0, keys("ab"));
    }

    #[test]
    fn it_puts_one_step_in_the_place_of_two() {
        let fails = |steps: &[Action]| steps == keys("taaw") || steps == keys("tww");
        assert_eq!(shortened(keys("taaw"), fails).0, keys("tww"));
    }

    #[test]
    fn it_moves_each_side_as_near_to_the_start_as_still_fails() {
        let steps = vec![Action::Resize(50, 3), Action::Resize(1, 900)];
        let fails = |steps: &[Action]| matches!(steps.last(), Some(Action::Resize(..=6, 31..)));
        assert_eq!(shortened(steps, fails).0, [Action::Resize(6, 31)]);
    }

    #[test]
    fn a_fault_that_never_comes_back_costs_few_tries() {
        let steps = keys(&"abc".repeat(300));
        assert_eq!(shortened(steps.clone(), |_| false), (steps, 11));
    }

    #[test]
    fn it_stops_at_its_limit() {
        let limit = Deadline::after(Duration::ZERO);
        let mut shortener = Shortener::new(keys("abc"), (80, 24), limit, |_| unreachable!());
        assert!(shortener.shorten().is_err());
    }
}
