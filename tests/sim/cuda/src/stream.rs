//! Streams: when the work queued on each will end, and waiting for that.

use jouletrace_sim::Simulator;

use crate::abi::*;
use crate::capture::Capture;
use crate::context::this_thread;
use crate::driver::{Driver, now, with};

const CU_STREAM_LEGACY: Handle = 1;
const CU_STREAM_PER_THREAD: Handle = 2;
const CU_STREAM_NON_BLOCKING: u32 = 1;

pub(crate) struct Stream {
    pub(crate) context: Handle,
    /// Whether it takes turns with the legacy stream.
    pub(crate) blocking: bool,
    /// When its last work ends.
    pub(crate) tail: f64,
    pub(crate) capture: Option<Capture>,
}

impl Stream {
    pub(crate) fn new(context: Handle, blocking: bool) -> Self {
        Self {
            context,
            blocking,
            tail: 0.0,
            capture: None,
        }
    }
}

/// A context, and the moment at which some work in it is done.
pub(crate) type Due = (Handle, f64);

/// Sleeps until work is done, then reports any failure of its context.
pub(crate) fn wait_until(due: impl FnOnce(&mut Driver) -> Result<Due, Code>) -> Result<(), Code> {
    let (context, moment) = with(due)?;
    Simulator::current().sleep_until(moment);
    with(|driver| driver.healthy(context).map(drop))
}

pub(crate) fn query(due: impl FnOnce(&mut Driver) -> Result<Due, Code>) -> Result<(), Code> {
    with(|driver| {
        let (context, moment) = due(driver)?;
        let done = moment <= now();
        driver.healthy(context)?;
        if done { Ok(()) } else { Err(NOT_READY) }
    })
}

impl Driver {
    /// The stream's own handle, given one that may name a default stream.
    pub(crate) fn resolve(&mut self, stream: Handle) -> Result<Handle, Code> {
        match stream {
            0 | CU_STREAM_LEGACY => Ok(self.contexts[&self.current()?].legacy),
            CU_STREAM_PER_THREAD => {
                let (context, fresh) = (self.current()?, self.new_handle());
                let own = *self
                    .healthy(context)?
                    .per_thread
                    .entry(this_thread())
                    .or_insert(fresh);
                self.streams
                    .entry(own)
                    .or_insert(Stream::new(context, true));
                Ok(own)
            }
            _ if self.streams.contains_key(&stream) => Ok(stream),
            _ => Err(INVALID_HANDLE),
        }
    }

    pub(crate) fn stream(&mut self, resolved: Handle) -> &mut Stream {
        self.streams.get_mut(&resolved).unwrap()
    }

    pub(crate) fn is_legacy(&self, resolved: Handle) -> bool {
        self.contexts[&self.streams[&resolved].context].legacy == resolved
    }

    /// When work queued on a stream now may start.
    pub(crate) fn turn(&mut self, resolved: Handle) -> Result<Due, Code> {
        let Stream {
            context,
            blocking,
            tail,
            ..
        } = self.streams[&resolved];
        let in_step = |other: &Stream| other.context == context && other.blocking;
        if self.is_legacy(resolved) {
            self.break_captures(STREAM_CAPTURE_IMPLICIT, |other, _| in_step(other))?;
            let tails = self
                .streams
                .values()
                .filter(|other| in_step(other))
                .map(|other| other.tail);
            return Ok((context, tails.fold(tail, f64::max)));
        }
        let legacy = &self.streams[&self.contexts[&context].legacy];
        Ok((
            context,
            if blocking {
                tail.max(legacy.tail)
            } else {
                tail
            },
        ))
    }

    /// When a stream will be empty, which a capture forbids asking.
    pub(crate) fn drained(&mut self, stream: Handle) -> Result<Due, Code> {
        let stream = self.resolve(stream)?;
        if let Some(capture) = &mut self.stream(stream).capture {
            capture.broken = true;
            return Err(STREAM_CAPTURE_UNSUPPORTED);
        }
        let due = self.turn(stream)?;
        self.refuse_unsafe_call().map(|()| due)
    }
}

fn create(out: Out<Handle>, flags: u32) -> Result<(), Code> {
    with(|driver| {
        let (context, stream) = (driver.usable()?, driver.new_handle());
        driver.streams.insert(
            stream,
            Stream::new(context, flags & CU_STREAM_NON_BLOCKING == 0),
        );
        put(out, stream)
    })
}

export! {
    fn cuStreamCreate(out: Out<Handle>, flags: u32) { create(out, flags) }

    fn cuStreamCreateWithPriority(out: Out<Handle>, flags: u32, _priority: i32) { create(out, flags) }

    fn cuStreamDestroy_v2(stream: Handle) {
        with(|driver| driver.streams.remove(&stream).map(drop).ok_or(INVALID_HANDLE))
    }

    fn cuStreamGetCtx(stream: Handle, out: Out<Handle>) {
        with(|driver| driver.resolve(stream).and_then(|stream| put(out, driver.stream(stream).context)))
    }

    fn cuStreamSynchronize(stream: Handle) { wait_until(|driver| driver.drained(stream)) }

    fn cuStreamQuery(stream: Handle) { query(|driver| driver.drained(stream)) }
}
