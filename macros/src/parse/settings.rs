//! The grammar that all options share: a list of `key`, `key = value` and `key(list)`.

use std::str::FromStr;

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, Lit, LitStr, Result, Token, parenthesized, token};

/// One key that a list accepts, and how to read what follows it into a `T`.
pub(super) struct Key<T> {
    pub(super) name: &'static str,
    /// Completes "write …" in every error about this key.
    pub(super) usage: &'static str,
    pub(super) read: fn(&mut T, &Setting) -> Result<()>,
}

/// A key that was found, with the input just after it.
pub(super) struct Setting<'a> {
    key: Ident,
    usage: &'static str,
    input: ParseStream<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Number<T> {
    pub(crate) value: T,
    pub(crate) span: Span,
}

/// Reads all of `input` into `target`. `owner` names the list in errors.
pub(super) fn read_list<T>(
    input: ParseStream,
    owner: &str,
    keys: &[Key<T>],
    target: &mut T,
) -> Result<()> {
    let mut seen = Vec::new();
    while !input.is_empty() {
        let span = input.span();
        let Ok(key) = input.call(Ident::parse_any) else {
            let message = format!("expected an option; {owner} takes {}", names(keys));
            return Err(Error::new(span, message));
        };
        let Some(known) = keys.iter().find(|known| key == known.name) else {
            return Err(unknown(&key, owner, keys));
        };
        if seen.contains(&known.name) {
            let message = format!("`{key}` is given twice; keep one");
            return Err(Error::new(span, message));
        }
        seen.push(known.name);

        let usage = known.usage;
        let setting = Setting { key, usage, input };
        (known.read)(target, &setting)?;
        if input.peek(Ident::peek_any) {
            return Err(input.error("write a comma between options"));
        }
        if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            return Err(setting.misuse(input.span()));
        }
    }
    Ok(())
}

impl Setting<'_> {
    pub(super) fn span(&self) -> Span {
        self.key.span()
    }

    pub(super) fn has_value(&self) -> bool {
        self.input.peek(Token![=])
    }

    /// Reads `= value`.
    pub(super) fn value<V: Parse>(&self) -> Result<V> {
        if self.input.parse::<Option<Token![=]>>()?.is_none() || self.input.is_empty() {
            return Err(self.misuse(self.span()));
        }
        let span = self.input.span();
        self.input.parse().map_err(|_| self.misuse(span))
    }

    /// Reads `= number`.
    pub(super) fn number<T: FromStr>(&self) -> Result<Number<T>> {
        let literal: Lit = self.value()?;
        let span = literal.span();
        // A suffix is refused, or `min_ms = 2s` would mean two milliseconds.
        let digits = match &literal {
            Lit::Int(int) if matches!(int.suffix(), "" | "u64") => int.base10_digits(),
            Lit::Float(float) if matches!(float.suffix(), "" | "f64") => float.base10_digits(),
            _ => return Err(self.misuse(span)),
        };
        let value = digits.parse().map_err(|_| self.misuse(span))?;
        Ok(Number { value, span })
    }

    /// Reads `= "word"`, for one of `words`.
    pub(super) fn word(&self, words: &[&str]) -> Result<LitStr> {
        let word: LitStr = self.value()?;
        if !words.contains(&word.value().as_str()) {
            return Err(self.misuse(word.span()));
        }
        Ok(word)
    }

    /// Reads `= "word"` and gives the runtime's enum variant for that word.
    pub(super) fn variant(&self, variants: &[(&str, &str)]) -> Result<Ident> {
        let literal: LitStr = self.value()?;
        let word = literal.value();
        match variants.iter().find(|(known, _)| *known == word) {
            Some((_, variant)) => Ok(Ident::new(variant, Span::call_site())),
            None => Err(self.misuse(literal.span())),
        }
    }

    /// Reads `(list)`, if there is one.
    pub(super) fn list<T>(&self, keys: &[Key<T>], target: &mut T) -> Result<()> {
        if !self.input.peek(token::Paren) {
            return Ok(());
        }
        let list;
        parenthesized!(list in self.input);
        read_list(&list, &format!("`{}`", self.key), keys, target)
    }

    /// Reads `(…)`, which must be there, with a grammar of the caller's.
    pub(super) fn inside<V>(&self, read: impl FnOnce(ParseStream) -> Result<V>) -> Result<V> {
        if !self.input.peek(token::Paren) {
            return Err(self.misuse(self.span()));
        }
        let inside;
        parenthesized!(inside in self.input);
        read(&inside)
    }

    pub(super) fn misuse(&self, span: Span) -> Error {
        Error::new(
            span,
            format!("malformed `{}`; write {}", self.key, self.usage),
        )
    }
}

fn unknown<T>(key: &Ident, owner: &str, keys: &[Key<T>]) -> Error {
    let word = key.to_string();
    let nearest = keys
        .iter()
        .map(|known| (strsim::osa_distance(&word, known.name), known))
        .min_by_key(|(distance, _)| *distance);
    let advice = match nearest {
        // One slip for every three letters, as rustc allows in its own suggestions.
        Some((distance, known)) if distance <= word.len() / 3 => format!("write {}", known.usage),
        _ => format!("{owner} takes {}", names(keys)),
    };
    Error::new(key.span(), format!("unknown option `{key}`; {advice}"))
}

fn names<T>(keys: &[Key<T>]) -> String {
    let names: Vec<_> = keys.iter().map(|key| format!("`{}`", key.name)).collect();
    names.join(", ")
}
