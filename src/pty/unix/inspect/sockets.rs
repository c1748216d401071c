//! Finds the other end of a Unix socket, as `ss` does. `/proc` does not show it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;

use nix::errno::Errno;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const SHOW_PEER: u32 = 4;
const PEER_ATTRIBUTE: u16 = 2;

/// The inode of the socket's other end. It is `None` for a socket of another family, for one that
/// is not connected, and on a kernel without this interface. The layout is in sock_diag(7).
pub(super) fn peer(inode: u64) -> Option<u64> {
    let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the call takes no pointers, and a descriptor that it returns is new.
    let mut kernel = unsafe {
        File::from_raw_fd(
            Errno::result(libc::socket(
                libc::AF_NETLINK,
                kind,
                libc::NETLINK_SOCK_DIAG,
            ))
            .ok()?,
        )
    };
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
