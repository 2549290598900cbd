//! The energy of one stretch of time, with an interval. Pure maths.

use std::ops::Range;

use crate::clock::{Nanos, SECOND};
use crate::report::EnergyMethod;
use crate::sensor::{MeterInfo, MeterKind, PowerSample, Source};

/// How well a board's sources agree with each other.
const SOURCE_ERROR: f64 = 0.02;
/// Polled power may see as little as a quarter of the time.
const POLLED_ERROR: f64 = 0.05;
/// A stretch is long against the sensor if it is this many times what blurs each of its ends.
const LONG: Nanos = 3;
/// A figure with a wider interval than this, either way, is not called measured.
const WIDEST: f64 = 0.25;

/// Energy on one meter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeteredEnergy {
    /// The meter's id.
    pub meter: String,
    /// None if nothing was measured; `note` says why.
    pub joules: Option<f64>,
    /// The low end of a conservative 95% interval, which leaves out the board's own gain error.
    pub low_j: Option<f64>,
    /// The high end of that interval. A modelled figure has neither.
    pub high_j: Option<f64>,
    /// `Measured`; `TimeShare` if the stretch was too short for the sensor; or `Modelled`.
    pub method: Option<EnergyMethod>,
    /// The mean power over the stretch.
    pub mean_power_w: Option<f64>,
    /// Why the figure is missing or doubtful, and a remedy.
    pub note: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Integral {
    joules: f64,
    /// The time that samples cover.
    pub(super) seen: Nanos,
}

impl Integral {
    pub(super) fn mean_watts(&self) -> Option<f64> {
        (self.seen > 0).then(|| self.joules / seconds(self.seen))
    }
}

pub(super) fn integrate(samples: &[PowerSample], span: Range<Nanos>) -> Integral {
    let mut integral = Integral::default();
    for sample in touching(samples, span.clone()) {
        let inside = sample.end.min(span.end) - sample.start.max(span.start);
        integral.joules += sample.watts * seconds(inside);
        integral.seen += inside;
    }
    integral
}

pub(crate) fn touching(samples: &[PowerSample], span: Range<Nanos>) -> &[PowerSample] {
    let rest = &samples[samples.partition_point(|sample| sample.end <= span.start)..];
    &rest[..rest.partition_point(|sample| sample.start < span.end)]
}

fn seconds(nanos: Nanos) -> f64 {
    nanos as f64 / SECOND as f64
}

impl MeteredEnergy {
    /// The energy of `span`, from samples that reach beyond both its ends where they can.
    pub(crate) fn of(info: &MeterInfo, samples: &[PowerSample], span: Range<Nanos>) -> Self {
        let mut figure = Self {
            meter: info.id.clone(),
            joules: None,
            low_j: None,
            high_j: None,
            method: None,
            mean_power_w: None,
            note: info.health.reason().map(str::to_owned),
        };
        let length = span.end.saturating_sub(span.start).max(1);
        let shown = span.start + info.lag.delay..span.start + length + info.lag.delay;
        let integral = integrate(samples, shown.clone());
        let Some(watts) = integral.mean_watts() else {
            let silent = "the meter gave no reading for this stretch; measure a longer one";
            figure.note.get_or_insert_with(|| silent.into());
            return figure;
        };
        let joules = watts * seconds(length);
        (figure.joules, figure.mean_power_w) = (Some(joules), Some(watts));
        if info.kind == MeterKind::Model {
            figure.method = Some(EnergyMethod::Modelled);
            return figure;
        }

        let inside = touching(samples, shown.clone());
        let period = inside.iter().map(|s| s.end - s.start).max().unwrap_or(0);
        let timing = inside[0]
            .timing_error
            .max(inside[inside.len() - 1].timing_error);
        let blur = period + info.lag.spread + timing;
        let wide = shown.start.saturating_sub(blur)..shown.end + blur;
        let around = touching(samples, wide);
        let highest = around.iter().map(|s| s.watts).fold(0.0, f64::max);
        let lowest = around.iter().map(|s| s.watts).fold(highest, f64::min);
        let limit = info.power_limit_w.map(|limit| limit.max(highest));

        // A change of power at either end is smeared over a sample, and shifted by the lag.
        let ends = 2.0 * (highest - lowest) * seconds(period / 4 + info.lag.spread / 2 + timing);
        let error = ends + sampling_error(inside, watts) * joules;
        let unseen = seconds(length - integral.seen);
        let mut low = (integral.joules - error).max(0.0);
        let mut high = integral.joules + error + unseen * limit.unwrap_or(2.0 * highest);

        let short = length < LONG * blur;
        if short {
            // All that is certain is what the hardware can draw, and what it used around then.
            let reach = shown.start.saturating_sub(info.lag.spread)..shown.end + info.lag.spread;
            let reach = touching(samples, reach);
            let nearby: f64 = reach.iter().map(PowerSample::joules).sum();
            let nearby = nearby * (1.0 + SOURCE_ERROR) + high - integral.joules;
            let counts_all =
                |s: &PowerSample| matches!(s.source, Source::Counter | Source::Continuous);
            let possible = limit.map(|limit| limit * seconds(length));
            low = 0.0;
            high = match possible {
                Some(possible) if reach.iter().all(counts_all) => possible.min(nearby),
                possible => possible.unwrap_or(nearby),
            };
        }
        let vague = (high - joules).max(joules - low) > WIDEST * joules;
        (figure.low_j, figure.high_j) = (Some(low), Some(high.max(joules)));
        figure.method = Some(EnergyMethod::Measured);
        if short || vague {
            figure.method = Some(EnergyMethod::TimeShare);
            figure
                .note
                .get_or_insert_with(|| doubt(length, blur, unseen));
        }
        figure
    }
}

/// The relative error that does not come from the ends.
fn sampling_error(samples: &[PowerSample], mean: f64) -> f64 {
    let looks_now_and_then = |s: &&PowerSample| matches!(s.source, Source::Ring | Source::Polled);
    let glimpses: Vec<_> = samples.iter().filter(looks_now_and_then).collect();
    if glimpses.len() < 2 || mean <= 0.0 {
        return SOURCE_ERROR;
    }
    let count = glimpses.len() as f64;
    if glimpses
        .iter()
        .any(|sample| sample.source == Source::Polled)
    {
        let squares: f64 = glimpses.iter().map(|s| (s.watts - mean).powi(2)).sum();
        return POLLED_ERROR + 2.0 * squares.sqrt() / count / mean;
    }
    // The ring's lag carries most of what happens between two entries into the next.
    let steps: f64 = glimpses
        .windows(2)
        .map(|s| (s[1].watts - s[0].watts).powi(2))
        .sum();
    SOURCE_ERROR + steps.sqrt() / 2.0 / count / mean
}

fn doubt(length: Nanos, blur: Nanos, unseen_seconds: f64) -> String {
    let (length, blur) = (seconds(length) * 1e3, seconds(blur) * 1e3);
    if unseen_seconds * 1e3 > blur {
        return format!("the meter missed {unseen_seconds:.1} s of this stretch; measure again");
    }
    format!(
        "{length:.1} ms is short against this sensor, which blurs about {blur:.0} ms, so rely on \
         the interval only; measure a longer stretch, or repeat the work with `Precise`"
    )
}

#[cfg(test)]
mod tests;
