//! Every receiver, and whole `impl` blocks.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use jouletrace::measure;

use crate::{block_on, pause, send};

#[derive(Clone, Debug)]
struct Counter(u8);

fn identity<T>(value: T) -> T {
    value
}

#[measure]
impl Counter {
    const ZERO: Self = Self { 0: 0 };
    const MAKE: fn(u8) -> Self = Self;

    const fn skipped() -> u8 {
        Self::ZERO.0
    }

    /// Documented.
    #[must_use]
    pub(crate) fn new() -> Self {
        Self::MAKE(Self::skipped())
    }

    #[cfg(any())]
    fn absent(&self) -> Missing {}

    fn shared(&self) -> &u8 {
        &self.0
    }

    fn mutable(&mut self) {
        self.0 = 1;
    }

    #[measure(time)]
    fn chains(&mut self) -> &mut Self {
        self
    }

    fn moves_its_mutable_receiver(&mut self) -> u8 {
        use std::mem::{self};
        struct Nested;
        impl Nested {
            fn get(&self) -> usize {
                mem::size_of_val(self)
            }
        }
        let mut set = move || self.0 = u8::try_from(Nested.get()).unwrap() + 2;
        set();
        self::identity(2)
    }

    fn formats_its_mutable_receiver(&mut self, text: String) -> String {
        self.0 = 3;
        format!("{self:?}") + &identity(text)
    }

    fn by_value(mut self) -> Self {
        self.0 += 1;
        self
    }

    fn typed(self: &mut Self) -> u8 {
        identity(self).0
    }

    fn boxed(self: Box<Self>) -> Self {
        *self
    }

    fn counted(self: Rc<Self>) -> u8 {
        self.0
    }

    fn pinned(mut self: Pin<&mut Self>, other: Pin<&mut u8>) {
        self.0 = *other;
    }

    async fn async_shared(&self) -> &u8 {
        pause().await;
        &self.0
    }

    async fn async_mutable(&mut self) {
        pause().await;
        identity(self).0 = 5;
    }

    async fn async_counted(self: Arc<Self>) -> String {
        pause().await;
        format!("{self:?}")
    }

    async fn async_pinned(self: Pin<&mut Self>) -> u8 {
        pause().await;
        self.get_mut().0
    }
}

struct Buffer<'a, T, const N: usize>(&'a [T; N]);

#[measure]
impl<'a, T: Copy, const N: usize> Buffer<'a, T, { N }>
where
    [T; N]: Sized,
{
    #![allow(clippy::unused_self)]

    fn first(&mut self) -> &'a T {
        &self.0[0]
    }

    fn braces_in_the_signature(&self) -> [u8; { 1 + 1 }] {
        [1, 2]
    }

    unsafe extern "C" fn length() -> usize {
        N
    }
}

pub fn run() {
    let mut counter = Counter::new();
    show!(counter.shared());
    show!((counter.mutable(), &counter));
    show!(counter.chains());
    show!((counter.moves_its_mutable_receiver(), &counter));
    show!(counter.formats_its_mutable_receiver("!".into()));
    show!(counter.clone().by_value());
    show!(counter.typed());
    show!(Box::new(Counter(1)).boxed());
    show!(Rc::new(Counter(1)).counted());
    show!((Pin::new(&mut counter).pinned(Pin::new(&mut 4)), &counter));
    show!(block_on(send(counter.async_shared())));
    show!((block_on(send(counter.async_mutable())), &counter));
    show!(block_on(send(Arc::new(Counter(1)).async_counted())));
    show!(block_on(send(Pin::new(&mut counter).async_pinned())));
    show!(Buffer(&[1, 2]).first());
    show!(Buffer(&[1, 2]).braces_in_the_signature());
    show!(unsafe { Buffer::<u8, 3>::length() });
}
