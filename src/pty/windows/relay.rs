//! Queues between ConPTY's blocking pipes and callers that have deadlines.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use portable_pty::MasterPty;

use super::Job;
use crate::pty::handshake::Handshake;
use crate::pty::key_records::{KeyRecords, Support};
use crate::pty::{Deadline, Ready, broken_pipe, pty_size};

const OUTPUT_LIMIT: usize = 64 << 10;
const INPUT_LIMIT: usize = 4 << 10;
/// How long a closed console may take to give its last output.
const LAST_OUTPUT_LIMIT: Duration = Duration::from_secs(3);

pub(super) struct Relay {
    console: Mutex<Option<Box<dyn MasterPty + Send>>>,
    queues: Mutex<Queues>,
    changed: Condvar,
}

#[derive(Default)]
struct Queues {
    output: VecDeque<u8>,
    /// Bytes stay here until the pipe has taken them.
    input: Vec<u8>,
    input_failed: bool,
    records: KeyRecords,
    record_support: Support,
    /// Output has been read since the last wait for it ended.
    was_read: bool,
    passes_through: bool,
    /// The console is closing, and blocks until its output is read.
    closing: bool,
    output_ended: bool,
    exited_at: Option<Instant>,
    threads: Vec<JoinHandle<()>>,
    running: usize,
}

impl Relay {
    pub(super) fn new(console: Box<dyn MasterPty + Send>) -> Arc<Self> {
        let console = Mutex::new(Some(console));
        Arc::new(Self {
            console,
            queues: Mutex::default(),
            changed: Condvar::new(),
        })
    }

