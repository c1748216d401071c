//! `EXPECTTY_SHAKE`: a stage of the feed that gives output up late and in small pieces.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::Duration;

use crate::pty::{Backend, Source};

/// How much of each source is held back at most.
const CAPACITY: usize = 32 << 10;
/// Output comes byte by byte within this distance of where a burst starts or ends, and in ever larger
/// pieces further in. So a prompt is split everywhere, and a flood is hardly slowed.
const FINE: usize = 32;

pub(super) struct Shaker {
    random: u64,
    /// One for each source.
    held: [VecDeque<u8>; 3],
    /// How many bytes have been given up since nothing was held.
    burst: usize,
    /// The child has ended, so what comes now is left for the last drain.
    is_closed: bool,
}

impl Shaker {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            random: seed,
            held: Default::default(),
            burst: 0,
            is_closed: false,
        }
    }

    /// From a linear congruential generator, whose high bits are the random ones.
    fn up_to(&mut self, most: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(0x5851_f42d_4c95_7f2d)
            .wrapping_add(0x1405_7b7e_f767_814f);
        (self.random >> 33) as usize % (most + 1)
    }

    pub(super) fn is_holding(&self) -> bool {
        self.held.iter().any(|held| !held.is_empty())
    }

    /// Takes what the child has written, and tells how long to wait before the next piece.
    pub(super) fn gather(&mut self, backend: &Backend, has_ended: bool) -> io::Result<Duration> {
        let was_holding = self.is_holding();
        let mut buffer = [0; 4096];
        for (source, held) in Source::ALL.into_iter().zip(&mut self.held) {
            while held.len() < CAPACITY && !self.is_closed {
                match backend.read(source, &mut buffer)? {
                    0 => break,
                    count => held.extend(&buffer[..count]),
                }
            }
        }
        self.is_closed |= has_ended;
        if was_holding {
            return Ok(Duration::from_micros(50 + self.up_to(200) as u64));
        }
        self.burst = 0;
        Ok(Duration::from_millis(3 + self.up_to(12) as u64))
    }

    /// Gives up a small piece of what is held.
    pub(super) fn read_piece(&mut self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        let depth = self.burst.min(self.held[source as usize].len()) / FINE;
        let length = (1 + self.up_to(depth * (1 + depth / FINE))).min(buffer.len());
        let count = self.read(source, &mut buffer[..length])?;
        self.burst += count;
        Ok(count)
    }

    /// Gives up as much as fits, for a drain.
    pub(super) fn read(&mut self, source: Source, buffer: &mut [u8]) -> io::Result<usize> {
        self.held[source as usize].read(buffer)
    }
}
