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
    /// Any x86-64.
    Sse2,
    /// AVX2 with the registers of AVX-512, as on Skylake-X.
    Avx512Vl,
    /// That with VNNI, as on Cascade Lake.
    Avx512VlVnni,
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
    pub const ALL: &[Self] = &[
        Self::Avx512,
        Self::Avx512VlVnni,
        Self::AvxVnni,
        Self::Avx512Vl,
        Self::Avx2,
        Self::Sse2,
        Self::Neon,
        Self::Scalar,
    ];

    /// Those that this processor supports, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|i| i.is_available())
    }

    /// The fastest that this processor supports.
    pub fn best() -> Self {
        Self::from_cpumask(0)
    }

    /// The fastest that libvmaf's `cpumask` leaves: 1 forbids SSE2 and NEON, 8 AVX2, 16 AVX-512,
    /// and 32 Ice Lake's AVX-512 and all VNNI. Our own 64 forbids only vectors of 512 bits.
    pub fn from_cpumask(mask: u64) -> Self {
        let bits = |isa: &Self| match isa {
            Self::Scalar => 0,
            Self::Sse2 | Self::Neon => 1,
            Self::Avx2 => 8,
            Self::AvxVnni => 8 | 32,
            Self::Avx512Vl => 8 | 16,
            Self::Avx512VlVnni => 8 | 16 | 32,
            Self::Avx512 => 16 | 32 | 64,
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
            (_, level) => x86::dispatch(self, level, task),
            #[cfg(target_arch = "aarch64")]
            (Self::Neon, level) => level.as_neon().map(|simd| task.run(simd)),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use fearless_simd::{Avx512, Level};

    use super::{Isa, VectorTask};
    use crate::simd::dots::x86::{Avx512Vl, AvxVnni};

    pub fn dispatch<T: VectorTask>(isa: Isa, level: Level, task: T) -> Option<T::Output> {
        Some(match isa {
            // `--cfg only_avx2` shortens a developer's build.
            _ if cfg!(only_avx2) => task.run(level.as_avx2().filter(|_| isa == Isa::Avx2)?),
            Isa::Sse2 => task.run(level.as_sse2()?),
            Isa::Avx2 => task.run(level.as_avx2()?),
            Isa::AvxVnni => task.run_with(level.as_avx2()?, AvxVnni::detect()?),
            Isa::Avx512Vl => task.run_with(level.as_avx2()?, Avx512Vl::<false>::detect()?),
            Isa::Avx512VlVnni => task.run_with(level.as_avx2()?, Avx512Vl::<true>::detect()?),
            Isa::Avx512 => task.run(avx512(level)?),
            Isa::Scalar | Isa::Neon => return None,
        })
    }

    /// `fearless_simd` also asks for the instructions of random numbers, cryptography and saving
    /// state, which firmware and hypervisors often hide.
    fn avx512(level: Level) -> Option<Avx512> {
        macro_rules! has {
            ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
        }
        level.as_avx2()?;
        let has_all = has!("avx512bitalg", "avx512bw", "avx512cd", "avx512dq", "avx512ifma")
            && has!("avx512vbmi", "avx512vbmi2", "avx512vl", "avx512vnni", "avx512vpopcntdq")
            && has!("adx", "gfni");
        // SAFETY: the token's other features appear in code only where it calls their intrinsics,
        // which neither `fearless_simd` nor a kernel does. `tests/package.sh` checks that.
        has_all.then(|| unsafe { Avx512::assume_supported() })
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Sse2 => "SSE2",
            Self::Avx2 => "AVX2",
            Self::Avx512Vl => "AVX-512VL",
            Self::Avx512VlVnni => "AVX-512VL-VNNI",
            Self::AvxVnni => "AVX-VNNI",
            Self::Avx512 => "AVX-512",
            Self::Neon => "NEON",
        })
    }
}

#[cfg(all(test, target_arch = "x86_64", not(only_avx2)))]
mod tests {
    use super::Isa;

    #[test]
    fn each_cpumask_leaves_its_instruction_set() {
        let masks =
            [(64, Isa::Avx512VlVnni), (16, Isa::AvxVnni), (32, Isa::Avx512Vl), (48, Isa::Avx2)];
        for (mask, isa) in masks.into_iter().filter(|(_, isa)| isa.is_available()) {
            assert_eq!(Isa::from_cpumask(mask), isa);
        }
        assert_eq!([56, 57].map(Isa::from_cpumask), [Isa::Sse2, Isa::Scalar]);
    }
}
