//! What a measured call costs, beside other Rust profilers. For Linux on x86-64.

mod bounds;
mod builds;
mod calls;
mod ours;
mod usage;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["calls"] => calls::run(7),
        ["calls", rounds] => calls::run(rounds.parse::<std::num::NonZeroUsize>()?.get()),
        ["bounds"] => bounds::run(),
        ["builds"] => builds::run(),
        ["child", subject, workload, calls] => {
            calls::child(subject, workload.parse()?, calls.parse()?)
        }
        ["bound", what, size] => bounds::child(what, size.parse()?),
        _ => return Err("usage: overhead [calls [ROUNDS] | bounds | builds]".into()),
    }
    Ok(())
}
