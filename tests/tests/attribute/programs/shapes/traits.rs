//! Default bodies, trait impls, and `#[async_trait]` in either order.

use std::error::Error;
use std::fmt::Debug;
use std::rc::Rc;

use async_trait::async_trait;
use jouletrace::measure;

use crate::{Loud, block_on, cancel, pause, send};

trait Shape {
    type Side;

    fn sides(&self) -> u8;

    #[measure]
    fn double(&self) -> u8 {
        self.sides() * 2
    }

    #[measure]
    fn consume(self) -> impl Debug
    where
        Self: Sized + Clone,
    {
        self.sides()
    }

    #[measure]
    async fn later(&mut self, n: u8) -> u8 {
        pause().await;
        self.sides() + n
    }
}

#[derive(Clone)]
struct Square;

#[measure]
impl Shape for Square {
    type Side = fn(u8) -> [u8; 4];

    fn sides(&self) -> u8 {
        4
    }
}

#[async_trait]
trait Service: Sync {
    async fn drops(&self, a: Loud, b: Loud, pair: (Loud, Loud)) -> Box<dyn Debug + Send>;

    async fn parse(&mut self, text: &str) -> Result<u8, Box<dyn Error + Send + Sync>>;

    #[measure]
    async fn by_default<'a>(&self, text: &'a str) -> &'a str {
        #![allow(unused_variables)]
        let unused = 0;
        pause().await;
        text
    }
}

struct Outside(u8);

#[measure]
#[async_trait]
impl Service for Outside {
    async fn drops(&self, a: Loud, _: Loud, (_c, _): (Loud, Loud)) -> Box<dyn Debug + Send> {
        pause().await;
        Box::new(a.len())
    }

    async fn parse(&mut self, mut text: &str) -> Result<u8, Box<dyn Error + Send + Sync>> {
        text = text.trim();
        self.0 = text.parse()?;
        Ok(self.0)
    }
}

struct Inside(u8);

#[async_trait]
#[measure]
impl Service for Inside {
    async fn drops(&self, _a: Loud, b: Loud, _: (Loud, Loud)) -> Box<dyn Debug + Send> {
        pause().await;
        return Box::new(b.len());
    }

    #[measure(label = text, energy(gpu = self.0, polled))]
    async fn parse(&mut self, text: &str) -> Result<u8, Box<dyn Error + Send + Sync>> {
        pause().await;
        Ok(text.parse::<u8>()? + self.0)
    }
}

#[async_trait(?Send)]
trait Local {
    async fn consume(self, shared: Rc<u8>) -> u8;
}

#[async_trait(?Send)]
impl Local for Loud {
    #[measure]
    async fn consume(self, shared: Rc<u8>) -> u8 {
        pause().await;
        *shared
    }
}

pub fn run() {
    let _: Option<<Square as Shape>::Side> = None;
    show!(Square.double());
    show!(Square.consume());
    show!(block_on(send(Square.later(1))));
    let services: [&mut dyn Service; 2] = [&mut Outside(0), &mut Inside(0)];
    for service in services {
        let drops = || service.drops(Loud("a"), Loud("b"), (Loud("c"), Loud("d")));
        show!(block_on(drops()));
        show!(cancel(drops()));
        show!(drop(drops()));
        show!((block_on(service.parse("1")), block_on(service.parse("x"))));
        show!(block_on(service.by_default("a")));
    }
    show!(block_on(Loud("self").consume(Rc::new(1))));
}
