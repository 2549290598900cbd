//! The processor's own tick counter, which is read in a third of the time of the system's clock.
#![allow(unsafe_code)]

/// Whether [`ticks`] runs at one rate on every core, whatever their clocks and sleep states.
#[cfg(target_arch = "x86_64")]
#[allow(unused_unsafe, reason = "`__cpuid` is safe only in later compilers")]
pub(crate) fn has_steady_ticks() -> bool {
    use std::arch::x86_64::__cpuid;

    const HIGHEST_LEAF: u32 = 0x8000_0000;
    const POWER_LEAF: u32 = 0x8000_0007;
    const INVARIANT_TSC: u32 = 1 << 8;
    // SAFETY: every x86-64 processor has `cpuid`.
    unsafe {
        __cpuid(HIGHEST_LEAF).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & INVARIANT_TSC != 0
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn ticks() -> u64 {
    // SAFETY: every x86-64 processor has `rdtsc`.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn has_steady_ticks() -> bool {
    false
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn ticks() -> u64 {
    0
}
