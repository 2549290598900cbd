//! The running machine: a folder with its description and a journal for each board.
//!
//! The workload and each stand-in library hold a copy of this crate, maybe in different processes,
//! and share only that folder.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, io, thread};

use serde::{Deserialize, Serialize};

use crate::board::Board;
use crate::clock;
use crate::event::Event;
use crate::journal::Journal;
use crate::machine::Machine;
use crate::state::BoardState;

/// The environment variable that names the machine's folder.
pub const FOLDER_VARIABLE: &str = "SIMULATED_MACHINE";

const DESCRIPTION: &str = "machine.json";

#[derive(Debug, Serialize, Deserialize)]
struct Description {
    machine: Machine,
    /// The monotonic clock at time 0.
    origin: f64,
    /// The wall clock at time 0.
    wall_origin: f64,
}

/// A connection to a running machine.
#[derive(Debug)]
pub struct Simulator {
    description: Description,
    journals: Vec<Journal>,
}

impl Simulator {
    /// Switches a machine on, in an existing folder.
    pub fn create(folder: &Path, machine: Machine) -> io::Result<Self> {
        let origin = clock::monotonic();
        let description = Description {
            machine,
            origin,
            wall_origin: origin + clock::wall_offset(),
        };
        fs::write(
            folder.join(DESCRIPTION),
            serde_json::to_vec_pretty(&description)?,
        )?;
        Self::open(folder)
    }

    /// Connects to the machine in a folder.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let description: Description =
            serde_json::from_slice(&fs::read(folder.join(DESCRIPTION))?)?;
        let Machine { boards, seed, .. } = &description.machine;
        let open = |(index, board): (u64, &Board)| {
            let state = BoardState::new(board.clone(), (seed << 8) + index);
            Journal::open(&folder.join(format!("board{index}.jsonl")), state)
        };
        let journals = (0..).zip(boards).map(open).collect::<io::Result<_>>()?;
        Ok(Self {
            description,
            journals,
        })
    }

    /// The machine that the environment names. Panics if there is none.
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<Simulator> = LazyLock::new(|| {
            let Some(folder) = env::var_os(FOLDER_VARIABLE) else {
                panic!("{FOLDER_VARIABLE} is not set: this process runs on no simulated machine");
            };
            Simulator::open(folder.as_ref()).unwrap_or_else(|error| {
                panic!("no simulated machine in {}: {error}", folder.display())
            })
        });
        &CURRENT
    }

    /// What it simulates.
    pub fn machine(&self) -> &Machine {
        &self.description.machine
    }

    /// Seconds since it was created.
    pub fn now(&self) -> f64 {
        clock::monotonic() - self.description.origin
    }

    /// The wall clock at time 0, in seconds since 1970.
    pub fn wall_origin(&self) -> f64 {
        self.description.wall_origin
    }

    /// Sleeps until a moment, if it is yet to come.
    pub fn sleep_until(&self, moment: f64) {
        if let Ok(rest) = Duration::try_from_secs_f64(moment - self.now()) {
            thread::sleep(rest);
        }
    }

    /// Appends the event made from the present moment, and returns that moment.
    pub fn record(&self, board: usize, event: impl FnOnce(f64) -> Event) -> f64 {
        self.journals[board].append(|| self.now(), event)
    }

    /// Looks at a board and the present moment.
    pub fn observe<T>(&self, board: usize, look: impl FnOnce(&BoardState, f64) -> T) -> T {
        self.journals[board].observe(|| self.now(), look)
    }
}
