//! The lock on a folder, on Windows: a handle for writing that shares reading and deleting alone. Making
//! and removing what is in the folder needs no such handle.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::{io, ptr, slice};

use windows_sys::Win32::Security::{
    GetKernelObjectSecurity, GetLengthSid, GetSecurityDescriptorOwner, OWNER_SECURITY_INFORMATION,
};

const FILE_ADD_FILE: u32 = 0x2;
const FILE_READ_ATTRIBUTES: u32 = 0x80;
const READ_CONTROL: u32 = 0x2_0000;
const FILE_SHARE_READ: u32 = 0x1;
const FILE_SHARE_DELETE: u32 = 0x4;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x20_0000;
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x200_0000;

/// The bytes of a SID.
#[derive(PartialEq)]
pub(super) struct Owner(Vec<u8>);

pub(super) struct Lock(File);

impl Lock {
    /// It does not wait. It fails for a link, and if `owner` is given, for a folder that someone else owns.
    pub(super) fn take(path: &Path, owner: Option<&Owner>) -> io::Result<Self> {
        let folder = File::options()
            .access_mode(FILE_ADD_FILE | FILE_READ_ATTRIBUTES | READ_CONTROL)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
            .open(path)?;
        if !folder.metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let lock = Self(folder);
        match owner {
            Some(owner) if *owner != lock.owner()? => Err(io::ErrorKind::PermissionDenied.into()),
            _ => Ok(lock),
        }
    }

    pub(super) fn owner(&self) -> io::Result<Owner> {
        // A descriptor with the owner alone has at most 88 bytes.
        let mut buffer = [0_u64; 64];
        let size = size_of_val(&buffer) as u32;
        let descriptor = buffer.as_mut_ptr().cast();
        let mut sid = ptr::null_mut();
        let handle = self.0.as_raw_handle();
        // SAFETY: the pointer and the size describe `buffer`, which the first call fills. The second
        // points `sid` into it, at as many bytes as the third tells.
        unsafe {
            if GetKernelObjectSecurity(handle, OWNER_SECURITY_INFORMATION, descriptor, size, &mut 0)
                == 0
                || GetSecurityDescriptorOwner(descriptor, &mut sid, &mut 0) == 0
            {
                return Err(io::Error::last_os_error());
            } else if sid.is_null() {
                return Err(io::Error::other("it has no owner"));
            }
            let bytes = slice::from_raw_parts(sid.cast(), GetLengthSid(sid) as usize);
            Ok(Owner(bytes.to_vec()))
        }
    }
}

/// A share enforces the lock for all its clients, so hosts need not be told apart.
pub(super) fn host() -> Vec<u8> {
    Vec::new()
}
