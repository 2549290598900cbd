//! The server under test, which runs with a profile or without.

use std::alloc::System;
use std::error::Error;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use cap::Cap;
use cpu_time::ProcessTime;
use jouletrace::{Handle, Profile, measure};
use jouletrace_tests::sim::gpu;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::model::{self, Job};

/// Counts the server's and the profile's memory. The simulated driver has its own allocator, so the
/// board's history is counted here only in the server with no profile, which reads it directly.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// What the process has used so far.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub heap: usize,
    pub resident: usize,
    pub cpu_s: f64,
}

#[measure(name = "generate")]
async fn generate(State(model): State<Sender<Job>>, Path(tokens): Path<u32>) {
    let (done, wait) = oneshot::channel();
    model.send(Job { tokens, done }).unwrap();
    wait.await.unwrap();
}

async fn metrics(State(profile): State<Option<Handle>>) -> String {
    let page = move || match profile {
        Some(profile) => profile.snapshot().to_prometheus(),
        // The simulator keeps the board's whole history in each process that reads it. This gives
        // the server with no profile that cost too, so that it is not taken for the profile's.
        None => gpu(0).observe(|_| String::new()),
    };
    spawn_blocking(page).await.unwrap()
}

async fn usage() -> String {
    let usage = Usage {
        heap: HEAP.allocated(),
        resident: memory_stats::memory_stats().unwrap().physical_mem,
        cpu_s: ProcessTime::now().as_duration().as_secs_f64(),
    };
    serde_json::to_string(&usage).unwrap()
}

/// Prints its address, and ends when its stdin does.
#[tokio::main(worker_threads = 2)]
pub async fn serve(is_profiled: bool) -> Result<(), Box<dyn Error>> {
    let builder = Profile::builder().path("profile.json").quiet(true);
    let profile = is_profiled.then(|| builder.start()).transpose()?;
    let (model, jobs) = channel();
    thread::spawn(move || model::work_off(&jobs));
    let handle = profile.as_ref().map(Profile::handle);
    let routes = Router::new()
        .route("/generate/{tokens}", get(generate).with_state(model))
        .route("/metrics", get(metrics).with_state(handle))
        .route("/usage", get(usage));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    tokio::spawn(async { axum::serve(listener, routes).await });
    spawn_blocking(|| std::io::read_to_string(std::io::stdin())).await??;
    Ok(())
}
