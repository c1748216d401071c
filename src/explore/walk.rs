//! Chooses the steps. There is no I/O here, and only the narrowest size depends on the system.

use std::ops::{Bound, RangeBounds};

use crate::error::{Error, Result};
use crate::session::Action;
use crate::spec::{MAX_SIDE, MIN_COLS};
use crate::term::Mouse;

/// The steps that a test allows.
pub(super) struct Choices {
    /// The keys and the texts.
    pub(super) typing: Vec<Action>,
    pub(super) sizes: Option<(Sides, Sides)>,
    pub(super) clicks: bool,
    /// The fewest columns that the system's terminal takes.
    narrowest: u16,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            typing: Vec::new(),
            sizes: None,
            clicks: false,
            narrowest: MIN_COLS,
        }
    }
}

/// A range of columns or rows, with both its ends. They are signed, since `..0` ends at -1.
#[derive(Clone, Copy)]
pub(super) struct Sides {
    least: i32,
    most: i32,
}

impl Sides {
    pub(super) fn of(range: &impl RangeBounds<u16>) -> Self {
        let end = |bound: Bound<&u16>, inwards: i32, open: u16| match bound {
            Bound::Included(&side) => side.into(),
            Bound::Excluded(&side) => i32::from(side) + inwards,
            Bound::Unbounded => open.into(),
        };
        Self {
            least: end(range.start_bound(), 1, 1),
            most: end(range.end_bound(), -1, MAX_SIDE),
        }
    }

    fn nearest(self, side: u16) -> u16 {
        i32::from(side).clamp(self.least, self.most) as u16
    }

    fn validate(self, name: &str) -> Result<()> {
        let Self { least, most } = self;
        if 1 <= least && least <= most && most <= MAX_SIDE.into() {
            Ok(())
        } else {
            Err(Error::invalid(format!(
                "Explorer::resizes has the {name} {least}..={most}, but a range must have a size in \
                 it, and lie within 1..={MAX_SIDE}"
            )))
        }
    }
}

impl Choices {
    pub(super) fn validate(&self) -> Result<()> {
        if self.typing.contains(&Action::TypeKeys(String::new())) {
            return Err(Error::invalid(
                "Explorer::texts has an empty text, which would type nothing",
            ));
        }
        match self.sizes {
            Some((cols, rows)) => {
                cols.validate("columns").and(rows.validate("rows"))?;
                if cols.most < self.narrowest.into() {
                    return Err(Error::invalid(format!(
                        "Explorer::resizes allows only one column, but a terminal on this system needs {}",
                        self.narrowest
                    )));
                }
                Ok(())
            }
            None if self.has_only_clicks() && !self.clicks => Err(Error::invalid(
                "the explorer has no steps to choose from: give it keys, texts, resizes or clicks",
            )),
            None => Ok(()),
        }
    }

    /// The size that may be chosen and is nearest to this one.
    pub(super) fn nearest_size(&self, size: (u16, u16)) -> (u16, u16) {
        self.sizes.map_or(size, |(cols, rows)| {
            (
                cols.nearest(size.0).max(self.narrowest),
                rows.nearest(size.1),
            )
        })
    }

    pub(super) fn has_only_clicks(&self) -> bool {
        self.typing.is_empty() && self.sizes.is_none()
    }
}

/// An endless sequence of steps. What the child does has no effect on the random numbers.
pub(super) struct Walk<'a> {
    choices: &'a Choices,
    state: u64,
}

impl<'a> Walk<'a> {
    pub(super) fn new(choices: &'a Choices, seed: u64) -> Self {
        Self {
            choices,
            state: seed,
        }
    }

