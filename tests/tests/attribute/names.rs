//! The default names of nodes, and what an annotated `impl` block records.

use async_trait::async_trait;
use futures::executor::block_on;
use jouletrace::report::Measurement;
use jouletrace::{Report, measure, measure as renamed};

use crate::report_of;

/// The roots' names, without this module's path.
fn names(report: &Report) -> Vec<String> {
    let short = |name: &str| name.replace("attribute::names::", "");
    let mut names: Vec<_> = report.roots.iter().map(|node| short(&node.name)).collect();
    names.sort();
    names
}

mod model {
    pub(super) struct Model<T>(pub(super) T);

    impl<T> Model<T> {
        #[jouletrace::measure]
        pub(super) fn step(&self) {}
    }
}

impl model::Model<u8> {
    #[measure]
    fn elsewhere(&self) {}
}

#[measure]
fn free<T>(_: T) {}

#[measure]
async fn future() {
    async {}.await;
}

#[test]
fn a_function_is_named_by_its_path_and_generic_instances_share_a_node() {
    let report = report_of(|| {
        free(1);
        free("text");
        block_on(future());
        model::Model(1).step();
        model::Model("text").step();
        model::Model(1).elsewhere();
    });
    let expected = [
        "free",
        "future",
        "model::Model::step",
        "model::Model<u8>::elsewhere",
    ];
    assert_eq!(names(&report), expected);
    let free = report
        .nodes()
        .find(|it| it.name == "attribute::names::free");
    assert_eq!(free.unwrap().calls, 2);
}

struct Local;

#[async_trait]
trait Job {
    fn required(&self);

    async fn boxed(&self) {}

    #[measure]
    fn provided(&self) {}
}

#[measure]
#[async_trait]
impl Job for Local {
    fn required(&self) {}

    async fn boxed(&self) {}
}

#[measure]
impl Job for u32 {
    fn required(&self) {}
}

#[test]
fn a_trait_method_is_named_by_its_type_and_trait() {
    let report = report_of(|| {
        Local.required();
        Local.provided();
        block_on(Local.boxed());
        7.required();
        7.provided();
    });
    let expected = [
        "<Local as Job>::boxed",
        "<Local as Job>::required",
        "<u32 as Job>::required",
        "Job::provided",
    ];
    assert_eq!(names(&report), expected);
}

struct Block;

#[measure(energy(polled))]
impl Block {
    fn inherits() {}

    #[measure(name = "own")]
    fn has_its_own() {}

    #[renamed(name = "renamed")]
    fn under_another_name() {}

    #[cfg_attr(test, measure(name = "conditional"))]
    fn under_a_condition() {}

    const fn constant() {}

    #[expect(dead_code)]
    fn unused<T>(_: T) {}
}

#[test]
fn a_methods_own_attribute_replaces_that_of_its_block_and_const_fn_is_skipped() {
    let report = report_of(|| {
        Block::inherits();
        Block::has_its_own();
        Block::under_another_name();
        Block::under_a_condition();
        Block::constant();
    });
    assert_eq!(
        names(&report),
        ["Block::inherits", "conditional", "own", "renamed"]
    );
    for node in &report.roots {
        assert_eq!((node.calls, node.children.len()), (1, 0), "{}", node.name);
        let energy = node
            .measurements
            .iter()
            .any(|it| matches!(it, Measurement::Energy(_)));
        assert_eq!(energy, node.name.ends_with("inherits"), "{}", node.name);
    }
    let of_block = report
        .never_called
        .iter()
        .filter(|name| name.contains("Block"));
    assert_eq!(
        of_block.collect::<Vec<_>>(),
        ["attribute::names::Block::unused"]
    );
}
