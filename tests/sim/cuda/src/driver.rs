//! Everything that the driver knows in this process, behind one lock that is never held to sleep.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use jouletrace_sim::{Board, Simulator};

use crate::abi::*;
use crate::context::Context;
use crate::event::Event;
use crate::kernel::{Kernel, Work};
use crate::stream::Stream;

/// A board, or a MIG instance of one, that CUDA shows.
pub(crate) struct Device {
    pub(crate) board: usize,
    pub(crate) instance: Option<usize>,
    pub(crate) primary: Handle,
    /// Retains of the primary context not yet released.
    pub(crate) retains: usize,
}

impl Device {
    pub(crate) fn model(&self) -> &'static Board {
        &Simulator::current().machine().boards[self.board]
    }
}

#[derive(Default)]
pub(crate) struct Driver {
    pub(crate) devices: Vec<Device>,
    /// The live contexts.
    pub(crate) contexts: BTreeMap<Handle, Context>,
    pub(crate) streams: BTreeMap<Handle, Stream>,
    pub(crate) events: BTreeMap<Handle, Event>,
    pub(crate) modules: BTreeMap<Handle, BTreeMap<String, Handle>>,
    pub(crate) kernels: BTreeMap<Handle, Kernel>,
    pub(crate) graphs: BTreeMap<Handle, Vec<Work>>,
    /// Device memory is host memory, by its address.
    pub(crate) allocations: BTreeMap<usize, Box<[u8]>>,
    handles: usize,
}

static DRIVER: Mutex<Option<Driver>> = Mutex::new(None);

pub(crate) fn lock() -> MutexGuard<'static, Option<Driver>> {
    DRIVER.lock().unwrap()
}

/// Acts on the driver, once `cuInit` has succeeded.
pub(crate) fn with<T>(action: impl FnOnce(&mut Driver) -> Result<T, Code>) -> Result<T, Code> {
    action(lock().as_mut().ok_or(NOT_INITIALIZED)?)
}

pub(crate) fn now() -> f64 {
    Simulator::current().now()
}

impl Driver {
    /// A handle never given out before, and none of the special values 0, 1 and 2.
    pub(crate) fn new_handle(&mut self) -> Handle {
        self.handles += 1;
        self.handles * 16
    }

    pub(crate) fn device(&mut self, ordinal: i32) -> Result<&mut Device, Code> {
        self.devices.get_mut(ordinal as usize).ok_or(INVALID_DEVICE)
    }
}
