//! A board's true power over time, and exact integrals of it.

use crate::board::{Board, Window};

/// The slow parts of a ramping board's response, as (share, time constant): an RTX 3090 starts at
/// about 70% of a step, and is still some 30 W above idle after the load.
const RAMP: [(f64, f64); 2] = [(0.22, 0.14), (0.08, 1.2)];

/// A lag is followed back this many time constants, which leaves out under 1e-6 of it.
const LAG_SPAN: f64 = 14.0;

/// The board has idled for this long when the machine is created.
const UPTIME: f64 = 3600.0;

/// A moment at which the demand for power changes.
#[derive(Clone, Copy, Debug)]
struct Knot {
    at: f64,
    /// What the loads ask for from here on, before the power limit.
    demand: f64,
    /// Energy up to here.
    joules: f64,
    /// Where each slow part stands here.
    slow: [f64; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    knots: Vec<Knot>,
    limit_w: f64,
    ramps: bool,
}

impl Timeline {
    pub(crate) fn new(board: &Board) -> Self {
        let first = Knot {
            at: -UPTIME,
            demand: board.idle_w,
            joules: 0.0,
            slow: [board.idle_w; 2],
        };
        Self {
            knots: vec![first],
            limit_w: board.limit_w,
            ramps: board.ramps,
        }
    }

    /// Raises the demand from `at` on. Queued kernels make `at` come out of order.
    pub(crate) fn add(&mut self, at: f64, watts: f64) {
        let before = self.index(at);
        self.knots.insert(
            before + 1,
            Knot {
                at,
                ..self.knots[before]
            },
        );
        for index in before + 1..self.knots.len() {
            let (last, knot) = (self.knots[index - 1], self.knots[index]);
            let level = self.level(&last);
            let settle =
                |i: usize| level + (last.slow[i] - level) * ((last.at - knot.at) / RAMP[i].1).exp();
            self.knots[index] = Knot {
                at: knot.at,
                demand: knot.demand + watts,
                joules: last.joules + self.integral(&last, last.at, knot.at, 0.0),
                slow: [settle(0), settle(1)],
            };
        }
    }

    pub(crate) fn demand(&self, at: f64) -> f64 {
        self.knots[self.index(at)].demand
    }

    /// Energy since the board was switched on.
    pub(crate) fn joules(&self, at: f64) -> f64 {
        let knot = &self.knots[self.index(at)];
        knot.joules + self.integral(knot, knot.at, at, 0.0)
    }

    /// What a sensor with this window sees at `at`.
    pub(crate) fn seen(&self, window: Window, at: f64) -> f64 {
        match window {
            Window::Mean(length) => (self.joules(at) - self.joules(at - length)) / length,
            Window::Lag(tau) => {
                let from = at - LAG_SPAN * tau;
                let (mut end, mut sum) = (at, 0.0);
                for knot in self.knots[self.index(from)..=self.index(at)].iter().rev() {
                    let start = knot.at.max(from);
                    sum += ((end - at) / tau).exp() * self.integral(knot, start, end, 1.0 / tau);
                    end = start;
                }
                sum / tau
            }
        }
    }

    fn index(&self, at: f64) -> usize {
        self.knots
            .partition_point(|knot| knot.at <= at)
            .saturating_sub(1)
    }

    fn level(&self, knot: &Knot) -> f64 {
        knot.demand.clamp(0.0, self.limit_w)
    }

    /// The integral of power(t) × exp(fade × (t − end)) from `start` to `end`, both in one knot's reign.
    fn integral(&self, knot: &Knot, start: f64, end: f64, fade: f64) -> f64 {
        // The same integral for a power of exp(−decay × (t − knot.at)).
        let term = |decay: f64| {
            let primitive = |t: f64| (fade * (t - end) - decay * (t - knot.at)).exp();
            if fade == decay {
                primitive(start) * (end - start)
            } else {
                (primitive(end) - primitive(start)) / (fade - decay)
            }
        };
        let level = self.level(knot);
        let parts = RAMP.iter().zip(knot.slow).filter(|_| self.ramps);
        level * term(0.0)
            + parts
                .map(|((share, tau), slow)| share * (slow - level) * term(1.0 / tau))
                .sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pulse(board: &Board, watts: f64) -> Timeline {
        let mut timeline = Timeline::new(board);
        timeline.add(1.0, watts);
        timeline.add(11.0, -watts);
        timeline
    }

    #[test]
    fn loads_add_in_any_order_up_to_the_limit() {
        let mut timeline = pulse(&Board::a100(), 200.0);
        timeline.add(3.0, -200.0);
        timeline.add(2.0, 200.0);
        let joules = timeline.joules(12.0) - timeline.joules(0.0);
        assert!(
            (joules - (2.0 * 60.0 + 9.0 * 260.0 + 400.0)).abs() < 1e-6,
            "{joules}"
        );
    }

    #[test]
    fn a_lag_reaches_63_percent_of_a_step_in_its_time_constant() {
        let seen = pulse(&Board::a100(), 100.0).seen(Window::Lag(0.012), 1.012);
        assert!((seen - 123.212).abs() < 1e-3, "{seen}");
    }

    #[test]
    fn a_ramping_board_starts_low_and_tails_off_without_losing_energy() {
        let timeline = pulse(&Board::rtx3090(), 403.0);
        let power = |at| timeline.seen(Window::Mean(0.001), at);
        assert!((310.0..330.0).contains(&power(1.01)));
        assert!((power(10.9) - 433.0).abs() < 0.1);
        assert!((50.0..70.0).contains(&power(11.4)));
        assert!((timeline.seen(Window::Lag(0.001), 1.1) - power(1.1)).abs() < 0.5);
        let joules = timeline.joules(60.0) - timeline.joules(0.0);
        assert!(
            (joules - (60.0 * 30.0 + 10.0 * 403.0)).abs() < 1e-6,
            "{joules}"
        );
    }
}
