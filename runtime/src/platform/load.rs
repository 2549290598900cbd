//! How much CPU time the whole machine has used, and how much of it was ours.
#![allow(unsafe_code)]

use std::io;

/// Totals since some fixed time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CpuUse {
    /// Of every process.
    pub(crate) all_s: f64,
    /// Of this process, and on Unix of the children that it has waited for.
    pub(crate) own_s: f64,
    pub(crate) cores: usize,
}

pub(crate) fn cpu_use() -> io::Result<CpuUse> {
    let (all_s, cores) = machine()?;
    let own_s = cpu_time::ProcessTime::try_now()?
        .as_duration()
        .as_secs_f64()
        + children_s();
    Ok(CpuUse {
        all_s,
        own_s,
        cores,
    })
}

#[cfg(unix)]
fn children_s() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call writes no more than one.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

#[cfg(windows)]
fn children_s() -> f64 {
    0.0
}

#[cfg(unix)]
fn ticks_per_second() -> f64 {
    // SAFETY: the call only returns a number.
    unsafe { libc::sysconf(libc::_SC_CLK_TCK) as f64 }
}

#[cfg(all(unix, not(target_os = "macos")))]
fn machine() -> io::Result<(f64, usize)> {
    let stat = std::fs::read_to_string("/proc/stat")?;
    let mut lines = stat.lines().filter(|line| line.starts_with("cpu"));
    let total = lines
        .next()
        .ok_or_else(|| io::Error::other("/proc/stat has no `cpu` line"))?;
    // User, nice and system time. Interrupts and stolen time are no process's.
    let ticks = total
        .split_whitespace()
        .skip(1)
        .take(3)
        .map(str::parse::<f64>);
    let ticks = ticks.sum::<Result<f64, _>>().map_err(io::Error::other)?;
    Ok((ticks / ticks_per_second(), lines.count()))
}

#[cfg(target_os = "macos")]
fn machine() -> io::Result<(f64, usize)> {
    // SAFETY: the signature is that of <mach/mach_init.h>.
    unsafe extern "C" {
        safe fn mach_host_self() -> libc::mach_port_t;
    }
    static HOST: std::sync::LazyLock<libc::mach_port_t> =
        std::sync::LazyLock::new(|| mach_host_self());
    let mut ticks = [0_u32; libc::CPU_STATE_MAX as usize];
    let mut count = libc::HOST_CPU_LOAD_INFO_COUNT;
    // SAFETY: the call writes at most `count` integers, which is the length of `ticks`.
    let code = unsafe {
        libc::host_statistics(
            *HOST,
            libc::HOST_CPU_LOAD_INFO,
            ticks.as_mut_ptr().cast(),
            &mut count,
        )
    };
    if code != libc::KERN_SUCCESS {
        return Err(io::Error::other(format!("host_statistics gave {code}")));
    }
    ticks[libc::CPU_STATE_IDLE as usize] = 0;
    let busy: f64 = ticks.into_iter().map(f64::from).sum();
    Ok((
        busy / ticks_per_second(),
        std::thread::available_parallelism()?.get(),
    ))
}

#[cfg(windows)]
fn machine() -> io::Result<(f64, usize)> {
    #[link(name = "kernel32")]
    // SAFETY: the signature is kernel32's, which writes one 64-bit time through each reference.
    unsafe extern "system" {
        safe fn GetSystemTimes(idle: &mut u64, kernel: &mut u64, user: &mut u64) -> i32;
    }
    let (mut idle, mut kernel, mut user) = (0, 0, 0);
    if GetSystemTimes(&mut idle, &mut kernel, &mut user) == 0 {
        return Err(io::Error::last_os_error());
    }
    // In units of 100 ns, and the kernel's time includes the idle time.
    let busy = (kernel + user).saturating_sub(idle) as f64 / 1e7;
    Ok((busy, std::thread::available_parallelism()?.get()))
}
