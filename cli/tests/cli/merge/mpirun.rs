//! Four ranks under a real `mpirun`, on simulated boards whose true energy is known.

use std::time::Duration;
use std::{env, fs, thread};

use jouletrace::{Profile, Report, measure};
use jouletrace_tests::sim::{Board, Machine, Stretch, gpu};
use serde::{Deserialize, Serialize};

use super::{holds, job, named, near, warning};
use crate::bench::{Bench, Ran, program};

const RANKS: usize = 4;

/// What one rank did, on the simulated machine's clock.
#[derive(Serialize, Deserialize)]
struct Diary {
    /// The profile recorded for all of the first, and for no more than the second.
    recorded: [Stretch; 2],
    /// The boards whose energy it booked.
    claimed: Vec<usize>,
    solving: Vec<Stretch>,
}

/// The joules of one board: the least and the most for the job, and those of `solve`.
type Truth = [f64; 3];

/// Four of them stay under the board's limit.
fn work(rank: usize, board: usize) -> Stretch {
    gpu(board).run(
        110.0 + 10.0 * rank as f64,
        Duration::from_millis(400 + 150 * rank as u64),
    )
}

#[measure(energy, name = "solve")]
fn solve(rank: usize, board: usize) -> Stretch {
    work(rank, board)
}

#[measure(energy(gpu = board), name = "solve")]
fn solve_on(rank: usize, board: usize) -> Stretch {
    work(rank, board)
}

/// How the ranks of a job use the four boards.
#[derive(Clone, Copy)]
struct Layout {
    /// Or else CUDA shows each rank only its own.
    sees_all: bool,
    /// With `energy(gpu = …)`.
    names_it: bool,
    /// The board that a rank works on.
    board: fn(usize) -> usize,
}

fn act(layout: Layout) {
    let rank: usize = env::var("OMPI_COMM_WORLD_RANK").unwrap().parse().unwrap();
    let (board, now) = ((layout.board)(rank), || gpu(0).now());
    let solve = if layout.names_it { solve_on } else { solve };
    let claimed = (0..RANKS)
        .filter(|&other| other == board || layout.sees_all && !layout.names_it)
        .collect();
    thread::sleep(Duration::from_millis(250 * rank as u64));
    let (before, profile, start) = (now(), Profile::start("ranks/{rank}.json"), now());
    let step = |_| {
        thread::sleep(Duration::from_millis(300));
        solve(rank, board)
    };
    let solving = (0..3).map(step).collect();
    let seconds = profile.finish().unwrap().process.duration_ns as f64 / 1e9;
    let recorded = [(start, before), (before, start)].map(|(start, from)| Stretch {
        start,
        end: from + seconds,
    });
    let diary = serde_json::to_vec(&Diary {
        recorded,
        claimed,
        solving,
    });
    fs::write(format!("diary-{rank}"), diary.unwrap()).unwrap();
}

/// Each moment of the stretches once.
fn joules(board: usize, stretches: impl Iterator<Item = Stretch>) -> f64 {
    let mut stretches = Vec::from_iter(stretches);
    stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut counted = 0.0_f64;
    let new = stretches.into_iter().map(|Stretch { start, end }| {
        let start = start.max(counted);
        counted = counted.max(end);
        gpu(board).energy(Stretch {
            start,
            end: counted,
        })
    });
    new.sum()
}

fn tell_truth(sees_all: bool) {
    let read = |rank| serde_json::from_slice(&fs::read(format!("diary-{rank}")).unwrap()).unwrap();
    let diaries: Vec<Diary> = (0..RANKS).map(read).collect();
    let truth = |board| {
        let seeing = || {
            diaries
                .iter()
                .filter(move |diary| sees_all || diary.claimed.contains(&board))
        };
        let [least, most] =
            [0, 1].map(|end| joules(board, seeing().map(|diary| diary.recorded[end])));
        let users = diaries
            .iter()
            .filter(|diary| diary.claimed.contains(&board));
        [
            least,
            most,
            joules(board, users.flat_map(|diary| diary.solving.clone())),
        ]
    };
    let truths: Vec<Truth> = (0..RANKS).map(truth).collect();
    fs::write("truth", serde_json::to_vec(&truths).unwrap()).unwrap();
}

/// Runs the job, and holds each board's total and its `solve` to the truth.
fn run(sees_all: bool, names_it: bool, board: fn(usize) -> usize) -> Report {
    let rank = program("rank", |_| {
        act(Layout {
            sees_all,
            names_it,
            board,
        })
    });
    let truth = program("truth", |_| tell_truth(sees_all));
    let bench = Bench::on(Machine::new(vec![Board::a100(); RANKS]));
    fs::create_dir(bench.path("ranks")).unwrap();
    let script = match sees_all {
        true => r#"exec "$@""#,
        false => r#"CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec "$@""#,
    };
    let options = "-n 4 --host localhost:4 --oversubscribe --bind-to none --allow-run-as-root \
                   --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated";
    let mut mpirun = bench.other("mpirun", options.split_whitespace());
    // As in a batch script, whose variables every rank inherits.
    mpirun.envs([("SLURM_PROCID", "0"), ("SLURM_NTASKS", "4")]);
    Ran::of(mpirun.args(["sh", "-c", script, "sh"]).args(rank)).exits(0);
    Ran::of(&mut bench.other(&truth[0], &truth[1..])).exits(0);
    print!(
        "{}",
        bench
            .run(["merge", "ranks", "-o", "job.json"])
            .exits(0)
            .stdout
    );

    let job = job(&bench);
    assert_eq!((job.complete, job.process.world_size), (true, Some(4)));
    assert_eq!(named(&job, "solve").calls, 12);
    let truths: Vec<Truth> = serde_json::from_str(&bench.read("truth")).unwrap();
    let boards = Vec::from_iter(job.meters.iter().filter(|meter| meter.kind == "nvml"));
    assert_eq!(boards.len(), RANKS);
    for (meter, [least_j, most_j, solve_j]) in boards.into_iter().zip(truths) {
        let total_j = meter.total_j.unwrap();
        println!(
            "{}: {total_j:.1} J, truly {least_j:.1} to {most_j:.1}",
            meter.id
        );
        assert!((least_j * 0.98..most_j * 1.02).contains(&total_j));
        let energy = named(&job, "solve").energy(&meter.id).unwrap();
        let [value, low, high] = [energy.value, energy.low, energy.high].map(Option::unwrap);
        println!("  solve: {value:.1} J ({low:.1} to {high:.1}), truly {solve_j:.1}");
        near(value, solve_j, 0.05);
        holds(energy, solve_j);
    }
    job
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_each_see_a_board_of_their_own() {
    let job = run(false, false, |rank| rank);
    assert_eq!(warning(&job, "shared_meter"), None);
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_see_four_boards_and_each_name_their_own() {
    let job = run(true, true, |rank| rank);
    assert_eq!(warning(&job, "shared_meter"), None);
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_see_four_boards_and_all_work_on_the_first() {
    let job = run(true, false, |_| 0);
    assert!(warning(&job, "shared_meter").is_some());
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_see_four_boards_and_do_not_say_which_is_theirs() {
    let job = run(true, false, |rank| rank);
    assert!(warning(&job, "shared_meter").is_some());
}
