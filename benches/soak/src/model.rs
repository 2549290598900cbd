//! A made-up language model that works off requests in batches, on the simulated board.

use std::sync::mpsc::Receiver;
use std::thread::sleep;
use std::time::Duration;

use jouletrace::measure;
use jouletrace_tests::sim::gpu;
use tokio::sync::oneshot;

pub const BATCH: usize = 16;
const LAYERS: u32 = 8;

pub struct Job {
    pub tokens: u32,
    pub done: oneshot::Sender<()>,
}

pub fn work_off(jobs: &Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let others = jobs.try_iter().take(BATCH - 1);
        let batch: Vec<_> = [first].into_iter().chain(others).collect();
        prefill();
        decode(&batch);
        batch.into_iter().for_each(|job| _ = job.done.send(()));
    }
}

#[measure(energy, name = "prefill")]
fn prefill() {
    gpu(0).run(380.0, Duration::from_millis(10));
}

#[measure(energy, name = "decode")]
fn decode(batch: &[Job]) {
    let _load = gpu(0).load(220.0);
    for position in 0..batch.iter().map(|job| job.tokens).max().unwrap_or(0) {
        step(batch.iter().filter(|job| position < job.tokens).count());
    }
    jouletrace::count("token", batch.iter().map(|job| job.tokens).sum::<u32>());
}

#[measure(energy, name = "step", label = sequences)]
fn step(sequences: usize) {
    (0..LAYERS).for_each(launch);
    sleep(Duration::from_micros(800 + 20 * sequences as u64));
}

#[measure(name = "launch")]
fn launch(layer: u32) {
    std::hint::black_box(layer);
}
