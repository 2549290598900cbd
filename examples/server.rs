//! An axum server whose `/metrics` gives Prometheus the joules per token.
//!
//! ```text
//! cargo run --release --example server -- 127.0.0.1:3000
//! curl 127.0.0.1:3000/generate/32
//! curl 127.0.0.1:3000/metrics
//! ```
//!
//! A matrix product stands in for a model's step. Ctrl-C ends it and writes `profile.json`.

#[expect(dead_code, reason = "the product is not checked here")]
#[path = "cuda/gpu.rs"]
mod gpu;

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use cudarc::driver::DriverError;
use jouletrace::{Handle, Parent, Profile, measure};
use tokio::net::TcpListener;
use tokio::task::spawn_blocking;

const MOST_TOKENS: u32 = 4096;
const WATTS_PER_CORE: f64 = 10.0;

enum Model {
    Gpu(Box<gpu::Matmul>),
    Cpu,
}

impl Model {
    /// The count is on the function that has the energy, which makes their ratio joules per token.
    #[measure(energy, sync, name = "decode")]
    fn decode(&self, tokens: u32) -> Result<(), DriverError> {
        for _ in 0..tokens {
            match self {
                Self::Gpu(matrices) => {
                    matrices.launch(16)?;
                    matrices.stream.synchronize()?;
                }
                Self::Cpu => (0..2_000_000).for_each(|n| _ = black_box(n)),
            }
            jouletrace::count("token", 1);
        }
        Ok(())
    }
}

/// Has no `energy`, so that a request that waits for the model takes none of another's joules.
#[measure(name = "generate")]
async fn generate(
    State(model): State<Arc<Mutex<Model>>>,
    Path(tokens): Path<u32>,
) -> (StatusCode, String) {
    if tokens > MOST_TOKENS {
        let message = format!("ask for {MOST_TOKENS} tokens at most\n");
        return (StatusCode::BAD_REQUEST, message);
    }
    let parent = Parent::current();
    let work = move || parent.run(|| model.lock().unwrap().decode(tokens));
    match spawn_blocking(work).await.unwrap() {
        Ok(()) => (StatusCode::OK, format!("{tokens} tokens\n")),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")),
    }
}

/// A snapshot takes milliseconds of CPU time, which is too long for an executor's thread.
async fn metrics(State(profile): State<Handle>) -> impl IntoResponse {
    let page = spawn_blocking(move || profile.snapshot().to_prometheus());
    let content_type = [(header::CONTENT_TYPE, "text/plain; version=0.0.4")];
    (content_type, page.await.unwrap())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut profile = Profile::builder().path("profile.json");
    let model = match gpu::open()? {
        Some((stream, kernels)) => Model::Gpu(gpu::Matmul::new(stream, &kernels, 2048)?.into()),
        None => {
            println!("The CPU stands in, modelled at {WATTS_PER_CORE} W per busy core.");
            profile = profile.cpu_watts(WATTS_PER_CORE);
            Model::Cpu
        }
    };
    let profile = profile.report_on_signal(true).start()?;

    let model = Arc::new(Mutex::new(model));
    let routes = Router::new()
        .route("/generate/{tokens}", get(generate).with_state(model))
        .route("/metrics", get(metrics).with_state(profile.handle()));
    let address = env::args().nth(1).unwrap_or("127.0.0.1:3000".into());
    let listener = TcpListener::bind(&address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}
