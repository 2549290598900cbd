//! The short tree that a profile prints.

use std::fmt::{self, Display};

use super::budget;
use super::figure::{digits, interval, method, printable, scaled, seconds, shortened, whole};
use super::table::{Line, write_paragraph, write_table};
use crate::report::{Energy, Measurement, Meter, Node, PreciseFigure, Report, Timing};

/// The nodes with the most time are shown, and the rest counted.
const MOST_NODES: usize = 40;
const MOST_WARNINGS: usize = 12;
const LONGEST_NAME: usize = 48;

const HEADINGS: [(&str, bool); 11] = [
    ("function", true),
    ("calls", false),
    ("time", false),
    ("self", false),
    ("mean", false),
    ("on device", false),
    ("meter", true),
    ("energy", false),
    ("95%", false),
    ("per call", false),
    ("method", true),
];

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls: u64 = self
            .nodes()
            .map(|node| node.calls)
            .fold(0, u64::saturating_add);
        let (duration, so_far) = (
            seconds(self.process.duration_ns as f64 / 1e9),
            if self.complete { "" } else { " so far" },
        );
        writeln!(
            f,
            "{} measured {} in {duration}{so_far}",
            whole(calls),
            if calls == 1 { "call" } else { "calls" }
        )?;
        if !self.roots.is_empty() {
            let mut tree = Tree::new(self);
            tree.add(&self.roots, None);
            write_table(f, &HEADINGS, &tree.lines)?;
            writeln!(f)?;
        }
        let mut notes: Vec<_> = self.meters.iter().filter_map(meter_note).collect();
        notes.extend(
            self.system
                .iter()
                .filter(|system| system.parts.len() > 1)
                .map(|system| {
                    format!(
                        "system: {} = {}",
                        scaled(system.total_j, "J"),
                        system.parts.join(" + ")
                    )
                }),
        );
        for energy in self.nodes().flat_map(energies) {
            let note = energy
                .reason
                .as_ref()
                .map(|reason| format!("energy n/a: {reason}"));
            notes.extend(note.filter(|note| !notes.contains(note)));
        }
        notes.extend(budget::notes(self));
        let warnings = self.warnings.iter().take(MOST_WARNINGS);
        notes.extend(
            warnings.map(|warning| format!("warning[{}]: {}", warning.code, warning.message)),
        );
        notes.extend(
            self.warnings
                .len()
                .checked_sub(MOST_WARNINGS + 1)
                .map(|n| format!("… and {} more warnings", n + 1)),
        );
        notes
            .iter()
            .try_for_each(|note| write_paragraph(f, &printable(note)))
    }
}

struct Tree {
    lines: Vec<Line>,
    /// Nodes with less time are left out.
    least_seconds: f64,
    room: usize,
    names_meters: bool,
}

fn total(node: &Node) -> f64 {
    let [time, gpu_time] =
        [node.time(), node.gpu_time()].map(|time| time.and_then(Timing::seconds).unwrap_or(0.0));
    time.max(gpu_time)
}

/// The time of the node or of its longest descendant, which may have outlasted it.
fn weight(node: &Node) -> f64 {
    node.children.iter().map(weight).fold(total(node), f64::max)
}

fn energies(node: &Node) -> impl Iterator<Item = &Energy> {
    node.measurements.iter().filter_map(Measurement::as_energy)
}

impl Tree {
    fn new(report: &Report) -> Self {
        let mut weights: Vec<_> = report.nodes().map(weight).collect();
        weights.sort_by(|a, b| b.total_cmp(a));
        Self {
            lines: Vec::new(),
            least_seconds: weights.get(MOST_NODES - 1).copied().unwrap_or(0.0),
            room: MOST_NODES,
            names_meters: report
                .meters
                .iter()
                .filter(|meter| meter.total_j.is_some())
                .count()
                > 1,
        }
    }

