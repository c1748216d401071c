//! Makes a process's vDSO tell the virtual time, without a system call.
//!
//! Some runtimes find the vDSO however it is hidden, so its functions are sent on to stubs instead. Those
//! and their data take the place of its table of sections, which nothing reads in a running program.

use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::{fs, io, slice};

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym, pid_t};

use super::arch;
use super::memory::Memory;
use super::timers::{Base, Timers};

/// Where things lie from the start of the patch: a time of zero, an endless time, a reading in nanoseconds
/// for each of the first eight clocks, and the stubs. For a reading of 0 a stub asks the kernel.
const ZERO: u64 = 0;
const ENDLESS: u64 = 16;
const READINGS: u64 = 32;
const STUBS: u64 = 96;
/// As a date this is in 2242, and the kernel can still count it in nanoseconds.
const ENDLESS_SECONDS: u128 = 1 << 33;
const DYNAMIC_SYMBOLS: u32 = 11;

/// Every process has the same vDSO, so the patch is worked out once, from the test's own.
static PATCH: LazyLock<Option<Patch>> = LazyLock::new(Patch::new);

struct Patch {
    start: u64,
    /// What to write where, from the start of the vDSO.
    pieces: Vec<(u64, Vec<u8>)>,
}

impl Patch {
    fn new() -> Option<Self> {
        // SAFETY: the call takes no pointers.
        let image = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as *const u8;
        // SAFETY: the kernel maps the whole of this ELF file for good, so its own offsets lie within it.
        let (header, sections, symbols, names) = unsafe {
            let header = image.cast::<Elf64_Ehdr>().as_ref()?;
            let at = |offset: u64| image.add(offset as usize);
            let sections: &[Elf64_Shdr] =
                slice::from_raw_parts(at(header.e_shoff).cast(), header.e_shnum.into());
            let table = sections.iter().find(|it| it.sh_type == DYNAMIC_SYMBOLS)?;
            let count = table.sh_size as usize / size_of::<Elf64_Sym>();
            let symbols: &[Elf64_Sym] = slice::from_raw_parts(at(table.sh_offset).cast(), count);
            let names = sections.get(table.sh_link as usize)?;
            (
                header,
                sections,
                symbols,
                slice::from_raw_parts(at(names.sh_offset), names.sh_size as usize),
            )
        };
        let stubs = arch::stubs();
        let offset_of = |stub: *const u8| stub as usize - stubs[0] as usize;
        // SAFETY: these are the bounds of a piece of this program's code.
        let code = unsafe { slice::from_raw_parts(stubs[0], offset_of(*stubs.last()?)) };
        let start = header.e_shoff;
        let mut pieces = vec![
            (start + ZERO, vec![0; 16]),
            (start + ENDLESS, ENDLESS_SECONDS.to_le_bytes().to_vec()),
            (start + STUBS, code.to_vec()),
        ];
        for (function, stub) in arch::FUNCTIONS.into_iter().zip(stubs) {
            let name_of = |it: &Elf64_Sym| {
                names
                    .get(it.st_name as usize..)?
                    .split(|&byte| byte == 0)
                    .next()
            };
            let symbol = symbols
                .iter()
                .find(|it| name_of(it) == Some(function.as_bytes()))?;
            let distance = (start + STUBS + offset_of(stub) as u64).checked_sub(symbol.st_value)?;
            pieces.push((
                symbol.st_value,
                arch::detour(distance as i32, symbol.st_size),
            ));
        }
        (STUBS as usize + code.len() <= size_of_val(sections)).then_some(Self { start, pieces })
    }
}

/// The patch in one process, by its address.
#[derive(Clone, Copy)]
pub(super) struct Vdso(u64);

impl Vdso {
    /// The process must be stopped.
    pub(super) fn patch(pid: pid_t, memory: &Memory, timers: &Timers) -> io::Result<Self> {
        let patch = PATCH.as_ref();
        let patch = patch.ok_or_else(|| io::Error::other("this kernel's vDSO is not known"))?;
        let entries = fs::read(format!("/proc/{pid}/auxv"))?;
        let label = libc::AT_SYSINFO_EHDR.to_le_bytes();
        let mut entries = entries.chunks_exact(16);
        let image = entries.find_map(|entry| entry.strip_prefix(&label)?.try_into().ok());
        let image = image.map(u64::from_le_bytes);
        let image = image.ok_or_else(|| io::Error::other("it is not a 64-bit program"))?;
        for (offset, bytes) in &patch.pieces {
            memory.0.write_all_at(bytes, image + offset)?;
        }
        let vdso = Self(image + patch.start);
        vdso.show(memory, timers).map(|()| vdso)
    }

    /// Sets the process's clocks.
    pub(super) fn show(self, memory: &Memory, timers: &Timers) -> io::Result<()> {
        let mut readings = [0; 64];
        for (clock, slot) in (0..).zip(readings.chunks_exact_mut(8)) {
            let nanos = Base::of(clock).map_or(0, |base| timers.reading(base).as_nanos() as u64);
            slot.copy_from_slice(&nanos.to_le_bytes());
        }
        // The memory of a process that is ending takes no bytes, which is no error.
        memory.0.write_at(&readings, self.0 + READINGS).map(drop)
    }

    /// The address of a time that has passed, as a length and as a moment.
    pub(super) fn zero(self) -> u64 {
        self.0 + ZERO
    }

    /// The address of one that never will.
    pub(super) fn endless(self) -> u64 {
        self.0 + ENDLESS
    }
}
