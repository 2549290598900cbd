//! The loop that runs a `precise` body again.
//!
//! The body appears once, since a second copy would have statics of its own. Before an extra run,
//! each by-value argument is swapped for its clone; the body consumes that, and the original is
//! assigned back. This works for `self` too.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Signature, Token};

use super::arguments::{Arguments, quiet_rebinding};
use super::block::{Body, Capture, result_type};
use super::call::Call;
use super::{generated_at, local, receiver};
use crate::parse::{Options, Passing, Precise, Shape};

/// The statements that take the place of the body, or of the block that `async_trait` boxes.
pub(super) fn repeated(
    options: &Options,
    precise: &Precise,
    call: &Call,
    shape: &Shape,
    sig: &mut Signature,
    mut body: Body,
) -> TokenStream {
    let mut arguments = Arguments::take(options, sig);
    let mut steps = Steps::default();
    let capture = steps.receiver(&mut arguments, sig, &mut body);
    steps.variables(&arguments, sig);
    let Steps {
        before_loop,
        before_run,
        after_run,
        ..
    } = steps;

    let (private, value, settings) = (call.private(), call.value(), settings(options, precise));
    let (runs, result) = (local("runs"), local("result"));
    // `async_trait` states the result's type inside its block.
    let (declare, hint) = (!matches!(shape, Shape::Boxed { .. }))
        .then(|| result_type(private))
        .unzip();
    let rebind = arguments.rebind();
    let prologue = quote!(#hint #rebind);
    let run = if let Shape::Plain = shape {
        let closure = body.closure(capture, &prologue);
        quote!(#runs.run(#closure))
    } else {
        let future = body.future(capture, &prologue);
        quote!(#runs.run_async(#future).await)
    };
    quote! {
        #declare
        #hint
        let mut #runs = #private::Runs::new(#value, #settings);
        #before_loop
        loop {
            #before_run
            if let ::core::option::Option::Some(#result) = #run {
                return #result;
            }
            #after_run
        }
    }
}

/// What gives each run its arguments.
#[derive(Default)]
struct Steps {
    before_loop: TokenStream,
    before_run: TokenStream,
    after_run: TokenStream,
    swapped: usize,
}

impl Steps {
    fn receiver(
        &mut self,
        arguments: &mut Arguments,
        sig: &mut Signature,
        body: &mut Body,
    ) -> Capture {
        let (Some(name), Some(input)) = (arguments.receiver.clone(), sig.inputs.first_mut()) else {
            return Capture::Move;
        };
        match Passing::of(input) {
            Passing::Shared => {}
            Passing::Value => {
                self.swap(&TokenStream::new(), &name, name.span());
                make_mutable(input);
            }
            Passing::Mutable { pinned, .. } => {
                arguments.receiver = None;
                if receiver::is_formatted(body.statements(), &name) {
                    // The capture then reborrows, which serves unless the body moves `self`.
                    return Capture::AsNeeded;
                }
                self.reborrow(&TokenStream::new(), &receiver::alias(&name), &name, pinned);
                body.set_statements(receiver::rename(body.statements()));
                if pinned {
                    make_mutable(input);
                }
            }
        }
        Capture::Move
    }

    fn variables(&mut self, arguments: &Arguments, sig: &Signature) {
        for variable in &arguments.variables {
            let (cfg, name, input) = (&variable.cfg, &variable.name, &sig.inputs[variable.index]);
            let quiet = quiet_rebinding();
            let attrs = &quote!(#cfg #quiet);
            // In the order of the arguments, which is the order to drop them in after a panic.
            self.before_loop
                .extend(quote!(#attrs let mut #name = #name;));
            match (Passing::of(input), input) {
                (Passing::Shared, _) => {}
                (Passing::Mutable { pinned, .. }, _) if variable.whole => {
                    self.reborrow(attrs, name, name, pinned);
                }
                (_, FnArg::Typed(typed)) => self.swap(attrs, name, typed.ty.span()),
                (_, FnArg::Receiver(_)) => {}
            }
        }
    }

    /// `culprit` is underlined if the value is not `Clone`.
    fn swap(&mut self, attrs: &TokenStream, name: &Ident, culprit: Span) {
        self.swapped += 1;
        let (runs, original) = (local("runs"), local(&format!("original_{}", self.swapped)));
        let place = quote_spanned!(generated_at(culprit)=> &mut #name);
        self.before_run
            .extend(quote!(#attrs let #original = #runs.swap_for_clone(#place);));
        self.after_run
            .extend(quote!(#attrs { #name = #original.into_inner(); }));
    }

    fn reborrow(&mut self, attrs: &TokenStream, name: &Ident, from: &Ident, pinned: bool) {
        self.before_run.extend(if pinned {
            quote!(#attrs let mut #name = ::core::pin::Pin::as_mut(&mut #from);)
        } else {
            quote!(#attrs let #name = &mut *#from;)
        });
    }
}

fn make_mutable(input: &mut FnArg) {
    if let FnArg::Receiver(receiver) = input {
        let span = receiver.self_token.span;
        receiver.mutability.get_or_insert(Token![mut](span));
    }
}

/// An expression of the runtime's type `Precise`.
pub(super) fn settings(options: &Options, precise: &Precise) -> TokenStream {
    let runtime = options.runtime();
    let min_ms = precise.min_ms.iter().map(|number| number.value);
    let max_ms = precise.max_ms.iter().map(|number| number.value);
    let diff = precise.max_power_diff.iter().map(|number| number.value);
    let method = precise.method.iter();
    quote! {
        #runtime::Precise::new()
            #(.min_ms(#min_ms))*
            #(.max_ms(#max_ms))*
            #(.max_power_diff(#diff))*
            #(.method(#runtime::Method::#method))*
    }
}
