//! Rate-quality curves: their convex hulls, and the Bjøntegaard delta rate between two.

/// The fewest points that give a curve any shape.
pub(super) const LEAST_POINTS: usize = 3;

/// More `quality` is better. Both are finite, and the rate is above 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub rate: f64,
    pub quality: f64,
}

/// The points that no other point beats, nor any mix of two, by rising rate and quality.
pub(super) fn hull(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_by(|a, b| a.rate.total_cmp(&b.rate).then(b.quality.total_cmp(&a.quality)));
    let slope = |a: Point, b: Point| (b.quality - a.quality) / (b.rate - a.rate);
    let mut hull: Vec<Point> = Vec::new();
    for next in points {
        if hull.last().is_some_and(|last| next.quality <= last.quality) {
            continue;
        }
        while matches!(hull[..], [.., before, last] if slope(before, last) < slope(last, next)) {
            hull.pop();
        }
        hull.push(next);
    }
    hull
}

/// The qualities that two hulls both reach, if there are any.
pub(super) fn overlap(a: &[Point], b: &[Point]) -> Option<[f64; 2]> {
    let low = a.first()?.quality.max(b.first()?.quality);
    let high = a.last()?.quality.min(b.last()?.quality);
    (low < high).then_some([low, high])
}

/// How many percent more bits `test` takes than `anchor`, on average over a range of quality. Each
/// is a hull of [`LEAST_POINTS`] or more.
pub(super) fn bd_rate(anchor: &[Point], test: &[Point], range: [f64; 2]) -> f64 {
    let mean = (log_rate_area(test, range) - log_rate_area(anchor, range)) / (range[1] - range[0]);
    100.0 * mean.exp_m1()
}

/// The integral of the log rate over quality, along the hull's PCHIP.
fn log_rate_area(hull: &[Point], [low, high]: [f64; 2]) -> f64 {
    let piece = |pair: &[Point]| Piece {
        width: pair[1].quality - pair[0].quality,
        secant: (pair[1].rate / pair[0].rate).ln() / (pair[1].quality - pair[0].quality),
    };
    let pieces: Vec<_> = hull.windows(2).map(piece).collect();
    let slopes = slopes(&pieces);
    let area = |((start, piece), ends): ((&Point, &Piece), &[f64])| {
        let Piece { width, secant } = *piece;
        // The cubic in the distance from `start` that has these slopes at its ends.
        let square = (3.0 * secant - 2.0 * ends[0] - ends[1]) / width;
        let cube = (ends[0] + ends[1] - 2.0 * secant) / (width * width);
        let integral = |quality: f64| {
            let x = (quality - start.quality).clamp(0.0, width);
            x * (start.rate.ln() + x * (ends[0] / 2.0 + x * (square / 3.0 + x * cube / 4.0)))
        };
        integral(high) - integral(low)
    };
    hull.iter().zip(&pieces).zip(slopes.windows(2)).map(area).sum()
}

/// The stretch between two points. On a hull, both values are above 0.
#[derive(Clone, Copy)]
struct Piece {
    width: f64,
    secant: f64,
}

/// PCHIP's slope at each point, which keeps the curve monotone: a weighted harmonic mean of the
/// secants on either side, and at the ends a parabola's slope, unless that points down.
fn slopes(pieces: &[Piece]) -> Vec<f64> {
    let inner = |pair: &[Piece]| {
        let (left, right) = (pair[0], pair[1]);
        let weights = [left.width + 2.0 * right.width, 2.0 * left.width + right.width];
        (weights[0] + weights[1]) / (weights[0] / left.secant + weights[1] / right.secant)
    };
    let end = |near: Piece, far: Piece| {
        let bend = (near.secant - far.secant) * near.width / (near.width + far.width);
        (near.secant + bend).max(0.0)
    };
    let last = pieces.len() - 1;
    let (first, last) = (end(pieces[0], pieces[1]), end(pieces[last], pieces[last - 1]));
    [first].into_iter().chain(pieces.windows(2).map(inner)).chain([last]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(pairs: &[(f64, f64)]) -> Vec<Point> {
        pairs.iter().map(|&(rate, quality)| Point { rate, quality }).collect()
    }

    #[test]
    fn the_hull_drops_what_a_point_or_a_mix_of_two_beats() {
        let kept = [(100.0, 50.0), (200.0, 70.0), (300.0, 80.0), (400.0, 90.0), (800.0, 100.0)];
        let beaten = [(100.0, 40.0), (150.0, 59.0), (500.0, 85.0), (900.0, 100.0), (200.0, 70.0)];
        assert_eq!(hull(points(&[beaten, kept].concat())), points(&kept));
    }

    /// Hulls of encodes by x264, x265 and SVT-AV1, in VMAF and in PSNR, with what `bjontegaard`'s
    /// `bd_rate(method="pchip")` gives for them.
    #[test]
    fn bd_rates_are_those_recorded() {
        let check = |anchor: &[_], test: &[_], percent: f64| {
            let (anchor, test) = (points(anchor), points(test));
            let found = bd_rate(&anchor, &test, overlap(&anchor, &test).unwrap());
            assert!((found - percent).abs() < 1e-9, "{found} for {percent}");
        };
        let x264 = [
            (132.81, 40.8769),
            (321.335, 62.6096),
            (555.06, 75.1778),
            (692.13, 82.2307),
            (1403.995, 94.5957),
        ];
        let x265 = [(137.595, 44.791), (322.775, 66.6145), (722.285, 83.2492), (1517.97, 94.1681)];
        let av1 = [(149.76, 50.2892), (377.985, 74.4898), (772.65, 89.1242), (1674.22, 97.7791)];
        check(&x264, &x265, -9.236007375564625);
        check(&x264, &av1, -25.530934195464816);
        let x264 = [(132.81, 26.6629), (321.335, 28.8778), (692.13, 32.0152), (1403.995, 35.4751)];
        let x265 = [(137.595, 26.6095), (322.775, 28.9294), (722.285, 31.6118), (1517.97, 34.734)];
        check(&x264, &x265, 9.491955426660482);
        assert_eq!(overlap(&points(&x264), &points(&av1)), None);
    }
}
