//! Where the adaptive search looks, in virtual time.

use std::convert::Infallible;

use jouletrace::Model;
use jouletrace::model::{Figures, Parameter, Search, Sweep};

use crate::{assert_names, assert_near, measured, n, on, over};

fn thousand<'a>() -> Sweep<'a> {
    over(1..=1000, Search::Adaptive)
}

/// The distance between the measured points on either side of `place`.
fn gap_around(model: &Model, place: i64) -> i64 {
    let (below, above): (Vec<_>, Vec<_>) =
        measured(model, "n").into_iter().partition(|&n| n < place);
    above.iter().min().unwrap() - below.iter().max().unwrap()
}

#[test]
fn a_steadily_rising_curve_takes_few_points() {
    let model = on(thousand(), |at| n(at).powi(3));
    assert!(model.points.len() <= 20, "{model}");
    assert_near(
        model.predict([("n", 37)]).unwrap().time_s,
        37.0_f64.powi(3),
        1e-9,
    );
}

#[test]
fn a_cliff_is_closed_in_on() {
    let model = on(thousand(), |at| if at.int("n") < 613 { 1.0 } else { 2.0 });
    assert!(
        gap_around(&model, 613) <= 5 && model.points.len() <= 20,
        "{model}"
    );
}

#[test]
fn stairs_of_equal_steps_are_not_taken_for_a_slope() {
    let model = on(thousand(), |at| (n(at) / 125.0).ceil());
    assert!(
        (1..8).all(|step| gap_around(&model, 125 * step + 1) <= 5),
        "{model}"
    );
}

#[test]
fn a_cliff_in_energy_alone_is_found() {
    let joules = |n| if n < 300 { 5.0 } else { 9.0 };
    let figures = |n| Figures::from_time(1.0, None).with_energy("gpu0", joules(n), None);
    let model = thousand()
        .run_with(|at| Ok::<_, Infallible>(figures(at.int("n"))))
        .unwrap();
    assert!(gap_around(&model, 300) <= 5, "{model}");
}

#[test]
fn the_same_scatter_is_chased_only_if_it_exceeds_the_measured_noise() {
    let mut random = fastrand::Rng::with_seed(1);
    let times: Vec<_> = (0..=1000).map(|_| 0.75 + 0.5 * random.f64()).collect();
    let points = |error| {
        let time = |n: i64| times[n as usize];
        let model = thousand()
            .run_with(|at| Ok::<_, Infallible>(Figures::from_time(time(at.int("n")), Some(error))));
        model.unwrap().points.len()
    };
    assert_eq!(points(0.15), 9);
    assert!(points(0.001) > 30);
}

#[test]
fn the_size_at_which_failures_begin_is_found() {
    let model = thousand().run_with(|at| match at.int("n") {
        ..700 => Ok(Figures::from_time(1.0, None)),
        _ => Err("out of memory"),
    });
    let model = model.unwrap();
    assert!(
        gap_around(&model, 700) <= 5 && model.points.len() <= 20,
        "{model}"
    );
    assert!(model.predict([("n", 690)]).is_ok());
    assert_names(model.predict([("n", 800)]), "next to a point that failed");
}

#[test]
fn with_few_points_to_spend_the_larger_cliff_comes_first() {
    let time = |n| {
        [(200, 1.2), (800, 3.0)]
            .map(|(at, jump)| if n < at { 1.0 } else { jump })
            .iter()
            .product()
    };
    let model = on(thousand().max_points(11), |at| time(at.int("n")));
    assert!(
        gap_around(&model, 800) < gap_around(&model, 200) / 2,
        "{model}"
    );
}

#[test]
fn a_surface_with_a_curved_cliff_is_predicted_from_a_tenth_of_its_points() {
    let time = |n: i64, m: i64| (n * m + 50) as f64 * if n * m > 3000 { 2.0 } else { 1.0 };
    let sweep = over(1..=100, Search::Adaptive).parameter(Parameter::range("m", 1..=100));
    let model = on(sweep, |at| time(at.int("n"), at.int("m")));
    assert!(model.points.len() <= 1000, "{}", model.summary());
    let mut random = fastrand::Rng::with_seed(1);
    let is_right = |_: &i32| {
        let (n, m) = (random.i64(1..=100), random.i64(1..=100));
        (model.predict([("n", n), ("m", m)]).unwrap().time_s / time(n, m) - 1.0).abs() <= 0.05
    };
    let right = (0..200).filter(is_right).count();
    println!("{right} of 200 from {} points", model.points.len());
    assert!(right >= 190);
}
