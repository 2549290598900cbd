//! A figure among points that lie on no common lines, as a random search leaves them. Pure maths.

use super::space::Axis;
use super::surface::{Found, Noisy, Surface};
use crate::sort;

/// Neighbours per unknown of the fitted plane: enough to average noise, few enough to stay local.
const NEIGHBOURS_PER_UNKNOWN: usize = 3;
/// Keeps the plane level in a direction in which the neighbours do not spread.
const RIDGE: f64 = 1e-6;

/// A plane through the nearest points, on logarithmic scales so that power laws are exact.
pub(super) fn at(points: &Surface, axes: &[Axis<'_>], xs: &[f64]) -> Found {
    let mut near: Vec<_> = (points.iter())
        .filter(|(_, found)| !matches!(found, Found::Nothing))
        .map(|&(cell, found)| {
            let offsets = axes
                .iter()
                .zip(xs)
                .map(|(axis, &x)| offset(axis, x, axis.x(axis.coordinate(cell))));
            let offsets: Vec<_> = offsets.collect();
            (dot(&offsets, &offsets), offsets, found)
        })
        .collect();
    sort::by_number(&mut near, |point| point.0);
    near.truncate(NEIGHBOURS_PER_UNKNOWN * (axes.len() + 1));
    let noise = match near.first() {
        None => return Found::Nothing,
        Some(&(distance, _, Found::Figure(nearest))) if distance > 0.0 => nearest.noise,
        Some(&(.., found)) => return found,
    };
    let rows = near
        .into_iter()
        .filter_map(|(distance, offsets, found)| match found {
            Found::Figure(figure) if figure.value > 0.0 => {
                let row = [offsets, vec![1.0, figure.value.ln()]].concat();
                Some((1.0 / distance, row))
            }
            _ => None,
        });
    let value = intercept(&rows.collect::<Vec<_>>(), axes.len()).exp();
    if value.is_finite() {
        Found::Figure(Noisy { value, noise })
    } else {
        Found::Nothing
    }
}

/// From one value to another, as a fraction of the axis.
fn offset(axis: &Axis<'_>, from: f64, to: f64) -> f64 {
    let (low, high) = (axis.x(0), axis.x(axis.len - 1));
    match axis.len {
        1 => 0.0,
        _ if low > 0.0 => (to / from).ln() / (high / low).ln(),
        _ => (to - from) / (high - low),
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Weighted least squares on rows of offsets, a 1 and the figure, by eliminating the slopes.
fn intercept(rows: &[(f64, Vec<f64>)], slopes: usize) -> f64 {
    let moment = |i: usize, j: usize| {
        rows.iter()
            .map(|(weight, row)| weight * row[i] * row[j])
            .sum()
    };
    let equation = |i| (0..slopes + 2).map(|j| moment(i, j)).collect();
    let mut normal: Vec<Vec<f64>> = (0..=slopes).map(equation).collect();
    for i in 0..slopes {
        normal[i][i] += RIDGE;
        let pivot = normal[i].clone();
        for row in &mut normal[i + 1..] {
            let factor = row[i] / pivot[i];
            row.iter_mut()
                .zip(&pivot)
                .for_each(|(entry, p)| *entry -= factor * p);
        }
    }
    normal[slopes][slopes + 1] / normal[slopes][slopes]
}
