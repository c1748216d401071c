//! What is particular to x86-64.

use std::arch::asm;

use libc::{c_int, c_long};

pub(super) const AUDIT_ARCH: u32 = 0xc000_003e;

/// How many words `user_regs_struct` has, and where in it the parts of a call are.
pub(super) const REGISTERS: usize = 27;
pub(super) const NUMBER: usize = 15;
pub(super) const ARGS: [usize; 6] = [14, 13, 12, 7, 9, 8];
pub(super) const RESULT: usize = 10;
pub(super) const STACK: usize = 19;
/// The set of registers through which a call's number is changed, if it has one of its own.
pub(super) const NUMBER_SET: Option<c_int> = None;

/// The older calls, which not every processor has.
pub(super) const POLL: c_long = libc::SYS_poll;
pub(super) const SELECT: c_long = libc::SYS_select;
pub(super) const EPOLL_WAIT: c_long = libc::SYS_epoll_wait;
pub(super) const ALARM: c_long = libc::SYS_alarm;
pub(super) const TIME: c_long = libc::SYS_time;

/// The vDSO's functions that tell the time.
pub(super) const FUNCTIONS: [&str; 3] =
    ["__vdso_clock_gettime", "__vdso_gettimeofday", "__vdso_time"];

/// Gives the address of the stub for each of those functions, and last that of their end. They run in the
/// child, where the eight readings lie just before the first.
#[inline(never)]
pub(super) fn stubs() -> [*const u8; 4] {
    let mut places = [std::ptr::null(); 4];
    // SAFETY: this only takes addresses, and jumps over the stubs.
    unsafe {
        asm!(
            "lea {0}, [rip + 2f]",
            "lea {1}, [rip + 4f]",
            "lea {2}, [rip + 7f]",
            "lea {3}, [rip + 9f]",
            "jmp 9f",
            // clock_gettime(clock, time)
            "2: mov edi, edi",
            "cmp edi, 8",
            "jae 3f",
            "lea rax, [rip + 2b - 64]",
            "mov rax, [rax + 8 * rdi]",
            "test rax, rax",
            "jz 3f",
            "xor edx, edx",
            "mov ecx, 1000000000",
            "div rcx",
            "mov [rsi], rax",
            "mov [rsi + 8], rdx",
            "xor eax, eax",
            "ret",
            "3: mov eax, {clock_gettime}",
            "syscall",
            "ret",
            // gettimeofday(time, zone)
            "4: test rdi, rdi",
            "jz 5f",
            "mov rax, [rip + 2b - 64]",
            "xor edx, edx",
            "mov ecx, 1000000000",
            "div rcx",
            "mov [rdi], rax",
            "mov eax, edx",
            "xor edx, edx",
            "mov ecx, 1000",
            "div ecx",
            "mov [rdi + 8], rax",
            "5: xor eax, eax",
            "test rsi, rsi",
            "jz 6f",
            "mov [rsi], rax",
            "6: ret",
            // time(seconds)
            "7: mov rax, [rip + 2b - 64]",
            "xor edx, edx",
            "mov ecx, 1000000000",
            "div rcx",
            "test rdi, rdi",
            "jz 8f",
            "mov [rdi], rax",
            "8: ret",
            "9:",
            out(reg) places[0],
            out(reg) places[1],
            out(reg) places[2],
            out(reg) places[3],
            clock_gettime = const libc::SYS_clock_gettime,
            options(nomem, nostack, preserves_flags),
        );
    }
    places
}

/// The code that sends a function on to a place so far ahead. Functions are aligned, so even the shortest has
/// room for it.
pub(super) fn detour(distance: i32, _function_size: u64) -> Vec<u8> {
    const JMP: u8 = 0xe9;
    [&[JMP][..], &(distance - 5).to_le_bytes()].concat()
}
