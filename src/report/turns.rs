//! What a report says about taking turns: why the child was not idle, and what could not be seen.

use super::facts::Facts;
use super::words::{self, duration};
use crate::cause::{Cause, Delay, Hope, Obstacle};
use crate::pty::{Activity, Doubt, Waker};
use crate::screen::Change;
use crate::secrets::Secrets;

/// More areas than this are not listed.
const MAX_AREAS: usize = 8;

/// As in "but … within 10s".
pub(super) fn obstacle(obstacle: &Obstacle, child: &Activity, secrets: &Secrets) -> String {
    let doing = words::activity(child, secrets);
    match obstacle {
        Obstacle::Activity | Obstacle::Naps => {
            format!("the child was {doing}, and did not come to wait for input")
        }
        Obstacle::UnreadInput => format!("the child was {doing}, and did not read its input"),
        Obstacle::NotStarted => "the child showed no sign of having started".into(),
        Obstacle::Settling(time) => {
            format!("the settle time of {} did not pass", duration(*time))
        }
        Obstacle::Change(_) => "the screen did not stop changing".into(),
        Obstacle::Pipe(pipe) => format!("{} did not fall silent", words::stream(*pipe)),
    }
}

/// As in "idleness is timed, because …".
pub(super) fn doubt(doubt: Doubt) -> String {
    match doubt {
        Doubt::System => "this system does not show what a thread waits for".into(),
        Doubt::Chosen => "EXPECTTY_IDLE is timed".into(),
        Doubt::Hidden => "a process of the child's may not be inspected".into(),
        Doubt::UnknownWait => {
            "a thread's wait could be for anything, as one on an io_uring is".into()
        }
        Doubt::SecondTerminal => "the child passes the keys on to a second terminal".into(),
        Doubt::Server => {
            "the child may have passed the terminal to a server, over a Unix socket".into()
        }
        Doubt::Missing(fact) => format!("this system does not show {fact}"),
    }
}

fn hope(hope: Hope) -> String {
    match hope {
        Hope::Within => "a wait through within(…) never does".into(),
        Hope::OtherThread => {
            "an async wait, or one off the thread that started the session, never does".into()
        }
        Hope::Typing => "another call was typing".into(),
        Hope::Timed(reason) => format!("idleness is timed, since {}", doubt(reason)),
        Hope::NotListening => "the child was not waiting for input".into(),
        Hope::Timer(length) => format!("the child has a timer, of at most {}", duration(length)),
        Hope::TimerSignal => "a timer's signal could wake the child".into(),
        Hope::Waker(Waker::Work) => "the child kept waking".into(),
        Hope::Waker(Waker::PosixTimer) => "the child has a POSIX timer".into(),
        Hope::Waker(Waker::Socket) => "a socket could wake the child".into(),
        Hope::Waker(Waker::Descriptor) => {
            "the child waits on a descriptor that others can write to".into()
        }
        Hope::Waker(Waker::OtherWait) => {
            "the child waits on something that others could end".into()
        }
        Hope::Waker(Waker::Orphan) => {
            "a process that has left the child's tree could still print".into()
        }
        Hope::Waker(Waker::Missing(fact)) => doubt(Doubt::Missing(fact)),
    }
}

/// The report's lines that begin with `idleness`.
pub(super) fn notes(facts: &Facts<'_>) -> impl Iterator<Item = String> {
    let reason = facts.failure.and_then(|failure| failure.hope);
    let timed = facts
        .timed
        .filter(|_| !matches!(reason, Some(Hope::Timed(_))));
    let timed = timed.map(|reason| format!("timed, since {}", doubt(reason)));
    let late = reason.map(|reason| format!("the wait could not fail early: {}", hope(reason)));
    timed.into_iter().chain(late)
}

/// What to do about a child that was never idle.
pub(super) fn hint(facts: &Facts<'_>) -> Option<String> {
    let Cause::Timeout(Delay::NotIdle(obstacle, _)) = &facts.failure?.cause else {
        return None;
    };
    let look = "wait with expect_screen, or look through lockstep(false)";
    Some(match obstacle {
        Obstacle::Naps => {
            "the child naps, and may check for keys in between or be at work. Only an \
            input in lockstep tells which, so until then wait with expect_screen"
                .into()
        }
        Obstacle::Change(Change::Scrolling) => format!("rows keep scrolling away: {look}"),
        Obstacle::Change(Change::Title) => format!("the title keeps changing: {look}"),
        Obstacle::Change(Change::Cursor) => {
            "the cursor keeps moving or blinking: cover its cell with Spec::ignore_area".into()
        }
        Obstacle::Change(Change::Cells(rows)) => match &Change::areas(rows)[..] {
            areas if areas.len() > MAX_AREAS => {
                format!("cells keep changing all over the screen: {look}")
            }
            areas => {
                let cells = areas
                    .iter()
                    .map(|(cols, rows)| format!("columns {cols:?} of rows {rows:?}"));
                let calls = areas
                    .iter()
                    .map(|(cols, rows)| format!(".ignore_area({cols:?}, {rows:?})"));
                format!(
                    "the cells that keep changing are in {}, counted from 0: add {} to the Spec",
                    cells.collect::<Vec<_>>().join(" and "),
                    calls.collect::<String>()
                )
            }
        },
        _ => return None,
    })
}
