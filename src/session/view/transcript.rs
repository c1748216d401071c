//! The output as a person sees it: all of it, or the answer to one line.

use super::base::View;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::report::Aim;
use crate::screen::Screen;
use crate::session::call::{ask, redraw};

impl View {
    /// What a person would scroll back through: the main screen with all the rows that have left its
    /// top, as one tall [`Screen`]. Repaints are resolved, and erased rows are gone.
    ///
    /// Through [`since`](Self::since) it starts at the cursor's place at the mark, with the cells
    /// before that blank, or at the top of a screen that was cleared later.
    ///
    /// It starts again when the child clears the scrollback, as `clear` does. It never has the alternate
    /// screen, and after a resize every line is wrapped to the present width.
    ///
    /// ```no_run
    /// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
    /// app.wait_success();
    /// insta::assert_snapshot!(app.transcript().styled());
    /// ```
    ///
    /// Each call draws the output again, so a session that makes none pays nothing for it. It fails
    /// with [`HistoryDropped`](crate::ErrorKind::HistoryDropped) if it needs output that is gone, and
    /// with [`Invalid`](crate::ErrorKind::Invalid) past 60,000 rows or 8 million cells.
    #[must_use]
    #[track_caller]
    pub fn transcript(&self) -> Screen {
        self.or_panic(self.try_transcript())
    }

    /// Like [`transcript`](Self::transcript), but returns the failure.
    #[track_caller]
    pub fn try_transcript(&self) -> Result<Screen> {
        self.quiet_call("draw the transcript", Aim::ACTION)
            .look(redraw::transcript)
    }

    /// [Enters](Self::enter) the line, waits until `prompt` matches just before the cursor, and returns
    /// all that a person sees between the input and that match.
    ///
    /// ```no_run
    /// # let python = expectty::Session::spawn(expectty::Spec::new("python3")).unwrap();
    /// python.expect(">>> ");
    /// assert_eq!(python.ask("6 * 7", ">>> "), "42\n");
    /// ```
    ///
    /// Give the whole prompt, with its last space: what the pattern leaves out of its start is part of
    /// the answer. Wrapped rows are joined, repaints are resolved, and an unfinished last line is
    /// included. The read position stays where `enter` leaves it. The limits of
    /// [`transcript`](Self::transcript) apply to the answer.
    ///
    /// The answer may hold the prompt's text too, so a match counts once the child waits for input.
    /// Outside lockstep it also counts once a [look](crate::guide::turns) would go on, or with
    /// `lockstep(false)` after half a second, unless the line was typed ahead of a command that was still
    /// running. That command's output is no part of the answer.
    ///
    /// Rows that leave a scrolling region are kept. A multiplexer such as tmux skips output that has already
    /// scrolled away, so on the alternate screen an answer that pushes its line out of sight fails with
    /// [`Invalid`](crate::ErrorKind::Invalid). Have the command write a long answer to a file.
    #[track_caller]
    pub fn ask(&self, line: impl AsRef<str>, prompt: impl Into<Pattern>) -> String {
        self.or_panic(self.try_ask(line, prompt))
    }

    /// Like [`ask`](Self::ask), but returns the failure.
    #[track_caller]
    pub fn try_ask(&self, line: impl AsRef<str>, prompt: impl Into<Pattern>) -> Result<String> {
        let line = line.as_ref();
        let prompt = self.checked(prompt)?;
        self.call("ask", Aim::typing(line.as_bytes()))
            .run(|call| ask::ask(call, line, &prompt))
    }
}
