//! The functions that a kernel is compiled into, one for each SIMD level.
//!
//! None is inlined, so a kernel is compiled once however many codegen units call it. Each has a module, and so a
//! unit, of its own, which lets the levels compile in parallel.
//!
//! The reader is a parameter, and not a part of the closure. Only then can LLVM tell that the input lies apart from
//! the kernel's locals. Otherwise it guards each vector loop, and keeps a scalar copy of it. Two `&mut` parameters serve
//! as well, where a kernel writes nothing else.

macro_rules! level {
    ($name:ident $(, $proof:ty, $features:literal)?) => {
        pub mod $name {
            $(
                /// # Safety
                ///
                /// None beyond the first argument, which exists only on a CPU that has these features.
                #[target_feature(enable = $features)]
            )?
            #[inline(never)]
            pub fn run<A, B, T>($(_: $proof,)? a: A, b: B, mut kernel: impl FnMut(A, B) -> T) -> T {
                kernel(a, b)
            }
        }
    };
}

level!(baseline);
#[cfg(target_arch = "x86_64")]
level!(avx2, pulp::x86::V3, "avx2,bmi1,bmi2,fma,lzcnt,popcnt");
#[cfg(target_arch = "x86_64")]
level!(avx512, pulp::x86::V4, "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,fma,lzcnt,popcnt");
