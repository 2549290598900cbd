//! The new body of a function of each shape.

use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote};
use syn::{ReturnType, Signature, Type};

use super::Mode;
use super::arguments::Arguments;
use super::block::{Body, Capture, braces, may_await, result_type};
use super::call::Call;
use super::entry::entry;
use super::precise::repeated;
use crate::parse::{Function, Options, Shape};

pub(crate) fn function(
    mode: Mode,
    options: &Options,
    mut function: Function,
    inherited: bool,
) -> TokenStream {
    let name = options.name.as_ref().map(|name| &name.0);
    let mut call = Call::new(options, name, function.sig.ident.span());
    call.entry = entry(options, &function, inherited);
    match mode {
        Mode::On => function.body = measured(options, &call, &mut function),
        Mode::Off => {
            if let Some(uses) = call.unreachable_uses() {
                function.body = Body::new(&function.body).after(&uses);
            }
        }
    }
    function.into_token_stream()
}

fn measured(options: &Options, call: &Call, function: &mut Function) -> Group {
    let (shape, body) = (function.shape(), Body::new(&function.body));
    let (private, sig) = (call.private(), &mut function.sig);
    let statements = match (&shape, &options.precise) {
        (Shape::Plain, None) => return body.after(&call.guard()),
        // One poll is a plain call. With no `.await` added, `clippy::unused_async` still sees it.
        (Shape::Async, None) if !may_await(body.statements()) => return body.after(&call.guard()),
        (Shape::Async, None) => awaited(options, call, sig, &body),
        (Shape::Boxed { block, .. }, None) => {
            // `async_trait` has already seen to drop order and to the result's type.
            let value = call.value();
            quote!(#private::Call::future(#value, async move #block).await)
        }
        (Shape::Boxed { block, .. }, Some(precise)) => {
            repeated(options, precise, call, &shape, sig, Body::new(block))
        }
        (_, Some(precise)) => repeated(options, precise, call, &shape, sig, body.clone()),
    };
    match shape {
        Shape::Boxed { pin, .. } => braces(
            function.body.span(),
            quote!(#pin(async move { #statements })),
        ),
        _ => body.replaced_by(statements),
    }
}

fn awaited(options: &Options, call: &Call, sig: &mut Signature, body: &Body) -> TokenStream {
    let (private, value) = (call.private(), call.value());
    let rebind = Arguments::take(options, sig).rebind();
    let diverges = matches!(&sig.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    let (declare, hint) = (!diverges).then(|| result_type(private)).unzip();
    let future = body.future(Capture::Move, &quote!(#hint #rebind));
    quote! {
        #declare
        #hint
        #private::Call::future(#value, #future).await
    }
}
