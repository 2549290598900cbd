//! fastrace, with a root span per batch and a reporter that only counts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};

use crate::workload::Stop;

functions!(#[fastrace::trace]);
crate::subject!("fastrace", start, around, #[fastrace::trace]);

static COUNTED: AtomicU64 = AtomicU64::new(0);

struct Counter;

impl Reporter for Counter {
    fn report(&mut self, spans: Vec<SpanRecord>) {
        COUNTED.fetch_add(
            spans.iter().filter(|span| span.name != "batch").count() as u64,
            Relaxed,
        );
    }
}

fn start() -> Stop {
    fastrace::set_reporter(Counter, Config::default());
    Box::new(|| {
        fastrace::flush();
        COUNTED.load(Relaxed)
    })
}

fn around(batch: &dyn Fn()) {
    let root = fastrace::Span::root("batch", SpanContext::random());
    let _parent = root.set_local_parent();
    batch();
}
