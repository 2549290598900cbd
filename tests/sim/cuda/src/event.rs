//! Events: the moment at which a stream reaches them.

use crate::abi::*;
use crate::driver::{Driver, now, with};
use crate::launch::LAUNCH_LATENCY;
use crate::stream::{Due, query, wait_until};

const CU_EVENT_DISABLE_TIMING: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub(crate) context: Handle,
    timed: bool,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Unrecorded,
    /// It is reached at this moment.
    Recorded(f64),
    /// It was recorded into the capture of this stream.
    Captured(Handle),
}

impl Driver {
    fn event(&self, event: Handle) -> Result<Event, Code> {
        self.events.get(&event).copied().ok_or(INVALID_HANDLE)
    }

    fn reached(&mut self, event: Handle) -> Result<Due, Code> {
        let Event { context, state, .. } = self.event(event)?;
        match state {
            State::Captured(stream) => {
                if let Some(capture) = self
                    .streams
                    .get_mut(&stream)
                    .and_then(|stream| stream.capture.as_mut())
                {
                    capture.broken = true;
                }
                Err(CAPTURED_EVENT)
            }
            State::Recorded(at) => self.refuse_unsafe_call().map(|()| (context, at)),
            State::Unrecorded => Ok((context, 0.0)),
        }
    }

    fn timestamp(&mut self, event: Handle) -> Result<f64, Code> {
        let Event {
            context,
            timed,
            state,
        } = self.event(event)?;
        self.healthy(context)?;
        match state {
            State::Captured(_) => Err(CAPTURED_EVENT),
            State::Recorded(at) if timed && at <= now() => Ok(at),
            State::Recorded(_) if timed => Err(NOT_READY),
            _ => Err(INVALID_HANDLE),
        }
    }
}

fn elapsed(milliseconds: Out<f32>, start: Handle, end: Handle) -> Result<(), Code> {
    with(|driver| {
        let context = driver.event(start)?.context;
        if driver.event(end)?.context != context {
            return Err(INVALID_HANDLE);
        }
        let seconds = driver.timestamp(end)? - driver.timestamp(start)?;
        let drift = driver.devices[driver.contexts[&context].ordinal]
            .model()
            .clock_drift;
        put(milliseconds, (seconds * (1.0 + drift) * 1e3) as f32)
    })
}

export! {
    fn cuEventCreate(out: Out<Handle>, flags: u32) {
        with(|driver| {
            let (context, event) = (driver.usable()?, driver.new_handle());
            let timed = flags & CU_EVENT_DISABLE_TIMING == 0;
            driver.events.insert(event, Event { context, timed, state: State::Unrecorded });
            put(out, event)
        })
    }

    fn cuEventDestroy_v2(event: Handle) {
        with(|driver| driver.events.remove(&event).map(drop).ok_or(INVALID_HANDLE))
    }

    fn cuEventRecord(handle: Handle, stream: Handle) {
        with(|driver| {
            let (stream, event) = (driver.resolve(stream)?, driver.event(handle)?);
            if driver.stream(stream).context != event.context {
                return Err(INVALID_HANDLE);
            }
            driver.healthy(event.context)?;
            let state = if driver.capture(stream)?.is_some() {
                State::Captured(stream)
            } else {
                let at = driver.turn(stream)?.1.max(now() + LAUNCH_LATENCY);
                driver.stream(stream).tail = at;
                State::Recorded(at)
            };
            driver.events.insert(handle, Event { state, ..event });
            Ok(())
        })
    }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) {
        with(|driver| {
            let stream = driver.resolve(stream)?;
            if let State::Recorded(at) = driver.event(event)?.state {
                let stream = driver.stream(stream);
                stream.tail = stream.tail.max(at);
            }
            Ok(())
        })
    }

    fn cuEventQuery(event: Handle) { query(|driver| driver.reached(event)) }

    fn cuEventSynchronize(event: Handle) { wait_until(|driver| driver.reached(event)) }

    fn cuEventElapsedTime(out: Out<f32>, start: Handle, end: Handle) { elapsed(out, start, end) }

    fn cuEventElapsedTime_v2(out: Out<f32>, start: Handle, end: Handle) { elapsed(out, start, end) }

    // Not CUDA: lets a test see whether events leak.
    fn simLiveEvents(out: Out<usize>) { with(|driver| put(out, driver.events.len())) }
}
