//! What the kernel says a process has used.

pub struct Usage {
    pub cpu_s: f64,
    pub peak_mib: f64,
}

/// `who` is `RUSAGE_SELF` or `RUSAGE_CHILDREN`.
pub fn usage(who: libc::c_int) -> Usage {
    // SAFETY: all zeroes is a valid `rusage`, which the call fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Usage {
        cpu_s: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_mib: usage.ru_maxrss as f64 / 1024.0,
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn verdict(what: &str, figure: f64, limit: f64) {
    println!(
        "| {what} | {figure:.2} | {limit} | {} |",
        if figure <= limit { "met" } else { "MISSED" }
    );
}

pub const VERDICTS: &str = "\n| target | figure | limit | |\n| --- | --- | --- | --- |";
