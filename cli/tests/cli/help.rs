//! Help, completions and usage errors.

use crate::bench::Bench;

#[test]
fn every_subcommand_has_examples_in_its_help() {
    let bench = Bench::new();
    let help = bench.run(["--help"]).exits(0).prints("Examples:").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.contains(&"completions"), "{names:?}");
    for name in names {
        let example = format!("  jouletrace {name}");
        bench
            .run([name, "--help"])
            .exits(0)
            .prints("Examples:")
            .prints(&example);
    }
}

#[test]
fn completions_exist_for_the_common_shells() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Bench::new()
            .run(["completions", shell])
            .exits(0)
            .prints("completions");
    }
}

#[test]
fn a_usage_error_exits_with_2() {
    Bench::new()
        .run(["frobnicate"])
        .exits(2)
        .remarks("frobnicate");
}

#[test]
fn the_example_of_a_sweep_shows_its_placeholder() {
    let help = Bench::new().run(["sweep", "--help"]).exits(0);
    help.prints("./matmul {size} --tile={tile}");
}
