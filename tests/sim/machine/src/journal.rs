//! A board's events, in a file that any number of processes append to and replay.
//!
//! An event is stamped and appended under a file lock, which a reader also holds while it reads the
//! clock. So a reader has seen every event before its "now".

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Mutex;

use crate::event::Event;
use crate::state::BoardState;

#[derive(Debug)]
pub(crate) struct Journal {
    writer: Mutex<File>,
    /// The board as of the part of the file read so far.
    replay: Mutex<(File, BoardState)>,
}

impl Journal {
    pub(crate) fn open(path: &Path, state: BoardState) -> io::Result<Self> {
        Ok(Self {
            writer: Mutex::new(File::options().create(true).append(true).open(path)?),
            replay: Mutex::new((File::open(path)?, state)),
        })
    }

    pub(crate) fn append(&self, clock: impl Fn() -> f64, event: impl FnOnce(f64) -> Event) -> f64 {
        locked(&self.writer.lock().unwrap(), File::lock, |mut file| {
            let now = clock();
            let mut line = serde_json::to_vec(&(now, event(now)))?;
            line.push(b'\n');
            file.write_all(&line).map(|()| now)
        })
    }

    pub(crate) fn observe<T>(
        &self,
        clock: impl Fn() -> f64,
        look: impl FnOnce(&BoardState, f64) -> T,
    ) -> T {
        let (file, state) = &mut *self.replay.lock().unwrap();
        let mut news = String::new();
        let now = locked(file, File::lock_shared, |mut file| {
            let now = clock();
            file.read_to_string(&mut news).map(|_| now)
        });
        for line in news.lines() {
            let (at, event) = serde_json::from_str(line).unwrap();
            state.apply(at, event);
        }
        look(state, now)
    }
}

fn locked<T>(
    file: &File,
    lock: fn(&File) -> io::Result<()>,
    action: impl FnOnce(&File) -> io::Result<T>,
) -> T {
    while let Err(error) = lock(file) {
        assert_eq!(
            error.kind(),
            io::ErrorKind::Interrupted,
            "cannot lock a journal"
        );
    }
    let result = action(file);
    file.unlock()
        .and(result)
        .expect("the simulated board's journal is usable")
}
