//! The features of xterm that the screen lacks. A report names those that the child has used.

use super::sequence::Sequence;

const COLUMNS: &str = "an operation on columns";
const PROTECTION: &str = "protected cells";
const RESIZING: &str = "a change of the window's size";
const CHARSET: &str = "a rare character set";

/// Each feature that the child has asked for, with what followed the escape when it first did.
#[derive(Clone, Default)]
pub(crate) struct Unsupported(Vec<(&'static str, String)>);

impl Unsupported {
    /// Each feature with its sequence, as in `VT52 mode (\e[?2l)`.
    pub(crate) fn names(&self) -> Vec<String> {
        let name = |(feature, sequence): &(&str, String)| format!("{feature} (\\e{sequence})");
        self.0.iter().map(name).collect()
    }

    fn note(&mut self, feature: &'static str, sequence: impl FnOnce() -> String) {
        if self.0.iter().all(|(noted, _)| *noted != feature) {
            self.0.push((feature, sequence()));
        }
    }

    /// Takes a control sequence that the terminal has not applied.
    pub(super) fn sequence(&mut self, sequence: &Sequence<'_>) {
        let feature = match (sequence.intermediates, sequence.action, sequence.values[0]) {
            // DECCARA, DECRARA, DECCRA, DECFRA, DECERA and DECSERA.
            (b"$", 'r' | 't' | 'v' | 'x' | 'z' | '{', _) => "an operation on a rectangle",
            // DECIC and DECDC, and SL and SR.
            (b"'", '}' | '~', _) | (b" ", '@' | 'A', _) => COLUMNS,
            // DECSCA.
            (b"\"", 'q', 1) => PROTECTION,
            // MC, unless it turns the printer off.
            ([] | b"?", 'i', number) if number != 4 => "the printer",
            // DECSCPP and DECSNLS.
            (b"$" | b"*", '|', _) => RESIZING,
            // XTPUSHSGR.
            (b"#", '{' | 'p', _) => "a stack of styles",
            _ => return,
        };
        self.note(feature, || sequence.to_string());
    }

    /// Takes a DEC private mode.
    pub(super) fn mode(&mut self, number: u16, on: bool) {
        let feature = match (number, on) {
            (2, false) => "VT52 mode",
            // Without mode 40, xterm too ignores the switch between 80 and 132 columns.
            (40, true) => RESIZING,
            (42, true) => CHARSET,
            (69, true) => "left and right margins",
            _ => return,
        };
        self.note(feature, || {
            format!("[?{number}{}", if on { 'h' } else { 'l' })
        });
    }

    pub(super) fn escape(&mut self, intermediates: &[u8], action: u8) {
        let feature = match (intermediates, action) {
            // DECDHL and DECDWL.
            (b"#", b'3' | b'4' | b'6') => "a row of double size",
            // DECBI and DECFI.
            ([], b'6' | b'9') => COLUMNS,
            // SPA.
            ([], b'V') => PROTECTION,
            // DEC's supplemental and technical sets.
            ([b'('..=b'+'], b'<' | b'>') | ([b'('..=b'+', b'%'], b'5') => CHARSET,
            _ => return,
        };
        let sequence = intermediates.iter().chain([&action]);
        self.note(feature, || sequence.map(|&byte| char::from(byte)).collect());
    }
}
