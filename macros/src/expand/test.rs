//! `#[jouletrace::test]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, ReturnType, Type};

use super::block::{Body, braces};
use crate::parse::Test;

pub(crate) fn test(test: Test, arguments: &TokenStream) -> TokenStream {
    let Test {
        is_last,
        options,
        mut function,
    } = test;
    let runtime = options.runtime();
    function.attrs.retain(|attr| !is_builtin_test(attr));
    if !is_last {
        // What other attributes wrap around the body, such as a runtime, a lock or `#[measure]`,
        // belongs in the child process, so they go first.
        let attrs = std::mem::take(&mut function.attrs);
        return quote! {
            #(#attrs)*
            #[#runtime::test(after_other_attributes #arguments)]
            #function
        };
    }
    let result = match std::mem::replace(&mut function.sig.output, ReturnType::Default) {
        ReturnType::Default => Some(quote!(-> ())),
        // A closure cannot state `impl Termination`.
        ReturnType::Type(_, ty) if matches!(*ty, Type::ImplTrait(_)) => None,
        stated => Some(quote!(#stated)),
    };
    let (name, body) = (function.sig.ident.to_string(), Body::new(&function.body));
    let block = braces(function.body.span(), body.statements());
    function.body = body.replaced_by(quote! {
        #runtime::__private::test(
            ::core::concat!(::core::module_path!(), "::", #name),
            || #result #block,
        );
    });
    quote!(#[::core::prelude::v1::test] #function)
}

/// `#[test]`, or the full path by which `#[tokio::test]` and its like write it.
fn is_builtin_test(attr: &Attribute) -> bool {
    let names: Vec<_> = attr.path().segments.iter().map(|it| &it.ident).collect();
    match names[..] {
        [name] => name == "test",
        [_, prelude, _, name] => prelude == "prelude" && name == "test",
        _ => false,
    }
}
