//! A site's `budget`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::parse::Budget;

/// The site's builder method.
pub(super) fn budget(budget: &Budget, private: &TokenStream) -> TokenStream {
    let [time_ms, energy_j] =
        [budget.time_ms, budget.energy_j].map(|limit| optional(limit.map(|it| it.value)));
    let [stat, meter] = [&budget.stat, &budget.meter].map(|word| optional(word.as_ref()));
    quote! {
        .budget(&#private::Limits { time_ms: #time_ms, energy_j: #energy_j, stat: #stat, meter: #meter })
    }
}

/// An expression of type `Option`.
pub(super) fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
