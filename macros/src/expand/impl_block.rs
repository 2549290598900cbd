//! Copies the attribute of an `impl` block to each of its functions.
//!
//! The copy goes last. So `#[async_trait]` and `#[cfg]` act first whatever the order on the block,
//! and a method's own `#[measure]`, under any name, runs first and removes the copy.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

use super::block::braces;
use crate::parse::{Arguments, ImplBlock, Options};

pub(crate) fn impl_block(options: &Options, given: &TokenStream, block: ImplBlock) -> TokenStream {
    let (runtime, arguments) = (options.runtime(), Arguments::inherit(given));
    let attribute = quote!(#[#runtime::measure(#arguments)]);
    let members = annotate(block.body.stream(), &attribute);
    let (head, body) = (block.head, braces(block.body.span(), members));
    quote!(#head #body)
}

fn annotate(members: TokenStream, attribute: &TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    // What has come since the last attribute or member, such as `pub async`.
    let mut pending = Vec::new();
    let mut tokens = members.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Ident(word)
                if word == "fn" && !matches!(tokens.peek(), Some(next) if is_parentheses(next)) =>
            {
                output.extend(attribute.clone());
            }
            // A whole member, passed to `macro_rules!` as one fragment.
            TokenTree::Group(group) if group.delimiter() == Delimiter::None && is_end(&token) => {
                output.extend(pending.drain(..));
                output.extend(annotate(group.stream(), attribute));
                continue;
            }
            _ => {}
        }
        let ends = is_end(&token);
        pending.push(token);
        if ends {
            output.extend(pending.drain(..));
        }
    }
    output.extend(pending);
    output
}

/// After `fn`, they mark a pointer type.
fn is_parentheses(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
}

/// Whether the token can end an attribute or a member.
fn is_end(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => match group.delimiter() {
            Delimiter::Brace | Delimiter::Bracket => true,
            Delimiter::None => group
                .stream()
                .into_iter()
                .last()
                .as_ref()
                .is_some_and(is_end),
            Delimiter::Parenthesis => false,
        },
        TokenTree::Punct(mark) => mark.as_char() == ';',
        _ => false,
    }
}
