//! Where the sockets that the tree waits on lead.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::FromRawFd;

use libc::pid_t;

use super::descriptor::{self, End, FdTarget};
use super::scan::Scan;

/// Past this many sockets, those that are no longer waited on are forgotten.
const MOST_KEPT: usize = 4096;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const SHOW_PEER: u32 = 4;
const PEER_ATTRIBUTE: u16 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    /// A process of the tree holds the other end, which is this socket.
    Inside(FdTarget),
    Outside,
    /// It is a Unix socket, and the kernel does not tell its other end.
    Unknown,
    /// It is a connected TCP or UDP socket.
    Network,
    /// It waits for connections.
    Listening,
    /// It is not connected, or of another family.
    None,
}

/// The peer of each socket that a scan has seen a wait on.
#[derive(Default)]
pub(super) struct Sockets {
    peers: HashMap<u64, Peer>,
    /// The tree's processes at the latest scan that saw such a wait.
    pids: Vec<pid_t>,
    /// The other ends of the sockets that were last found to be in pairs.
    pairs: RefCell<HashMap<u64, u64>>,
}

impl Sockets {
    pub(super) fn peer(&self, target: FdTarget) -> Option<Peer> {
        match target {
            FdTarget::Socket(inode) => self.peers.get(&inode).copied(),
            _ => None,
        }
    }

    /// Looking a socket up is slow. So that is done once while the tree has the same processes, except
    /// for a Unix socket whose other end may yet be passed into the tree.
    pub(super) fn update(&mut self, scan: &Scan) {
        let mut waits = Vec::new();
        for thread in &scan.threads {
            for watch in thread.watches() {
                if let FdTarget::Socket(inode) = watch.target {
                    waits.push((thread.pid, inode));
                }
            }
        }
        if waits.is_empty() {
            return;
        }
        let mut pids: Vec<_> = scan.threads.iter().map(|thread| thread.pid).collect();
        pids.dedup();
        if pids != self.pids || self.peers.len() > MOST_KEPT {
            self.peers.clear();
        }
        self.pids = pids;
        let held = LazyCell::new(|| held_by_all(&self.pids));
        let listed = OnceCell::new();
        for (pid, inode) in waits {
            if matches!(self.peers.get(&inode), None | Some(Peer::Outside)) {
                let peer = match other_end(inode).map(FdTarget::Socket) {
                    Some(other) if held.contains(&End::Reading(other)) => Peer::Inside(other),
                    Some(_) => Peer::Outside,
                    None => *(listed.get_or_init(|| list(pid)).get(&inode)).unwrap_or(&Peer::None),
                };
                self.peers.insert(inode, peer);
            }
        }
    }

    /// Whether each of these sockets is connected to another of them.
    pub(super) fn are_pairs(&self, sockets: &HashSet<u64>) -> bool {
        let mut pairs = self.pairs.borrow_mut();
        pairs.retain(|one, other| sockets.contains(one) && sockets.contains(other));
        sockets.iter().all(|&one| {
            let other = pairs.get(&one).copied().or_else(|| other_end(one));
            let other = other.filter(|other| sockets.contains(other));
            other.map(|other| pairs.insert(one, other)).is_some()
        })
    }

    /// Whether a process of the tree other than `pid` has any socket open.
    pub(super) fn are_held_beside(&self, pid: pid_t) -> bool {
        let others: Vec<_> = self.pids.iter().copied().filter(|&it| it != pid).collect();
        let mut held = held_by_all(&others).into_iter();
        held.any(|end| matches!(end, End::Reading(FdTarget::Socket(_))))
    }
}

fn held_by_all(pids: &[pid_t]) -> HashSet<End> {
    let held = |pid| descriptor::held_by(&format!("/proc/{pid}")).unwrap_or_default();
    pids.iter().flat_map(held).collect()
}

/// The sockets that are connected or listening, by their inodes. The columns are in proc_net(5).
fn list(pid: pid_t) -> HashMap<u64, Peer> {
    let mut peers = HashMap::new();
    for table in ["unix", "tcp", "tcp6", "udp", "udp6"] {
        let rows = fs::read(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
        for row in String::from_utf8_lossy(&rows).lines() {
            let words: Vec<_> = row.split_ascii_whitespace().collect();
            let (inode, peer) = match (table, &words[..]) {
                ("unix", [_, _, _, "00010000", _, _, inode, ..]) => (inode, Peer::Listening),
                ("unix", [_, _, _, _, _, "03", inode, ..]) => (inode, Peer::Unknown),
                ("unix", _) | (_, [_, _, _, "07", ..]) => continue,
                (_, [_, _, _, "0A", _, _, _, _, _, inode, ..]) => (inode, Peer::Listening),
                (_, [_, _, _, _, _, _, _, _, _, inode, ..]) => (inode, Peer::Network),
                _ => continue,
            };
            peers.extend(inode.parse::<u64>().map(|inode| (inode, peer)));
        }
    }
    peers
}

/// The inode of the socket's other end, as `ss` finds it. It is `None` for a socket of another family,
/// for one that is not connected, and on a kernel without this interface. The layout is in sock_diag(7).
fn other_end(inode: u64) -> Option<u64> {
    let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the call takes no pointers.
    let socket = unsafe { libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG) };
    // SAFETY: a descriptor that `socket` returns is new.
    let mut kernel = (socket >= 0).then(|| unsafe { File::from_raw_fd(socket) })?;
    let request = [
        // The header: length, type, flags, and no sequence number or sender.
        &40_u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
        &[0; 8],
        // The question: family, any state, the socket, what to show, and no cookie.
        &[libc::AF_UNIX as u8, 0, 0, 0],
        &[0xff; 4],
        &u32::try_from(inode).ok()?.to_ne_bytes(),
        &SHOW_PEER.to_ne_bytes(),
        &[0xff; 8],
    ];
    kernel.write_all(&request.concat()).ok()?;
    let mut reply = [0; 256];
    let length = kernel.read(&mut reply).ok()?;
    // The peer is the first attribute, after a header and a description of 16 bytes each.
    let attribute = reply[..length].get(32..40)?;
    let is_peer = reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes()
        && attribute[2..4] == PEER_ATTRIBUTE.to_ne_bytes();
    is_peer.then_some(u32::from_ne_bytes(*attribute.last_chunk()?).into())
}
