//! puffin, with a frame per batch and a sink that only counts. Its scopes cannot span `.await`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use puffin::GlobalProfiler;

use crate::workload::Stop;

functions!(; puffin::profile_function!());
crate::subject!("puffin", start, around, None);

static SCOPES: AtomicU64 = AtomicU64::new(0);
static BATCHES: AtomicU64 = AtomicU64::new(0);

fn start() -> Stop {
    puffin::set_scopes_on(true);
    GlobalProfiler::lock().add_sink(Box::new(|frame| {
        _ = SCOPES.fetch_add(frame.meta().num_scopes as u64, Relaxed)
    }));
    Box::new(|| SCOPES.load(Relaxed) - BATCHES.load(Relaxed))
}

/// An enclosing scope spares each call the lock that puffin takes at depth 0.
fn around(batch: &dyn Fn()) {
    {
        puffin::profile_scope!("batch");
        batch();
    }
    BATCHES.fetch_add(1, Relaxed);
    GlobalProfiler::lock().new_frame();
}
