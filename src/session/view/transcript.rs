//! The output as a person would scroll back through it.

use super::base::View;
use crate::error::Result;
use crate::report::Aim;
use crate::screen::Screen;
use crate::session::call::transcript;

impl View {
    /// What a person would scroll back through: the main screen with all the rows that have left its
    /// top, as one tall [`Screen`]. Repaints are resolved, and erased rows are gone.
    ///
    /// Through [`since`](Self::since) it starts at the cursor's place at the mark, with the cells
    /// before that blank.
    ///
    /// ```no_run
    /// # let app = expectty::Session::spawn(expectty::Spec::new("app")).unwrap();
    /// app.wait_exit();
    /// insta::assert_snapshot!(app.transcript().styled());
    /// ```
    ///
    /// Each call draws the output again, so a session that makes none pays nothing for it. It fails
    /// with [`HistoryDropped`](crate::ErrorKind::HistoryDropped) if it needs output that is gone, and
    /// with [`Invalid`](crate::ErrorKind::Invalid) past 60,000 rows or 8 million cells.
    #[track_caller]
    pub fn transcript(&self) -> Screen {
        self.or_panic(self.try_transcript())
    }

    /// Like [`transcript`](Self::transcript), but returns the failure.
    #[track_caller]
    pub fn try_transcript(&self) -> Result<Screen> {
        self.quiet_call("draw the transcript", Aim::ACTION)
            .look(transcript::now)
    }
}
