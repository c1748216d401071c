//! The modifier keys, as the bits that keyboard sequences give them.

use std::fmt;

pub(super) const SHIFT: u8 = 1;
pub(super) const ALT: u8 = 2;
pub(super) const CTRL: u8 = 4;

/// Writes the calls that add these modifiers, such as `.ctrl().shift()`.
pub(super) fn write_calls(f: &mut fmt::Formatter<'_>, modifiers: u8) -> fmt::Result {
    let held = [(CTRL, ".ctrl()"), (ALT, ".alt()"), (SHIFT, ".shift()")].into_iter();
    held.filter(|(bit, _)| modifiers & bit != 0)
        .try_for_each(|(_, call)| f.write_str(call))
}
