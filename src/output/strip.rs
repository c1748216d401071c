//! `strip_ansi`.

/// Removes escape sequences and control characters from output that did not come from a terminal.
///
/// Newlines and tabs stay, and invalid UTF-8 becomes U+FFFD. It ignores what cursor moves mean, so for
/// a terminal's output use [`text`](crate::View::text).
///
/// ```
/// assert_eq!(expectty::strip_ansi("\x1b[31merror\x1b[0m:\tno file\r\n"), "error:\tno file\n");
/// ```
pub fn strip_ansi(output: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(output.as_ref());
    if !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return text.into_owned();
    }
    // The stripper drops tabs and keeps DEL, so DEL carries the tabs through it.
    let disguised = text.replace('\x7f', "").replace('\t', "\x7f");
    strip_ansi_escapes::strip_str(disguised).replace('\x7f', "\t")
}
