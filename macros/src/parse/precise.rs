//! The settings of `precise(…)`.

use std::str::FromStr;

use proc_macro2::Span;
use syn::{Ident, Lit, Result};

use super::settings::{Key, Setting};

/// Settings that were left out keep the runtime's defaults.
#[derive(Default)]
pub(crate) struct Precise {
    pub(crate) span: Option<Span>,
    pub(crate) min_ms: Option<Number<u64>>,
    pub(crate) max_ms: Option<Number<u64>>,
    pub(crate) max_power_diff: Option<Number<f64>>,
    /// A variant of the runtime's `Method`.
    pub(crate) method: Option<Ident>,
    pub(crate) idempotent: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Number<T> {
    pub(crate) value: T,
    pub(crate) span: Span,
}

const SETTINGS: &[Key<Precise>] = &[
    Key {
        name: "min_ms",
        usage: "whole milliseconds, such as `min_ms = 2000`",
        read: |precise, setting| number(setting).map(|ms| precise.min_ms = Some(ms)),
    },
    Key {
        name: "max_ms",
        usage: "whole milliseconds, such as `max_ms = 20000`",
        read: |precise, setting| number(setting).map(|ms| precise.max_ms = Some(ms)),
    },
    Key {
        name: "max_power_diff",
        usage: "a fraction, such as `max_power_diff = 0.005`",
        read: |precise, setting| number(setting).map(|diff| precise.max_power_diff = Some(diff)),
    },
    Key {
        name: "method",
        usage: "`method = \"minimum\"`, `\"median\"` or `\"average\"`",
        read: |precise, setting| {
            precise.method = Some(setting.variant(METHODS)?);
            Ok(())
        },
    },
    Key {
        name: "idempotent",
        usage: "`idempotent`",
        read: |precise, _| {
            precise.idempotent = true;
            Ok(())
        },
    },
];

const METHODS: &[(&str, &str)] = &[
    ("minimum", "Minimum"),
    ("median", "Median"),
    ("average", "Average"),
];

impl Precise {
    pub(super) fn read(setting: &Setting) -> Result<Self> {
        let mut precise = Self {
            span: Some(setting.span()),
            ..Self::default()
        };
        setting.list(SETTINGS, &mut precise)?;
        Ok(precise)
    }
}

pub(super) fn number<T: FromStr>(setting: &Setting) -> Result<Number<T>> {
    let literal: Lit = setting.value()?;
    let span = literal.span();
    // A suffix is refused, or `min_ms = 2s` would mean two milliseconds.
    let digits = match &literal {
        Lit::Int(int) if matches!(int.suffix(), "" | "u64") => int.base10_digits(),
        Lit::Float(float) if matches!(float.suffix(), "" | "f64") => float.base10_digits(),
        _ => return Err(setting.misuse(span)),
    };
    let value = digits.parse().map_err(|_| setting.misuse(span))?;
    Ok(Number { value, span })
}