    /// `indent` is none for the roots, which have no branches.
    fn add(&mut self, nodes: &[Node], indent: Option<&str>) {
        let mut nodes: Vec<_> = nodes.iter().map(|node| (weight(node), node)).collect();
        nodes.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (index, &(weight, node)) in nodes.iter().enumerate() {
            let is_cut = self.room == 0 || weight < self.least_seconds;
            let (branch, stem) = if is_cut || index + 1 == nodes.len() {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            let [branch, stem] = [branch, stem].map(|part| {
                indent
                    .map(|indent| format!("{indent}{part}"))
                    .unwrap_or_default()
            });
            if is_cut {
                self.lines.push(Line::Text(format!(
                    "{branch}… {} more",
                    whole((nodes.len() - index) as u64)
                )));
                return;
            }
            self.room -= 1;
            self.add_node(
                node,
                &branch,
                &format!(
                    "{stem}{}",
                    if node.children.is_empty() {
                        "  "
                    } else {
                        "│ "
                    }
                ),
            );
            self.add(&node.children, Some(&stem));
        }
    }

    fn add_node(&mut self, node: &Node, branch: &str, stem: &str) {
        let label = node
            .label
            .as_ref()
            .map(|label| format!(" [{}]", shortened(label, LONGEST_NAME)))
            .unwrap_or_default();
        let time = node.time();
        let mut first = vec![
            format!("{branch}{}{label}", shortened(&node.name, LONGEST_NAME)),
            whole(node.calls),
            duration(time, |time| time.value),
            duration(time, |time| time.self_value),
            duration(time, |time| time.mean),
            duration(node.gpu_time(), |time| time.value),
        ];
        let mut energies = energies(node)
            .map(|energy| self.energy_cells(energy, node))
            .collect::<Vec<_>>()
            .into_iter();
        let blanks = first.len() - 1;
        first.extend(energies.next().into_iter().flatten());
        self.lines.push(Line::Cells(first));
        for cells in energies {
            let row = [stem.to_owned()]
                .into_iter()
                .chain(vec![String::new(); blanks])
                .chain(cells);
            self.lines.push(Line::Cells(row.collect()));
        }
        self.lines.extend(
            details(node).map(|detail| Line::Text(format!("{stem}{}", printable(&detail)))),
        );
    }

    fn energy_cells(&self, energy: &Energy, node: &Node) -> [String; 5] {
        let per_call = energy
            .value
            .filter(|_| node.calls > 1 && node.in_flight == 0)
            .map(|joules| joules / node.calls as f64);
        [
            energy
                .meter
                .as_deref()
                .filter(|_| self.names_meters)
                .map(printable)
                .unwrap_or_default(),
            energy
                .value
                .map_or("n/a".to_owned(), |joules| scaled(joules, "J")),
            interval(energy),
            per_call
                .map(|joules| scaled(joules, "J"))
                .unwrap_or_default(),
            method(energy).to_owned(),
        ]
    }
}

fn duration(time: Option<&Timing>, pick: impl Fn(&Timing) -> Option<f64>) -> String {
    let shown = |time: &Timing| {
        pick(time)
            .zip(time.unit_nanos())
            .map_or("n/a".to_owned(), |(value, nanos)| {
                seconds(value * nanos / 1e9)
            })
    };
    time.map(shown).unwrap_or_default()
}

/// What has no column.
fn details(node: &Node) -> impl Iterator<Item = String> {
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
                parts.extend(count.energy_j_per_unit.iter().map(|(meter, &joules)| {
                    format!(
                        "{}/{unit}{}",
                        scaled(joules, "J"),
                        if has_several {
                            format!(" on {meter}")
                        } else {
                            String::new()
                        }
                    )
                }));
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
    let figures = node.precise.iter().map(precise).chain(values);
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

fn precise(figure: &PreciseFigure) -> String {
    let parts = figure
        .measurements
        .iter()
        .filter_map(|measurement| match measurement {
            Measurement::Time(time) => Some(format!(
                "{} ({})",
                duration(Some(time), |time| time.value),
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
    format!(
        "precise, per run: {} over {} runs{settled}",
        parts.collect::<Vec<_>>().join(", "),
        whole(figure.runs)
    )
}

fn meter_note(meter: &Meter) -> Option<String> {
    let name = meter
        .name
        .as_ref()
        .map(|name| format!(" ({name})"))
        .unwrap_or_default();
    let mut note = format!("{}{name}: {}", meter.id, scaled(meter.total_j?, "J"));
    let parts = [
        (meter.outside_j, "outside any call"),
        (meter.repeats_j, "in repeats"),
    ];
    for (joules, what) in parts
        .into_iter()
        .filter_map(|(joules, what)| Some((joules.filter(|&j| j > 0.0)?, what)))
    {
        note += &format!(", {} {what}", scaled(joules, "J"));
    }
    note.extend(
        meter
            .idle_w
            .filter(|&watts| watts > 0.0)
            .map(|watts| format!("; idle at {}", scaled(watts, "W"))),
    );
    note.extend((meter.kind == "model").then_some(". Modelled from CPU time, not measured."));
    note.extend(
        meter
            .reason
            .as_ref()
            .map(|reason| format!(". Partial: {reason}")),
    );
    Some(note)
}
