//! Moves a function's arguments into the async block or closure that now holds its body.
//!
//! Captures drop in no promised order, and unused ones are not captured at all. So each argument is
//! bound again inside, as the compiler itself does for an `async fn`. `self` cannot be, and need
//! not be: as the only capture left it drops last, as it should.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, FnArg, Pat, PatIdent, PatType, Signature, parse_quote};

use super::generated_at;
use crate::parse::Options;

pub(super) struct Arguments {
    pub(super) receiver: Option<Ident>,
    pub(super) variables: Vec<Variable>,
}

/// A variable that the new signature declares.
pub(super) struct Variable {
    /// The position of its argument.
    pub(super) index: usize,
    pub(super) name: Ident,
    /// It holds the whole argument, not one part of a pattern.
    pub(super) whole: bool,
    /// The argument's `#[cfg]` attributes.
    pub(super) cfg: TokenStream,
    rebind: TokenStream,
}

impl Arguments {
    /// Takes the patterns and `mut` out of the signature, to be put back by [`Self::rebind`].
    pub(super) fn take(options: &Options, sig: &mut Signature) -> Self {
        let mut arguments = Self {
            receiver: None,
            variables: Vec::new(),
        };
        for (index, input) in sig.inputs.iter_mut().enumerate() {
            match input {
                FnArg::Receiver(it) => arguments.receiver = Some(it.self_token.into()),
                FnArg::Typed(it) => arguments.variables.extend(variables(options, index, it)),
            }
        }
        arguments
    }

    /// The statements that open the async block or closure.
    pub(super) fn rebind(&self) -> TokenStream {
        let receiver = self.receiver.iter();
        let variables = self.variables.iter().map(|variable| &variable.rebind);
        quote!(#(let _ = &#receiver;)* #(#variables)*)
    }
}

/// For `let name = name;`. These lints look at the name, which is the user's, not at the `let`.
pub(super) fn quiet_rebinding() -> TokenStream {
    quote!(#[allow(clippy::no_effect_underscore_binding, clippy::shadow_reuse, clippy::shadow_same)])
}

fn variables(options: &Options, index: usize, argument: &mut PatType) -> Vec<Variable> {
    let attrs = argument.attrs.clone();
    let is_cfg = |attr: &&Attribute| attr.path().is_ident("cfg");
    let cfg: TokenStream = attrs
        .iter()
        .filter(is_cfg)
        .flat_map(|it| quote!(#it))
        .collect();
    // Lint levels follow the binding. An `#[expect]` left behind would be unfulfilled.
    argument
        .attrs
        .retain(|attr| !attr.path().is_ident("expect"));
    let variable = |name, whole, rebind| Variable {
        index,
        name,
        whole,
        cfg: cfg.clone(),
        rebind,
    };
    let in_options = |name: &Ident| {
        let mut expressions = options.expressions();
        expressions.any(|expression| mentions(expression.to_token_stream(), name))
    };

    let pattern = (*argument.pat).clone();
    let simple = matches!(&pattern, Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none());
    let mut found = Vec::new();
    bindings(&mut argument.pat, &mut found);
    // Reading `_name` for the move would count as a use of an underscore binding.
    let underscored = |name: String| name.starts_with('_') && !name.starts_with("__");
    let whole = found
        .first()
        .filter(|_| simple)
        .map(|it| it.ident.to_string());
    let keeps_name = whole.clone().is_some_and(|name| !underscored(name));
    let quiet = quiet_rebinding();

    // A pattern stays in the signature only for an option, since what it leaves unbound drops late.
    if keeps_name || found.iter().any(|binding| in_options(&binding.ident)) {
        let rebind = |binding: &mut PatIdent| {
            let name = binding.ident.clone();
            let mutability = binding.mutability.take_if(|_| binding.by_ref.is_none());
            let used = in_options(&name).then(|| quote!(#cfg let _ = &#name;));
            let rebind = quote!(#(#attrs)* #quiet let #mutability #name = #name; #used);
            variable(name, simple, rebind)
        };
        return found.into_iter().map(rebind).collect();
    }

    let name = whole.unwrap_or_else(|| format!("__arg{index}"));
    let name = Ident::new(&name, generated_at(pattern.span()));
    *argument.pat = parse_quote!(#name);
    // What the pattern leaves behind drops with the first variable, just after what it binds.
    let rebind = quote!(#cfg let mut #name = #name; #(#attrs)* #quiet let #pattern = #name;);
    vec![variable(name, true, rebind)]
}

fn bindings<'a>(pattern: &'a mut Pat, found: &mut Vec<&'a mut PatIdent>) {
    let parts: Vec<&mut Pat> = match pattern {
        // By convention, a capital starts a unit struct or a constant.
        Pat::Ident(it) if it.ident.to_string().starts_with(char::is_uppercase) => return,
        Pat::Ident(it) => return found.push(it),
        Pat::Paren(it) => vec![&mut it.pat],
        Pat::Reference(it) => vec![&mut it.pat],
        Pat::Slice(it) => it.elems.iter_mut().collect(),
        Pat::Struct(it) => it.fields.iter_mut().map(|field| &mut *field.pat).collect(),
        Pat::Tuple(it) => it.elems.iter_mut().collect(),
        Pat::TupleStruct(it) => it.elems.iter_mut().collect(),
        _ => return,
    };
    for part in parts {
        bindings(part, found);
    }
}

/// Whether an expression uses the variable, by name or in a format string.
fn mentions(expression: TokenStream, name: &Ident) -> bool {
    expression.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(word) => word == *name,
        TokenTree::Literal(literal) => formats(&literal.to_string(), name),
        TokenTree::Punct(_) => false,
    })
}

pub(super) fn formats(literal: &str, name: &Ident) -> bool {
    literal.contains(&format!("{{{name}}}")) || literal.contains(&format!("{{{name}:"))
}
