//! Initialisation, and which devices there are.

use std::{env, ptr};

use jouletrace_sim::{Machine, Simulator};

use crate::abi::*;
use crate::driver::{self, Device, Driver, with};
use crate::kernel::{BLOCK_SHARED_BYTES, BLOCK_THREADS, MULTIPROCESSOR_THREADS};

const NVML_VERSION_MISMATCH: u32 = 18;

fn init() -> Result<Driver, Code> {
    let machine = Simulator::current().machine();
    let [visible, order] =
        ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"].map(|name| env::var(name).ok());
    let shown = machine.cuda_devices(visible.as_deref(), order.as_deref());
    if machine.init_code == NVML_VERSION_MISMATCH {
        return Err(SYSTEM_DRIVER_MISMATCH);
    }
    if machine.init_code != 0 || shown.is_empty() {
        return Err(NO_DEVICE);
    }
    let mut driver = Driver::default();
    for (board, instance) in shown {
        let primary = driver.new_handle();
        driver.devices.push(Device {
            board,
            instance,
            primary,
            retains: 0,
        });
    }
    Ok(driver)
}

/// By `CUdevice_attribute`. The rest are 0, so no optional feature is claimed.
fn attribute(device: &Device, attribute: u32) -> u32 {
    let model = device.model();
    match attribute {
        1 => BLOCK_THREADS,
        8 | 97 => BLOCK_SHARED_BYTES,
        10 => 32, // warp size
        13 => model.clock_mhz * 1000,
        16 => model.multiprocessors,
        33 => Machine::pci_bus(device.board),
        39 => MULTIPROCESSOR_THREADS,
        75 => model.capability.0,
        76 => model.capability.1,
        _ => 0,
    }
}

fn copy_text(text: &str, out: *mut u8, room: i32) -> Result<(), Code> {
    if out.is_null() || room < 1 {
        return Err(INVALID_VALUE);
    }
    let bytes: Vec<_> = text.bytes().take(room as usize - 1).chain([0]).collect();
    // SAFETY: the C caller gave room for `room` bytes, and there are no more.
    unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), out, bytes.len()) };
    Ok(())
}

export! {
    fn cuInit(flags: u32) {
        let mut driver = driver::lock();
        if flags != 0 {
            return Err(INVALID_VALUE);
        }
        if driver.is_none() {
            *driver = Some(init()?);
        }
        Ok(())
    }

    fn cuDriverGetVersion(out: Out<i32>) { put(out, 13_000) }

    fn cuDeviceGetCount(out: Out<i32>) { with(|driver| put(out, driver.devices.len() as i32)) }

    fn cuDeviceGet(out: Out<i32>, ordinal: i32) {
        with(|driver| driver.device(ordinal).and_then(|_| put(out, ordinal)))
    }

    fn cuDeviceGetName(out: *mut u8, room: i32, ordinal: i32) {
        with(|driver| copy_text(&driver.device(ordinal)?.model().name, out, room))
    }

    fn cuDeviceGetPCIBusId(out: *mut u8, room: i32, ordinal: i32) {
        let bus = with(|driver| Ok(Machine::pci_bus(driver.device(ordinal)?.board)))?;
        copy_text(&format!("0000:{bus:02X}:00.0"), out, room)
    }

    fn cuDeviceGetUuid(out: Out<[u8; 16]>, ordinal: i32) {
        with(|driver| put(out, Machine::uuid(driver.device(ordinal)?.board, None)))
    }

    fn cuDeviceGetUuid_v2(out: Out<[u8; 16]>, ordinal: i32) {
        with(|driver| driver.device(ordinal).and_then(|device| put(out, Machine::uuid(device.board, device.instance))))
    }

    fn cuDeviceGetAttribute(out: Out<u32>, which: u32, ordinal: i32) {
        with(|driver| put(out, attribute(driver.device(ordinal)?, which)))
    }

    fn cuDeviceTotalMem_v2(out: Out<u64>, ordinal: i32) {
        with(|driver| put(out, driver.device(ordinal)?.model().memory_mib << 20))
    }
}
