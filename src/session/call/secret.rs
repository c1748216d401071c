//! `send_secret`: types a password once the terminal would not show it, and fails if it is shown anyway.

use super::base::Call;
use super::line::sight;
use super::{child, enter, turn, typing};
use crate::cause::{Cause, Delay};
use crate::output::{Form, Progress, Showing, Sight};
use crate::pty::Source;
use crate::secrets::Secrets;
use crate::turn::{InputKind, Purpose, Stage};

/// So many characters of either end of a secret give it away, since a narrow field shows only a part.
const REVEALING: usize = 12;

pub(crate) fn send_secret(call: &Call, secret: &str) -> Result<(), Cause> {
    let feed = call.feed();
    await_echo_off(call)?;
    let (mut keyboard, watch) = typing::prepare(call, b"\r", InputKind::Other)?;
    call.catch_up()?;
    // A secret that cannot be typed must not be masked in the reports of other tests.
    feed.news().end_of(Source::Terminal).map_or(Ok(()), Err)?;
    let before = sight(call)?;
    let start = feed.with_terminal(|it| it.ends());
    let line_mode = (call.backend().discipline()).is_some_and(|now| now.line_mode);
    Secrets::add_to_process(secret);
    typing::write(call, &mut keyboard, secret.as_bytes(), InputKind::Other)?;
    let is_shown = || {
        let now = sight(call)?;
        let text =
            feed.with_terminal(|output| output.tape(Form::Text).since(start.text).to_owned());
        Ok::<_, Cause>(is_revealed(secret, &before, &text, &now))
    };
    let progress = || {
        Ok(if is_shown()? {
            Progress::Whole
        } else {
            Progress::None
        })
    };
    let showing = enter::await_showing(call, line_mode, start, progress)?;
    if watch.stage() >= Stage::Unseen && showing != Showing::Kernel {
        turn::wait(call, Purpose::Enter)?;
    }
    if is_shown()? {
        return Err(Cause::SecretShown);
    }
    let pressed = enter::press_enter(call, &mut keyboard, secret);
    // If the child prints it later, that is no echo.
    keyboard.lines().note_followed();
    pressed
}

fn await_echo_off(call: &Call) -> Result<(), Cause> {
    let backend = call.backend();
    call.require_terminal()?;
    // Echo that is off now may be left from the last prompt.
    turn::wait(call, Purpose::Input)?;
    if cfg!(windows) {
        // ConPTY does not show whether echo is on.
        let quiet = child::quiet(call, call.limits().quiet);
        quiet.map_err(|cause| cause.or_delay(Delay::Quiet))
    } else {
        let is_off = || backend.discipline().is_some_and(|now| !now.echo);
        turn::poll(call, is_off).map_err(|cause| cause.or_delay(Delay::EchoOff))
    }
}

/// Whether the later screen has gained the secret, or the text between the two has it. The prompt may have
/// the same word, and may be drawn again for each key.
fn is_revealed(secret: &str, before: &Sight, text: &str, now: &Sight) -> bool {
    // Frames and blanks come between the rows of a long one.
    let is_kept = |c: char| c.is_alphanumeric() || (c.is_ascii_punctuation() && c != '|');
    let kept = |text: &str| text.replace(|c| !is_kept(c), "");
    let rows = now.scrolled..now.scrolled + usize::from(now.screen.size().1);
    let shown = |sight: &Sight| kept(&String::from_iter(rows.clone().map(|row| sight.row(row))));
    let earlier = shown(before);
    let later = shown(now);
    let secret = Vec::from_iter(kept(secret).chars());
    let ends = [
        secret.chunks(REVEALING).next(),
        secret.rchunks(REVEALING).next(),
    ];
    ends.into_iter()
        .flatten()
        .map(String::from_iter)
        .any(|end| {
            let count = earlier.matches(&end).count();
            later.matches(&end).count() > count || (count == 0 && kept(text).contains(&end))
        })
}
