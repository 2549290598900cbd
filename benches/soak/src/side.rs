//! One server's process, on a board of its own, and the load on it.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jouletrace::Report;
use jouletrace_tests::sim::{Board, Simulator};
use jouletrace_tests::{Metrics, install_drivers};
use tempfile::TempDir;
use ureq::Agent;

use crate::server::Usage;

pub struct Side {
    process: Child,
    folder: TempDir,
    address: String,
    /// Of the requests that were answered.
    pub requests: AtomicU64,
    pub tokens: AtomicU64,
}

/// A server at one moment.
#[derive(Clone, Copy)]
pub struct Moment {
    pub at: Instant,
    pub requests: u64,
    pub usage: Usage,
    pub scrape: Duration,
}

fn agent() -> Agent {
    Agent::config_builder().proxy(None).build().into()
}

impl Side {
    pub fn start(role: &str) -> Result<Self, Box<dyn Error>> {
        let folder = TempDir::new()?;
        let mut process = Command::new(std::env::current_exe()?)
            .arg(role)
            .current_dir(&folder)
            .envs(install_drivers(folder.path(), Some(Board::a100().into())))
            .env_remove("JOULETRACE_OUT")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Ok(Self {
            address: lines.next().ok_or("the server did not start")??,
            process,
            folder,
            requests: 0.into(),
            tokens: 0.into(),
        })
    }

    fn get(&self, agent: &Agent, path: &str) -> String {
        let request = agent.get(format!("http://{}/{path}", self.address));
        request.call().unwrap().body_mut().read_to_string().unwrap()
    }

    /// One connection, which sends its next request as soon as it has an answer.
    pub fn load(&self, connection: u64, stop: &AtomicBool) {
        let agent = agent();
        for turn in (0..).take_while(|_| !stop.load(Relaxed)) {
            let tokens = 8 + (7 * connection + 5 * turn) % 25;
            self.get(&agent, &format!("generate/{tokens}"));
            self.requests.fetch_add(1, Relaxed);
            self.tokens.fetch_add(tokens, Relaxed);
        }
    }

    /// Scrapes the server once a second. Panics if a counter falls.
    pub fn watch(&self, from: Instant, seconds: u64) -> Vec<Moment> {
        let (agent, mut metrics) = (agent(), Metrics::default());
        let look = |second| {
            let due = from + Duration::from_secs(second);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let usage = serde_json::from_str(&self.get(&agent, "usage")).unwrap();
            let (at, requests) = (Instant::now(), self.requests.load(Relaxed));
            let page = self.get(&agent, "metrics");
            let scrape = at.elapsed();
            metrics.rise_to(Metrics::parse(&page));
            Moment {
                at,
                requests,
                usage,
                scrape,
            }
        };
        (0..=seconds).map(look).collect()
    }

    /// Ends the server, and gives its report if it has one, with the true energy of that time.
    pub fn end(mut self) -> Result<Option<(Report, f64)>, Box<dyn Error>> {
        let machine = Simulator::open(self.folder.path())?;
        let end = machine.now();
        self.process.wait()?;
        let path = self.folder.path().join("profile.json");
        let report = path.exists().then(|| Report::load(path)).transpose()?;
        Ok(report.map(|report| {
            let start = end - report.process.duration_ns as f64 / 1e9;
            let joules = machine.observe(0, |board, _| board.true_energy(start, end));
            (report, joules)
        }))
    }
}
