//! The options that only `main!()` reads.

use proc_macro2::Span;
use syn::parse::ParseStream;
use syn::{Error, Expr, ExprPath, Ident, LitStr, Result, Token};

use super::Options;
use super::settings::{Key, Number, Setting};

#[derive(Default)]
pub(crate) struct Harness {
    /// The keys that were given, in order.
    pub(crate) given: Vec<Ident>,
    pub(crate) setup: Option<ExprPath>,
    pub(crate) sweep: Vec<Axis>,
    pub(crate) search: Search,
    pub(crate) priority: i64,
    pub(crate) when: Option<LitStr>,
    /// The reason.
    pub(crate) ignore: Option<String>,
}

/// `name = values`
pub(crate) struct Axis {
    pub(crate) name: Ident,
    pub(crate) values: Expr,
}

#[derive(Default)]
pub(crate) struct Search {
    pub(crate) method: Option<LitStr>,
    pub(crate) max_points: Option<u64>,
    pub(crate) min_samples: Option<u64>,
    pub(crate) min_ms: Option<u64>,
    pub(crate) filter: Option<Expr>,
}

impl Harness {
    pub(crate) fn key(&self, name: &str) -> Option<Span> {
        self.given.iter().find(|key| *key == name).map(Ident::span)
    }
}

fn noted<'a>(options: &'a mut Options, name: &str, setting: &Setting) -> &'a mut Harness {
    options.harness.given.push(Ident::new(name, setting.span()));
    &mut options.harness
}

pub(super) const SETUP: Key<Options> = Key {
    name: "setup",
    usage: "`setup = path`, without quotes, with the path of a function that makes the arguments",
    read: |options, setting| {
        noted(options, "setup", setting).setup = Some(setting.value()?);
        Ok(())
    },
};

pub(super) const SWEEP: Key<Options> = Key {
    name: "sweep",
    usage: "arguments with their values, such as `sweep(n = 1..=64, tile = [8, 16])`",
    read: |options, setting| {
        noted(options, "sweep", setting).sweep = setting.inside(|list| axes(setting, list))?;
        Ok(())
    },
};

pub(super) const SEARCH: Key<Options> = Key {
    name: "search",
    usage: "settings such as `search(method = \"adaptive\", max_points = 50)`",
    read: |options, setting| {
        setting.list(
            SEARCH_SETTINGS,
            &mut noted(options, "search", setting).search,
        )
    },
};

pub(super) const PRIORITY: Key<Options> = Key {
    name: "priority",
    usage: "a whole number, such as `priority = 10`; the highest runs first",
    read: |options, setting| {
        noted(options, "priority", setting).priority = setting.number()?.value;
        Ok(())
    },
};

pub(super) const WHEN: Key<Options> = Key {
    name: "when",
    usage: "`when = \"idle\"` or `\"no_users\"`",
    read: |options, setting| {
        noted(options, "when", setting).when = Some(setting.word(&["idle", "no_users"])?);
        Ok(())
    },
};

pub(super) const IGNORE: Key<Options> = Key {
    name: "ignore",
    usage: "`ignore` or `ignore = \"reason\"`",
    read: |options, setting| {
        let reason = setting.has_value().then(|| setting.value()).transpose()?;
        let reason = reason.as_ref().map(LitStr::value);
        noted(options, "ignore", setting).ignore =
            Some(reason.unwrap_or_else(|| "it has `ignore`; run it with `--ignored`".to_owned()));
        Ok(())
    },
};

const SEARCH_SETTINGS: &[Key<Search>] = &[
    Key {
        name: "method",
        usage: "`method = \"grid\"`, `\"bisect\"`, `\"random\"` or `\"adaptive\"`",
        read: |search, setting| {
            search.method = Some(setting.word(&["grid", "bisect", "random", "adaptive"])?);
            Ok(())
        },
    },
    Key {
        name: "max_points",
        usage: "a whole number above 0, such as `max_points = 50`",
        read: |search, setting| positive(setting).map(|points| search.max_points = Some(points)),
    },
    Key {
        name: "min_samples",
        usage: "a whole number above 0, such as `min_samples = 5`",
        read: |search, setting| positive(setting).map(|runs| search.min_samples = Some(runs)),
    },
    Key {
        name: "min_ms",
        usage: "whole milliseconds, such as `min_ms = 500`",
        read: |search, setting| setting.number().map(|ms| search.min_ms = Some(ms.value)),
    },
    Key {
        name: "filter",
        usage: "a condition on the sweep's names, such as `filter = n % tile == 0`",
        read: |search, setting| match setting.value()? {
            Expr::Closure(closure) => Err(setting.misuse(syn::spanned::Spanned::span(&closure))),
            condition => {
                search.filter = Some(condition);
                Ok(())
            }
        },
    },
];

fn positive(setting: &Setting) -> Result<u64> {
    match setting.number()? {
        Number { value: 0, span } => Err(setting.misuse(span)),
        Number { value, .. } => Ok(value),
    }
}

fn axes(setting: &Setting, list: ParseStream) -> Result<Vec<Axis>> {
    let mut axes: Vec<Axis> = Vec::new();
    while !list.is_empty() {
        let span = list.span();
        let axis = |list: ParseStream| {
            let (name, _, values) = (list.parse()?, list.parse::<Token![=]>()?, list.parse()?);
            if !list.is_empty() {
                list.parse::<Token![,]>()?;
            }
            Result::Ok(Axis { name, values })
        };
        let axis = axis(list).map_err(|_| setting.misuse(span))?;
        if axes.iter().any(|earlier| earlier.name == axis.name) {
            let message = format!("`{}` is swept twice; keep one", axis.name);
            return Err(Error::new(span, message));
        }
        axes.push(axis);
    }
    if axes.is_empty() {
        return Err(setting.misuse(setting.span()));
    }
    Ok(axes)
}
