//! Tells what the child is doing, from its threads, its unread input and its unread output together.

use super::feed::{Feed, News};
use super::keyboard::Keyboard;
use crate::cause::Cause;
use crate::pty::{Activity, Backend, Doing};

/// The child at one moment.
pub(crate) struct Observation {
    pub(crate) activity: Activity,
    /// Where the output stood.
    pub(crate) news: News,
    /// No thread was at work, and all that they wrote is taken in.
    pub(crate) is_asleep: bool,
    /// It has read all that was typed, and every reply.
    pub(crate) has_read_all: bool,
}

impl Observation {
    pub(super) fn take(backend: &Backend, keyboard: &Keyboard, feed: &Feed) -> Result<Self, Cause> {
        // The order matters. Output that was read before `news` has had its replies queued, the check
        // of the input makes the kernel deliver them, and whoever that wakes shows in the scans.
        let news = feed.news();
        let has_read_all = !keyboard.has_unsent_replies() && !backend.has_unread_input();
        let (activity, is_asleep) = scan_twice(
            || backend.activity(),
            || Ok(feed.is_current()? && !feed.has_changed_since(&news)),
        )?;
        Ok(Self {
            activity,
            news,
            is_asleep,
            has_read_all,
        })
    }

    /// Whether it is waiting for the next input, with nothing left over from the last.
    pub(crate) fn is_listening(&self) -> bool {
        self.is_asleep && self.has_read_all && self.activity.doing == Doing::WaitingForInput
    }

    /// Whether it would be listening for all that the system shows, which is not enough to tell.
    pub(crate) fn may_be_listening(&self) -> bool {
        self.is_asleep && self.has_read_all && self.activity.doing == Doing::Unknown
    }

    /// Whether nothing shows that it is not listening.
    pub(crate) fn seems_to_listen(&self) -> bool {
        self.is_listening() || self.may_be_listening()
    }
}

/// Gives the last scan, and whether the tree is asleep. Threads hand work to each other in the middle of
/// a scan, so it takes two to see them all asleep.
fn scan_twice(
    mut scan: impl FnMut() -> Activity,
    is_silent: impl FnOnce() -> Result<bool, Cause>,
) -> Result<(Activity, bool), Cause> {
    let first = scan();
    if first.doing == Doing::Working || !is_silent()? {
        return Ok((first, false));
    }
    let second = scan();
    let is_asleep = second.doing != Doing::Working && second.nothing_ran_since(&first);
    Ok((second, is_asleep))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_ran_between_two_scans_is_not_asleep() {
        let is_asleep = |runs: [u64; 2], is_silent| {
            let mut scans = runs.into_iter().map(Activity::waiting_after);
            let outcome = scan_twice(|| scans.next().unwrap(), || Ok(is_silent));
            matches!(outcome, Ok((_, true)))
        };
        assert!(is_asleep([7, 7], true));
        assert!(!is_asleep([7, 8], true));
        assert!(!is_asleep([7, 7], false));
    }
}
