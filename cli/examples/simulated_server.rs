//! The made-up inference server in the screenshot of `docs/page.md`. It needs a simulated board.

use std::time::Duration;

use jouletrace::{Profile, measure};
use jouletrace_tests::sim::gpu;

/// Draws about this power for about this long.
fn kernel(watts: f64, millis: f64) {
    let seconds = millis / 1e3 * (0.5 + fastrand::f64());
    gpu(0).run(watts, Duration::from_secs_f64(seconds));
}

#[measure(energy, name = "server::load_weights")]
fn load_weights() {
    kernel(115.0, 1200.0);
}

#[measure(energy, name = "server::request")]
fn request() {
    tokenize();
    prefill();
    decode(fastrand::u32(12..30));
}

#[measure(energy, name = "text::tokenize")]
fn tokenize() {
    kernel(65.0, 260.0);
}

#[measure(energy, name = "model::prefill", budget(energy_j = 250.0))]
fn prefill() {
    attention(310.0, 180.0);
    feed_forward(385.0, 280.0);
}

#[measure(energy, name = "model::decode")]
fn decode(tokens: u32) {
    for _ in 0..tokens {
        attention(170.0, 24.0);
        feed_forward(265.0, 16.0);
    }
    jouletrace::count("token", tokens);
}

#[measure(energy, name = "model::attention")]
fn attention(watts: f64, millis: f64) {
    kernel(watts, millis);
}

#[measure(energy, name = "model::feed_forward")]
fn feed_forward(watts: f64, millis: f64) {
    kernel(watts, millis);
}

fn main() {
    let _profile = Profile::start("profile.json");
    std::thread::sleep(Duration::from_millis(500));
    load_weights();
    for _ in 0..6 {
        request();
    }
}
