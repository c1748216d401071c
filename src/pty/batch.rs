//! The command line that makes cmd run a batch file with its arguments unchanged.
//!
//! cmd parses the arguments again, by rules of its own: `&` ends a command unless it stands between
//! quotes, and `%PATH%` is replaced even there.

use std::ffi::{OsStr, OsString};
use std::iter;
use std::path::Path;

/// The longest line that cmd takes, less room for its own options.
const MAX_LENGTH: usize = 8100;

/// What to start cmd with.
#[derive(Debug)]
pub(super) struct Batch {
    pub(super) args: Vec<OsString>,
    /// portable-pty quotes only a word that has a space. Another word that needs quotes travels
    /// with them in a variable, which cmd replaces.
    pub(super) variables: Vec<(String, OsString)>,
}

pub(super) fn is_batch_file(file: &Path) -> bool {
    super::program::has_extension(file, &["bat", "cmd"])
}

impl Batch {
    /// The error says why cmd cannot run the file with these arguments.
    pub(super) fn new(file: &Path, args: &[OsString]) -> Result<Self, String> {
        // No start-up commands run, and `!NAME!` is no variable. The `@` keeps the line from
        // beginning with a quote, which cmd would remove.
        let options = ["/d", "/v:off", "/c", "@"];
        let mut batch = Self {
            args: options.map(OsString::from).into(),
            variables: Vec::new(),
        };
        // cmd cannot run a path in the form that `canonicalize` gives.
        let plain = file.to_str().and_then(|path| path.strip_prefix(r"\\?\"));
        let plain = plain.filter(|path| path.get(1..2) == Some(":"));
        let mut length = 0;
        let file = plain.map_or(file.as_os_str(), OsStr::new);
        for word in iter::once(file).chain(args.iter().map(OsString::as_os_str)) {
            let refused = |why| format!("cmd cannot pass {word:?} on unchanged, because {why}");
            batch.push(word).map_err(refused)?;
            length += word.to_string_lossy().encode_utf16().count() + r#" """#.len();
        }
        match length {
            ..=MAX_LENGTH => Ok(batch),
            _ => Err(format!(
                "its command line has {length} characters, and cmd takes {MAX_LENGTH}"
            )),
        }
    }

    fn push(&mut self, word: &OsStr) -> Result<(), &'static str> {
        let bytes = word.as_encoded_bytes();
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || br"-_./\:+@~#$".contains(byte);
        let needs_quotes = !bytes.iter().all(is_plain);
        if bytes.iter().any(|byte| b"\"%\r\n\x1a".contains(byte)) {
            return Err("it holds a quote, a % or a line end");
        } else if needs_quotes && bytes.ends_with(b"\\") {
            // A program that the batch file passes it on to would take `\"` for a quote in the text.
            return Err("it needs quotes and ends in a backslash");
        }
        if needs_quotes && !bytes.contains(&b' ') {
            let name = format!("EXPECTTY_ARG_{}", self.variables.len());
            self.args.push(format!("%{name}%").into());
            let quote = OsStr::new("\"");
            self.variables
                .push((name, [quote, word, quote].into_iter().collect()));
        } else {
            self.args.push(word.to_owned());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npm(args: &[&str]) -> Result<Batch, String> {
        let args: Vec<_> = args.iter().map(OsString::from).collect();
        Batch::new(Path::new(r"\\?\C:\my tools\npm.cmd"), &args)
    }

    #[test]
    fn only_a_word_that_would_go_unquoted_travels_in_a_variable() {
        let batch = npm(&[r"dir\", "", "a & b", "a&b"]).unwrap();
        assert_eq!(
            batch.args[4..],
            [
                r"C:\my tools\npm.cmd",
                r"dir\",
                "",
                "a & b",
                "%EXPECTTY_ARG_0%"
            ]
        );
        assert_eq!(
            batch.variables,
            [("EXPECTTY_ARG_0".into(), "\"a&b\"".into())]
        );
    }

    #[test]
    fn what_cmd_would_change_is_refused() {
        for arg in [
            "a\"&b",
            "%PATH%",
            "a\nb",
            "a\rb",
            r"my dir\",
            &"x".repeat(MAX_LENGTH),
        ] {
            npm(&[arg]).unwrap_err();
        }
    }

    #[test]
    fn the_extension_decides_whatever_its_case() {
        let names = ["a.cmd", "a.BAT", "a.exe", "cmd"];
        assert_eq!(
            names.map(|name| is_batch_file(name.as_ref())),
            [true, true, false, false]
        );
    }
}
