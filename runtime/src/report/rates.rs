//! What a report means by a count's rates.

use super::{Energy, Measurement, Node, Timing};

/// Works out a node's counts per second and joules per unit from its other measurements.
pub fn rate_counts(node: &mut Node) {
    let seconds = |time: Option<&Timing>| time.and_then(Timing::seconds);
    let seconds = seconds(node.gpu_time()).or(seconds(node.time()));
    for index in 0..node.measurements.len() {
        let Measurement::Count(count) = &node.measurements[index] else {
            continue;
        };
        let units = count.value.as_f64();
        let per_unit = |energy: &Energy| {
            let joules = energy.value.filter(|_| units > 0.0)?;
            Some((energy.meter.clone()?, joules / units))
        };
        let joules = node.energies().filter_map(per_unit).collect();
        if let Measurement::Count(count) = &mut node.measurements[index] {
            count.per_s = seconds
                .filter(|&seconds| seconds > 0.0)
                .map(|seconds| units / seconds);
            count.energy_j_per_unit = joules;
        }
    }
}
