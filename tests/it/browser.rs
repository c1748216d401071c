//! Headless Chromium, driven through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use expectty::Screen;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::installed::skip_aloud;
use crate::support::LONG;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

/// The puppet's step that prints indented, aligned, styled, wide and combining text, with the cursor hidden.
/// Its letters have their ink about their middle in any monospace font.
pub(crate) const ALIGNED: &str = "say=\x1b[?25l    HOX
X HH       OO   X
 \x1b[1mHOH   \x1b[m X
\x1b[44m  XO    \x1b[m  H
\x1b[2mO   H\x1b[22;3m   X  O\x1b[23;4m  H   X \x1b[24;7m  O  \x1b[m
  日   H  本本 XO   日
 o\u{301}   Xo\u{308}  HH ö  X
H\tO\tX
HOX HOX HOX HOX HOX HOX HOX  H";

pub(crate) struct Browser {
    process: Child,
    messages: Receiver<Value>,
    /// What the page has announced, such as requests and exceptions.
    pub(crate) events: Vec<Value>,
    tab: Value,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    /// Gives `None` after saying that there is no browser.
    pub(crate) fn open(page: &Path) -> Option<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let is_there = |name: &&str| env::split_paths(&path).any(|dir| dir.join(name).is_file());
        let Some(program) = ["google-chrome", "chromium"].into_iter().find(is_there) else {
            skip_aloud("chromium is not installed");
            return None;
        };
        let profile = tempfile::tempdir().unwrap();
        // It refuses to start its sandbox as root.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            .args([
                "-c",
                r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
                program,
            ])
            .args(
                FLAGS
                    .split_whitespace()
                    .chain(is_root.then_some("--no-sandbox")),
            )
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .env("HOME", profile.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = process.stdout.take().unwrap();
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut all = BufReader::new(output).split(0).map_while(Result::ok);
            all.try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).unwrap()))
        });
        let mut browser = Self {
            process,
            messages,
            events: Vec::new(),
            tab: Value::Null,
            calls: 0,
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.tab = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Network", "Runtime", "Log", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.visit(page);
        Some(browser)
    }

    pub(crate) fn visit(&mut self, page: &Path) {
        let url = format!("file://{}", page.display());
        self.call("Page.navigate", json!({"url": url}));
        self.eval("document.readyState == 'complete' || new Promise(done => onload = done)");
    }

    /// Checks the pixels of the element that shows the screen: each letter has its ink in its own cell, and
    /// each blank has none.
    #[track_caller]
    pub(crate) fn assert_shows(&mut self, selector: &str, screen: &Screen) {
        let (cols, rows) = screen.size();
        let picture = self.call("Page.captureScreenshot", json!({}))["data"].take();
        let read_ink = include_str!("ink.js");
        let ink = self.eval(&format!(
            "({read_ink})({picture}, '{selector}', {cols}, {rows})"
        ));
        let ink: Vec<String> = serde_json::from_value(ink).unwrap();
        let drawn = ink.join("\n");
        for (row, line) in (0..).zip(&ink) {
            let mut marks = (0..).zip(line.chars());
            while let Some((col, mark)) = marks.next() {
                let cell = screen.cell(col, row).unwrap();
                let is_wide = screen
                    .cell(col + 1, row)
                    .is_some_and(|it| it.text().is_empty());
                let is_right = match cell.text() {
                    " " => mark == ' ',
                    // Fonts differ in how much of its two cells a wide character fills.
                    _ if is_wide => [mark, marks.next().unwrap().1] != [' '; 2],
                    _ => mark == '#',
                };
                assert!(is_right, "({col}, {row}) of {selector}:\n{drawn}\n{screen}");
            }
        }
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if !self.tab.is_null() {
            call["sessionId"] = self.tab.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{call}\0").unwrap();
        loop {
            let mut message = self.messages.recv_timeout(LONG).expect("no answer");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    #[track_caller]
    pub(crate) fn eval(&mut self, script: &str) -> Value {
        let params = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut outcome = self.call("Runtime.evaluate", params);
        assert!(outcome["exceptionDetails"].is_null(), "{outcome}");
        outcome["result"]["value"].take()
    }

    pub(crate) fn press(&mut self, key: &str) {
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyDown", "key": key}),
        );
    }
}

impl Drop for Browser {
    /// It quits when its pipe is closed, and then its profile can go.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(LONG).is_ok() {}
        let _ = (self.process.kill(), self.process.wait());
    }
}
