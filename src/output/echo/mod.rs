//! Tells the echo of an entered line from the answer to it.
//!
//! **The input stands in one place.** What the child prints beneath it is answer, whatever it says.
//! What it prints over it, or after erasing it, is echo if it spells the input and has no words of its
//! own, and the input then stands there. A line that is typed ahead has no place yet, so one drawing of
//! it is still due.
//!
//! | Rule | What keeps it |
//! | --- | --- |
//! | The echo cannot match | `input` finds all that was typed, `spelling` knows it in any dress, and `follow` keeps text from the reader until it is judged |
//! | No answer is passed over | `judge` takes text for echo only in its named cases |
//! | No correct program fails | Nothing here fails or waits, and what is kept back is judged once the child is asleep |
//! | Doubt is refused | `Trust::Doubtful` text is left out too, and a search that it would have changed fails. A `quote` stays in sight only for a pattern that needs the words before it |

mod follow;
mod input;
mod judge;
mod spelling;
#[cfg(test)]
mod tests;

pub(crate) use follow::Echo;
pub(crate) use input::{Input, Showing, Sight};
