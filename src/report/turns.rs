//! What a report says about taking turns: why the child was not idle, and what could not be seen.

use super::steps::Aim;
use super::words::{self, duration};
use crate::pty::{Doing, Doubt, Waker};
use crate::screen::Change;
use crate::secrets::Secrets;
use crate::turn::{Reason, Setting};

/// More areas than this are not listed.
const MAX_AREAS: usize = 8;

/// As in "but … within 10s", or in "the wait could not fail early: …".
pub(super) fn reason(reason: &Reason, secrets: &Secrets) -> String {
    match reason {
        Reason::NotListening {
            doing,
            descendant,
            has_read_all,
        } => {
            let doing = words::activity(*doing, descendant.as_deref(), secrets);
            let undone = if *has_read_all {
                "come to wait for input"
            } else {
                "read its input"
            };
            format!("the child was {doing}, and did not {undone}")
        }
        Reason::NotStarted => "the child showed no sign of having started".into(),
        Reason::Settling(time) => format!("the settle time of {} did not pass", duration(*time)),
        Reason::NoAnswer => "the child, which has a timer or a socket, showed no answer".into(),
        Reason::Change(_) => "the screen did not stop changing".into(),
        Reason::OpenUpdate => "the child's synchronized update did not end".into(),
        Reason::Pipe(pipe) => format!("{} did not fall silent", words::stream(*pipe)),
        Reason::Within => "a wait through within(…) never does".into(),
        Reason::OtherThread => {
            "an async wait, or one off the thread that started the session, never does".into()
        }
        Reason::Typing => "another call was typing".into(),
        Reason::Timed(reason) => format!("idleness is timed, since {}", doubt(*reason)),
        Reason::Timer(length) => format!("the child has a timer, of at most {}", duration(*length)),
        Reason::TimerSignal => "a timer's signal could wake the child".into(),
        Reason::Waker(Waker::Work) => "the child kept waking".into(),
        Reason::Waker(Waker::PosixTimer) => "the child has a POSIX timer".into(),
        Reason::Waker(Waker::HiddenTimers) => {
            doubt(Doubt::Missing("POSIX timers (/proc/PID/timers)"))
        }
        Reason::Waker(Waker::FileChange) => "a change to a file could wake the child".into(),
        Reason::Waker(Waker::Socket | Waker::Connection) => "a socket could wake the child".into(),
        Reason::Waker(Waker::Outside(awaited)) => format!("the child waits for {awaited}"),
        Reason::Waker(Waker::Orphan) => {
            "a process that has left the child's tree could still print".into()
        }
        Reason::Waker(Waker::Missing(fact)) => doubt(Doubt::Missing(fact)),
    }
}

/// As in "idleness is timed, since …".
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

/// What to do about a call that timed out because the child was not idle for this reason.
pub(super) fn hint(reason: &Reason, aim: &Aim, setting: Setting) -> Option<String> {
    let is_look = match aim {
        Aim::Action(argument) => argument.is_empty(),
        aim => matches!(aim, Aim::Screen | Aim::Presence(_) | Aim::Count(_)),
    };
    let look = "wait with expect_screen, or look through lockstep(false)";
    Some(match reason {
        Reason::NotListening {
            doing: Doing::Napping(_),
            has_read_all: true,
            ..
        } => "the child sleeps again and again, which looks the same whether it checks for keys in \
            between or works. Use expect_screen until you have pressed the first key"
            .into(),
        Reason::NotListening {
            doing: Doing::Held, ..
        } => "Ctrl-S has stopped the child's output: press Key::Ctrl('q') to let it go on".into(),
        Reason::Settling(_) => "make the timeout longer than twice Spec::settle_time".into(),
        Reason::Pipe(_) => "wait for the text with expect, or look through lockstep(false)".into(),
        Reason::Change(Change::Scrolling) => format!("rows keep scrolling away: {look}"),
        Reason::Change(Change::Title) => format!("the title keeps changing: {look}"),
        Reason::Change(Change::Cursor) => {
            "the cursor keeps moving or blinking: cover its cell with Spec::ignore_area".into()
        }
        Reason::Change(Change::Cells(rows)) => match &Change::areas(rows)[..] {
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
        Reason::NotListening { .. } if setting == Setting::Default && is_look => {
            "a look waits until the child has answered the last input. If it never comes back for more, \
            first expect something that it prints, or look through lockstep(false)"
                .into()
        }
        _ => return None,
    })
}

/// What to check after a wait that timed out while this could still have woken the child.
pub(super) fn hint_for_waker(reason: &Reason) -> Option<&'static str> {
    match reason {
        Reason::Waker(Waker::Socket) => Some(
            "if the text is to come from a server, check that it answers. A mock on the test's own \
             thread runs only during expect_async",
        ),
        Reason::Waker(Waker::Outside(_)) => Some(
            "if the child is stuck there, check the process that should end that wait. It may be \
             this test, or another that runs beside it",
        ),
        _ => None,
    }
}
