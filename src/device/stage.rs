//! The stages that `kernels/` declares, as build.rs finds them.

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};

use super::layout::Extent;

unsafe extern "C" {
    safe fn world_size() -> u64;
    fn current_phase(world: *const c_void) -> u32;
}

/// The one argument of every stage: the simulation's `World`.
#[derive(Clone, Copy)]
pub struct Arguments<'world>(pub(super) &'world [u8]);

// SAFETY, for each call below: `new` has checked the world's size, and it is the struct that the
// kernels were compiled with.
impl<'world> Arguments<'world> {
    pub(super) fn new(world: &'world impl Pod) -> Self {
        assert_eq!(
            size_of_val(world) as u64,
            world_size(),
            "only the world can be given to a stage"
        );
        Self(bytemuck::bytes_of(world))
    }

    pub(super) fn pointer(self) -> *const c_void {
        self.0.as_ptr().cast()
    }

    /// # Safety
    /// The world's buffers must be in the host's memory.
    pub(super) unsafe fn phase(self) -> u32 {
        unsafe { current_phase(self.pointer()) }
    }
}

macro_rules! stages {
    ($($stage:ident: $function:ident,)*) => {
        /// A function of the same name in `kernels/`.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Stage { $($stage,)* }

        impl Stage {
            pub(super) const ALL: &[Self] = &[$(Self::$stage,)*];

            pub(super) fn kernel_name(self) -> &'static str {
                match self { $(Self::$stage => concat!(stringify!($function), "_kernel"),)* }
            }

            pub(super) fn extent(self, world: Arguments) -> Extent {
                unsafe extern "C" {$(
                    #[link_name = concat!(stringify!($function), "_extent")]
                    fn $function(world: *const c_void, extent: &mut Extent);
                )*}
                let mut extent = Extent::zeroed();
                // SAFETY: it reads the world's constants, and none of its buffers.
                unsafe { match self { $(Self::$stage => $function(world.pointer(), &mut extent),)* } }
                extent
            }

            /// # Safety
            /// The world's buffers must be in the host's memory.
            pub(super) unsafe fn count(self, world: Arguments) -> u32 {
                unsafe extern "C" {$(
                    #[link_name = concat!(stringify!($function), "_count")]
                    fn $function(world: *const c_void) -> u32;
                )*}
                unsafe { match self { $(Self::$stage => $function(world.pointer()),)* } }
            }

            /// # Safety
            /// As for `count`, and the indices must be below that.
            pub(super) unsafe fn run_range(self, world: Arguments, begin: u32, end: u32) {
                unsafe extern "C" {$(
                    #[link_name = concat!(stringify!($function), "_range")]
                    fn $function(world: *const c_void, begin: u32, end: u32);
                )*}
                unsafe { match self { $(Self::$stage => $function(world.pointer(), begin, end),)* } }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/stages.rs"));
