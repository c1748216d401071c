//! What is particular to aarch64.

use std::arch::asm;

use libc::{c_int, c_long};

pub(super) const AUDIT_ARCH: u32 = 0xc000_00b7;

/// How many words `user_pt_regs` has, and where in it the parts of a call are.
pub(super) const REGISTERS: usize = 34;
pub(super) const NUMBER: usize = 8;
pub(super) const ARGS: [usize; 6] = [0, 1, 2, 3, 4, 5];
pub(super) const RESULT: usize = 0;
pub(super) const STACK: usize = 31;
/// The set of registers through which a call's number is changed: `NT_ARM_SYSTEM_CALL`.
pub(super) const NUMBER_SET: Option<c_int> = Some(0x404);

/// This processor lacks the older calls, so they get numbers that no call has.
pub(super) const POLL: c_long = -2;
pub(super) const SELECT: c_long = -3;
pub(super) const EPOLL_WAIT: c_long = -4;
pub(super) const ALARM: c_long = -5;
pub(super) const TIME: c_long = -6;

/// The vDSO's functions that tell the time.
pub(super) const FUNCTIONS: [&str; 2] = ["__kernel_clock_gettime", "__kernel_gettimeofday"];

/// Gives the address of the stub for each of those functions, and last that of their end. They run in the
/// child, where the eight readings lie just before the first.
#[inline(never)]
pub(super) fn stubs() -> [*const u8; 3] {
    let mut places = [std::ptr::null(); 3];
    // SAFETY: this only takes addresses, and jumps over the stubs.
    unsafe {
        asm!(
            "adr {0}, 2f",
            "adr {1}, 4f",
            "adr {2}, 9f",
            "b 9f",
            // clock_gettime(clock, time)
            "2: cmp w0, #8",
            "b.hs 3f",
            "adr x2, 2b - 64",
            "ldr x2, [x2, w0, uxtw #3]",
            "cbz x2, 3f",
            "ldr w3, 7f",
            "udiv x4, x2, x3",
            "msub x5, x4, x3, x2",
            "stp x4, x5, [x1]",
            "mov x0, #0",
            "ret",
            "3: mov x8, #{clock_gettime}",
            "svc #0",
            "ret",
            // gettimeofday(time, zone)
            "4: cbz x0, 5f",
            "ldr x2, 2b - 64",
            "ldr w3, 7f",
            "udiv x4, x2, x3",
            "msub x5, x4, x3, x2",
            "mov x3, #1000",
            "udiv x5, x5, x3",
            "stp x4, x5, [x0]",
            "5: cbz x1, 6f",
            "str xzr, [x1]",
            "6: mov x0, #0",
            "ret",
            "7: .word 1000000000",
            "9:",
            out(reg) places[0],
            out(reg) places[1],
            out(reg) places[2],
            clock_gettime = const libc::SYS_clock_gettime,
            options(nomem, nostack, preserves_flags),
        );
    }
    places
}

/// The code that sends a function on to a place so far ahead. Where branch targets are checked, a function
/// begins with `bti c`, and so is longer than one instruction.
pub(super) fn detour(distance: i32, function_size: u64) -> Vec<u8> {
    const BTI_C: u32 = 0xd503_245f;
    let branch =
        |distance: i32| (0x1400_0000 | ((distance / 4) as u32 & 0x03ff_ffff)).to_le_bytes();
    match function_size {
        ..8 => branch(distance).to_vec(),
        _ => [BTI_C.to_le_bytes(), branch(distance - 4)].concat(),
    }
}
