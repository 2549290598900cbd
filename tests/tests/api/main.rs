//! The public API as released programs use it. If this stops compiling, so do they.
//!
//! Add to it when the API grows, and change nothing that is here.
#![allow(clippy::type_complexity, reason = "signatures are spelled out")]

/// A type has these traits, and can be shared between threads and across a caught panic.
macro_rules! plain {
    ($($ty:ty),+: $($bounds:tt)+) => {
        implements!($($ty),+: Send + Sync + Unpin + std::panic::UnwindSafe
            + std::panic::RefUnwindSafe + 'static + $($bounds)+);
    };
}

/// A type has these traits, and `Debug`.
macro_rules! implements {
    ($($ty:ty),+: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: std::fmt::Debug + $($bounds)+>() {}
            $(check::<$ty>();)+
        };
    };
}

/// A struct has these public fields.
macro_rules! fields {
    ($ty:ty { $($field:ident: $kind:ty),+ $(,)? }) => {
        const _: fn($ty) = |it| {
            $(let _: $kind = it.$field;)+
        };
    };
}

/// An enum has these variants, and room for more.
macro_rules! variants {
    ($ty:ty { $($pattern:pat $(=> ($($field:ident: $kind:ty),+))?),+ $(,)? }) => {
        #[deny(unreachable_patterns)]
        const _: fn($ty) = |it| match it {
            $($pattern => { $($(let _: $kind = $field;)+)? })+
            _ => {}
        };
    };
}

/// Each function can be called with these types.
macro_rules! signatures {
    ($($function:expr => $signature:ty;)+) => {
        $(const _: $signature = $function;)+
    };
}

mod measuring;
mod model;
mod precise;
mod report;
