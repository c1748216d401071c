//! The clock never outruns what is outside the child's tree.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::{env, fs, thread};

use expectty::{ErrorKind, Spec, child, session};

use super::due::ms;
use crate::support::{fails, puppet, sh};

/// A client that gives up after 5 s. It waits on its socket, or with `POLLS` sleeps between looks at it.
fn client(mock: &TcpListener, polls: bool) -> Spec {
    let spec = child!(|| {
        let mut socket = TcpStream::connect(env::var("MOCK").unwrap()).unwrap();
        let polls = env::var("POLLS").unwrap() == "true";
        socket.set_nonblocking(polls).unwrap();
        let (sender, answer) = mpsc::channel();
        thread::spawn(move || {
            while socket.read(&mut [0]).is_err() {
                thread::sleep(ms(10));
            }
            sender.send(())
        });
        match answer.recv_timeout(ms(5000)) {
            Ok(()) => println!("result: answered"),
            Err(_) => println!("result: timed out"),
        }
    });
    let address = mock.local_addr().unwrap().to_string();
    spec.env("MOCK", address)
        .env("POLLS", polls.to_string())
        .virtual_clock(true)
}

fn mock() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

fn ask_a_slow_mock(round: u64) {
    let mock = mock();
    let app = session!(client(&mock, round % 2 == 1));
    thread::spawn(move || {
        let mut connection = mock.accept().unwrap().0;
        thread::sleep(ms(20 + round * 97 % 481));
        connection.write_all(b"!")
    });
    app.wait_success();
    assert_eq!(app.text(), "result: answered\n");
}

#[test]
fn a_client_never_times_out_against_a_mock_that_answers() {
    (0..4).for_each(ask_a_slow_mock);
}

#[test]
#[ignore = "takes a minute"]
fn a_client_never_times_out_in_1000_runs() {
    thread::scope(|scope| {
        for first in 0..10 {
            scope.spawn(move || (first..1000).step_by(10).for_each(ask_a_slow_mock));
        }
    });
}

#[test]
fn advance_jumps_although_the_mock_could_still_answer() {
    let mock = mock();
    let app = session!(client(&mock, false));
    let report = fails(
        app.within(ms(1000)).try_expect("result"),
        ErrorKind::Timeout,
        "did not appear",
    );
    assert!(report.contains("waits went at real pace"), "{report}");
    app.advance(ms(5000));
    assert_eq!(app.text(), "result: timed out\n");
}

/// Does something after 100 ms of real time, by when a jumping clock would be far past any timeout.
fn later(act: impl FnOnce() + Send + 'static) {
    thread::spawn(|| {
        thread::sleep(ms(100));
        act();
    });
}

#[test]
fn it_waits_for_a_pipe_from_outside() {
    let writer = session!(sh(
        "sh -c 'echo \"pid $$.\" >&2; read x; echo answer; read x' | sleep 999"
    ));
    let pid = writer.expect(expectty::re(r"pid (\d+)\."));
    let pipe = format!("/proc/{}/fd/1", pid.get(1).unwrap());
    let app = session!(sh(&format!("timeout 5 head -c6 {pipe}")).virtual_clock(true));
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(ms(100));
            writer.send_line("");
        });
        app.expect("answer");
    });
}

#[test]
fn it_waits_for_a_named_pipe_and_a_lock() {
    let app = session!(
        sh("mkfifo pipe; echo made; timeout 5 cat pipe")
            .isolated(true)
            .virtual_clock(true)
    );
    app.expect("made");
    let pipe = app.home().join("pipe");
    later(|| fs::write(pipe, "answer").unwrap());
    app.expect("answer");

    let file = tempfile::NamedTempFile::new().unwrap();
    let script = format!(
        "flock -w 5 {} sh -c 'echo locked; read line'",
        file.path().display()
    );
    let holder = session!(sh(&script));
    holder.expect("locked");
    let app = session!(sh(&script).virtual_clock(true));
    later(|| drop(holder));
    app.expect("locked");
}

#[test]
fn it_waits_for_the_clients_of_a_server() {
    let spec = child!(|| {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        println!("at {}.", socket.local_addr().unwrap());
        let (sender, client) = mpsc::channel();
        thread::spawn(move || sender.send(socket.recv(&mut [0]).is_ok()));
        assert_eq!(client.recv_timeout(ms(5000)), Ok(true));
    });
    let app = session!(spec.virtual_clock(true));
    let address = app
        .expect(expectty::re(r"at (\S+)\.\n"))
        .get(1)
        .unwrap()
        .to_owned();
    later(|| {
        drop(
            UdpSocket::bind("127.0.0.1:0")
                .unwrap()
                .send_to(b"!", address),
        )
    });
    app.wait_success();
}

#[test]
fn pipes_and_sockets_within_the_tree_do_not_slow_it() {
    let own = child!(|| {
        let (mut one, _other) = UnixStream::pair()?;
        thread::spawn(move || one.read(&mut [0]));
        thread::sleep(ms(3_600_000));
        io::Result::Ok(())
    });
    let piped = puppet(&["nap=3600000"]).pipe_stdin("input").pipe_stdout();
    for spec in [own, piped, sh("true | sleep 3600 | cat")] {
        let app = session!(spec.virtual_clock(true).timeout(ms(3_700_000)));
        app.wait_success();
    }
}
