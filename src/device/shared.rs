//! Structs that Rust shares with the kernels and the shaders, and functions that it calls in them.
//!
//! A `shared!` block is the one source. It becomes Rust here, C++ in `build.rs`, and each struct
//! carries its WGSL text. Deriving `Pod` proves that no struct has hidden padding, so Rust and C++
//! agree on every offset; a test in `render` checks the WGSL offsets.

/// A struct's description, for use in shaders.
#[cfg_attr(not(feature = "render"), allow(dead_code))]
pub trait Shared {
    const WGSL: &'static str;
    #[cfg(test)]
    const NAME: &'static str;
    #[cfg(test)]
    const OFFSETS: &'static [usize];
}

macro_rules! shared {
    (
        $($(#[doc = $constant_doc:literal])* const $constant:ident: $kind:ty = $value:expr;)*
        ---
        $($(#[doc = $doc:literal])* struct $name:ident {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)*
        })*
    ) => {
        // Some are used by the kernels or the shaders alone.
        $($(#[doc = $constant_doc])* #[allow(dead_code)] pub const $constant: $kind = $value;)*

        /// The constants, as WGSL.
        #[allow(dead_code)]
        pub const WGSL_CONSTANTS: &str = concat!($("const ", stringify!($constant = $value), ";\n",)*);

        $(
            $(#[doc = $doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name {
                $($(#[doc = $field_doc])* pub $field: $type,)*
            }

            impl $crate::device::Shared for $name {
                const WGSL: &'static str = concat!(
                    "struct ", stringify!($name), " {", $(stringify!($field: $type,),)* "}\n"
                );
                #[cfg(test)]
                const NAME: &'static str = stringify!($name);
                #[cfg(test)]
                const OFFSETS: &'static [usize] = &[$(std::mem::offset_of!($name, $field),)*];
            }

            impl $crate::columns::Record for $name {
                fn describe(name: &str, offset: usize, members: &mut Vec<$crate::columns::Member>) {
                    $(<$type as $crate::columns::Record>::describe(
                        &format!("{name}.{}", stringify!($field)),
                        offset + std::mem::offset_of!($name, $field),
                        members,
                    );)*
                }
            }
        )*
    };
}
pub(crate) use shared;

/// Declares a kernel function that is marked `EXPORT`. Buffers in its arguments must be the CPU's.
macro_rules! host_function {
    ($name:ident($($parameter:ident: $type:ty,)*) -> $result:ty) => {
        // Some are exported for their unit tests alone.
        #[allow(dead_code)]
        pub fn $name($($parameter: $type),*) -> $result {
            unsafe extern "C" {
                #[link_name = concat!(stringify!($name), "_export")]
                fn export(result: *mut std::ffi::c_void, $($parameter: *const std::ffi::c_void),*);
            }
            let mut result: $result = bytemuck::Zeroable::zeroed();
            // SAFETY: build.rs wrote both this and the C function from one signature.
            unsafe { export((&raw mut result).cast(), $((&raw const $parameter).cast()),*) };
            result
        }
    };
}
pub(crate) use host_function;
