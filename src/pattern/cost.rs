//! Tells beforehand whether a search could take long enough to overrun a deadline.

/// The most work that something can take, counted in bytes searched for a literal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost(usize);

impl Cost {
    /// Unoptimised, this much takes some tens of milliseconds at worst.
    const SMALL: usize = 256 << 10;

    pub(crate) fn of_bytes(bytes: usize) -> Self {
        Self(bytes)
    }

    /// To compile a regex and search with it.
    pub(crate) fn of_new_regex(source: &str, bytes: usize) -> Self {
        Self(bytes.saturating_add(1024)).times(Self::regex_weight(source))
    }

    /// How many times slower than a literal a regex can be. The least weight is such that a text which
    /// is worth analysing the regex for is never a small cost, since the analysis can be slow too.
    pub(super) fn regex_weight(source: &str) -> usize {
        expanded_length(source).saturating_mul(8).max(128)
    }

    pub(crate) fn times(self, factor: usize) -> Self {
        Self(self.0.saturating_mul(factor))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub(crate) fn is_small(self) -> bool {
        self.0 < Self::SMALL
    }
}

/// At least the length of a regex with its counted repetitions written out, which is how many ways it
/// can be under way at once. Parsing it would take longer than most searches do.
fn expanded_length(source: &str) -> usize {
    let mut length = source.len();
    let mut factor = 1_usize;
    let mut pieces = source.split('{');
    let mut before = pieces.next().unwrap_or_default();
    for piece in pieces {
        let bounds = piece.split('}').next().unwrap_or_default().split(',');
        let times = bounds.filter_map(|it| it.trim().parse().ok()).max();
        let times: usize = times.unwrap_or(1).max(1);
        // A comment could stand between a group and its count.
        if before.trim_end().ends_with([')', '}', '?', '*', '+']) || before.contains('#') {
            factor = factor.saturating_mul(times);
        } else {
            length = length.saturating_add(times);
        }
        before = piece;
    }
    length.saturating_mul(factor)
}

#[cfg(test)]
mod tests {
    use crate::pattern::{Pattern, any, line, re};

    #[test]
    fn the_common_exchange_is_a_small_cost_and_a_slow_search_is_not() {
        for (pattern, bytes, is_small) in [
            (Pattern::from("name? "), 64 << 10, true),
            (line("done"), 120 * 40, true),
            (re(r"(\d+) passed in \d{1,3} ms\n"), 500, true),
            (re(r"\b\w+\b"), 2048, false),
            (re(r"(?:(?:a?){30}){30}b"), 10, false),
            (re("(?x)(a?b?) # note\n{ 1, 900 }"), 10, false),
            (any(vec!["word"; 1000]), 1000, false),
            (line("a\n".repeat(1000)), 4000, false),
        ] {
            assert_eq!(pattern.cost(bytes).is_small(), is_small, "{pattern:?}");
        }
    }
}
