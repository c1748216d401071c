//! Keeps the test's own typing from counting as a match.

use std::ops::Range;
use std::sync::Arc;

use crate::cause::Cause;
use crate::output::{Finder, Form, Outputs, Stream, Typed, Weight};
use crate::pattern::Pattern;
use crate::session::call::base::Call;
use crate::turn::Setting;

/// The typing in a part of the reader's stream, as far as it bears on this reader.
pub(super) fn typed_in(call: &Call, outputs: &Outputs, part: &Range<u64>) -> Typed {
    let reader = call.reader();
    let is_text = reader.stream() == Stream::terminal(Form::Text);
    let echoes = &outputs[reader.stream().source].echoes;
    if is_text && reader.setting() != Setting::Free {
        echoes.typed_in(part)
    } else {
        Typed::default()
    }
}

/// What the match at this place is worth to `expect`.
pub(super) fn weigh(
    call: &Call,
    pattern: &Arc<Pattern>,
    place: &Range<u64>,
) -> Result<Weight, Cause> {
    let reader = call.reader();
    let copied = call.feed().with(|outputs| {
        let echoes = &outputs[reader.stream().source].echoes;
        // A reader that has entered a line minds its echo under every setting.
        let typed = match echoes.of(reader.id()) {
            Some(_) => echoes.typed_in(place),
            None => typed_in(call, outputs, place),
        };
        let tape = outputs.tape(reader.stream());
        let text = tape.between(place.start, place.end);
        let is_kept = text.len() as u64 == place.end - place.start;
        (is_kept && !typed.is_empty()).then(|| (typed, text.to_owned()))
    });
    let Some((typed, text)) = copied else {
        return Ok(Weight::Evidence);
    };
    let finder = Finder::new(Arc::clone(pattern));
    let start = place.start;
    call.bounded(pattern.could_be_slow(text.len()), move || {
        typed.weigh(&finder, &text, start)
    })
}
