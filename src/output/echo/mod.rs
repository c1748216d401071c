//! Tells the echo of a typed line from the answer to it.
//!
//! **The input stands in one place.** What the child prints beneath it is answer, whatever it says.
//! What it prints over it, or after erasing it, is echo if it spells the input and has no words of its
//! own, and the input then stands there.
//!
//! **A line that was not read at once has no place yet**, so its next appearance is in doubt, unless an
//! editor has plainly drawn it.
//!
//! | Rule | What keeps it |
//! | --- | --- |
//! | The echo cannot match | `input` finds all that was typed, `spelling` knows it in any dress, and `follow` tells how far the text is judged |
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
pub(crate) use input::{Input, Showing, Sight};
pub(super) use judge::Trust;
