//! How an argument is passed, which decides what `precise` does to run the body on it again.

use syn::{FnArg, GenericArgument, Lifetime, PathArguments, ReceiverKind, Type};

#[derive(Clone, Copy)]
pub(crate) enum Passing<'a> {
    Value,
    /// `&T`
    Shared,
    /// `&mut T`, or `Pin<&mut T>`
    Mutable {
        pinned: bool,
        lifetime: Option<&'a Lifetime>,
    },
}

impl<'a> Passing<'a> {
    pub(crate) fn of(argument: &'a FnArg) -> Self {
        match argument {
            FnArg::Typed(typed) => Self::of_type(&typed.ty),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(_, lifetime, mutability) => {
                    Self::reference(mutability.is_some(), lifetime.as_ref())
                }
                ReceiverKind::Typed(_, ty) => Self::of_type(ty),
                _ => Self::Value,
            },
        }
    }

    fn of_type(ty: &'a Type) -> Self {
        match ty {
            Type::Group(group) => Self::of_type(&group.elem),
            Type::Paren(paren) => Self::of_type(&paren.elem),
            Type::Reference(to) => Self::reference(to.mutability.is_some(), to.lifetime.as_ref()),
            _ => match pinned_pointer(ty).map(Self::of_type) {
                Some(Self::Mutable { lifetime, .. }) => Self::Mutable {
                    pinned: true,
                    lifetime,
                },
                Some(passing) => passing,
                None => Self::Value,
            },
        }
    }

    fn reference(mutable: bool, lifetime: Option<&'a Lifetime>) -> Self {
        if !mutable {
            return Self::Shared;
        }
        Self::Mutable {
            pinned: false,
            lifetime,
        }
    }
}

/// The `P` of `Pin<P>`.
fn pinned_pointer(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "Pin")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else {
        return None;
    };
    match generics.args.first()? {
        GenericArgument::Type(pointer) => Some(pointer),
        _ => None,
    }
}
