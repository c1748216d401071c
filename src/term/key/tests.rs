//! The wanted bytes were worked out from kitty's `key_encoding.c` and xterm's `input.c`.

use super::Key::{self, *};
use crate::output::Output;
use crate::term::Terminal;

fn encode(key: Key, setup: &str) -> Result<String, &'static str> {
    let terminal = Terminal::new((80, 24), true).with_kitty_keyboard(true);
    let mut output = Output::new(terminal, 1000);
    output.push(setup.as_bytes());
    key.encode(&output.view.terminal.modes)
}

#[test]
fn kitty_sends_the_unshifted_key_with_shift() {
    for (flags, key, wanted) in [
        (1, Char('1').ctrl().shift(), "\x1b[49;6u"),
        (1, Ctrl('!'), "\x1b[49;6u"),
        (1, Ctrl('_'), "\x1b[45;6u"),
        (1, Alt('<'), "\x1b[44;4u"),
        (1, Alt('<').shift(), "\x1b[44;4u"),
        (1, Char('1').shift(), "!"),
        (1, Char('?'), "?"),
        (1, Ctrl('€').shift(), "\x1b[8364;6u"),
        (3, Char('"'), "\"\x1b[39;2:3u"),
        (5, Alt('|'), "\x1b[92:124;4u"),
        (5, Alt('ẞ'), "\x1b[223:7838;4u"),
        (8, Char('!'), "\x1b[49;2u"),
        (28, Char('~'), "\x1b[96:126;2;126u"),
        (28, Char(' ').shift(), "\x1b[32;2;32u"),
    ] {
        let sent = encode(key, &format!("\x1b[>{flags}u"));
        assert_eq!(sent.as_deref(), Ok(wanted), "{key:?} under {flags}");
    }
    encode(Char('€').shift(), "\x1b[>1u").unwrap_err();
}

#[test]
fn kitty_uses_its_own_form_for_a_key_that_has_no_older_one() {
    for (flags, key, wanted) in [
        (4, Ctrl('a').shift(), "\x1b[97:65;6u"),
        (4, Alt('A'), "\x1b[97:65;4u"),
        (16, Alt('A'), "\x1bA"),
        (16, Ctrl('a').shift(), "\x1b[97;6u"),
        (16, Ctrl('_').alt(), "\x1b\x1f"),
        (16, Ctrl('1'), "1"),
        (16, Ctrl(' ').shift(), "\0"),
        (16, Ctrl(' ').shift().alt(), "\x1b[32;8u"),
        (4, Alt('é'), "\x1b[233;3u"),
        (4, F(1), "\x1bOP"),
        (4, F(3).ctrl(), "\x1b[13;5~"),
        (4, F(13), "\x1b[57376u"),
    ] {
        let sent = encode(key, &format!("\x1b[>{flags}u"));
        assert_eq!(sent.as_deref(), Ok(wanted), "{key:?} under {flags}");
    }
}

#[test]
fn modify_other_keys_sends_the_shifted_character_with_shift() {
    for (level, key, wanted) in [
        (2, Alt('A'), "\x1b[27;4;65~"),
        (2, Alt('<'), "\x1b[27;4;60~"),
        (2, Ctrl('C'), "\x1b[27;5;99~"),
        (2, Ctrl('c').shift(), "\x1b[27;6;67~"),
        (2, Char('1').ctrl().shift(), "\x1b[27;6;33~"),
        (2, Char('1').shift(), "!"),
        (2, Char('é').shift(), "É"),
        (2, Char('A'), "A"),
        (1, Ctrl('!'), "\x1b[27;6;33~"),
        (1, Ctrl('_'), "\x1f"),
        (1, Alt('A'), "\x1bA"),
        (1, Esc.shift(), "\x1b"),
        (1, Enter.ctrl(), "\x1b[27;5;13~"),
        (1, Enter.ctrl().alt(), "\x1b\r"),
        (0, Ctrl('{'), "\x1b"),
        (0, Char('!').shift(), "!"),
    ] {
        let sent = encode(key, &format!("\x1b[>4;{level}m"));
        assert_eq!(sent.as_deref(), Ok(wanted), "{key:?} at level {level}");
    }
}
