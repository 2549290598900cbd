use jouletrace::measure;

struct Buffer;

fn buffer() -> Buffer {
    Buffer
}

fn sized(_n: usize) -> usize {
    0
}

#[measure(sweep(_n = 9))]
fn no_iterable(_n: usize) {}

#[measure(sweep(_n = ["a"]))]
fn wrong_values(_n: usize) {}

#[measure(sweep(_buffer = [Buffer]))]
fn opaque_values(_buffer: &Buffer) {}

#[measure(sweep(_n = 1..9), search(filter = _n % 2))]
fn no_condition(_n: usize) {}

#[measure(precise, setup = sized)]
fn nothing_to_give(_made: usize) {}

#[measure(precise, setup = buffer)]
fn wrong_result(_made: &str) {}

#[measure(sweep(_n = 1..9), setup = buffer)]
fn not_clone(_n: usize, _made: Buffer) {}

// Right, and here to show that it compiles without the `harness` feature.
#[measure(
    precise(min_ms = 10),
    budget(time_ms = 1, energy_j = 0.5, stat = "p99", meter = "gpu0"),
    sweep(_n = 1..9),
    search(method = "adaptive", max_points = 4, min_samples = 2, min_ms = 0, filter = _n > 2),
    setup = sized,
    priority = -2,
    when = "no_users",
    ignore = "slow"
)]
fn everything(_n: usize, _made: usize) {}

fn main() {}
