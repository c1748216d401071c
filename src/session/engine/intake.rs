//! The stage between the back end and the feed. Under `EXPECTTY_SHAKE` it passes output on late and in
//! small pieces, and otherwise it passes it straight on.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::pty::{Backend, Deadline, Ready, Source};

/// How much of each source is held back at most.
const CAPACITY: usize = 32 << 10;
/// Output comes byte by byte within this distance of where a burst starts or ends, and in ever larger
/// pieces further in. So a prompt is split everywhere, and a flood is hardly slowed.
const FINE: usize = 32;
/// The longest that a piece waits for a call to want it.
const UNAWAITED_PAUSE: Duration = Duration::from_millis(10);

pub(super) struct Intake {
    backend: Arc<Backend>,
    shaker: Option<Mutex<Shaker>>,
}

#[derive(Default)]
struct Shaker {
    random: u64,
    /// One for each source.
    held: [VecDeque<u8>; 3],
    /// How many bytes have been passed on since nothing was held.
    burst: usize,
    /// The child has ended, so what comes now is left for the last drain.
    has_ended: bool,
    /// The session is closing, and nothing more is held back.
    is_stopped: bool,
}

impl Intake {
    pub(super) fn new(backend: Arc<Backend>, seed: Option<u64>) -> Self {
        let shaker = seed.map(|random| Shaker {
            random,
            ..Shaker::default()
        });
        Self {
            backend,
            shaker: shaker.map(Mutex::new),
        }
    }

    /// Waits until there is something for `read_piece`, or the child has ended and nothing is held.
    /// `is_awaited` tells whether a call has seen the last piece, and waits for more.
    pub(super) fn await_output(
        &self,
        deadline: Deadline,
        is_awaited: impl Fn() -> bool,
    ) -> io::Result<Ready> {
        let Some(shaker) = &self.shaker else {
            return self.backend.await_output(deadline);
        };
        let was_holding = shaker.lock().is_holding();
        let ready = if was_holding {
            self.backend.await_output(Deadline::after(Duration::ZERO))?
        } else {
            self.backend.await_output(deadline)?
        };
        let Some(pause) = shaker.lock().gather(&self.backend, ready.ended)? else {
            return Ok(ready);
        };
        thread::sleep(pause);
        // On a busy machine, output would otherwise be whole by the time that the test gets to look.
        let limit = Deadline::after(UNAWAITED_PAUSE);
        while !is_awaited() && !limit.has_passed() {
            thread::sleep(UNAWAITED_PAUSE / 50);
        }
        Ok(Ready::ALL)
    }

    /// For the reader thread.
    pub(super) fn read_piece(&self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(mut shaker) = self
            .shaker
            .as_ref()
            .map(Mutex::lock)
            .filter(|it| !it.is_stopped)
        {
            return shaker.read_piece(source, buffer);
        }
        self.read(source, buffer)
    }

    /// For a drain: gives as much as fits.
    pub(super) fn read(&self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        let mut shaker = self.shaker.as_ref().map(Mutex::lock);
        match shaker.as_mut().map(|it| &mut it.held[source as usize]) {
            Some(held) if !held.is_empty() => held.read(buffer),
            _ => self.backend.read(source, buffer),
        }
    }

    /// While output is shaken, tells whether all of it has been passed on.
    pub(super) fn is_shaken_out(&self) -> Option<bool> {
        let shaker = self.shaker.as_ref()?.lock();
        let ready = self.backend.await_output(Deadline::after(Duration::ZERO));
        let is_empty = |ready: Ready| !Source::ALL.into_iter().any(|source| ready.has(source));
        Some(!shaker.is_holding() && ready.is_ok_and(is_empty))
    }

    pub(super) fn stop_shaking(&self) {
        if let Some(shaker) = &self.shaker {
            shaker.lock().is_stopped = true;
        }
    }
}

impl Shaker {
    /// From a linear congruential generator, whose high bits are the random ones.
    fn up_to(&mut self, most: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(0x5851_f42d_4c95_7f2d)
            .wrapping_add(0x1405_7b7e_f767_814f);
        (self.random >> 33) as usize % (most + 1)
    }

    fn is_holding(&self) -> bool {
        self.held.iter().any(|held| !held.is_empty())
    }

    /// Takes what the child has written. If anything is held, it tells how long to wait before the
    /// next piece.
    fn gather(&mut self, backend: &Backend, has_ended: bool) -> io::Result<Option<Duration>> {
        let was_holding = self.is_holding();
        let mut buffer = [0; 4096];
        for (source, held) in Source::ALL.into_iter().zip(&mut self.held) {
            while held.len() < CAPACITY && !self.has_ended && !self.is_stopped {
                match backend.read(source, &mut buffer)? {
                    0 => break,
                    count => held.extend(&buffer[..count]),
                }
            }
        }
        self.has_ended = has_ended;
        let micros = if !self.is_holding() {
            return Ok(None);
        } else if self.is_stopped {
            0
        } else if was_holding {
            50 + self.up_to(200)
        } else {
            self.burst = 0;
            1000 * (3 + self.up_to(12))
        };
        Ok(Some(Duration::from_micros(micros as u64)))
    }

    fn read_piece(&mut self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        let depth = self.burst.min(self.held[source as usize].len()) / FINE;
        let length = (1 + self.up_to(depth * (1 + depth / FINE))).min(buffer.len());
        let count = self.held[source as usize].read(&mut buffer[..length])?;
        self.burst += count;
        Ok(count)
    }
}
