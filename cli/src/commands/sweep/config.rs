//! Several routines in one TOML file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::ensure;
use jouletrace::model::{Parameter, Value, When};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::param;
use super::routine::Routine;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    routine: Vec<Routine>,
}

/// The routines in the order in which they run. A mistake in the last is found before the first starts.
pub(super) fn load(path: &Path) -> anyhow::Result<Vec<Routine>> {
    let Config {
        routine: mut routines,
    } = toml::from_str(&std::fs::read_to_string(path)?)?;
    ensure!(!routines.is_empty(), "it has no [[routine]] table");
    let mut files = HashSet::new();
    for routine in &routines {
        routine.check()?;
        let file = routine.file_name();
        ensure!(
            files.insert(file.clone()),
            "two routines would write {}; give each a `name` of its own",
            file.display()
        );
    }
    routines.sort_by_key(|routine| Reverse(routine.priority));
    Ok(routines)
}

pub(super) fn params<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Parameter>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "expected a string such as \"64..4096:64\", or an array of values"
    )]
    enum Values {
        Spelled(String),
        List(Vec<Value>),
    }
    let parameter = |(name, values): (String, Values)| {
        param::check_name(&name)?;
        match values {
            Values::Spelled(text) => param::values(&name, &text),
            Values::List(values) => Ok(Parameter::list(name, values)),
        }
    };
    let params = BTreeMap::deserialize(from)?.into_iter().map(parameter);
    params
        .collect::<Result<_, String>>()
        .map_err(D::Error::custom)
}

pub(super) fn when<'de, D: Deserializer<'de>>(from: D) -> Result<Option<When>, D::Error> {
    String::deserialize(from)?
        .parse()
        .map(Some)
        .map_err(D::Error::custom)
}
