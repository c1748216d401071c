//! The command line that makes cmd run a batch file with its arguments unchanged.
//!
//! cmd parses the arguments again, by rules of its own: `&` ends a command, and `%PATH%` is replaced
//! even between quotes. It does not search the value of a variable for further variables, though. So
//! the whole command travels in one, with each argument in quotes where it needs them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The variable that carries the command. The command begins by removing it.
pub(super) const VARIABLE: &str = "EXPECTTY_BATCH_COMMAND";
/// The longest line that cmd takes.
const MAX_LENGTH: usize = 8191;

pub(super) fn is_batch_file(file: &Path) -> bool {
    let has = |wanted| {
        file.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    };
    has("bat") || has("cmd")
}

/// The arguments for cmd: no start-up commands, and no `!NAME!` variables.
pub(super) fn cmd_arguments() -> [String; 4] {
    [
        "/d".into(),
        "/v:off".into(),
        "/c".into(),
        format!("%{VARIABLE}%"),
    ]
}

/// The value for [`VARIABLE`], or why there is none.
pub(super) fn command(file: &Path, args: &[OsString]) -> Result<OsString, String> {
    let mut line = OsString::from(format!("set {VARIABLE}=&"));
    // cmd cannot run a path in the form that `canonicalize` gives.
    let plain = file.to_str().and_then(|path| path.strip_prefix(r"\\?\"));
    let plain = plain.filter(|path| path.get(1..2) == Some(":"));
    push_quoted(&mut line, plain.map_or(file.as_os_str(), OsStr::new));
    for arg in args {
        let bytes = arg.as_encoded_bytes();
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || br"-_./\:+@".contains(byte);
        let refuse = |what| {
            Err(format!(
                "a batch file cannot be given {arg:?} unchanged, because {what}"
            ))
        };
        line.push(" ");
        if !bytes.is_empty() && bytes.iter().all(is_plain) {
            line.push(arg);
        } else if bytes.iter().any(|byte| b"\"\r\n\x1a".contains(byte)) {
            return refuse("it holds a quote or a line end");
        } else if bytes.ends_with(b"\\") {
            // A program that the batch file passes it on to would take `\"` for a quote in the text.
            return refuse("it needs quotes and ends in a backslash");
        } else {
            push_quoted(&mut line, arg);
        }
    }
    match line.to_string_lossy().encode_utf16().count() {
        ..=MAX_LENGTH => Ok(line),
        length => Err(format!(
            "its command line has {length} characters, and cmd takes {MAX_LENGTH}"
        )),
    }
}

fn push_quoted(line: &mut OsString, word: &OsStr) {
    line.extend(["\"".as_ref(), word, "\"".as_ref()]);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(args: &[&str]) -> Result<OsString, String> {
        let args: Vec<_> = args.iter().map(OsString::from).collect();
        command(Path::new(r"\\?\C:\my tools\npm.cmd"), &args)
    }

    #[test]
    fn an_argument_is_quoted_only_where_it_needs_to_be() {
        assert_eq!(
            line(&["run", r"dir\", "", "a&b", "%PATH%", "k=v"]).unwrap(),
            r#"set EXPECTTY_BATCH_COMMAND=&"C:\my tools\npm.cmd" run dir\ "" "a&b" "%PATH%" "k=v""#
        );
        assert!(cmd_arguments()[3].contains(VARIABLE));
    }

    #[test]
    fn what_cmd_would_change_is_refused() {
        for arg in ["a\"&b", "a\nb", "a\rb", r"my dir\", &"x".repeat(MAX_LENGTH)] {
            line(&[arg]).unwrap_err();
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
