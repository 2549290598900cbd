//! The workload's side of a board: it sets the true power and asks for the true energy.

use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::event::{Event, Fault};
use crate::simulator::Simulator;
use crate::state::BoardState;

/// A board of the machine that this process runs on, by its place in NVML's order.
pub fn gpu(board: usize) -> Gpu {
    let simulator = Simulator::current();
    assert!(
        board < simulator.machine().boards.len(),
        "the simulated machine has no board {board}"
    );
    Gpu { simulator, board }
}

/// A handle to a board.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    simulator: &'static Simulator,
    board: usize,
}

/// A stretch of the machine's time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(C)]
pub struct Stretch {
    /// Its first moment.
    pub start: f64,
    /// Its last moment.
    pub end: f64,
}

impl Stretch {
    /// Its length.
    pub fn seconds(self) -> f64 {
        self.end - self.start
    }
}

/// Work that draws power until it is dropped.
#[derive(Debug)]
#[must_use = "the load ends when this is dropped"]
pub struct Load {
    gpu: Gpu,
    above_idle_w: f64,
}

impl Drop for Load {
    fn drop(&mut self) {
        self.gpu.record(Event::Load(-self.above_idle_w));
    }
}

impl Gpu {
    /// The present moment.
    pub fn now(self) -> f64 {
        self.simulator.now()
    }

    /// Sets true power until further notice, and returns the moment. Loads come on top.
    pub fn set_power(self, watts: f64) -> f64 {
        self.record(Event::Level(watts))
    }

    /// Starts work under which an otherwise idle board draws `watts`. Loads that overlap add their
    /// parts above idle, up to the power limit.
    pub fn load(self, watts: f64) -> Load {
        let above_idle_w = watts - self.simulator.machine().boards[self.board].idle_w;
        self.record(Event::Load(above_idle_w));
        Load {
            gpu: self,
            above_idle_w,
        }
    }

    /// Sleeps under a [`load`](Self::load), and returns how long that really took.
    pub fn run(self, watts: f64, duration: Duration) -> Stretch {
        let start = self.now();
        let load = self.load(watts);
        thread::sleep(duration);
        drop(load);
        Stretch {
            start,
            end: self.now(),
        }
    }

    /// The true energy of a stretch.
    pub fn energy(self, stretch: Stretch) -> f64 {
        self.observe(|board| board.true_energy(stretch.start, stretch.end))
    }

    /// The true energy from a moment until now.
    pub fn energy_since(self, start: f64) -> f64 {
        self.energy(Stretch {
            start,
            end: self.now(),
        })
    }

    /// Makes something go wrong, and returns the moment.
    pub fn inject(self, fault: Fault) -> f64 {
        self.record(Event::Fault(fault))
    }

    /// Looks at the board as it is now, say at its `counter_reads` or `contexts_created`.
    pub fn observe<T>(self, look: impl FnOnce(&BoardState) -> T) -> T {
        self.simulator.observe(self.board, |board, _| look(board))
    }

    fn record(self, event: Event) -> f64 {
        self.simulator.record(self.board, |_| event)
    }
}
