use crate::{Board, BoardState, Event, Fault};

fn steady(board: Board, watts: f64) -> BoardState {
    let mut state = BoardState::new(board, 1);
    state.apply(0.0, Event::Level(watts));
    state
}

fn kept_by_the_counter(board: Board, reads_per_second: u32) -> f64 {
    let mut state = steady(board, 200.0);
    for read in 0..30 * reads_per_second {
        state.apply(
            f64::from(read) / f64::from(reads_per_second),
            Event::CounterRead,
        );
    }
    (state.counter(25.1).unwrap() - state.counter(5.0).unwrap()) / state.true_energy(5.0, 25.1)
}

#[test]
fn reading_a_geforce_counter_loses_energy_as_reported_from_the_field() {
    for (reads, kept) in [(1, 0.99), (10, 0.89), (50, 0.48), (300, 0.04)] {
        let simulated = kept_by_the_counter(Board::rtx4090(), reads);
        assert!(
            (simulated - kept).abs() < 0.025,
            "{reads} reads/s keep {simulated}"
        );
    }
    assert!((kept_by_the_counter(Board::a100(), 250) - 1.0).abs() < 1e-9);
}

#[test]
fn the_counter_holds_between_steps_a_tenth_of_a_second_apart() {
    let state = steady(Board::a100(), 200.0);
    let mut values: Vec<_> = (1000..=2005)
        .map(|ms| state.counter(f64::from(ms) / 1e3).unwrap())
        .collect();
    values.dedup();
    assert_eq!(values.len(), 11);
    assert!(
        values
            .windows(2)
            .all(|pair| (pair[1] - pair[0] - 20.1).abs() < 1e-6)
    );
}

#[test]
fn a_driver_reload_restarts_the_counter() {
    let mut state = steady(Board::a100(), 200.0);
    assert!(state.counter(1.0).unwrap() > 1e4);
    state.apply(1.0, Event::Fault(Fault::DriverReload));
    assert_eq!(state.counter(1.0), Some(0.0));
    assert!((175.0..200.0).contains(&state.counter(2.0).unwrap()));
}

#[test]
fn the_ring_holds_120_noisy_samples_20_ms_apart_with_a_few_gaps() {
    let state = steady(Board::a100(), 200.0);
    assert_eq!(state.ring(9.0, f64::MIN).unwrap().len(), 120);
    let seconds = (2..42).map(f64::from);
    let samples: Vec<_> = seconds
        .flat_map(|now| state.ring(now, now - 1.0).unwrap())
        .collect();
    let spacings = samples.windows(2).map(|pair| pair[1].stamp - pair[0].stamp);
    let gaps: Vec<_> = spacings
        .filter(|spacing| (spacing - 0.020).abs() > 0.0015)
        .collect();
    assert!(
        (5..40).contains(&gaps.len()) && gaps.iter().all(|&gap| gap > 0.038),
        "{gaps:?}"
    );
    let mean = |of: fn(f64) -> f64| {
        samples.iter().map(|s| of(s.watts)).sum::<f64>() / samples.len() as f64
    };
    assert!((mean(|watts| watts) - 200.0).abs() < 0.2);
    assert!((mean(|watts| (watts - 200.0).powi(2)).sqrt() - 2.0).abs() < 0.2);
}

#[test]
fn a_wall_clock_that_steps_back_hides_new_samples_behind_the_last_stamp() {
    let mut state = steady(Board::a100(), 200.0);
    state.apply(5.0, Event::Fault(Fault::WallClockStep(-60.0)));
    assert_eq!(state.ring(6.0, 5.0).unwrap(), []);
    assert!((state.ring(6.0, f64::MIN).unwrap()[119].stamp + 54.0).abs() < 0.05);
}

#[test]
fn a_window_shorter_than_the_refresh_aliases() {
    let mut state = BoardState::new(Board::a100(), 1);
    for half in 0..400 {
        state.apply(
            f64::from(half) * 0.05,
            Event::Level([360.0, 60.0][half as usize % 2]),
        );
    }
    let second = |from: u32| {
        (0..10)
            .map(|i| state.power_usage(f64::from(from * 10 + i) / 10.0).unwrap())
            .sum::<f64>()
            / 10.0
    };
    assert!((1..19).map(second).any(|watts| watts < 0.67 * 210.0));
}

#[test]
fn power_usage_is_a_one_second_mean_only_on_the_newer_boards() {
    let half_a_second_in = |board| steady(board, 300.0).power_usage(0.55).unwrap();
    assert!(half_a_second_in(Board::a100()) > 285.0);
    assert!((130.0..200.0).contains(&half_a_second_in(Board::rtx4090())));
    assert_eq!(steady(Board::a100(), 300.0).average_power(1.0), None);
}
