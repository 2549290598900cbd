//! Exported functions whose machine code is compared.

#![allow(unused)]

use std::hint::black_box;
use std::pin::Pin;

use jouletrace::{measure, scope};

#[inline(never)]
#[measure]
pub fn sum(items: &[u64]) -> u64 {
    items.iter().sum()
}

#[inline(never)]
#[measure(energy(gpu = device), label = text, precise)]
pub fn length(text: String, device: u32) -> usize {
    scope!("inner", label = device);
    black_box(text).len()
}

#[measure(energy(polled), label = n)]
async fn double(n: u64, inner: Pin<Box<dyn Future<Output = u64>>>) -> u64 {
    black_box(n) * inner.await
}

#[inline(never)]
pub fn boxed(n: u64, inner: Pin<Box<dyn Future<Output = u64>>>) -> Box<dyn Future<Output = u64>> {
    Box::new(double(n, inner))
}

pub struct Model(u64);

#[measure(sync)]
impl Model {
    #[inline(never)]
    pub fn step(&mut self) {
        self.0 += 1;
    }
}
