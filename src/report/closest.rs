//! Finds the text that is most like what a test wanted.

use unicode_width::UnicodeWidthChar;

/// The longest wanted text, in characters. The work grows with it.
const MAX_LENGTH: usize = 80;

/// Text that differs a little from what was wanted.
pub(super) struct NearMiss<'a> {
    pub(super) edits: usize,
    pub(super) text: &'a str,
}

/// A character with the marks that follow it, such as accents.
#[derive(Clone, Copy)]
struct Letter<'a> {
    text: &'a str,
    /// The character, in lower case.
    base: char,
    has_marks: bool,
}

fn letters(mut rest: &str) -> impl Iterator<Item = Letter<'_>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let after = &rest[first.len_utf8()..];
        let tail = after.trim_start_matches(|c: char| c.width() == Some(0));
        let text = &rest[..rest.len() - tail.len()];
        rest = tail;
        Some(Letter {
            text,
            base: first.to_lowercase().next().unwrap_or(first),
            has_marks: tail.len() < after.len(),
        })
    })
}

impl Letter<'_> {
    /// Whether one could be the other with its marks built in, as `é` is to `e` and U+0301. Only
    /// Unicode's tables could tell for certain, and a hint is not worth compiling those.
    fn may_compose(self, other: Self) -> bool {
        let plain = if self.has_marks { other } else { self };
        self.has_marks != other.has_marks && !plain.base.is_ascii() && plain.base.is_alphabetic()
    }

    fn code_points(self) -> String {
        let points = self.text.chars().take(8);
        let points: Vec<_> = points.map(|c| format!("U+{:04X}", c as u32)).collect();
        points.join(" ")
    }
}

impl NearMiss<'_> {
    /// Gives the code points of the first difference, if the text looks as if it has `wanted`.
    pub(super) fn spelling(&self, wanted: &str) -> Option<String> {
        let wanted = Vec::from_iter(letters(wanted));
        let found = Vec::from_iter(letters(self.text));
        let look_alike = |(a, b): (&Letter<'_>, &Letter<'_>)| {
            a.text == b.text
                || a.may_compose(*b)
                || (a.base == b.base && (a.has_marks || b.has_marks))
                || [a, b].iter().all(|it| it.base.is_whitespace())
        };
        let mut places = found.windows(wanted.len());
        let found = places.find(|found| wanted.iter().zip(*found).all(look_alike))?;
        let (wanted, found) = wanted.iter().zip(found).find(|(a, b)| a.text != b.text)?;
        let wanted = wanted.code_points();
        let found = found.code_points();
        Some(format!("{found} where the pattern has {wanted}"))
    }
}

/// The part of `text` that the fewest edits turn into `wanted`, if a third of it or less differs.
pub(super) fn closest<'a>(wanted: &str, text: &'a str, whole_line: bool) -> Option<NearMiss<'a>> {
    let wanted_letters = Vec::from_iter(letters(wanted));
    let length = wanted_letters.len();
    if !(1..=MAX_LENGTH).contains(&length) {
        return None;
    }
    let Alignment {
        edits,
        start,
        mut end,
    } = align(&wanted_letters, text);
    if edits > length / 3 {
        return None;
    }
    // The match is widened to the wanted length, and then to whole words.
    let missing = length.saturating_sub(letters(&text[start..end]).count());
    let more = text[end..].chars().take(missing).take_while(|&c| c != '\n');
    end += more.map(char::len_utf8).sum::<usize>();
    let is_edge = |c: char| c == '\n' || (!whole_line && c.is_whitespace());
    let start = if text[start..].starts_with(is_edge) {
        start
    } else {
        text[..start].trim_end_matches(|c| !is_edge(c)).len()
    };
    if !text[..end].ends_with(is_edge) {
        end += text[end..].find(is_edge).unwrap_or(text.len() - end);
        end += usize::from(wanted.ends_with(' ') && text[end..].starts_with(' '));
    }
    let text = &text[start..end];
    (text != wanted).then_some(NearMiss { edits, text })
}

/// A part of the text, and how many edits turn it into the wanted letters or a prefix of them.
#[derive(Clone, Copy)]
struct Alignment {
    edits: usize,
    start: usize,
    end: usize,
}

/// Finds the last of the parts with the least edit distance, by Sellers' algorithm.
fn align(wanted: &[Letter<'_>], text: &str) -> Alignment {
    let empty = |edits, at| Alignment {
        edits,
        start: at,
        end: at,
    };
    // For each prefix of `wanted`, the best part that ends at the current letter.
    let mut column = Vec::from_iter((1..=wanted.len()).map(|edits| empty(edits, 0)));
    let mut best = empty(usize::MAX, 0);
    let mut end = 0;
    for shown in letters(text) {
        let mut diagonal = empty(0, end);
        end += shown.text.len();
        let mut above = empty(0, end);
        for (left, &letter) in column.iter_mut().zip(wanted) {
            let mut next = diagonal;
            next.edits += usize::from(letter.base != shown.base && !letter.may_compose(shown));
            if above.edits + 1 < next.edits {
                next = above;
                next.edits += 1;
            }
            if left.edits + 1 < next.edits {
                next = *left;
                next.edits += 1;
            }
            diagonal = *left;
            above = next;
            *left = next;
        }
        if above.edits <= best.edits {
            best = Alignment { end, ..above };
        }
    }
    best
}
