//! The attribute, profiles, the user's own figures and meters, and errors.

use std::fmt::Display;
use std::future::{Future, Ready, ready};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jouletrace::report::Number;
use jouletrace::{
    Error, GraphCapture, Handle, Parent, Profile, ProfileBuilder, Reading, Report, Sensor, Unit,
    count, measure, record, sample, scope,
};
use jouletrace_tests::Child;

type Builder = ProfileBuilder;

plain!(Profile, GraphCapture: Sized);
plain!(Handle, Parent: Clone);
plain!(Reading: Copy + PartialEq);
plain!(Unit: Copy + Eq + Hash + Display + From<&'static str>);
implements!(Builder: Default + Send + 'static);
implements!(Error: std::error::Error + Send + Sync + 'static);

signatures! {
    Profile::start => fn(&'static str) -> Profile;
    Profile::start => fn(PathBuf) -> Profile;
    Profile::builder => fn() -> Builder;
    Profile::handle => fn(&Profile) -> Handle;
    Profile::finish => fn(Profile) -> Result<Report, Error>;
    Handle::snapshot => fn(&Handle) -> Report;

    Builder::path => fn(Builder, &'static Path) -> Builder;
    Builder::unit => fn(Builder, Unit) -> Builder;
    Builder::precise => fn(Builder, bool) -> Builder;
    Builder::quiet => fn(Builder, bool) -> Builder;
    Builder::report_on_signal => fn(Builder, bool) -> Builder;
    Builder::call_log => fn(Builder, usize) -> Builder;
    Builder::call_log_total => fn(Builder, usize) -> Builder;
    Builder::meters => fn(Builder, [&'static str; 2]) -> Builder;
    Builder::meters => fn(Builder, Vec<String>) -> Builder;
    Builder::cpu_watts => fn(Builder, f64) -> Builder;
    Builder::idle_watts => fn(Builder, &str, f64) -> Builder;
    Builder::sensor => fn(Builder, Least) -> Builder;
    Builder::start => fn(Builder) -> Result<Profile, Error>;

    Parent::current => fn() -> Parent;
    Parent::run => fn(&Parent, Box<dyn FnOnce() -> u8>) -> u8;
    GraphCapture::begin => fn() -> GraphCapture;

    count => fn(&str, usize);
    count => fn(&str, i128);
    record => fn(&str, f32, Unit);
    record => fn(&str, Number, &'static str);
    sample => fn(&str, u64, Unit);
    sample => fn(&str, f64, &'static str);
}

/// A wrapped future does not borrow its parent, and can be spawned.
const _: fn(&Parent, Ready<u8>) -> Box<dyn Future<Output = u8> + Send + Sync> =
    |parent, future| Box::new(parent.wrap(future));

variants!(Reading {
    Reading::Joules(joules) => (joules: f64),
    Reading::Watts(watts) => (watts: f64),
});
variants!(Unit {
    Unit::Ns | Unit::Us | Unit::Ms | Unit::S,
    Unit::Joules | Unit::Watts | Unit::Bytes | Unit::Percent,
    Unit::Other(symbol) => (symbol: &'static str),
});
variants!(Error {
    Error::Invalid { name, value, expected, .. } => (name: String, value: String, expected: String),
    Error::Meter { id, reason, .. } => (id: String, reason: String),
    Error::Gpu { reason, .. } | Error::Wait { reason, .. } => (reason: String),
    Error::AlreadyRecording | Error::Forked,
    Error::Write { path, cause, .. } => (path: PathBuf, cause: io::Error),
    Error::Read { path, reason, .. } => (path: PathBuf, reason: String),
    Error::Model { name, reason, .. } => (name: String, reason: String),
    Error::OutOfRange { parameter, value, measured, .. } =>
        (parameter: String, value: String, measured: String),
});
variants!(Error { Error::Wait { condition, .. } => (condition: String) });

/// A sensor with only the required methods, which need not be `Sync`.
struct Least(std::cell::Cell<f64>);

impl Sensor for Least {
    fn id(&self) -> &str {
        "least"
    }

    fn read(&mut self) -> io::Result<Reading> {
        Ok(Reading::Watts(self.0.get()))
    }
}

struct Fullest;

impl Sensor for Fullest {
    fn id(&self) -> &str {
        "fullest"
    }

    fn read(&mut self) -> io::Result<Reading> {
        Ok(Reading::Joules(0.0))
    }

    fn interval(&self) -> Duration {
        Duration::from_millis(5)
    }

    fn power_limit_w(&self) -> Option<f64> {
        Some(900.0)
    }

    fn key(&self) -> Option<String> {
        Some("rack-4".into())
    }
}

#[test]
fn a_boxed_sensor_gives_the_report_its_key_and_limit() {
    let run = Child::new().run(|| {
        let sensors: [Box<dyn Sensor>; 2] = [Box::new(Least(1.0.into())), Box::new(Fullest)];
        let builder = sensors
            .into_iter()
            .fold(Profile::builder(), Builder::sensor);
        builder.start().unwrap().finish().unwrap()
    });
    let report = run.value();
    let [least, fullest] = ["least", "fullest"].map(|id| report.meter(id).unwrap());
    assert_eq!(least.key, format!("{}/least", report.process.host));
    assert_eq!(
        (&*fullest.key, fullest.power_limit_w),
        ("rack-4", Some(900.0))
    );
}

fn wait() {}

#[measure(time, energy(gpu = board), sync = wait, name = "a", label = board, unit = "ns")]
fn on_a_board(board: usize) {
    scope!("b", energy, sync, gpu_time, label = "x", unit = "us");
}

#[measure(energy(polled), name = "c", unit = "ms", crate = ::jouletrace)]
async fn polled() {
    ready(()).await;
}

#[measure(gpu_time(stream = std::ptr::null_mut::<()>()), name = "d")]
fn on_a_stream() {}

#[measure(
    name = "e",
    precise(
        min_ms = 1,
        max_ms = 2,
        max_power_diff = 0.5,
        method = "median",
        idempotent
    ),
    budget(time_ms = 1000, energy_j = 1.5, meter = "gpu0")
)]
fn repeated(_: &mut u8) {}

#[measure(
    name = "f",
    budget(time_ms = 0.5, stat = "p99"),
    sweep(n = 1..=4, tile = [8, 16]),
    search(method = "adaptive", max_points = 4, min_samples = 1, min_ms = 1, filter = n < tile),
    setup = String::new,
    priority = 1,
    when = "idle",
    ignore = "only compiled"
)]
fn swept(n: u32, tile: u32, _: String) -> u32 {
    n * tile
}

#[test]
fn every_option_of_the_attribute_gives_a_node() {
    let run = Child::new().run(|| {
        let profile = Profile::builder().start().unwrap();
        on_a_board(0);
        futures::executor::block_on(polled());
        on_a_stream();
        repeated(&mut 0);
        swept(1, 8, String::new());
        profile.finish().unwrap()
    });
    let report = run.value();
    let mut names: Vec<_> = report.nodes().map(|node| node.title()).collect();
    names.sort();
    assert_eq!(names, ["a [0]", "b [x]", "c", "d", "e", "f"]);
}

#[test]
fn units_keep_their_spelling() {
    use Unit::{Bytes, Joules, Ms, Ns, Percent, S, Us, Watts};
    let units = [Ns, Us, Ms, S, Joules, Watts, Bytes, Percent];
    let symbols = ["ns", "us", "ms", "s", "J", "W", "B", "%"];
    assert_eq!(units.map(|unit| unit.to_string()), symbols);
    assert_eq!(units, symbols.map(Unit::from));
}
