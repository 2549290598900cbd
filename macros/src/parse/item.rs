//! The item under the attribute.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, TokenStreamExt};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Result, Signature, Token, Visibility};

use super::Arguments;

pub(crate) enum Item {
    Function(Box<Function>),
    Impl(ImplBlock),
}

pub(crate) struct Function {
    pub(crate) attrs: Vec<Attribute>,
    vis: Visibility,
    defaultness: Option<Token![default]>,
    pub(crate) sig: Signature,
    pub(crate) body: Group,
}

pub(crate) struct ImplBlock {
    pub(crate) head: TokenStream,
    pub(crate) body: Group,
}

pub(crate) enum Shape {
    Plain,
    Async,
    /// What `#[async_trait]` makes of an `async fn`: a body of `Box::pin(async move { … })`.
    Boxed {
        /// All that comes before the parentheses, ending in `Box::pin`.
        pin: TokenStream,
        /// The braces of the async block.
        block: Group,
    },
}

impl Item {
    pub(crate) fn parse(item: TokenStream) -> Result<Self> {
        let mut head = ungrouped(item);
        let body = match head.pop() {
            Some(last) => ungrouped(last.into()).pop(),
            None => None,
        };
        let keyword = head.iter().find_map(|token| match token {
            TokenTree::Ident(word) => KEYWORDS.iter().copied().find(|keyword| word == keyword),
            _ => None,
        });
        let head = head.into_iter().collect();
        let advice = match (keyword, body) {
            (Some("fn"), Some(TokenTree::Group(body))) => {
                let function = |input: ParseStream| Function::parse(input, body);
                return Ok(Self::Function(Box::new(function.parse2(head)?)));
            }
            (Some("impl"), Some(TokenTree::Group(body))) => {
                return Ok(Self::Impl(ImplBlock { head, body }));
            }
            (Some("fn"), _) => "this function has no body; put it on the implementations",
            (Some("trait"), _) => "put it on the trait's default methods, or on an `impl`",
            _ => "to measure part of a function, write `jouletrace::scope!(\"name\");`",
        };
        let message = format!("`#[measure]` goes on a function or an `impl` block: {advice}");
        Err(Error::new(Span::call_site(), message))
    }
}

/// The first of these in an item tells its kind.
const KEYWORDS: &[&str] = &["fn", "impl", "trait", "struct", "type", "static", "let"];

/// The tokens, out of the invisible group that `macro_rules!` puts around a fragment.
fn ungrouped(tokens: TokenStream) -> Vec<TokenTree> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    match &tokens[..] {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => {
            ungrouped(group.stream())
        }
        _ => tokens,
    }
}

impl Function {
    fn parse(head: ParseStream, body: Group) -> Result<Self> {
        let mut attrs = head.call(Attribute::parse_outer)?;
        // An `impl` block's attribute comes last, and gives way to the method's own.
        attrs.retain(|attr| !Arguments::are_inherited(&attr.meta));
        Ok(Self {
            attrs,
            vis: head.parse()?,
            defaultness: head.parse()?,
            sig: head.parse()?,
            body,
        })
    }

    pub(crate) fn shape(&self) -> Shape {
        if self.sig.asyncness.is_some() {
            return Shape::Async;
        }
        self.boxed().unwrap_or(Shape::Plain)
    }

    fn boxed(&self) -> Option<Shape> {
        let mut lifetimes = self.sig.generics.lifetimes();
        lifetimes.find(|param| param.lifetime.ident == "async_trait")?;
        let mut pin: Vec<_> = self.body.stream().into_iter().collect();
        let TokenTree::Group(argument) = pin.pop()? else {
            return None;
        };
        match &ungrouped(argument.stream())[..] {
            [TokenTree::Ident(first), _, TokenTree::Group(block)] if first == "async" => {
                Some(Shape::Boxed {
                    pin: pin.into_iter().collect(),
                    block: block.clone(),
                })
            }
            _ => None,
        }
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.append_all(&self.attrs);
        self.vis.to_tokens(tokens);
        self.defaultness.to_tokens(tokens);
        self.sig.to_tokens(tokens);
        self.body.to_tokens(tokens);
    }
}
