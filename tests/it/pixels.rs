//! The terminal's size in pixels, as the kernel gives it to the child.

use std::io::{Read, Write};

use expectty::{Pty, Spec, require_pty, run, session};

/// It prints its size in cells and in pixels at its start, and after each of so many lines.
fn measuring(lines: usize) -> Spec {
    let script = r#"
import fcntl, struct, sys, termios
def measure():
    rows, cols, x, y = struct.unpack("4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
    print(f"{cols}x{rows} is {x}x{y}.")
measure()
for _ in range(int(sys.argv[1])):
    input()
    measure()
"#;
    let spec = Spec::new("python3").args(["-c", script, &lines.to_string()]);
    spec.size(80, 24).echo(false)
}

#[test]
fn a_cell_is_9_by_18_at_the_start_and_after_a_resize() {
    need!("python3");
    let app = session!(measuring(1));
    app.expect("80x24 is 720x432.");
    app.resize(33, 11);
    app.send_line("");
    app.expect("33x11 is 297x198.");
}

#[test]
fn run_gives_the_largest_terminal_its_size() {
    require_pty!();
    need!("python3");
    let output = run(measuring(0).size(2000, 2000)).unwrap();
    assert_eq!(output.stdout, b"2000x2000 is 18000x36000.\n");
}

#[test]
fn a_bare_pty_has_a_size_too() {
    require_pty!();
    need!("python3");
    let mut pty = Pty::spawn(measuring(1)).unwrap();
    let mut first = [0];
    pty.read_exact(&mut first).unwrap();
    pty.resize(2000, 2000).unwrap();
    pty.write_all(b"\r").unwrap();
    let mut all = String::from(char::from(first[0]));
    pty.read_to_string(&mut all).unwrap();
    assert_eq!(all, "80x24 is 720x432.\r\n2000x2000 is 18000x36000.\r\n");
}
