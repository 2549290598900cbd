use std::thread;
use std::time::Duration;

use jouletrace_tests::sim::{Board, Machine, gpu};
use jouletrace_tests::{Child, Cuda};

/// Longer than any test, so that what is queued behind it is surely pending.
const FOREVER: Duration = Duration::from_secs(1000);
const SHORT: Duration = Duration::from_millis(30);

fn on_an_a100(body: impl FnOnce(Cuda)) {
    Child::on(Board::a100())
        .run(|| body(Cuda::open(0).unwrap()))
        .assert_success();
}

#[test]
fn kernels_run_in_turn_and_draw_their_power_on_the_board_that_cuda_numbers_first() {
    let run = Child::on(Machine::new([Board::v100(), Board::a100()])).run(|| {
        let cuda = Cuda::open(0).unwrap();
        let start = cuda.event(0).unwrap();
        let [hot, cool] = [350.0, 150.0].map(|watts| cuda.launch(0, watts, SHORT).unwrap());
        let end = cuda.event(0).unwrap();
        cuda.synchronize().unwrap();
        assert!(hot.end <= cool.start && cool.end <= gpu(1).now());
        thread::sleep(SHORT);
        assert!(cuda.elapsed_ms(start, end).unwrap() >= 60.0);
        [gpu(1).energy(hot), gpu(1).energy(cool), gpu(0).energy(hot)]
    });
    assert_eq!(
        run.value().map(|joules| (joules / 0.03).round()),
        [350.0, 150.0, 40.0]
    );
}

#[test]
fn only_a_blocking_stream_waits_for_the_default_one() {
    on_an_a100(|cuda| {
        let busy = cuda.launch(0, 200.0, FOREVER).unwrap();
        let [blocking, free] = [true, false].map(|blocking| cuda.stream(blocking).unwrap());
        assert!(cuda.launch(blocking, 200.0, SHORT).unwrap().start >= busy.end - 1e-9);
        assert!(cuda.launch(free, 200.0, SHORT).unwrap().end < busy.end);
        assert_eq!(cuda.query(cuda.event(blocking).unwrap()), Err(600));
    });
}

#[test]
fn a_fresh_thread_has_no_context_to_wait_for() {
    on_an_a100(|cuda| {
        assert_eq!(
            thread::spawn(move || cuda.synchronize()).join().unwrap(),
            Err(201)
        );
        assert_eq!(gpu(0).observe(|board| board.contexts_created), 1);
    });
}

#[test]
fn a_failed_kernel_fails_every_later_call() {
    on_an_a100(|cuda| {
        cuda.launch_failing(0, 200.0, SHORT).unwrap();
        assert_eq!(cuda.synchronize(), Err(700));
        assert_eq!(cuda.event(0), Err(700));
        assert_eq!(cuda.launch(0, 200.0, SHORT).err(), Some(700));
    });
}

#[test]
fn illegal_calls_break_a_capture() {
    on_an_a100(|cuda| {
        let (stream, event) = (cuda.stream(true).unwrap(), cuda.event(0).unwrap());
        let captured = |call: &dyn Fn() -> Result<(), u32>| {
            cuda.begin_capture(stream).unwrap();
            (call(), cuda.end_capture(stream))
        };
        assert_eq!(
            captured(&|| cuda.launch(stream, 200.0, FOREVER).map(drop)),
            (Ok(()), Ok(()))
        );
        assert_eq!(captured(&|| cuda.synchronize()), (Err(900), Err(901)));
        assert_eq!(captured(&|| cuda.event(0).map(drop)), (Err(906), Err(901)));
        assert_eq!(
            captured(&|| cuda.query(cuda.event(stream)?)),
            (Err(907), Err(901))
        );
        let query_elsewhere = || thread::spawn(move || cuda.query(event)).join().unwrap();
        assert_eq!(captured(&query_elsewhere), (Err(900), Err(901)));
        assert_eq!(cuda.synchronize(), Ok(()));
    });
}
