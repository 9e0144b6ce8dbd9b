//! A small cache, such as of a pool for each format of picture.

use crate::Result;

/// A stream may change its size again and again, so only this many entries are kept.
const MOST_ENTRIES: usize = 32;

/// The entry that was used last comes last.
pub(super) struct Recent<K, T>(Vec<(K, T)>);

impl<K, T> Default for Recent<K, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, T> Recent<K, T> {
    pub fn get(&mut self, key: K, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
        match self.0.iter().position(|(known, _)| *known == key) {
            Some(place) => self.0[place..].rotate_left(1),
            None => {
                self.0.drain(..self.0.len().saturating_sub(MOST_ENTRIES - 1));
                self.0.push((key, make()?));
            }
        }
        Ok(&mut self.0.last_mut().expect("it was just put last").1)
    }
}