    pub(super) fn start(
        self: &Arc<Self>,
        output: Box<dyn Read + Send>,
        input: Box<dyn Write + Send>,
        job: Option<Arc<Job>>,
    ) -> io::Result<()> {
        self.spawn(move |relay| relay.pump_output(output))?;
        self.spawn(move |relay| relay.pump_input(input))?;
        self.spawn(move |relay| {
            job.inspect(|job| job.await_child(Deadline::NEVER));
            relay.update(|queues| queues.exited_at = Some(Instant::now()));
            // Only a closed console gives end-of-file.
            relay.drop_console();
        })
    }

    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) -> io::Result<()> {
        let relay = Arc::clone(self);
        let mut queues = self.queues.lock();
        let thread = thread::Builder::new()
            .name("expectty conpty".into())
            .spawn(move || {
                work(&relay);
                relay.update(|queues| queues.running -= 1);
            })?;
        queues.running += 1;
        queues.threads.push(thread);
        Ok(())
    }

    fn update<T>(&self, change: impl FnOnce(&mut Queues) -> T) -> T {
        let result = change(&mut self.queues.lock());
        self.changed.notify_all();
        result
    }

    fn wait_for(
        &self,
        deadline: Deadline,
        done: impl Fn(&Queues) -> bool,
    ) -> MutexGuard<'_, Queues> {
        let mut queues = self.queues.lock();
        while !done(&queues) && deadline.wait(&self.changed, &mut queues) {}
        queues
    }

    fn pump_output(&self, mut pipe: Box<dyn Read + Send>) {
        let mut handshake = Handshake::new();
        let mut chunk = [0; 8192];
        while let Ok(count @ 1..) = pipe.read(&mut chunk) {
            let has_room = |queues: &Queues| queues.output.len() < OUTPUT_LIMIT || queues.closing;
            let queues = &mut *self.wait_for(Deadline::NEVER, has_room);
            if !queues.last_output_deadline().has_passed() {
                queues
                    .output
                    .extend(handshake.filter(&chunk[..count], &mut queues.input));
                queues.passes_through = handshake.asked_for_attributes();
                queues.record_support = handshake.records();
            }
            self.changed.notify_all();
        }
        self.update(|queues| {
            queues.output.extend(handshake.finish());
            queues.output_ended = true;
        });
    }

    /// Keeps the pipe open to the end, because closing it kills the child.
    fn pump_input(&self, mut pipe: Box<dyn Write + Send>) {
        loop {
            let has_work = |queues: &Queues| !queues.input.is_empty() || queues.output_ended;
            let bytes = self.wait_for(Deadline::NEVER, has_work).input.clone();
            if bytes.is_empty() || pipe.write_all(&bytes).is_err() {
                return self.update(|queues| queues.input_failed = true);
            }
            self.update(|queues| drop(queues.input.drain(..bytes.len())));
        }
    }

    pub(super) fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.update(|queues| {
            queues.was_read |= !queues.output.is_empty();
            queues.output.read(buffer)
        })
    }

    pub(super) fn passes_output_through(&self) -> bool {
        self.queues.lock().passes_through
    }

    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.update(|queues| {
            if queues.input_failed {
                return Err(broken_pipe("the console is closed"));
            }
            let support = queues.record_support;
            let records = &mut queues.records;
            Ok(records.translate(bytes, support, &mut queues.input, INPUT_LIMIT))
        })
    }

    pub(super) fn has_unsent_input(&self) -> bool {
        !self.queues.lock().input.is_empty()
    }

    pub(super) fn await_output(&self, deadline: Deadline) -> Ready {
        let mut queues = self.queues.lock();
        loop {
            let last_output = queues.last_output_deadline();
            let ended =
                queues.exited_at.is_some() && (queues.output_ended || last_output.has_passed());
            // The wait also ends if another thread has read output. The caller may be holding back the end of
            // that output, and must release it after a silence.
            let is_over = deadline.has_passed() || mem::take(&mut queues.was_read);
            if ended || !queues.output.is_empty() || is_over {
                return Ready {
                    terminal: !queues.output.is_empty(),
                    ended,
                    ..Ready::default()
                };
            }
            deadline.min(last_output).wait(&self.changed, &mut queues);
        }
    }

    pub(super) fn await_writable(&self, deadline: Deadline) {
        drop(self.wait_for(deadline, |queues| {
            let takes_any_key =
                queues.input.len() < INPUT_LIMIT && queues.record_support != Support::Unknown;
            takes_any_key || queues.input_failed || queues.exited_at.is_some()
        }));
    }

    pub(super) fn resize(&self, size: (u16, u16)) -> Result<(), String> {
        match &*self.console.lock() {
            Some(console) => console.resize(pty_size(size)).map_err(|it| it.to_string()),
            None => Ok(()),
        }
    }

    /// Closes it on another thread, because that can block until the child is gone.
    pub(super) fn close_console(self: &Arc<Self>) -> io::Result<()> {
        if self.queues.lock().closing {
            Ok(())
        } else {
            self.spawn(Self::drop_console)
        }
    }

    fn drop_console(&self) {
        self.update(|queues| queues.closing = true);
        let console = self.console.lock().take();
        drop(console);
    }

    pub(super) fn join(&self, deadline: Deadline) {
        let mut queues = self.wait_for(deadline, |queues| queues.running == 0);
        if queues.running == 0 {
            for thread in queues.threads.drain(..) {
                let _ = thread.join();
            }
        }
    }
}

impl Queues {
    fn last_output_deadline(&self) -> Deadline {
        self.exited_at.map_or(Deadline::NEVER, |exit| {
            Deadline::at(exit, LAST_OUTPUT_LIMIT)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    /// The test plays the console host, at the other end of a socket.
    #[test]
    fn a_symbol_that_is_typed_before_the_opening_reaches_the_host_as_a_record() {
        crate::require_pty!();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut host = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let patience = Duration::from_secs(60);
        host.set_read_timeout(Some(patience)).unwrap();
        let output = listener.accept().unwrap().0;
        let input = output.try_clone().unwrap();
        let pair = portable_pty::native_pty_system().openpty(pty_size((80, 24)));
        let relay = Relay::new(pair.unwrap().master);
        (relay.spawn(move |relay| relay.pump_output(Box::new(output)))).unwrap();
        (relay.spawn(move |relay| relay.pump_input(Box::new(input)))).unwrap();

        assert_eq!(relay.write("5€".as_bytes()).unwrap(), 1);
        host.write_all(b"\x1b[?9001h").unwrap();
        relay.await_writable(Deadline::after(patience));
        assert_eq!(relay.write("€".as_bytes()).unwrap(), 3);
        let expected = b"5\x1b[0;0;8364;1;0;1_\x1b[0;0;8364;0;0;1_";
        let mut got = vec![0; expected.len()];
        host.read_exact(&mut got).unwrap();
        assert_eq!(got, expected);
        // The console was never answered, so closing it may block.
        relay.close_console().unwrap();
    }
}
