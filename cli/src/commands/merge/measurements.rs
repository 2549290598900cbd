//! Reads a node's measurements quickly, since a large job has millions.
//!
//! serde buffers each `Measurement` twice to find its `name`. A profile writes that key first, so
//! times and energies can be read straight into their types.

use std::fmt;

use jouletrace::report::Measurement;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub(super) fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Measurement>, D::Error> {
    let all = Vec::<Quick>::deserialize(from)?;
    Ok(all.into_iter().map(|quick| quick.0).collect())
}

struct Quick(Measurement);

impl<'de> Deserialize<'de> for Quick {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(ByFirstKey).map(Self)
    }
}

struct ByFirstKey;

impl<'de> Visitor<'de> for ByFirstKey {
    type Value = Measurement;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a measurement")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Measurement, A::Error> {
        let first = map.next_entry::<String, Value>()?;
        let name = first.as_ref().filter(|(key, _)| key == "name");
        let rest = MapAccessDeserializer::new(map);
        match name.and_then(|(_, name)| name.as_str()) {
            Some("time") => Deserialize::deserialize(rest).map(Measurement::Time),
            Some("energy") => Deserialize::deserialize(rest).map(Measurement::Energy),
            _ => {
                let mut keys = Map::deserialize(rest)?;
                keys.extend(first);
                serde_json::from_value(keys.into()).map_err(A::Error::custom)
            }
        }
    }
}
