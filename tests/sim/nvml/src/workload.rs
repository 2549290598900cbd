//! Not NVML: lets a workload in another language set the true power and ask for the true energy.

use jouletrace_sim::{Simulator, Stretch, gpu};

#[unsafe(no_mangle)]
extern "C" fn simNow() -> f64 {
    Simulator::current().now()
}

#[unsafe(no_mangle)]
extern "C" fn simSetPower(board: u32, watts: f64) -> f64 {
    gpu(board as usize).set_power(watts)
}

#[unsafe(no_mangle)]
extern "C" fn simTrueEnergy(board: u32, start: f64, end: f64) -> f64 {
    gpu(board as usize).energy(Stretch { start, end })
}
