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

/// Fills the `margin` values on each side of `row[start..start + len]` by [`mirror`].
#[inline]
pub(crate) fn mirror_margins<T: Copy>(row: &mut [T], start: usize, len: usize, margin: usize) {
    for step in 1..=margin {
        row[start - step] = row[start + mirror(-(step as isize), len)];
        row[start + len - 1 + step] = row[start + mirror((len - 1 + step) as isize, len)];
    }
}

#[cfg(test)]
mod tests {
    use super::mirror;

    #[test]
    fn mirror_reflects_as_often_as_needed() {
        assert_eq!(
            (-5..8).map(|i| mirror(i, 3)).collect::<Vec<_>>(),
            [1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2, 1]
        );
        assert_eq!(mirror(-2, 1), 0);
    }
}
