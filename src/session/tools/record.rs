//! Follows what the person does during `record_test`, and what the screen shows at each key.

use super::script::{self, Action, Decoded, Echoing, Moment, UserEvent};
use crate::cause::Cause;
use crate::screen::Screen;
use crate::secrets::Secrets;
use crate::session::call::{Call, turn, typing};
use crate::session::engine::Engine;
use crate::turn::Purpose;

#[derive(Default)]
pub(crate) struct TestRecorder {
    events: Vec<UserEvent>,
    /// Input whose end has not come yet.
    unfinished: Vec<u8>,
    /// The screen at the last pause in the typing, if the child was listening then.
    paused_at: Option<Screen>,
    end: Option<Moment>,
}

impl TestRecorder {
    /// Passes the person's input on, one action at a time. An empty input stands for a pause in their typing.
    pub(super) fn pass_on(&mut self, call: impl Fn() -> Call, input: &[u8]) -> Result<(), Cause> {
        let mut all = std::mem::take(&mut self.unfinished);
        all.extend(input);
        if all.is_empty() {
            return self.pause(&call());
        }
        let mut rest = &all[..];
        while !rest.is_empty() {
            let (action, length) = match script::decode(rest) {
                Decoded::Action(action, length) => (Some(action), length),
                Decoded::Other(length) => (None, length),
                Decoded::Unfinished if input.is_empty() => {
                    (Some(Action::Send(rest.to_vec())), rest.len())
                }
                Decoded::Unfinished | Decoded::UnfinishedPaste => break,
            };
            let event = action.map(|it| self.event(&call(), it)).transpose()?;
            // As on any terminal, keys that the child cannot take are lost.
            if typing::pass_on(&call(), &rest[..length]).is_ok() {
                self.events.extend(event);
            }
            rest = &rest[length..];
        }
        self.unfinished = rest.to_vec();
        Ok(())
    }

    pub(super) fn resize(
        &mut self,
        call: &Call,
        (cols, rows): (u16, u16),
        resize: impl FnOnce() -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let event = self.event(call, Action::Resize(cols, rows))?;
        self.events.extend(resize().ok().map(|()| event));
        Ok(())
    }

    /// Is called when the person has left, and before the session's size is put back.
    pub(super) fn finish(&mut self, call: &Call) -> Result<(), Cause> {
        let_finish(call);
        self.end = Some(moment(call)?);
        Ok(())
    }

    /// The test's source. What it leaves out is a secret of the session from here on.
    pub(super) fn into_test(self, engine: &Engine) -> String {
        let Engine { feed, journal, .. } = engine;
        let Some(end) = self.end else {
            return String::new();
        };
        let test = script::write_test(self.events, &end, feed.status(), &journal.secrets());
        for secret in &test.secrets {
            journal.add_secret(secret);
            Secrets::add_to_process(secret);
        }
        test.source
    }

    fn event(&mut self, call: &Call, action: Action) -> Result<UserEvent, Cause> {
        let is_text = |action: &Action| matches!(action, Action::TypeKeys(_) | Action::Paste(_));
        match self.events.last() {
            Some(last) if last.answer.is_some() => {}
            // The screens on both sides of a text tell whether it is a secret, however fast it came.
            Some(last) if is_text(&last.action) == is_text(&action) => {
                turn::wait(call, Purpose::RecordedKey).ok();
            }
            _ => let_finish(call),
        }
        self.paused_at = None;
        Ok(UserEvent {
            action,
            before: moment(call)?,
            answer: None,
        })
    }

    /// Takes a screen that is the same at two pauses in a row for the answer to the last action.
    fn pause(&mut self, call: &Call) -> Result<(), Cause> {
        let Some(last) = self.events.last_mut().filter(|it| it.answer.is_none()) else {
            return Ok(());
        };
        let screen = if turn::glance(call)?.seems_to_listen() {
            Some(moment(call)?.screen)
        } else {
            None
        };
        last.answer = screen.clone().filter(|_| screen == self.paused_at);
        self.paused_at = screen;
        Ok(())
    }
}

/// Gives the child a moment to become idle.
pub(super) fn let_finish(call: &Call) {
    let _ = turn::wait(call, Purpose::RecordedScreen);
}

fn moment(call: &Call) -> Result<Moment, Cause> {
    call.catch_up()?;
    let frame = call.painter().frame(call.last_moment())?;
    let line_mode = call.backend().discipline().filter(|it| it.line_mode);
    Ok(Moment {
        screen: frame.screen,
        scrolled: frame.scrolled,
        echoing: match line_mode.map(|it| it.echo) {
            Some(true) => Echoing::Terminal,
            Some(false) => Echoing::Nobody,
            None => Echoing::Child,
        },
    })
}
