//! Finds and reads the files that the user names.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jouletrace::Report;
use walkdir::WalkDir;

use crate::progress;

/// A report and where it came from.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) path: PathBuf,
    pub(crate) report: Report,
}

/// The file itself, or every `*.json` below a folder, in order of name.
pub(crate) fn files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        if entry.path().extension().is_some_and(|end| end == "json") && entry.path().is_file() {
            found.push(entry.into_path());
        }
    }
    ensure!(!found.is_empty(), "{} holds no .json file", path.display());
    Ok(found)
}

/// Whether the file is named as the harness names its models.
pub(crate) fn is_named_as_model(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".model.json")
}

pub(crate) fn report(path: &Path) -> anyhow::Result<Report> {
    let _progress = progress::spinner(&format!("reading {}", path.display()));
    Ok(Report::load(path)?)
}

/// The report in a file, or all those below a folder, whose models are passed over.
pub(crate) fn reports(path: &Path) -> anyhow::Result<Vec<Loaded>> {
    let mut files = files(path)?;
    files.retain(|file| file == path || !is_named_as_model(file));
    ensure!(!files.is_empty(), "{} holds no report", path.display());
    let load = |path: PathBuf| report(&path).map(|report| Loaded { path, report });
    files.into_iter().map(load).collect()
}
