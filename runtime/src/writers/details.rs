//! The lines under a node of the tree.

use super::budget;
use super::figure::{MOST_METERS, digits, duration, interval, method, scaled, whole};
use crate::report::{Measurement, Node, PreciseFigure};
use crate::unit::Unit;

/// What has no column.
pub fn details(node: &Node, unit: Option<Unit>) -> impl Iterator<Item = String> {
    let states = [(node.in_flight, "still running"), (node.panics, "panicked")];
    let states = states
        .into_iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, state)| format!("{} {state}", whole(n)));
    let values = node
        .measurements
        .iter()
        .filter_map(|measurement| match measurement {
            Measurement::Count(count) => {
                let unit = &count.unit;
                let mut parts = vec![scaled(
                    count.value.as_f64(),
                    &spaced(unit, count.value.as_f64()),
                )];
                parts.extend(
                    count
                        .per_s
                        .map(|rate| scaled(rate, &spaced(&format!("{unit}/s"), rate))),
                );
                let has_several = count.energy_j_per_unit.len() > 1;
                parts.extend(count.energy_j_per_unit.iter().take(MOST_METERS).map(
                    |(meter, &joules)| {
                        format!(
                            "{}/{unit}{}",
                            scaled(joules, "J"),
                            if has_several {
                                format!(" on {meter}")
                            } else {
                                String::new()
                            }
                        )
                    },
                ));
                Some(parts.join(", "))
            }
            Measurement::Recorded(recorded) => {
                let mean = recorded
                    .mean
                    .filter(|_| recorded.records > Some(1))
                    .map(|mean| format!(", mean {}", digits(mean)));
                Some(format!(
                    "{}: {} {}{}",
                    recorded.name,
                    digits(recorded.value?.as_f64()),
                    recorded.unit,
                    mean.unwrap_or_default()
                ))
            }
            _ => None,
        });
    let budgets = node.budget.iter().map(budget::summary);
    let figures = node
        .precise
        .iter()
        .map(move |figure| precise(figure, unit))
        .chain(values);
    figures.chain(budgets).chain(states)
}

/// Sets a word apart from its prefix: `6.40 k token`.
fn spaced(unit: &str, value: f64) -> String {
    if value == 0.0 || (0.9995..999.5).contains(&value.abs()) {
        unit.to_owned()
    } else {
        format!(" {unit}")
    }
}

fn precise(figure: &PreciseFigure, unit: Option<Unit>) -> String {
    let parts = figure
        .measurements
        .iter()
        .filter_map(|measurement| match measurement {
            Measurement::Time(time) => Some(format!(
                "{} ({})",
                duration(time.seconds(), unit),
                figure.method
            )),
            Measurement::Energy(energy) => {
                let doubt = if energy.low.is_some() {
                    interval(energy)
                } else {
                    method(energy).to_owned()
                };
                Some(format!("{} ({doubt})", scaled(energy.value?, "J")))
            }
            Measurement::Recorded(power) if power.unit == "W" => {
                Some(scaled(power.value?.as_f64(), "W"))
            }
            _ => None,
        });
    let settled = if figure.converged {
        ""
    } else {
        ", NOT converged"
    };
    let origin = figure
        .origin
        .as_ref()
        .map(|origin| format!(", in {origin}"));
    format!(
        "precise, per run: {} over {} runs{settled}{}",
        parts.collect::<Vec<_>>().join(", "),
        whole(figure.runs),
        origin.unwrap_or_default()
    )
}
