//! A page of Prometheus metrics, read back.

use std::collections::BTreeMap;

use jouletrace::Report;
use serde::{Deserialize, Serialize};

/// The samples of a report's page, each by its line up to the value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics(pub BTreeMap<String, f64>);

impl Metrics {
    /// The page of a report.
    pub fn of(report: &Report) -> Self {
        Self::parse(&report.to_prometheus())
    }

    /// Panics if a series appears twice, or has no finite value from 0 up.
    pub fn parse(page: &str) -> Self {
        let mut samples = BTreeMap::new();
        for line in page.split_terminator('\n') {
            if !line.starts_with('#') {
                let (series, value) = line.rsplit_once(' ').unwrap();
                let value: f64 = value.parse().unwrap();
                assert!((0.0..f64::INFINITY).contains(&value), "{line}");
                assert!(samples.insert(series.into(), value).is_none(), "{line}");
            }
        }
        Self(samples)
    }

    /// The sum over the series of `jouletrace_<metric>` with all these labels, if there is any.
    pub fn sum(&self, metric: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let is_selected = |series: &str| {
            let mut labels = labels.iter();
            series.starts_with(&format!("jouletrace_{metric}{{"))
                && labels.all(|(key, text)| series.contains(&format!("{key}=\"{text}\"")))
        };
        let selected = self.0.iter().filter(|(series, _)| is_selected(series));
        selected.map(|(_, &value)| value).reduce(|a, b| a + b)
    }

    /// Moves on to a later page. Panics if a counter has fallen or is gone.
    #[track_caller]
    pub fn rise_to(&mut self, later: Self) {
        for (series, before) in self.0.iter().filter(|(key, _)| key.contains("_total{")) {
            let now = later.0.get(series);
            assert!(now >= Some(before), "{series}: {before}, then {now:?}");
        }
        *self = later;
    }
}
