//! What the terminal's settings mean.

use std::io;
use std::os::fd::AsFd;

use nix::sys::termios::tcgetattr;

use crate::pty::LineDiscipline;

/// The terminal's settings at one moment.
#[derive(Clone, Copy)]
pub(super) struct TerminalSettings(libc::termios);

/// What typing some bytes does to the line that the kernel is collecting.
#[derive(Default)]
pub(super) struct Typing {
    /// The length of the unfinished line afterwards.
    pub(super) length: usize,
    /// The length of the longest line on the way there.
    pub(super) longest: usize,
    /// One of the bytes makes the kernel discard input.
    pub(super) flushes: bool,
}

impl TerminalSettings {
    pub(super) fn of(terminal: impl AsFd) -> io::Result<Self> {
        Ok(Self(tcgetattr(terminal)?.into()))
    }

    fn input(&self, flag: libc::tcflag_t) -> bool {
        self.0.c_iflag & flag != 0
    }

    fn output(&self, flag: libc::tcflag_t) -> bool {
        self.0.c_oflag & flag != 0
    }

    fn local(&self, flag: libc::tcflag_t) -> bool {
        self.0.c_lflag & flag != 0
    }

    fn key(&self, index: usize) -> Option<u8> {
        Some(self.0.c_cc[index]).filter(|&key| key != libc::_POSIX_VDISABLE)
    }

    pub(super) fn discipline(&self) -> LineDiscipline {
        let key_if = |active, index| if active { self.key(index) } else { None };
        let signals = self.local(libc::ISIG);
        let flow = self.input(libc::IXON);
        LineDiscipline {
            echo: self.local(libc::ECHO),
            line_mode: self.local(libc::ICANON),
            signal_keys: [
                key_if(signals, libc::VINTR),
                key_if(signals, libc::VQUIT),
                key_if(signals, libc::VSUSP),
            ],
            flow_keys: [key_if(flow, libc::VSTOP), key_if(flow, libc::VSTART)],
            signals_flush: !self.local(libc::NOFLSH),
        }
    }

    /// How long a read in raw mode waits for the next byte, if not for ever.
    #[cfg(target_os = "linux")]
    pub(super) fn read_timeout(&self) -> Option<std::time::Duration> {
        let tenths = u64::from(self.0.c_cc[libc::VTIME]);
        (tenths > 0 && !self.local(libc::ICANON))
            .then(|| std::time::Duration::from_millis(tenths * 100))
    }

    /// Types `bytes` after an unfinished line of `length` bytes.
    pub(super) fn typing(&self, length: usize, bytes: &[u8]) -> Typing {
        let discipline = self.discipline();
        let mut typing = Typing::default();
        if !discipline.line_mode {
            return typing;
        }
        typing.length = length;
        let carriage_return = self.input(libc::ICRNL).then_some(b'\r');
        // A table, because searching the keys for each byte would slow a large paste many times over.
        let mut ends_line = [false; 256];
        let enders = [
            Some(b'\n'),
            carriage_return,
            self.key(libc::VEOF),
            self.key(libc::VEOL),
            self.key(libc::VKILL),
        ];
        let flushers = (discipline.signal_keys).map(|key| key.filter(|_| discipline.signals_flush));
        for key in enders.into_iter().chain(flushers).flatten() {
            ends_line[usize::from(key)] = true;
        }
        let erase = self.key(libc::VERASE);
        for &byte in bytes {
            if ends_line[usize::from(byte)] {
                typing.length = 0;
                typing.flushes |= discipline.flushes_output(byte);
            } else if Some(byte) == erase {
                typing.length = typing.length.saturating_sub(1);
            } else {
                typing.length += 1;
                typing.longest = typing.longest.max(typing.length);
            }
        }
        typing
    }

    /// Names the changes since `start` that would harm the next program, mostly as `stty` does.
    pub(super) fn harmful_changes(&self, start: &Self) -> Vec<&'static str> {
        let echoes = self.local(libc::ECHO);
        let opost = self.output(libc::OPOST);
        let is_raw = !self.local(libc::ICANON);
        type Has = fn(&TerminalSettings, libc::tcflag_t) -> bool;
        let lost = |has: Has, flag| has(start, flag) && !has(self, flag);
        let gained = |has: Has, flag| !has(start, flag) && has(self, flag);
        let moved = |index| self.key(index) != start.key(index);
        let changes = [
            ("echo on", gained(Self::local, libc::ECHO)),
            ("echo off", lost(Self::local, libc::ECHO)),
            ("raw mode", is_raw),
            // Raw mode implies these four, so they are named only without it.
            ("isig off", !is_raw && lost(Self::local, libc::ISIG)),
            ("iexten off", !is_raw && lost(Self::local, libc::IEXTEN)),
            ("opost off", !is_raw && lost(Self::output, libc::OPOST)),
            ("icrnl off", !is_raw && lost(Self::input, libc::ICRNL)),
            // These two mean nothing without `opost`.
            ("onlcr off", opost && lost(Self::output, libc::ONLCR)),
            ("ocrnl on", opost && gained(Self::output, libc::OCRNL)),
            ("inlcr on", gained(Self::input, libc::INLCR)),
            ("igncr on", gained(Self::input, libc::IGNCR)),
            ("istrip on", gained(Self::input, libc::ISTRIP)),
            ("echoe off", echoes && lost(Self::local, libc::ECHOE)),
            ("tostop on", gained(Self::local, libc::TOSTOP)),
            ("noflsh on", gained(Self::local, libc::NOFLSH)),
            ("extproc on", gained(Self::local, libc::EXTPROC)),
            #[cfg(target_os = "linux")]
            ("olcuc on", gained(Self::output, libc::OLCUC)),
            ("another intr key", moved(libc::VINTR)),
            ("another quit key", moved(libc::VQUIT)),
            ("another susp key", moved(libc::VSUSP)),
            ("another eof key", moved(libc::VEOF)),
            ("another eol key", moved(libc::VEOL)),
            ("another erase key", moved(libc::VERASE)),
            ("another kill key", moved(libc::VKILL)),
        ];
        let changed = changes.into_iter().filter(|&(_, is_changed)| is_changed);
        changed.map(|(name, _)| name).collect()
    }
}
