//! Reads a report or a model back from its file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::error::Error;

/// Several times the largest report that the recorder's limits allow by default.
const MAX_BYTES: u64 = 4 << 30;

/// A node nests two levels of JSON, and a tree is at most 129 nodes deep.
const MAX_NESTING: usize = 300;

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

/// One kind of file, told by its `format` key.
pub(crate) struct Format {
    pub(crate) name: &'static str,
    /// The newest that can be read.
    pub(crate) version: u32,
    /// What messages call such a file.
    pub(crate) noun: &'static str,
}

impl Format {
    pub(crate) fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<T, Error> {
        read(path)
            .and_then(|bytes| self.parse(text(&bytes)?))
            .map_err(|reason| Error::Read {
                path: path.to_owned(),
                reason,
            })
    }

    fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, String> {
        let Self { name, noun, .. } = *self;
        let header: Header = self.decode(json)?;
        match (header.format, header.version) {
            (None, _) => Err(format!("it is not a jouletrace {noun}: it has no `format`")),
            (Some(other), _) if other != name => {
                Err(format!("its format is `{other}`, not a jouletrace {noun}"))
            }
            (_, Some(version)) if version > self.version => Err(format!(
                "it has format version {version}, and this jouletrace reads up to {}; upgrade jouletrace",
                self.version
            )),
            _ => self.decode(json),
        }
    }

    fn decode<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, String> {
        let mut json = serde_json::Deserializer::from_slice(json);
        json.disable_recursion_limit();
        let value = T::deserialize(&mut json).and_then(|value| json.end().map(|()| value));
        value.map_err(|e| match e.classify() {
            Category::Eof => format!("it is cut short ({e})"),
            Category::Data => format!("it is not a jouletrace {} ({e})", self.noun),
            _ => format!("it is not valid JSON ({e})"),
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let too_large = || format!("it is larger than {} GiB", MAX_BYTES >> 30);
    let file = File::open(path).map_err(|e| e.to_string())?;
    if file.metadata().is_ok_and(|meta| meta.len() > MAX_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    // A pipe has no length to check beforehand.
    let length = file
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|e| e.to_string())?;
    if length as u64 > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// The JSON in a file's bytes, if it is safe to parse.
fn text(bytes: &[u8]) -> Result<&[u8], String> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err("it is in UTF-16; save it as UTF-8".to_owned());
    }
    if bytes.trim_ascii().is_empty() {
        return Err("it is empty".to_owned());
    }
    if nesting(bytes) > MAX_NESTING {
        return Err(format!(
            "its JSON nests more than {MAX_NESTING} levels deep"
        ));
    }
    Ok(bytes)
}

/// The deepest nesting of brackets outside strings. serde_json's own limit cannot be raised, only lifted.
fn nesting(json: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', true) => drop(bytes.next()),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}
