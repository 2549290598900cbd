//! What the stand-in drivers have in common.

/// Exports C functions, for a stand-in driver, whose bodies give a `Result<(), u32>` of its codes.
#[macro_export]
macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            let body = move || -> Result<(), u32> { $body };
            body().err().unwrap_or(0)
        }
    )*};
}
