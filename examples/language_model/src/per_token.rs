//! The figures per token, read from the report.

use jouletrace::Report;
use jouletrace::report::{Count, Energy};

/// A line for each function that counts tokens, on each meter.
pub fn print(report: &Report) {
    for node in report.nodes() {
        let seconds = node.time().and_then(|time| time.seconds());
        let (Some(tokens), Some(seconds)) = (node.count("token"), seconds) else {
            continue;
        };
        let ms = seconds * 1e3 / tokens.value.as_f64();
        for energy in node.energies() {
            let joules = joules(energy, tokens).unwrap_or_else(|| "energy unknown".to_owned());
            println!("{:<7} {ms:>7.2} ms/token  {joules}", node.name);
        }
    }
}

/// With its meter, method and interval. Where there is none, the profile has printed the reason.
fn joules(energy: &Energy, tokens: &Count) -> Option<String> {
    let (meter, method) = (energy.meter.as_ref()?, energy.method?);
    let joules = tokens.energy_j_per_unit.get(meter)?;
    let mut text = format!("{joules:.4} J/token  {meter}, {method}");
    if let (Some(low), Some(high)) = (energy.low, energy.high) {
        let n = tokens.value.as_f64();
        text += &format!(", 95% interval {:.4} to {:.4}", low / n, high / n);
    }
    Some(text)
}
