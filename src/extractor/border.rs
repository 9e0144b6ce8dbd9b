//! What filters see beyond the edge of a plane.

/// Reflects `index` into `0..len` about the edge samples, which are not repeated: `2 1 | 0 1 2`.
#[inline]
pub(crate) fn mirror(index: isize, len: usize) -> usize {
    let last = len - 1;
    let mut index = index.unsigned_abs();
    while index > last && last > 0 {
        index = index.abs_diff(2 * last);
    }
    index.min(last)
}

/// A way to continue a row or column past its ends.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Border {
    /// By [`mirror`]: `2 1 | 0 1 2`.
    Mirror,
    /// With the edge samples repeated: `1 0 | 0 1 2`.
    Symmetric,
    /// Mirrored before the start, and symmetric after the end.
    Lopsided,
}

impl Border {
    /// The place in `0..len` that `index` stands for.
    #[inline]
    pub fn index(self, index: isize, len: usize) -> usize {
        match self {
            _ if (0..len as isize).contains(&index) => index as usize,
            Self::Mirror => mirror(index, len),
            Self::Lopsided if index < 0 => mirror(index, len),
            // The axes of reflection lie between samples, so count in half steps.
            Self::Symmetric | Self::Lopsided => mirror(2 * index + 1, 2 * len + 1) / 2,
        }
    }

    /// Fills the `margin` values on each side of `row[start..start + len]`.
    #[inline]
    pub fn fill_margins<T: Copy>(self, row: &mut [T], start: usize, len: usize, margin: usize) {
        if margin < len {
            let (before, inside) = row[start - margin..][..len + 2 * margin].split_at_mut(margin);
            let (inside, after) = inside.split_at_mut(len);
            let (first, last) = (self.index(-1, len), self.index(len as isize, len));
            before.iter_mut().rev().zip(&inside[first..]).for_each(|(to, from)| *to = *from);
            after.iter_mut().zip(inside[..=last].iter().rev()).for_each(|(to, from)| *to = *from);
            return;
        }
        // A row this short is reflected more than once.
        for step in 1..=margin {
            row[start - step] = row[start + self.index(-(step as isize), len)];
            row[start + len - 1 + step] = row[start + self.index((len - 1 + step) as isize, len)];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Border, mirror};

    #[test]
    fn mirror_reflects_as_often_as_needed() {
        assert_eq!(
            (-5..8).map(|i| mirror(i, 3)).collect::<Vec<_>>(),
            [1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2, 1]
        );
        assert_eq!(mirror(-2, 1), 0);
    }

    #[test]
    fn symmetric_borders_repeat_the_edge() {
        let indices: Vec<_> = (-4..8).map(|i| Border::Symmetric.index(i, 3)).collect();
        assert_eq!(indices, [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0, 1]);
    }
}
