//! Sweeps and models.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::Hash;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use jouletrace::model::*;
use jouletrace::report::{EnergyMethod, Warning};
use jouletrace::{Error, Estimate};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::report::assert_spelled;

type Figure = Option<f64>;
type Plan = Sweep<'static>;
type At = [(&'static str, u32); 1];
type Work<R> = Box<dyn FnMut(&Setting<'_>) -> R>;
type TimedWork = Box<dyn FnMut(&Setting<'_>, &mut Sampler) -> Result<(), String>>;

plain!(
    Model, Point, Parameter, Value, Search, Host, HostMeter, Figures, Time, Energy:
    Clone + PartialEq + Serialize + DeserializeOwned
);
plain!(Model, Point, Parameter, Value: Display);
plain!(Prediction: Clone + PartialEq);
plain!(Setting<'static>: Clone + Display);
plain!(Sampler: Sized);
plain!(Time: Copy);
plain!(Objective: Copy + Eq + Hash);
plain!(Search, When: Copy + Eq + Hash + Default + Display + FromStr<Err = Error>);
plain!(Figures: for<'a> From<&'a Estimate>);
plain!(Value: From<u8> + From<u16> + From<u32> + From<u64> + From<u128> + From<usize>
    + From<i8> + From<i16> + From<i32> + From<i64> + From<i128> + From<isize>
    + From<f32> + From<f64> + From<bool> + From<char> + From<String> + for<'a> From<&'a str>);
implements!(Plan: Unpin);

signatures! {
    Plan::new => fn(&'static str) -> Plan;
    Plan::parameter => fn(Plan, Parameter) -> Plan;
    Plan::search => fn(Plan, Search) -> Plan;
    Plan::max_points => fn(Plan, usize) -> Plan;
    Plan::min_samples => fn(Plan, u64) -> Plan;
    Plan::min_ms => fn(Plan, u64) -> Plan;
    Plan::filter => fn(Plan, Box<dyn Fn(&Setting<'_>) -> bool>) -> Plan;
    Plan::tolerance => fn(Plan, f64) -> Plan;
    Plan::seed => fn(Plan, u64) -> Plan;
    Plan::stop_if => fn(Plan, Box<dyn Fn() -> bool>) -> Plan;
    Plan::when => fn(Plan, When) -> Plan;
    Plan::wait_limit => fn(Plan, Duration) -> Plan;
    Plan::path => fn(Plan, PathBuf) -> Plan;
    Plan::fresh => fn(Plan, bool) -> Plan;
    Plan::retry_failed => fn(Plan, bool) -> Plan;
    Plan::meter => fn(Plan, &'static str) -> Plan;
    Plan::quiet => fn(Plan, bool) -> Plan;
    Plan::external => fn(Plan, Vec<&'static str>) -> Plan;
    Plan::validate => fn(&Plan) -> Result<(), Error>;
    Plan::run => fn(&Plan, Work<u8>) -> Result<Model, Error>;
    Plan::try_run => fn(&Plan, TimedWork) -> Result<Model, Error>;
    Plan::run_with => fn(&Plan, Work<Result<Figures, String>>) -> Result<Model, Error>;

    Sampler::wants_more => fn(&Sampler) -> bool;
    Sampler::time => fn(&mut Sampler, Box<dyn FnOnce() -> u8>) -> u8;
    Setting::value => for<'a> fn(&'a Setting<'static>, &str) -> &'a Value;
    Setting::int => fn(&Setting<'static>, &str) -> i64;
    Setting::index => fn(&Setting<'static>, &str) -> usize;
    |it| it.iter().collect() => for<'a> fn(&'a Setting<'_>) -> Vec<(&'a str, &'a Value)>;

    Parameter::range => fn(&'static str, std::ops::Range<u32>) -> Parameter;
    Parameter::list => fn(String, Vec<&'static str>) -> Parameter;
    Parameter::name => fn(&Parameter) -> &str;
    Parameter::is_range => fn(&Parameter) -> bool;
    Parameter::values => fn(&Parameter) -> &[Value];
    Value::parse => fn(&str) -> Value;
    Value::as_f64 => fn(&Value) -> Figure;
    Value::as_i64 => fn(&Value) -> Option<i64>;
    Value::as_str => fn(&Value) -> Option<&str>;

    Figures::from_samples => fn(&[Duration]) -> Option<Figures>;
    Figures::from_time => fn(f64, Figure) -> Figures;
    Figures::with_energy => fn(Figures, &str, f64, Option<[f64; 2]>) -> Figures;
    Figures::energy_j => fn(&Figures, &str) -> Figure;

    jouletrace::Model::load => fn(PathBuf) -> Result<Model, Error>;
    Model::predict => fn(&Model, At) -> Result<Prediction, Error>;
    Model::best => fn(&Model, Objective) -> Result<&Point, Error>;
    Model::best_at => fn(&Model, Objective, At) -> Result<&Point, Error>;
    Model::meters => fn(&Model) -> Vec<&str>;
    Model::primary_meter => fn(&Model) -> Option<&str>;
    Model::summary => fn(&Model) -> String;
}

fields!(Model {
    format: String, version: u32, name: String, complete: bool, search: Search,
    command: Vec<String>, host: Host, parameters: Vec<Parameter>, points: Vec<Point>,
    warnings: Vec<Warning>,
});
fields!(Host {
    name: String, cpu: Option<String>, cores: usize, debug_build: bool, meters: Vec<HostMeter>,
});
fields!(HostMeter { id: String, key: String, name: Option<String>, power_limit_w: Figure });
fields!(Point { at: BTreeMap<String, Value>, figures: Option<Figures>, error: Option<String> });
fields!(Figures { samples: u64, time: Time, energy: Vec<Energy> });
fields!(Time {
    value_s: f64,
    error_s: Figure
});
fields!(Energy {
    meter: String,
    value_j: f64,
    low_j: Figure,
    high_j: Figure,
    method: EnergyMethod
});
fields!(Prediction { time_s: f64, energy_j: BTreeMap<String, f64>, measured: bool });

variants!(Value {
    Value::Int(it) => (it: i64),
    Value::Float(it) => (it: f64),
    Value::Bool(it) => (it: bool),
    Value::Text(it) => (it: String),
});
variants!(Objective { Objective::Time | Objective::Energy | Objective::EnergyDelay });
variants!(When { When::Now | When::Idle | When::NoUsers });

#[test]
fn a_search_displays_as_its_word_in_the_file() {
    use Search::{Adaptive, Bisect, Grid, Random, Unknown};
    let searches = [Grid, Bisect, Random, Adaptive, Unknown];
    assert_spelled(searches, "grid bisect random adaptive unknown");
}

#[test]
fn a_sweep_refuses_a_search_of_a_later_release() {
    let sweep = Sweep::new("x").parameter(Parameter::range("n", 1..4));
    let refusal = sweep.search(Search::Unknown).validate();
    assert!(matches!(refusal, Err(Error::Invalid { name, .. }) if name == "search"));
}
