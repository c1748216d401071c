//! Walks through the matches of several needles together, in order and without overlap.

use std::ops::Range;

use super::Needle;

/// A text to search. Several may be forms of one content, and share its points.
pub(crate) trait Haystack {
    type Point: Copy + Ord;

    fn text(&self) -> &str;

    fn point(&self, offset: usize) -> Self::Point;

    /// The first offset that is not before `point`, if there is one.
    fn offset(&self, point: Self::Point) -> Option<usize>;
}

impl Haystack for str {
    type Point = usize;

    fn text(&self) -> &str {
        self
    }

    fn point(&self, offset: usize) -> usize {
        offset
    }

    fn offset(&self, point: usize) -> Option<usize> {
        Some(point)
    }
}

/// Each item is the index of a search, and the bytes of its haystack that match. Of matches that
/// start together, the first search's is taken.
pub(crate) struct Matches<'a, H: Haystack + ?Sized> {
    searches: Vec<NeedleSearch<'a, H>>,
    last: Option<Range<H::Point>>,
}

struct NeedleSearch<'a, H: ?Sized> {
    needle: &'a Needle,
    haystack: &'a H,
    /// It is kept, or a rare needle would be sought anew for each match of a common one.
    next: Option<Range<usize>>,
}

impl<'a, H: Haystack + ?Sized> Matches<'a, H> {
    pub(crate) fn new(searches: impl Iterator<Item = (&'a Needle, &'a H)>, from: usize) -> Self {
        let searches = searches.map(|(needle, haystack)| NeedleSearch {
            needle,
            haystack,
            next: needle.find(haystack.text(), from),
        });
        Self {
            searches: searches.collect(),
            last: None,
        }
    }
}

impl<H: Haystack + ?Sized> NeedleSearch<'_, H> {
    /// Goes on to its first match that follows `last`, and tells where that starts.
    fn pass(&mut self, last: Option<&Range<H::Point>>) -> Option<H::Point> {
        loop {
            let text = self.haystack.text();
            let offset = self.next.as_ref()?.start;
            let start = self.haystack.point(offset);
            let Some(last) = last.filter(|last| start < last.end || start == last.start) else {
                return Some(start);
            };
            self.next = None;
            let after = offset + text[offset..].chars().next()?.len_utf8();
            self.next = self
                .needle
                .find(text, after.max(self.haystack.offset(last.end)?));
        }
    }
}

impl<H: Haystack + ?Sized> Iterator for Matches<'_, H> {
    type Item = (usize, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let searches = self.searches.iter_mut().enumerate();
        let starts = searches.filter_map(|(index, it)| Some((it.pass(self.last.as_ref())?, index)));
        let (start, index) = starts.min()?;
        let NeedleSearch { haystack, next, .. } = &self.searches[index];
        let bytes = next.clone()?;
        self.last = Some(start..haystack.point(bytes.end));
        Some((index, bytes))
    }
}
