//! Joins the data, the styles and the scripts into one HTML file.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

macro_rules! asset {
    ($($part:expr),+) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/page/", $($part),+))
    };
}

macro_rules! modules {
    ($($name:literal)*) => { [$(($name, asset!("src/", $name, ".js"))),*] };
}

/// The scripts import each other as `#name`, which an import map resolves with no bundler.
const MODULES: &[(&str, &str)] = &modules!(
    "bar-keys" "bar-paint" "bars" "comparison" "curves" "details" "dom" "flame" "format" "main"
    "model-view" "overview" "plot" "report-view" "rows" "table" "theme" "timeline" "trace" "tree"
);

/// The browser itself then refuses every request that the page might make.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:";

pub(super) fn render(data: &impl Serialize) -> serde_json::Result<String> {
    let imports: BTreeMap<_, _> = MODULES
        .iter()
        .map(|(name, source)| (format!("#{name}"), data_url(name, source)))
        .collect();
    Ok(format!(
        r##"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>jouletrace</title>
<link rel="icon" href="data:,">
<style>{plot_style}</style>
<style id="style">{style}</style>
<script type="importmap">{imports}</script>
</head>
<body>
<noscript>This page draws its figures with JavaScript, which is switched off.</noscript>
<script type="application/json" id="data">{data}</script>
<script>/* uPlot
{plot_licence}*/
{plot}</script>
<script type="module">import "#main";</script>
</body>
</html>
"##,
        plot_style = asset!("vendor/uplot/uPlot.min.css"),
        plot_licence = asset!("vendor/uplot/LICENSE"),
        plot = asset!("vendor/uplot/uPlot.iife.min.js"),
        style = concat!(asset!("src/page.css"), asset!("src/figures.css")),
        imports = script_json(&json!({ "imports": imports }))?,
        data = script_json(data)?,
    ))
}

/// With no `<` in it, no text can end its script element or open a comment there.
fn script_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

fn data_url(name: &str, source: &str) -> String {
    let source = format!("{source}//# sourceURL={name}.js")
        .replace('%', "%25")
        .replace('#', "%23")
        .replace('\n', "%0A");
    format!("data:text/javascript;charset=utf-8,{source}")
}
