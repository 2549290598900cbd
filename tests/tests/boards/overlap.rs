//! Calls that are in flight together share a board.

use std::thread;

use jouletrace::{Parent, measure};
use jouletrace_tests::Child;
use jouletrace_tests::sim::{Board, Stretch, gpu};

use crate::outcome::{Outcome, Truth};
use crate::workload::{hot, ms};

#[measure(energy, name = "left")]
fn left() {
    gpu(0).run(200.0, ms(700));
}

#[measure(energy, name = "right")]
fn right() {
    gpu(0).run(200.0, ms(700));
}

#[measure(energy, name = "both")]
fn both(truth: &Truth) {
    let (start, parent) = (gpu(0).now(), Parent::current());
    thread::scope(|scope| {
        scope.spawn(|| parent.run(left));
        scope.spawn(|| parent.run(right));
    });
    truth.note(
        "both",
        Stretch {
            start,
            end: gpu(0).now(),
        },
    );
}

#[test]
fn two_threads_share_the_board_and_their_waiting_parent_takes_none() {
    let outcome = Outcome::of(Child::on(Board::a100()), both);
    let board = outcome.gpu(0);
    board.assert_within("both", 0.03);
    let whole = board.true_joules("both");
    assert!(board.energy("both").self_value.unwrap() < 0.1 * whole);
    for energy in ["left", "right"].map(|name| board.energy(name)) {
        assert!(
            (energy.low.unwrap()..energy.high.unwrap()).contains(&(whole / 2.0)),
            "{energy:?}"
        );
        assert!(energy.shared.unwrap() > 0.7, "{energy:?}");
    }
}

#[measure(energy, name = "request")]
async fn request() {
    let _load = gpu(0).load(70.0);
    tokio::time::sleep(ms(600)).await;
}

#[test]
fn many_pending_tasks_take_the_boards_energy_once_between_them() {
    let outcome = Outcome::of(Child::on(Board::a100()), |truth| {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let start = gpu(0).now();
        let tasks: Vec<_> = (0..20).map(|_| runtime.spawn(request())).collect();
        runtime
            .block_on(futures::future::try_join_all(tasks))
            .unwrap();
        truth.note(
            "request",
            Stretch {
                start,
                end: gpu(0).now(),
            },
        );
    });
    let board = outcome.gpu(0);
    assert!(
        board
            .assert_within("request", 0.05)
            .energy("request")
            .shared
            .unwrap()
            > 0.9
    );
}

#[measure(energy(polled), name = "handler")]
async fn handler(truth: &Truth, turn: futures::channel::oneshot::Receiver<()>) {
    turn.await.unwrap();
    truth.note("handler", gpu(0).run(200.0, ms(500)));
}

#[test]
fn a_polled_function_takes_no_energy_while_it_waits_its_turn() {
    let outcome = Outcome::of(Child::on(Board::a100()), |truth| {
        let (done, turn) = futures::channel::oneshot::channel();
        let other_work = async {
            hot(truth, ms(500));
            done.send(()).unwrap();
        };
        futures::executor::block_on(async { futures::join!(handler(truth, turn), other_work) });
    });
    let board = outcome.gpu(0);
    board
        .assert_within("handler", 0.03)
        .assert_within("hot", 0.03);
    assert!(board.energy("hot").shared.unwrap() < 0.01);
}
