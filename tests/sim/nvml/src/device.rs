//! Device handles, and the faults that every call through one meets.

use jouletrace_sim::{BoardState, Event, Simulator};

use crate::abi::*;
use crate::system::simulator;

/// `nvmlDevice_t`: a board's number plus one, above a byte with its MIG instance plus one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Device(usize);

impl Device {
    pub(crate) fn new(board: usize, instance: Option<usize>) -> Self {
        Self((board + 1) << 8 | instance.map_or(0, |instance| instance + 1))
    }

    pub(crate) fn board(self) -> usize {
        (self.0 >> 8).wrapping_sub(1)
    }

    pub(crate) fn instance(self) -> Option<usize> {
        (self.0 & 0xff).checked_sub(1)
    }

    /// Answers a question about the board, unless it is lost, once it no longer blocks.
    pub(crate) fn ask<T>(
        self,
        question: impl Fn(&BoardState, f64) -> Result<T, Code>,
    ) -> Result<T, Code> {
        let simulator = simulator()?;
        if self.board() >= simulator.machine().boards.len() {
            return Err(INVALID_ARGUMENT);
        }
        loop {
            let answer = simulator.observe(self.board(), |state, now| match state {
                _ if now < state.blocked_until => Err(state.blocked_until),
                _ if state.lost => Ok(Err(GPU_IS_LOST)),
                _ => Ok(question(state, now)),
            });
            match answer {
                Ok(answer) => return answer,
                Err(until) => simulator.sleep_until(until),
            }
        }
    }

    /// Reads a sensor, which gives `None` if unsupported. A MIG instance has none.
    pub(crate) fn read<T>(self, sensor: impl Fn(&BoardState, f64) -> Option<T>) -> Result<T, Code> {
        self.ask(|state, now| match self.instance() {
            None if now < state.ready_at => Err(NOT_READY),
            None => sensor(state, now).ok_or(NOT_SUPPORTED),
            Some(_) => Err(NOT_SUPPORTED),
        })
    }

    /// Notes an event. The handle must have answered before.
    pub(crate) fn record(self, event: Event) -> f64 {
        Simulator::current().record(self.board(), |_| event)
    }
}
