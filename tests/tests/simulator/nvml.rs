use std::time::{Duration, SystemTime};

use jouletrace_tests::Child;
use jouletrace_tests::sim::{Board, Fault, Machine, gpu};
use nvml_wrapper::Nvml;
use nvml_wrapper::enum_wrappers::device::Sampling;
use nvml_wrapper::enums::device::SampleValue;
use nvml_wrapper::error::NvmlError;

#[test]
fn a_child_with_no_machine_finds_no_library() {
    let run = Child::new().run(|| matches!(Nvml::init(), Err(NvmlError::LibloadingError(_))));
    assert!(run.value());
}

#[test]
fn all_three_sources_follow_the_true_power() {
    let run = Child::on(Board::a100()).run(|| {
        let nvml = Nvml::init().unwrap();
        let device = nvml.device_by_index(0).unwrap();
        let start = gpu(0).now();
        let before = device.total_energy_consumption().unwrap();
        gpu(0).set_power(300.0);
        std::thread::sleep(Duration::from_millis(500));
        let polled = f64::from(device.power_usage().unwrap()) / 1e3;
        let wall = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64;
        let asked = wall();
        let ring = device.samples(Sampling::Power, None).unwrap();
        assert_eq!(ring.len(), 120);
        assert!((asked - 100_000..wall() + 100).contains(&ring[119].timestamp));
        let newer = device
            .samples(Sampling::Power, ring[118].timestamp)
            .unwrap();
        assert_eq!(newer[0], ring[119]);
        let SampleValue::U32(sampled) = ring[119].value else {
            panic!("{:?}", ring[119])
        };
        gpu(0).set_power(60.0);
        std::thread::sleep(Duration::from_millis(120));
        let counted = (device.total_energy_consumption().unwrap() - before) as f64 / 1e3;
        (
            polled,
            f64::from(sampled) / 1e3,
            counted - gpu(0).energy_since(start),
        )
    });
    let (polled, sampled, counter_error) = run.value();
    assert!(
        (polled - 300.0).abs() < 15.0 && (sampled - 300.0).abs() < 15.0,
        "{polled} {sampled}"
    );
    // Each end may be a step and a delay away, at idle power.
    assert!(counter_error.abs() < 0.25 * 60.0, "{counter_error}");
}

#[test]
fn faults_come_back_as_the_real_codes() {
    let run = Child::on(Machine::new([Board::a100(), Board::jetson()])).run(|| {
        let nvml = Nvml::init().unwrap();
        let [a100, jetson] = [0, 1].map(|index| nvml.device_by_index(index).unwrap());
        assert!(matches!(jetson.power_usage(), Err(NvmlError::NotSupported)));
        assert!(matches!(
            a100.samples(Sampling::Power, u64::MAX),
            Err(NvmlError::NotFound)
        ));
        gpu(0).inject(Fault::OtherProcess(77));
        assert_eq!(a100.running_compute_processes().unwrap()[0].pid, 77);
        gpu(0).inject(Fault::NotReady(1e3));
        assert!(matches!(
            a100.power_usage(),
            Err(NvmlError::UnexpectedVariant(27))
        ));
        let blocked = gpu(0).inject(Fault::Blocks(0.2));
        gpu(0).inject(Fault::Lost);
        assert!(matches!(a100.name(), Err(NvmlError::GpuLost)));
        assert!(gpu(0).now() >= blocked + 0.2);
    });
    run.assert_success();
}
