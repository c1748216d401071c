//! Typing that watches the child between one key and the next.

use super::base::View;
use crate::error::Result;
use crate::report::Aim;
use crate::screen::Screen;
use crate::session::call::{press_until, typing};
use crate::term::Key;

impl View {
    /// Types each character once the child has taken the one before and listens again, under every
    /// setting of [`lockstep`](crate::Spec::lockstep). Enter is `\r`.
    ///
    /// [`send`](Self::send) arrives as one burst, which programs handle at once or take for a paste. One
    /// timeout covers the whole text. Where idleness is timed, each character adds the settle time to
    /// that.
    #[track_caller]
    pub fn type_keys(&self, text: impl AsRef<str>) {
        self.or_panic(self.try_type_keys(text));
    }

    /// Like [`type_keys`](Self::type_keys), but returns the failure.
    #[track_caller]
    pub fn try_type_keys(&self, text: impl AsRef<str>) -> Result<()> {
        let text = text.as_ref();
        self.call("type_keys", Aim::typing(text.as_bytes()))
            .run(|call| typing::type_keys(call, text))
    }

    /// Presses the key until the finished screen passes, and returns that screen. It does not press at
    /// all if the screen passes already. It waits until the child is [idle](Self::wait_idle) after each
    /// press, under every setting, and one timeout covers all of them.
    ///
    /// ```no_run
    /// # use expectty::{Key, Session, Spec};
    /// # let app = Session::spawn(Spec::new("app")).unwrap();
    /// app.press_until(Key::Down, |screen| screen.contains("> banana"));
    /// app.press(Key::Enter);
    /// ```
    ///
    /// Where idleness is exact, it fails with [`Idle`](crate::ErrorKind::Idle) once the screens have
    /// plainly come round again: after 200 presses with no new screen, or 3 s of them if a timer could
    /// still bring one, and at least twice as many as there were screens. Through
    /// [`within`](Self::within) it goes on to the timeout.
    #[track_caller]
    pub fn press_until(&self, key: Key, passes: impl FnMut(&Screen) -> bool) -> Screen {
        self.or_panic(self.try_press_until(key, passes))
    }

    /// Like [`press_until`](Self::press_until), but returns the failure.
    #[track_caller]
    pub fn try_press_until(&self, key: Key, passes: impl FnMut(&Screen) -> bool) -> Result<Screen> {
        self.call("press_until", Aim::Action(key.name()))
            .run(|call| press_until::press_until(call, key, passes))
    }
}
