//! Random programs on real executors. The runtime's own tests check the times, in virtual time.

use std::collections::BTreeMap;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use jouletrace::report::Node;
use jouletrace::{Parent, Profile, measure};
use jouletrace_tests::Child;
use rayon::prelude::*;

use crate::asynchronous::block_on;

/// A call of one of three functions, in either flavour, and how it runs its callees.
#[derive(Clone)]
struct Call {
    function: usize,
    is_async: bool,
    in_parallel: bool,
    callees: Vec<Call>,
}

fn generate(rng: &mut fastrand::Rng, depth: u32, is_async: bool) -> Call {
    let callees = (0..rng.u32(..=depth.min(3))).map(|_| {
        let is_async = is_async && rng.u32(..4) > 0;
        generate(rng, depth - 1, is_async)
    });
    Call {
        callees: callees.collect(),
        function: rng.usize(..3),
        is_async,
        in_parallel: rng.bool(),
    }
}

macro_rules! functions {
    ($($plain:ident $task:ident $($option:ident)?),*) => {
        $(
            #[measure($($option)?)]
            fn $plain(call: &Call) {
                let parent = Parent::current();
                match call.in_parallel {
                    true => call.callees.par_iter().for_each(|callee| parent.run(|| plain(callee))),
                    false => call.callees.iter().for_each(plain),
                }
            }

            #[measure($($option)?)]
            async fn $task(call: Call) {
                tokio::task::yield_now().await;
                let (parent, callees) = (Parent::current(), call.callees.into_iter().map(task));
                if call.in_parallel {
                    join_all(callees.map(|callee| tokio::spawn(parent.wrap(callee)))).await;
                } else {
                    join_all(callees).await;
                }
            }
        )*

        fn plain(call: &Call) {
            [$($plain),*][call.function](call);
        }

        fn task(call: Call) -> BoxFuture<'static, ()> {
            match call.is_async {
                true => [$(|call| $task(call).boxed()),*][call.function](call),
                false => async move { plain(&call) }.boxed(),
            }
        }
    };
}
functions!(plain0 task0, plain1 task1 energy, plain2 task2 energy);

type Calls = BTreeMap<String, u64>;

/// `running` has the path of each enclosing call, innermost last.
fn expected(call: &Call, running: &mut Vec<String>, calls: &mut Calls) {
    let name = format!(
        "/{}{}",
        if call.is_async { "task" } else { "plain" },
        call.function
    );
    let outermost = running.iter().find(|path| path.ends_with(&name)).cloned();
    let path = outermost.unwrap_or_else(|| running.last().cloned().unwrap_or_default() + &name);
    *calls.entry(path.clone()).or_default() += 1;
    running.push(path);
    call.callees
        .iter()
        .for_each(|callee| expected(callee, running, calls));
    running.pop();
}

fn recorded(nodes: &[Node], prefix: &str, calls: &mut Calls) {
    for node in nodes {
        let path = format!("{prefix}/{}", crate::short_name(node));
        recorded(&node.children, &path, calls);
        assert_eq!((node.in_flight, calls.insert(path, node.calls)), (0, None));
    }
}

#[test]
fn random_programs_on_tokio_and_rayon_give_the_reference_tree() {
    let run = Child::new().run(|| {
        let program = |seed| {
            let call = generate(&mut fastrand::Rng::with_seed(seed), 8, true);
            let profile = Profile::builder()
                .quiet(true)
                .meters([""; 0])
                .start()
                .unwrap();
            block_on(task(call.clone()));
            let (mut want, mut got) = Default::default();
            expected(&call, &mut Vec::new(), &mut want);
            recorded(&profile.finish().unwrap().roots, "", &mut got);
            (got, want)
        };
        (0..40).map(program).collect::<Vec<_>>()
    });
    for (seed, (got, want)) in run.value().into_iter().enumerate() {
        assert_eq!(got, want, "seed {seed}");
    }
}
