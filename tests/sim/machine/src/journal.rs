//! The running machine: a folder with its description and an append-only journal of events.
//!
//! The workload and each stand-in library hold a copy of this crate, maybe in different processes,
//! and share only that folder. An event is stamped and appended under a file lock, which a reader
//! also holds while it reads the clock. So a reader has seen every event before its "now".

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;
use std::{env, thread};

use serde::{Deserialize, Serialize};

use crate::clock;
use crate::event::Event;
use crate::machine::Machine;
use crate::state::BoardState;

/// The environment variable that names the machine's folder.
pub const FOLDER_VARIABLE: &str = "SIMULATED_MACHINE";

const DESCRIPTION: &str = "machine.json";
const JOURNAL: &str = "journal.jsonl";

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
    journal: Mutex<File>,
    replay: Mutex<Replay>,
}

/// The boards as of the part of the journal read so far.
#[derive(Debug)]
struct Replay {
    journal: File,
    boards: Vec<BoardState>,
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
        File::create(folder.join(JOURNAL))?;
        Self::open(folder)
    }

    /// Connects to the machine in a folder.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let description: Description =
            serde_json::from_slice(&fs::read(folder.join(DESCRIPTION))?)?;
        let Machine { boards, seed, .. } = &description.machine;
        let boards = boards
            .iter()
            .zip(seed << 8..)
            .map(|(board, seed)| BoardState::new(board.clone(), seed));
        Ok(Self {
            journal: Mutex::new(File::options().append(true).open(folder.join(JOURNAL))?),
            replay: Mutex::new(Replay {
                journal: File::open(folder.join(JOURNAL))?,
                boards: boards.collect(),
            }),
            description,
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
        self.locked(|mut journal, now| {
            let mut line = serde_json::to_vec(&(now, board, event(now)))?;
            line.push(b'\n');
            journal.write_all(&line).map(|()| now)
        })
    }

    /// Looks at a board and the present moment.
    pub fn observe<T>(&self, board: usize, look: impl FnOnce(&BoardState, f64) -> T) -> T {
        let replay = &mut *self.replay.lock().unwrap();
        let mut news = String::new();
        let now = self.locked(|_, now| replay.journal.read_to_string(&mut news).map(|_| now));
        for line in news.lines() {
            let (at, board, event): (f64, usize, Event) = serde_json::from_str(line).unwrap();
            replay.boards[board].apply(at, event);
        }
        look(&replay.boards[board], now)
    }

    fn locked<T>(&self, action: impl FnOnce(&File, f64) -> io::Result<T>) -> T {
        let journal = self.journal.lock().unwrap();
        while let Err(error) = journal.lock() {
            assert_eq!(
                error.kind(),
                io::ErrorKind::Interrupted,
                "cannot lock the journal"
            );
        }
        let result = action(&journal, self.now());
        journal
            .unlock()
            .and(result)
            .expect("the simulated machine's journal is usable")
    }
}
