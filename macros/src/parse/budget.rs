//! The settings of `budget(…)`.

use proc_macro2::Span;
use syn::{LitStr, Result};

use super::settings::{Key, Number, Setting};

#[derive(Default)]
pub(crate) struct Budget {
    pub(crate) span: Option<Span>,
    pub(crate) time_ms: Option<Number<f64>>,
    pub(crate) energy_j: Option<Number<f64>>,
    pub(crate) stat: Option<LitStr>,
    pub(crate) meter: Option<LitStr>,
}

const SETTINGS: &[Key<Budget>] = &[
    Key {
        name: "time_ms",
        usage: "the milliseconds that a call may take, such as `time_ms = 2.5`",
        read: |budget, setting| limit(setting).map(|ms| budget.time_ms = Some(ms)),
    },
    Key {
        name: "energy_j",
        usage: "the joules that a call may use, such as `energy_j = 0.8`",
        read: |budget, setting| limit(setting).map(|joules| budget.energy_j = Some(joules)),
    },
    Key {
        name: "stat",
        usage: "`stat = \"mean\"`, `\"median\"`, `\"min\"`, `\"max\"` or `\"p99\"`",
        read: |budget, setting| {
            budget.stat = Some(setting.word(&["mean", "median", "min", "max", "p99"])?);
            Ok(())
        },
    },
    Key {
        name: "meter",
        usage: "the id of one meter, such as `meter = \"gpu0\"`",
        read: |budget, setting| {
            let id: LitStr = setting.value()?;
            if id.value().is_empty() {
                return Err(setting.misuse(id.span()));
            }
            budget.meter = Some(id);
            Ok(())
        },
    },
];

impl Budget {
    pub(super) fn read(setting: &Setting) -> Result<Self> {
        let mut budget = Self {
            span: Some(setting.span()),
            ..Self::default()
        };
        if setting.has_value() {
            return Err(setting.misuse(setting.span()));
        }
        setting.list(SETTINGS, &mut budget)?;
        Ok(budget)
    }
}

fn limit(setting: &Setting) -> Result<Number<f64>> {
    let limit = setting.number()?;
    if !(0.0..f64::INFINITY).contains(&limit.value) {
        return Err(setting.misuse(limit.span));
    }
    Ok(limit)
}
