//! Tells the echo of a typed line from the answer to it.
//!
//! The *input* is the prompt with what has been typed at it, and a *drawing* is one appearance of it on the screen.
//!
//! **The input stands in one place.** What the child prints beneath that place is answer, whatever it says.
//! What it prints over the input, or after erasing it, is echo if it spells the input and has no words of its
//! own. The input then stands there.
//!
//! **A line that was not read at once has no place yet**, so its next appearance is in doubt, unless an
//! editor has plainly drawn it.
//!
//! | Rule | What keeps it |
//! | --- | --- |
//! | The echo cannot match | `input` finds all that was typed, `spelling` knows it however it is wrapped or framed, and `follow` tells how far the text is judged |
//! | No answer is passed over | `judge` and `ahead` take text for echo only in their named cases |
//! | No correct program fails | Nothing here fails or waits, and what is kept back is judged once the child is asleep |
//! | Doubt is refused | A wait that `Trust::Doubtful` text alone would have ended fails |

mod ahead;
mod drawing;
mod follow;
mod input;
mod judge;
mod spelling;
#[cfg(test)]
mod tests;

pub(crate) use follow::{Echo, Progress};
pub(crate) use input::{InputLayout, Showing, Sight};
pub(super) use judge::Trust;
