//! A meter's power over the whole job, pieced together from the processes' samples.

use std::ops::Range;

use super::spans::Spans;

#[derive(Default)]
pub(super) struct Trace {
    /// Stretches that do not overlap, with their watts.
    steps: Vec<(Range<f64>, f64)>,
}

impl Trace {
    /// Adds some pieces of one process's window, and returns their share of its `total_j`. Its samples
    /// only say how that total is spread; with none, it is spread evenly.
    pub(super) fn add(
        &mut self,
        window: &Range<f64>,
        total_j: f64,
        samples: &[(u64, f64)],
        pieces: &Spans,
    ) -> f64 {
        let mut steps = Vec::with_capacity(samples.len() + 1);
        let mut from = window.start;
        // A sample is the mean of the stretch that it ends.
        let ends = samples
            .iter()
            .map(|&(t_ns, watts)| (window.start + t_ns as f64 / 1e9, watts));
        for (end, watts) in ends.chain(samples.last().map(|last| (window.end, last.1))) {
            let to = end.clamp(from, window.end);
            steps.push((from..to, watts.max(0.0)));
            from = to;
        }
        let joules = |steps: &[(Range<f64>, f64)]| {
            steps
                .iter()
                .map(|(step, watts)| (step.end - step.start) * watts)
                .sum::<f64>()
        };
        if !joules(&steps).is_normal() {
            steps = vec![(window.clone(), 1.0)];
        }
        let (sampled_j, known) = (joules(&steps), self.steps.len());
        for piece in pieces {
            let parts = steps.iter().map(|(step, watts)| {
                (
                    step.start.max(piece.start)..step.end.min(piece.end),
                    watts * total_j / sampled_j,
                )
            });
            self.steps
                .extend(parts.filter(|(part, _)| !part.is_empty()));
        }
        joules(&self.steps[known..])
    }

    pub(super) fn most_w(&self) -> f64 {
        self.steps.iter().map(|step| step.1).fold(0.0, f64::max)
    }

    /// The mean length of a sample.
    pub(super) fn spacing_s(&self) -> f64 {
        let seconds = self.steps.iter().map(|(step, _)| step.end - step.start);
        seconds.sum::<f64>() / self.steps.len().max(1) as f64
    }

    /// The joules up to a moment, for moments that never go back.
    pub(super) fn integral(&mut self) -> impl FnMut(f64) -> f64 {
        self.steps.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
        let (mut steps, mut passed_j) = (self.steps.iter().peekable(), 0.0);
        move |now| {
            while let Some((step, watts)) = steps.next_if(|(step, _)| step.end <= now) {
                passed_j += (step.end - step.start) * watts;
            }
            passed_j
                + steps
                    .peek()
                    .map_or(0.0, |(step, watts)| (now - step.start).max(0.0) * watts)
        }
    }
}
