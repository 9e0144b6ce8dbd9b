//! The choice of instruction set.

use std::fmt;

use fearless_simd::Level;

use super::{Dots, Vector};

/// The instructions that score on the CPU. Each gives the same scores.
///
/// ```
/// use vmaf::Isa;
///
/// assert!(Isa::best().is_available());
/// assert_eq!(Isa::from_cpumask(u64::MAX), Isa::Scalar);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// The plain definitions of the metrics.
    Scalar,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// x86-64 with the AVX-512 of Ice Lake and Zen 4.
    Avx512,
    /// 64-bit Arm.
    Neon,
    /// AVX2 with AVX-VNNI, as on Intel's desktop and laptop processors from Alder Lake on.
    AvxVnni,
}

/// Work that is generic over the instruction set, as a closure cannot be.
pub(crate) trait VectorTask: Sized {
    type Output;

    fn run<S: Vector>(self, simd: S) -> Self::Output;

    /// The same, with a quicker way to take dot products.
    fn run_with<S: Vector>(self, simd: S, _: impl Dots<S>) -> Self::Output {
        self.run(simd)
    }
}

impl Isa {
    /// Every one, fastest first.
    pub const ALL: &[Self] = &[Self::Avx512, Self::AvxVnni, Self::Avx2, Self::Neon, Self::Scalar];

    /// Those that this processor supports, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|i| i.is_available())
    }

    /// The fastest that this processor supports.
    pub fn best() -> Self {
        Self::from_cpumask(0)
    }

    /// The fastest that libvmaf's `cpumask` leaves: 8 forbids AVX2, 16 AVX-512, 32 AVX-512 and
    /// AVX-VNNI, and 1 NEON.
    pub fn from_cpumask(mask: u64) -> Self {
        let bits = |isa: &Self| match isa {
            Self::Scalar => 0,
            Self::Neon => 1,
            Self::Avx2 => 8,
            Self::AvxVnni => 8 | 32,
            Self::Avx512 => 16 | 32,
        };
        Self::available().find(|isa| bits(isa) & mask == 0).unwrap_or(Self::Scalar)
    }

    /// Whether this processor supports it.
    pub fn is_available(self) -> bool {
        struct Nothing;
        impl VectorTask for Nothing {
            type Output = ();
            fn run<S: Vector>(self, _: S) {}
        }
        self == Self::Scalar || self.dispatch(Nothing).is_some()
    }

    /// Runs `task`, unless this is [`Isa::Scalar`] or is not available.
    pub(crate) fn dispatch<T: VectorTask>(self, task: T) -> Option<T::Output> {
        match (self, Level::new()) {
            // The fuzzers score nothing, and would spend minutes on instrumenting the kernels.
            _ if cfg!(fuzzing) => None,
            #[cfg(target_arch = "x86_64")]
            (Self::Avx2, level) => level.as_avx2().map(|simd| task.run(simd)),
            #[cfg(target_arch = "x86_64")]
            (Self::Avx512, level) => level.as_avx512().map(|simd| task.run(simd)),
            #[cfg(target_arch = "x86_64")]
            (Self::AvxVnni, level) => {
                Some(task.run_with(level.as_avx2()?, super::dots::x86::AvxVnni::detect()?))
            }
            #[cfg(target_arch = "aarch64")]
            (Self::Neon, level) => level.as_neon().map(|simd| task.run(simd)),
            _ => None,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Avx2 => "AVX2",
            Self::AvxVnni => "AVX-VNNI",
            Self::Avx512 => "AVX-512",
            Self::Neon => "NEON",
        })
    }
}
