//! `NAME=VALUES`.

use std::iter::successors;

use jouletrace::model::{Parameter, Value};

/// More would not survive as an `f64`.
const MOST_DECIMALS: usize = 9;

pub(super) fn parse(text: &str) -> Result<Parameter, String> {
    let (name, spelled) = text
        .split_once('=')
        .ok_or("write NAME=VALUES, as in n=64..4096:64 or tile=8,16")?;
    check_name(name)?;
    values(name, spelled)
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    let wrong = || {
        format!("`{name}` is no name for a parameter; use a letter, then letters, digits and `_`")
    };
    is_name(name).then_some(()).ok_or_else(wrong)
}

pub(super) fn values(name: &str, text: &str) -> Result<Parameter, String> {
    // `../data` is a value.
    if let Some((first, rest)) = text
        .split_once("..")
        .filter(|_| !text.contains([',', '/', '\\']))
    {
        let rest = rest.strip_prefix('=').unwrap_or(rest);
        let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
        return range(name, first, last, step)
            .map_err(|cause| format!("the range of `{name}` {cause}"));
    }
    if text.split(',').any(str::is_empty) {
        return Err(format!("the list of `{name}` has an empty value"));
    }
    Ok(Parameter::list(name, text.split(',').map(Value::parse)))
}

/// Counts in units of the last decimal, so that steps of 0.1 give 0.3 and reach the end.
fn range(name: &str, first: &str, last: &str, step: &str) -> Result<Parameter, String> {
    let factor = step.strip_prefix('x');
    let texts = [first, last, if factor.is_some() { "1" } else { step }];
    let decimals = texts.map(|text| text.split_once('.').map_or(0, |(_, digits)| digits.len()));
    let decimals = decimals.into_iter().max().unwrap_or(0).min(MOST_DECIMALS);
    let [first, last, step] = texts.map(|text| {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units = format!("{whole}{fraction:0<decimals$}").parse::<i64>().ok();
        (units.filter(|_| !text.is_empty() && fraction.len() <= decimals))
            .ok_or_else(|| format!("has `{text}` where a number belongs; write FIRST..LAST:STEP"))
    });
    let (first, last, step) = (first?, last?, step?);
    if first > last {
        return Err("is empty, because it starts above its end".into());
    }
    let (factor, step) = match factor.map(str::parse::<i64>) {
        None if step > 0 => (1, step),
        None => return Err("needs a step above 0".into()),
        Some(Ok(factor @ 2..)) if first > 0 => (factor, 0),
        Some(_) => return Err("needs a whole factor from 2 up, and a start above 0".into()),
    };
    let units = successors(Some(first), |units| {
        units.checked_mul(factor)?.checked_add(step)
    });
    let value = |units: i64| match decimals {
        0 => Value::from(units),
        _ => Value::from(units as f64 / 10_f64.powi(decimals as i32)),
    };
    Ok(Parameter::range(
        name,
        units.take_while(|&units| units <= last).map(value),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> (bool, String) {
        let parameter = parse(text).unwrap();
        let values: Vec<_> = parameter.values().iter().map(Value::to_string).collect();
        (parameter.is_range(), values.join(" "))
    }

    #[test]
    fn a_range_includes_its_end_if_a_step_lands_there() {
        for (text, values) in [
            ("n=64..256:64", "64 128 192 256"),
            ("n=-1..=1", "-1 0 1"),
            ("n=1..10:4", "1 5 9"),
            ("n=3..30:x3", "3 9 27"),
            ("n=0.1..0.4:0.1", "0.1 0.2 0.3 0.4"),
            ("n=-0.5..1:0.75", "-0.5 0.25 1"),
            (
                "n=9223372036854775807..9223372036854775807",
                "9223372036854775807",
            ),
        ] {
            assert_eq!(spelled(text), (true, values.into()));
        }
    }

    #[test]
    fn a_list_keeps_its_values_to_the_letter() {
        assert_eq!(
            spelled("v=8,007,1.50,a=b"),
            (false, "8 007 1.50 a=b".into())
        );
        assert_eq!(spelled("v=../data"), (false, "../data".into()));
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, cause) in [
            ("n", "NAME=VALUES"),
            ("2n=1", "no name"),
            ("n=", "empty value"),
            ("n=1,,2", "empty value"),
            ("n=9..1", "`n` is empty"),
            ("n=1..9:0", "above 0"),
            ("n=1..9:-1", "above 0"),
            ("n=0..9:x2", "start above 0"),
            ("n=1..9:x1", "from 2 up"),
            ("n=1..many", "`many`"),
            ("n=0.5..", "`` where"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
