//! hotpath, with a JSON report. The driver turns its metrics server off.

use crate::workload::Stop;

functions!(#[hotpath::measure]);
crate::subject!("hotpath", start, |batch| batch(), #[hotpath::measure]);

fn start() -> Stop {
    let guard = hotpath::HotpathGuardBuilder::new("main")
        .format(hotpath::Format::Json)
        .output_path("hotpath.json")
        .functions_limit(2000)
        .build();
    Box::new(|| {
        drop(guard);
        let report: serde_json::Value =
            serde_json::from_slice(&std::fs::read("hotpath.json").unwrap()).unwrap();
        let functions = report["functions_timing"]["data"]
            .as_array()
            .unwrap()
            .iter();
        functions
            .filter(|function| function["name"] != "main")
            .map(|function| function["calls"].as_u64().unwrap())
            .sum()
    })
}
