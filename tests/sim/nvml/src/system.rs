//! Starting and stopping the library, and what it says of the machine.

use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use jouletrace_sim::Simulator;

use crate::abi::*;

/// Initialisations not yet matched by a shutdown.
static USERS: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn simulator() -> Result<&'static Simulator, Code> {
    if USERS.load(SeqCst) == 0 {
        Err(UNINITIALIZED)
    } else {
        Ok(Simulator::current())
    }
}

fn init() -> Result<(), Code> {
    let simulator = Simulator::current();
    let machine = simulator.machine();
    if USERS.load(SeqCst) == 0 {
        simulator.sleep_until(simulator.now() + machine.init_seconds);
    }
    if machine.init_code != 0 {
        return Err(machine.init_code);
    }
    USERS.fetch_add(1, SeqCst);
    Ok(())
}

export! {
    fn nvmlInit_v2() { init() }

    fn nvmlInitWithFlags(_flags: u32) { init() }

    fn nvmlShutdown() {
        USERS.fetch_update(SeqCst, SeqCst, |users| users.checked_sub(1)).map(drop).or(Err(UNINITIALIZED))
    }

    fn nvmlSystemGetDriverVersion(version: Array<c_char>, room: u32) {
        version.text(room, &simulator()?.machine().driver)
    }

    fn nvmlSystemGetNVMLVersion(version: Array<c_char>, room: u32) {
        version.text(room, &format!("13.{}", simulator()?.machine().driver))
    }

    fn nvmlSystemGetCudaDriverVersion_v2(version: Out<i32>) { put(version, 13_000) }

    fn nvmlSystemGetProcessName(_pid: u32, name: Array<c_char>, room: u32) {
        name.text(room, "simulated")
    }

    fn nvmlDeviceGetCount_v2(count: Out<u32>) {
        put(count, simulator()?.machine().boards.len() as u32)
    }
}

#[unsafe(no_mangle)]
extern "C" fn nvmlErrorString(code: Code) -> *const c_char {
    let text = match code {
        0 => c"Success",
        UNINITIALIZED => c"Uninitialized",
        INVALID_ARGUMENT => c"Invalid Argument",
        NOT_SUPPORTED => c"Not Supported",
        NOT_FOUND => c"Not Found",
        INSUFFICIENT_SIZE => c"Insufficient Size",
        DRIVER_NOT_LOADED => c"Driver Not Loaded",
        GPU_IS_LOST => c"GPU is lost",
        LIB_RM_VERSION_MISMATCH => c"Driver/library version mismatch",
        NOT_READY => c"Not Ready",
        _ => c"Unknown Error",
    };
    text.as_ptr()
}
