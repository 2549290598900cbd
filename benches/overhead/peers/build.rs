//! Writes the macro that defines the workloads' functions, since no macro can count to 1,000.

use std::fmt::Write;
use std::path::Path;

fn main() {
    let mut code = String::new();
    let mut function = |name: String, body: String| {
        writeln!(
            code,
            "#[inline(never)] $(#[$attribute])? fn {name}(x: u64) -> u64 {{ $($($first)+;)? {body} }}"
        )
        .unwrap();
    };
    (0..1000).for_each(|i| {
        function(
            format!("site{i}"),
            format!("::std::hint::black_box(x ^ {i})"),
        )
    });
    (1..20).for_each(|i| {
        function(
            format!("level{i}"),
            format!("::std::hint::black_box(level{}(x))", i + 1),
        )
    });
    function("level20".into(), "::std::hint::black_box(x)".into());
    let sites: Vec<_> = (0..1000).map(|i| format!("site{i}")).collect();
    let code = format!(
        "/// Defines `SITES` and `level1`, each function with an attribute or a first statement.
        #[macro_export] macro_rules! functions {{ ($(#[$attribute:meta])? $(; $($first:tt)+)?) => {{
            {code} static SITES: [fn(u64) -> u64; 1000] = [{}];
        }} }}",
        sites.join(", ")
    );
    std::fs::write(
        Path::new(&std::env::var("OUT_DIR").unwrap()).join("functions.rs"),
        code,
    )
    .unwrap();
}
