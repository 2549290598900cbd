//! Finding a board or a MIG instance, and what it is.

use std::ffi::{CStr, c_char};

use jouletrace_sim::{Machine, uuid_text};
use nvml_wrapper_sys::bindings::*;

use crate::abi::*;
use crate::device::Device;
use crate::system::simulator;

fn bus_id(board: usize) -> String {
    format!("00000000:{:02X}:00.0", Machine::pci_bus(board))
}

fn chars<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).map_or(0, |&byte| byte as c_char))
}

/// # Safety
/// `text` is null or ends in a nul.
unsafe fn string(text: *const c_char) -> Result<String, Code> {
    if text.is_null() {
        return Err(INVALID_ARGUMENT);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned())
}

fn find(wanted: impl Fn(usize, Option<usize>) -> bool) -> Result<Device, Code> {
    let found = simulator()?
        .machine()
        .units()
        .find(|&(board, instance)| wanted(board, instance));
    let device = found
        .map(|(board, instance)| Device::new(board, instance))
        .ok_or(NOT_FOUND)?;
    device.ask(|_, _| Ok(device))
}

fn architecture(capability: (u32, u32)) -> u32 {
    match capability {
        (..=4, _) => NVML_DEVICE_ARCH_KEPLER,
        (5, _) => NVML_DEVICE_ARCH_MAXWELL,
        (6, _) => NVML_DEVICE_ARCH_PASCAL,
        (7, ..5) => NVML_DEVICE_ARCH_VOLTA,
        (7, _) => NVML_DEVICE_ARCH_TURING,
        (8, ..9) => NVML_DEVICE_ARCH_AMPERE,
        (8, _) => NVML_DEVICE_ARCH_ADA,
        (9, _) => NVML_DEVICE_ARCH_HOPPER,
        _ => NVML_DEVICE_ARCH_BLACKWELL,
    }
}

fn brand(name: &str) -> nvmlBrandType_t {
    match name {
        _ if name.contains("GeForce") => nvmlBrandType_enum_NVML_BRAND_GEFORCE,
        _ if name.contains("RTX") => nvmlBrandType_enum_NVML_BRAND_NVIDIA_RTX,
        _ if name.contains("Tesla") => nvmlBrandType_enum_NVML_BRAND_TESLA,
        _ => nvmlBrandType_enum_NVML_BRAND_NVIDIA,
    }
}

export! {
    fn nvmlDeviceGetHandleByIndex_v2(index: u32, out: Out<Device>) {
        let device = Device::new(index as usize, None);
        put(out, device.ask(|_, _| Ok(device))?)
    }

    fn nvmlDeviceGetHandleByUUID(uuid: *const c_char, out: Out<Device>) {
        // SAFETY: NVML takes a C string.
        let uuid = unsafe { string(uuid) }?;
        put(out, find(|board, instance| uuid_text(board, instance) == uuid)?)
    }

    fn nvmlDeviceGetHandleByPciBusId_v2(id: *const c_char, out: Out<Device>) {
        // SAFETY: NVML takes a C string.
        let id = unsafe { string(id) }?.to_uppercase();
        put(out, find(|board, _| id.len() >= "00:00.0".len() && bus_id(board).ends_with(&id))?)
    }

    fn nvmlDeviceGetIndex(device: Device, out: Out<u32>) {
        put(out, device.ask(|_, _| Ok(device.board() as u32))?)
    }

    fn nvmlDeviceGetName(device: Device, name: Array<c_char>, room: u32) {
        name.text(room, &device.ask(|state, _| Ok(state.board.name.clone()))?)
    }

    fn nvmlDeviceGetUUID(device: Device, uuid: Array<c_char>, room: u32) {
        uuid.text(room, &device.ask(|_, _| Ok(uuid_text(device.board(), device.instance())))?)
    }

    fn nvmlDeviceGetPciInfo_v3(device: Device, out: Out<nvmlPciInfo_t>) {
        let id = device.ask(|_, _| Ok(bus_id(device.board())))?;
        put(out, nvmlPciInfo_t {
            busIdLegacy: chars(&id[4..]),
            domain: 0,
            bus: Machine::pci_bus(device.board()),
            device: 0,
            pciDeviceId: 0x20b0_10de,
            pciSubSystemId: 0,
            busId: chars(&id),
        })
    }

    fn nvmlDeviceGetArchitecture(device: Device, out: Out<u32>) {
        put(out, device.ask(|state, _| Ok(architecture(state.board.capability)))?)
    }

    fn nvmlDeviceGetBrand(device: Device, out: Out<nvmlBrandType_t>) {
        put(out, device.ask(|state, _| Ok(brand(&state.board.name)))?)
    }

    fn nvmlDeviceGetCudaComputeCapability(device: Device, major: Out<u32>, minor: Out<u32>) {
        let capability = device.ask(|state, _| Ok(state.board.capability))?;
        put(major, capability.0).and(put(minor, capability.1))
    }

    fn nvmlDeviceGetPersistenceMode(device: Device, out: Out<u32>) {
        put(out, device.ask(|_, _| Ok(1))?)
    }

    fn nvmlDeviceGetC2cModeInfoV(device: Device, _info: Out<u32>) {
        device.ask(|_, _| Err(NOT_SUPPORTED))
    }

    fn nvmlDeviceGetMigMode(device: Device, current: Out<u32>, pending: Out<u32>) {
        let mode = device.ask(|state, _| match state.board.capability {
            (8.., 0) => Ok(u32::from(state.board.mig)),
            _ => Err(NOT_SUPPORTED),
        })?;
        put(current, mode).and(put(pending, mode))
    }

    fn nvmlDeviceGetMaxMigDeviceCount(device: Device, out: Out<u32>) {
        put(out, device.ask(|state, _| Ok(if state.board.mig { 7 } else { 0 }))?)
    }

    fn nvmlDeviceGetMigDeviceHandleByIndex(device: Device, index: u32, out: Out<Device>) {
        put(out, find(|board, instance| board == device.board() && instance == Some(index as usize))?)
    }

    fn nvmlDeviceIsMigDeviceHandle(device: Device, out: Out<u32>) {
        put(out, device.ask(|_, _| Ok(u32::from(device.instance().is_some())))?)
    }

    fn nvmlDeviceGetDeviceHandleFromMigDeviceHandle(device: Device, out: Out<Device>) {
        device.ask(|_, _| device.instance().ok_or(INVALID_ARGUMENT))?;
        put(out, Device::new(device.board(), None))
    }
}
