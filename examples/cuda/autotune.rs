//! Ranks a kernel's tile sizes by time and by energy, which need not agree.
//!
//! `cargo run --release --example cuda_autotune` needs an NVIDIA driver, and no CUDA toolkit.

mod gpu;

use std::error::Error;

use gpu::Matmul;
use jouletrace::{Estimate, Precise, Profile, measure};

const N: u32 = 2048;

/// The last needs 4,096 threads in a block, which no board allows.
const TILES: [u32; 5] = [4, 8, 16, 32, 64];

struct Score {
    tile: u32,
    ms: f64,
    joules: f64,
    converged: bool,
}

// The label gives each tile its own node, so the profile shows what tuning it cost.
#[measure(energy, sync, label = tile)]
fn trial(matrices: &Matmul, tile: u32) -> Result<Estimate, Box<dyn Error>> {
    let precise = Precise::new()
        .meter("gpu0")
        .min_ms(2000)
        .max_ms(6000)
        .batch(4);
    Ok(precise.try_run(|| matrices.launch(tile))?)
}

fn score(matrices: &mut Matmul, tile: u32) -> Result<Score, Box<dyn Error>> {
    // Or a tile that computes nothing would pass on the product of the one before.
    matrices.stream.memset_zeros(&mut matrices.product)?;
    let estimate = trial(matrices, tile)?;
    matrices.check(&matrices.product)?;
    Ok(Score {
        tile,
        ms: estimate.time.duration.as_secs_f64() * 1e3,
        joules: estimate.energy_j().ok_or("the board gave no energy")?,
        converged: estimate.converged,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some((stream, kernels)) = gpu::open()? else {
        return Ok(());
    };
    let mut matrices = Matmul::new(stream, &kernels, N)?;

    let profile = Profile::start("profile.json");
    let mut scores = Vec::new();
    for tile in TILES {
        match score(&mut matrices, tile) {
            Ok(score) => scores.push(score),
            Err(error) => println!("tile {tile} is left out: {error}"),
        }
    }
    profile.finish()?;
    print_trade_off(&mut scores)
}

fn print_trade_off(scores: &mut [Score]) -> Result<(), Box<dyn Error>> {
    scores.sort_by(|a, b| a.ms.total_cmp(&b.ms));
    let leanest = scores
        .iter()
        .min_by(|a, b| a.joules.total_cmp(&b.joules))
        .ok_or("no tile worked")?;
    let fastest = &scores[0];

    println!("tile        time  rank      energy  rank");
    for (index, score) in scores.iter().enumerate() {
        let Score {
            tile,
            ms,
            joules,
            converged,
        } = score;
        let by_energy = 1 + scores.iter().filter(|other| other.joules < *joules).count();
        let note = if *converged {
            ""
        } else {
            "  (power had not settled)"
        };
        println!(
            "{tile:4}{ms:9.3} ms{:6}{joules:10.3} J{by_energy:6}{note}",
            index + 1
        );
    }
    if fastest.tile == leanest.tile {
        println!(
            "Tile {} is the fastest and takes the least energy.",
            fastest.tile
        );
    } else {
        println!(
            "Tile {} is the fastest. Tile {} takes {:.1}% less energy in {:.1}% more time.",
            fastest.tile,
            leanest.tile,
            (1.0 - leanest.joules / fastest.joules) * 100.0,
            (leanest.ms / fastest.ms - 1.0) * 100.0,
        );
    }
    Ok(())
}
