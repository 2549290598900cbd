//! What `html` writes. How the page behaves is tested in a browser, in `cli/page/tests/`.

use serde_json::Value;

use crate::bench::Bench;
use crate::sample;

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    let (json, _) = rest.split_once("</script>").unwrap();
    assert!(!json.contains('<'));
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_name_cannot_end_the_script_that_holds_it() {
    let bench = Bench::new();
    bench.write_json("a.json", &sample::awkward());
    let args = ["html", "a.json", "-o", "a.html", "--title", "<!--"];
    bench.run(args).exits(0);
    let data = data(&bench.read("a.html"));
    assert_eq!(data["title"], "<!--");
    let title = &data["reports"][0]["nodes"][0]["title"];
    assert_eq!(title, "</script> [</script>]");
}

#[test]
fn files_are_named_without_the_folders_that_they_share() {
    let bench = Bench::new();
    for name in ["runs/base/a.json", "runs/head/a.json"] {
        bench.write_json(name, &sample::typical());
    }
    let data = data(&bench.run(["html", "runs", "-o", "-"]).exits(0).stdout);
    assert_eq!(data["reports"][0]["file"], "base/a.json");
    assert_eq!(data["reports"][1]["file"], "head/a.json");
}

#[test]
fn a_bad_file_is_named_and_no_page_is_written() {
    let bench = Bench::new();
    bench.write_json("a.json", &sample::typical());
    bench.write("cut.json", "{");
    let ran = bench.run(["html", "a.json", "cut.json", "-o", "a.html"]);
    ran.exits(2).remarks("cut.json");
    assert!(!bench.path("a.html").exists());
}

#[test]
fn the_page_never_replaces_a_file_that_it_reads() {
    let bench = Bench::new();
    bench.write_json("a.json", &sample::typical());
    let ran = bench.run(["html", "a.json", "-o", "./a.json"]);
    ran.exits(2).remarks("another name");
    assert_eq!(bench.read("a.json"), sample::typical().to_string());
}
