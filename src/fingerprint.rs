//! A hash that is the same on every machine and in every build, unlike those of `std`.

/// 64-bit FNV-1a. It tells settings apart, and is no defence against forgery.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint(pub u64);

impl Fingerprint {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    fn bytes(self, bytes: &[u8]) -> Self {
        let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self(bytes.iter().fold(self.0, mix))
    }

    pub fn word(self, word: u64) -> Self {
        self.bytes(&word.to_le_bytes())
    }

    pub fn text(self, text: &str) -> Self {
        self.word(text.len() as u64).bytes(text.as_bytes())
    }

    /// Their count goes in too, so that neighbouring lists cannot trade a number.
    pub fn numbers(self, numbers: &[f64]) -> Self {
        let counted = self.word(numbers.len() as u64);
        numbers.iter().fold(counted, |hash, number| hash.word(number.to_bits()))
    }
}