    /// `size` is the terminal's, for a click.
    pub(super) fn step(&mut self, size: (u16, u16)) -> Action {
        let Choices {
            typing,
            sizes,
            clicks,
            narrowest,
        } = self.choices;
        // A resize and a click each count as one key, or as a quarter of many.
        let keys = typing.len() as u64;
        let share = |is_on| u64::from(is_on) * (keys / 4).max(1);
        let resizes = share(sizes.is_some());
        let choice = self.below(keys + resizes + share(*clicks));
        match sizes {
            _ if choice < keys => typing[choice as usize].clone(),
            Some((cols, rows)) if choice < keys + resizes => {
                // The range itself stays as it is, so that a seed's other steps are the same on every system.
                Action::Resize(self.side(*cols).max(*narrowest), self.side(*rows))
            }
            _ => Action::Mouse(Mouse::Left, (self.cell(size.0), self.cell(size.1))),
        }
    }

    /// Leans to small sizes, since layouts break there most often.
    fn side(&mut self, Sides { least, most }: Sides) -> u16 {
        let count = (most - least + 1) as u64;
        let lean = self.below(8);
        let any = self.below(u64::MAX);
        let offset = match lean {
            0 | 1 => 0,
            2 => any % count.min(4),
            3 => any % count.min(16),
            4 => count - 1,
            _ => any % count,
        };
        least as u16 + offset as u16
    }

    fn cell(&mut self, side: u16) -> u16 {
        let lean = self.below(8);
        let any = self.below(side.into());
        match lean {
            0 => 0,
            1 => side - 1,
            _ => any as u16,
        }
    }

    /// SplitMix64. A test that names a seed depends on every number of it.
    fn below(&mut self, limit: u64) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |it: u64, shift: u32, factor: u64| (it ^ (it >> shift)).wrapping_mul(factor);
        let mixed = mix(self.state, 30, 0xbf58_476d_1ce4_e5b9);
        mix(mix(mixed, 27, 0x94d0_49bb_1331_11eb), 31, 1) % limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn a_seed_gives_the_same_steps_everywhere() {
        let choices = Choices {
            typing: vec![Action::Press(Key::Up), Action::TypeKeys("é".into())],
            sizes: Some((Sides::of(&(1..=120)), Sides::of(&(2..41)))),
            clicks: true,
            narrowest: 1,
        };
        assert_eq!(
            Walk::new(&choices, 0).below(u64::MAX),
            0xe220_a839_7b1d_cdaf
        );
        let mut walk = Walk::new(&choices, 7);
        let steps = [(); 8].map(|()| walk.step((80, 24)).to_string());
        let expected = "app.click(66, 10); app.type_keys(\"é\"); app.resize(66, 2); \
            app.press(Key::Up); app.resize(1, 2); app.click(40, 5); app.type_keys(\"é\"); \
            app.click(0, 15);";
        assert_eq!(steps.join(" "), expected);
    }

    #[test]
    fn a_system_that_refuses_one_column_gets_two_and_all_else_the_same() {
        let choices = |most, narrowest| Choices {
            sizes: Some((Sides::of(&(1..=most)), Sides::of(&(1..=40)))),
            narrowest,
            ..Choices::default()
        };
        let steps = |choices: &Choices| {
            let mut walk = Walk::new(choices, 0);
            String::from_iter((0..200).map(|_| walk.step((80, 24)).to_string()))
        };
        let anywhere = steps(&choices(120, 1));
        assert!(anywhere.contains("resize(1,"));
        assert_eq!(
            steps(&choices(120, 2)),
            anywhere.replace("resize(1,", "resize(2,")
        );
        assert_eq!(choices(120, 2).nearest_size((1, 1)), (2, 1));
        assert!(choices(1, 1).validate().is_ok());
        assert!(choices(1, 2).validate().is_err());
    }

    #[test]
    fn sizes_lean_to_the_ends_and_reach_all_between() {
        let choices = Choices::default();
        let mut walk = Walk::new(&choices, 0);
        let mut counts = [0; 60];
        for _ in 0..4000 {
            counts[usize::from(walk.side(Sides::of(&(10..50))))] += 1;
        }
        for (side, &count) in counts.iter().enumerate() {
            assert_eq!(count > 0, (10..50).contains(&side), "{side}");
        }
        assert!(counts[10] > 1000 && counts[49] > 400, "{counts:?}");
    }
}
