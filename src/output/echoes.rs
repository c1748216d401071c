//! The session's echo: where the text shows what the test has typed, and the lines that are still followed.

use std::mem;
use std::ops::Range;
use std::sync::{Arc, Weak};

use super::echo::{Echo, InputLayout, Showing, Trust};
use super::gaps::Gaps;
use super::text::TextView;
use super::typed::{Ranges, Typed};

/// Behind a slow connection, several lines can be typed before the first is shown. This many are still followed.
const MAX_UNSHOWN: usize = 8;

/// Names a reader. What it leaves out is kept for as long as a clone of this lives.
#[derive(Clone, Default)]
pub(crate) struct ReaderId(Arc<()>);

#[derive(Default)]
pub(crate) struct Echoes {
    /// The latest is last. Each has the reader that entered it, which leaves out its prompt too.
    lines: Vec<(Weak<()>, Echo)>,
    echo: Ranges,
    doubts: Ranges,
}

impl Echoes {
    fn index(&self, reader: &ReaderId) -> Option<usize> {
        let wanted = Arc::as_ptr(&reader.0);
        self.lines.iter().position(|(id, _)| id.as_ptr() == wanted)
    }

    /// The echo of the last line that this reader has entered.
    pub(crate) fn of(&self, reader: &ReaderId) -> Option<&Echo> {
        Some(&self.lines[self.index(reader)?].1)
    }

    pub(crate) fn gaps(&self, reader: &ReaderId) -> Option<&Gaps> {
        self.of(reader).map(|echo| &echo.gaps)
    }

    pub(crate) fn latest(&mut self) -> Option<&mut Echo> {
        Some(&mut self.lines.last_mut()?.1)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Echo> {
        self.lines.iter().map(|(_, echo)| echo)
    }

    pub(crate) fn echo_in(&self, part: &Range<u64>) -> &[Range<u64>] {
        self.echo.touching(part)
    }

    pub(crate) fn has_doubt_in(&self, part: &Range<u64>) -> bool {
        let mut doubts = self.doubts.touching(part).iter();
        doubts.any(|doubt| !self.echo.covers(doubt))
    }

    pub(crate) fn typed_in(&self, part: &Range<u64>) -> Typed {
        let undecided = self.all().filter(|echo| echo.gaps.decided() < part.end);
        Typed {
            echo: self.echo.copy(part),
            doubts: self.doubts.copy(part),
            awaited: undecided.flat_map(Echo::awaited).collect(),
        }
    }

    /// Begins to follow a line that is about to be typed.
    pub(super) fn begin(&mut self, input: InputLayout, view: &mut TextView) {
        self.restart_log(view, false);
        let echo = Echo::new(input, self.all().last(), view);
        let mut later = self.lines.len();
        self.lines.retain(|(reader, echo)| {
            later -= 1;
            reader.strong_count() > 0 || (later < MAX_UNSHOWN && echo.is_unshown())
        });
        self.lines.push((Weak::new(), echo));
    }

    /// The reader is about to press Enter on that line, and leaves its echo out from here on.
    pub(super) fn enter(&mut self, reader: &ReaderId, showing: Showing, view: &mut TextView) {
        if !matches!(showing, Showing::Unread | Showing::Late) || view.log.is_none() {
            let is_line_open = !matches!(view.text.context(view.text.end()), "" | "\n");
            self.restart_log(view, is_line_open);
        }
        let gaps = Gaps::new(view.text.end(), self.gaps(reader));
        if let Some(index) = self.index(reader) {
            self.lines.remove(index);
        }
        if let Some((owner, echo)) = self.lines.last_mut() {
            *owner = Arc::downgrade(&reader.0);
            echo.enter(showing, gaps, view);
        }
    }

    /// Judges what is kept back, and logs what is printed from here on as a new line.
    fn restart_log(&mut self, view: &mut TextView, is_carried_over: bool) {
        self.tell(view, Echo::decide);
        let log = view.log.get_or_insert_default();
        log.restart(view.text.end(), is_carried_over);
        self.follow_events(view);
    }

    /// Takes in what has been printed since the last call.
    pub(super) fn follow(&mut self, view: &mut TextView) {
        self.follow_events(view);
        if !self.all().any(Echo::is_watching) {
            view.log = None;
        }
    }

    fn follow_events(&mut self, view: &mut TextView) {
        if let Some(events) = view.log.as_mut().map(|log| mem::take(&mut log.events)) {
            self.tell(view, |echo, view| echo.follow(view, &events));
        }
    }

    /// Tells each line that is followed something, and keeps what it finds.
    pub(super) fn tell(&mut self, view: &TextView, tell: impl Fn(&mut Echo, &TextView)) {
        for (_, echo) in self.lines.iter_mut().filter(|it| it.1.is_watching()) {
            tell(echo, view);
            for (range, trust) in echo.take_found() {
                match trust {
                    Trust::Doubtful => self.doubts.add(range),
                    Trust::Sure | Trust::IfAskedAgain => self.echo.add(range),
                }
            }
        }
    }

    /// Forgets what the history has dropped.
    pub(super) fn cut_before(&mut self, offset: u64) {
        self.echo.cut_before(offset);
        self.doubts.cut_before(offset);
        for (_, echo) in &mut self.lines {
            echo.gaps.cut_before(offset);
        }
    }
}
