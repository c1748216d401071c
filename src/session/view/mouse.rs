//! The mouse, and the window's focus.

use std::sync::Arc;

use super::base::View;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::report::Aim;
use crate::session::call::{screen, typing};
use crate::term::Mouse;
use crate::turn::InputKind;

impl View {
    /// Presses and releases the left button on a cell. It fails unless the child has turned mouse
    /// reporting on.
    #[track_caller]
    pub fn click(&self, col: u16, row: u16) {
        self.or_panic(self.try_click(col, row));
    }

    /// Like [`click`](Self::click), but returns the failure.
    #[track_caller]
    pub fn try_click(&self, col: u16, row: u16) -> Result<()> {
        self.call("click", Aim::Action(format!("at ({col}, {row})")))
            .run(|call| {
                typing::send_event(call, InputKind::Click, |it| {
                    it.mouse(Mouse::Left, (col, row))
                })
            })
    }

    /// Waits until the screen [contains](crate::Screen::contains) the pattern, and clicks the first
    /// cell of the match. It fails unless the child has turned mouse reporting on.
    #[track_caller]
    pub fn click_on(&self, pattern: impl Into<Pattern>) {
        self.or_panic(self.try_click_on(pattern));
    }

    /// Like [`click_on`](Self::click_on), but returns the failure.
    #[track_caller]
    pub fn try_click_on(&self, pattern: impl Into<Pattern>) -> Result<()> {
        let pattern = self.checked(pattern)?;
        self.call("click_on", Aim::OnScreen(Arc::clone(&pattern)))
            .run(|call| screen::click_on(call, &pattern))
    }

    /// Clicks any button on a cell, or moves there, as in `mouse(Mouse::Right.ctrl(), 3, 7)`. It
    /// fails unless the child has asked for such events.
    #[track_caller]
    pub fn mouse(&self, mouse: Mouse, col: u16, row: u16) {
        self.or_panic(self.try_mouse(mouse, col, row));
    }

    /// Like [`mouse`](Self::mouse), but returns the failure.
    #[track_caller]
    pub fn try_mouse(&self, mouse: Mouse, col: u16, row: u16) -> Result<()> {
        let aim = Aim::Action(format!("{} at ({col}, {row})", mouse.name()));
        self.call("mouse", aim).run(|call| {
            typing::send_event(call, InputKind::Click, |it| it.mouse(mouse, (col, row)))
        })
    }

    /// Presses the left button at one `(col, row)`, moves over each cell on the straight way to the
    /// other, and releases it there. It fails unless the child has asked for moves.
    #[track_caller]
    pub fn drag(&self, from: (u16, u16), to: (u16, u16)) {
        self.or_panic(self.try_drag(from, to));
    }

    /// Like [`drag`](Self::drag), but returns the failure.
    #[track_caller]
    pub fn try_drag(&self, from: (u16, u16), to: (u16, u16)) -> Result<()> {
        self.call("drag", Aim::Action(format!("from {from:?} to {to:?}")))
            .run(|call| typing::send_event(call, InputKind::Other, |it| it.drag(from, to)))
    }

    /// Turns the wheel over a cell: down by `lines` steps, or up if that is negative, at most
    /// 100,000. It fails unless the child has turned mouse reporting on.
    #[track_caller]
    pub fn scroll(&self, col: u16, row: u16, lines: i32) {
        self.or_panic(self.try_scroll(col, row, lines));
    }

    /// Like [`scroll`](Self::scroll), but returns the failure.
    #[track_caller]
    pub fn try_scroll(&self, col: u16, row: u16, lines: i32) -> Result<()> {
        self.call("scroll", Aim::Action(format!("{lines} at ({col}, {row})")))
            .run(|call| {
                typing::send_event(call, InputKind::Other, |it| it.scroll((col, row), lines))
            })
    }

    /// Tells the child that its window has gained the focus, or lost it. It fails unless the child
    /// has turned focus reports on.
    #[track_caller]
    pub fn focus(&self, gained: bool) {
        self.or_panic(self.try_focus(gained));
    }

    /// Like [`focus`](Self::focus), but returns the failure.
    #[track_caller]
    pub fn try_focus(&self, gained: bool) -> Result<()> {
        self.call(
            "focus",
            Aim::Action(if gained { "in" } else { "out" }.into()),
        )
        .run(|call| typing::send_event(call, InputKind::Other, |it| it.focus(gained)))
    }
}
