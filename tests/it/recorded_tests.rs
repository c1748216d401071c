//! What `record_test` writes and what it leaves out. `fixtures/apps` has it record real prompt libraries.
//!
//! The person at the terminal is an outer session.

use std::{env, fs};

use expectty::{Session, child, require_pty};

use crate::support::puppet;

/// The calls that are recorded, without `app.`, when the keys are typed at a puppet in raw mode.
fn recorded(script: &[&str], keys: &str) -> String {
    let recorder = child!(|| {
        let script = env::var("SCRIPT").unwrap();
        let spec = puppet(&["stty=raw -echo"]).args(script.split('|'));
        let app = Session::spawn(spec.arg("hang").size(60, 10)).unwrap();
        app.wait_screen(|screen| !screen.text().is_empty());
        fs::write("test", app.record_test())
    });
    let recorder = recorder.isolated(true).env("SCRIPT", script.join("|"));
    let person = Session::spawn(recorder.size(60, 10)).unwrap();
    person.expect("goes back to the test");
    person.expect(">");
    person.send(format!("{keys}\x1c"));
    person.wait_success();
    let test = fs::read_to_string(person.home().join("test")).unwrap();
    let calls = test.lines().filter_map(|line| line.strip_prefix("app."));
    Vec::from_iter(calls).join(" ")
}

const BLANK: &str = "type_keys(\"FILL IN\");";

#[test]
fn a_pin_that_submits_itself_is_left_out() {
    require_pty!();
    for (pin, mask) in [
        ("47", ""),
        ("471", "*"),
        ("4719", ""),
        ("4719", "#"),
        ("zqv", "x"),
        ("471936", "· "),
        ("47193652", "\r\nPIN> "),
    ] {
        let field = format!("field={},,{mask}", pin.len());
        let script = ["say=PIN> ", &field, "say=\x1b[2J\x1b[HWelcome"];
        assert_eq!(recorded(&script, pin), BLANK, "{pin} behind {mask:?}");
    }
}

#[test]
fn a_password_is_left_out_whatever_its_field_and_the_key_after_it() {
    require_pty!();
    for (password, field, key, name) in [
        ("Zq7vKw2JxP9mRt4Y", "field=,4,*", "\t", "Tab"),
        ("Zq7vKw2JxP9mRt4Y", "field=,1,•", "\x1b[B", "Down"),
        ("Zq7vKw2J", "field=,,·", "\t", "Tab"),
        ("Zq7vKw2J", "field=,,xx", "\x1b[Z", "BackTab"),
        ("zq", "field=,,○", "\t", "Tab"),
        ("jkkj", "field=,,-", "\t", "Tab"),
    ] {
        let calls = recorded(&["say=Password> ", field], &format!("{password}{key}"));
        assert_eq!(calls, format!("{BLANK} press(Key::{name});"), "{field}");
    }
}

#[test]
fn text_that_is_shown_does_not_vouch_for_the_text_beside_it() {
    require_pty!();
    let name = "christopher-robin";
    let pin_first = ["say=PIN> ", "field=4,,*", "say=\r\nName> ", "field=,,same"];
    assert_eq!(
        recorded(&pin_first, &format!("4719{name}\r")),
        format!("{BLANK} enter({name:?});")
    );
    let name_first = ["say=Name> ", "field=17,,same", "say=\r\nPIN> ", "field=,,"];
    assert_eq!(
        recorded(&name_first, &format!("{name}4719\r")),
        format!("type_keys({name:?}); send_secret(\"FILL IN\");")
    );
    // Ctrl-N goes to the next field, which is on the same row.
    let form = ["say=Name> ", "field=,,same", "say= PIN> ", "field=,,"];
    for secret in ["4719", "zq"] {
        let calls = recorded(&form, &format!("{name}\x0e{secret}\r"));
        assert_eq!(calls, "send_secret(\"FILL IN\");");
    }
}

#[test]
fn a_word_of_the_next_prompt_is_no_echo() {
    require_pty!();
    let script = ["say=Password> ", "field=7,,", "say=\r\nHello, wombat"];
    assert_eq!(recorded(&script, "wombat1"), BLANK);
}

#[test]
fn a_key_after_a_pin_is_written() {
    require_pty!();
    let script = ["say=PIN> ", "field=4,,·", "say=\x1b[2J\x1b[HWelcome", "key"];
    assert_eq!(
        recorded(&script, "4719q"),
        format!("{BLANK} press(Key::Char('q'));")
    );
}

#[test]
fn a_menus_keys_are_written() {
    require_pty!();
    let first = "say=\x1b[?1049h\x1b[H> one\r\n  two";
    let to_one = "say=\x1b[H> one\r\n  two";
    let to_two = "say=\x1b[H  one\r\n> two";
    let moving = [first, "key", to_two, "key", to_one, "key", to_two];
    let paging = [first, "key", "say=\x1b[HHelp", "key", "say=\x1b[HAbout"];
    let editing = [first, "key", "say=\x1b[H", "key", "say=\x1b[2H"];
    for (script, keys, calls) in [
        (&[first][..], "jjk j", "type_keys(\"jjk j\");"),
        (&[first], "gg", "type_keys(\"gg\");"),
        (&moving, "npnnq", "type_keys(\"npnnq\");"),
        (&editing, "kjx", "type_keys(\"kjx\");"),
        (&paging, "?aq", "type_keys(\"?aq\");"),
        (&paging, "2", "press(Key::Char('2'));"),
    ] {
        assert_eq!(recorded(script, keys), calls);
    }
}
