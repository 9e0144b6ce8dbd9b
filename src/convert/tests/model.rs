//! Size, siting, range and matrix in double precision, from their textbook formulas.

use super::exact::{cropped, turned};
use super::*;
use crate::convert::encoding::Encoding;

type Pair = (f64, f64);

/// Mitchell and Netravali's equation 8.
fn mitchell(x: f64) -> f64 {
    let (b, c, x) = (0.0, 0.6, x.abs());
    let terms = match x {
        ..1.0 => [6.0 - 2.0 * b, 0.0, -18.0 + 12.0 * b + 6.0 * c, 12.0 - 9.0 * b - 6.0 * c],
        ..2.0 => [8.0 * b + 24.0 * c, -12.0 * b - 48.0 * c, 6.0 * b + 30.0 * c, -b - 6.0 * c],
        _ => [0.0; 4],
    };
    (0..).zip(terms).map(|(power, term)| term * x.powi(power)).sum::<f64>() / 6.0
}

/// The place of a plane's sample, in luma samples from the top left corner of the picture.
fn place(format: Format, siting: Siting, plane: usize, index: [usize; 2]) -> [f64; 2] {
    let shifts = if plane == 0 { (0, 0) } else { format.layout().chroma_shift() };
    let is_between = [siting == Siting::Centre, siting != Siting::TopLeft];
    [0, 1].map(|axis| match [shifts.0, shifts.1][axis] {
        0 => index[axis] as f64 + 0.5,
        _ => 2.0 * index[axis] as f64 + if is_between[axis] { 1.0 } else { 0.5 },
    })
}

/// The weights of samples at `first + i * period`, for one at `centre` that stands for `width`.
fn weights(first: f64, period: f64, len: usize, centre: f64, width: f64) -> Vec<(usize, f64)> {
    let (centre, stretch) = ((centre - first) / period, (width / period.abs()).max(1.0));
    let near = (centre - 2.0 * stretch) as isize - 1..(centre + 2.0 * stretch) as isize + 2;
    let weight = |i| mitchell((i as f64 - centre) / stretch);
    let total: f64 = near.clone().map(weight).sum();
    near.map(|i| (i.clamp(0, len as isize - 1) as usize, weight(i) / total)).collect()
}

/// ITU-T H.273's black and span of a plane, and the luma shares of red and blue unless it is RGB.
fn coding(encoding: Encoding, depth: u32) -> ([Pair; 3], Option<Pair>) {
    let unit = f64::from(1 << (depth - 8));
    let (luma, chroma) = match encoding.levels {
        Levels::Limited => ((16.0 * unit, 219.0 * unit), (128.0 * unit, 224.0 * unit)),
        Levels::Full => ((0.0, 256.0 * unit - 1.0), (128.0 * unit, 256.0 * unit - 1.0)),
    };
    let shares = match encoding.matrix {
        Matrix::Ictcp => unreachable!("it goes through linear light"),
        Matrix::Rgb => return ([luma; 3], None),
        Matrix::Bt709 => (0.2126, 0.0722),
        Matrix::Fcc => (0.30, 0.11),
        Matrix::Bt601 => (0.299, 0.114),
        Matrix::Smpte240 => (0.212, 0.087),
        Matrix::Bt2020 => (0.2627, 0.0593),
    };
    ([luma, chroma, chroma], Some(shares))
}

fn to_rgb(encoding: Encoding, depth: u32, samples: [f64; 3]) -> [f64; 3] {
    let (levels, shares) = coding(encoding, depth);
    let [y, cb, cr] = [0, 1, 2].map(|plane| (samples[plane] - levels[plane].0) / levels[plane].1);
    let Some((kr, kb)) = shares else { return [cr, y, cb] };
    let (r, b) = (y + 2.0 * (1.0 - kr) * cr, y + 2.0 * (1.0 - kb) * cb);
    [r, (y - kr * r - kb * b) / (1.0 - kr - kb), b]
}

fn from_rgb(encoding: Encoding, depth: u32, [r, g, b]: [f64; 3]) -> [f64; 3] {
    let (levels, shares) = coding(encoding, depth);
    let values = shares.map_or([g, b, r], |(kr, kb)| {
        let y = kr * r + (1.0 - kr - kb) * g + kb * b;
        [y, 0.5 * (b - y) / (1.0 - kb), 0.5 * (r - y) / (1.0 - kr)]
    });
    [0, 1, 2].map(|plane| levels[plane].0 + levels[plane].1 * values[plane])
}

/// A source plane after the crop and the turn, and the places of its first sample and the next.
struct Shown {
    rows: Vec<Vec<u16>>,
    first: [f64; 2],
    period: [f64; 2],
}

impl Shown {
    fn new(source: &Picture, plane: usize, siting: Siting, area: Area, turn: Turn) -> Self {
        let (from, rows) = (source.format(), cropped(source, plane, area));
        let (across, down) = if plane == 0 { (0, 0) } else { from.layout().chroma_shift() };
        // Two by two places give the period, if the plane is smaller.
        let shown_place = |x, y| {
            let [x, y] = place(from, siting, plane, [(area.x >> across) + x, (area.y >> down) + y]);
            let (mut at, mut size) =
                ([x - area.x as f64, y - area.y as f64], [area.width, area.height]);
            for _ in 0..turn as usize {
                (at, size) = ([size[1] as f64 - at[1], at[0]], [size[1], size[0]]);
            }
            at
        };
        let places = rows
            .iter()
            .enumerate()
            .map(|(y, row)| (0..row.len()).map(|x| shown_place(x, y)).collect());
        let first = turned(places.collect(), turn).first().map_or([0.0; 2], |row| row[0]);
        let period = turn.axes([across, down]).map(|shift| f64::from(1 << shift));
        Self { rows: turned(rows, turn), first, period }
    }

    fn at(&self, centre: [f64; 2], size: [f64; 2]) -> Option<f64> {
        let rounded =
            [0, 1].map(|i| (size[i] / self.period[i] * 65536.0).round() / 65536.0 * self.period[i]);
        let (centre, size) = ([0, 1].map(|i| centre[i] * rounded[i] / size[i]), rounded);
        let lens = [self.rows.first()?.len(), self.rows.len()];
        let [across, down] =
            [0, 1].map(|i| weights(self.first[i], self.period[i], lens[i], centre[i], size[i]));
        let row =
            |y: usize| across.iter().map(|&(x, w)| w * f64::from(self.rows[y][x])).sum::<f64>();
        Some(down.iter().map(|&(y, weight)| weight * row(y)).sum())
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn samples_are_those_of_the_model(conversion in linear_conversion(), seed: u64) {
        let Conversion { from, area, turn, to } = conversion;
        let shown_size = turn.axes([area.width, area.height]);
        let scale = [0, 1].map(|i| shown_size[i] as f64 / [to.width(), to.height()][i] as f64);
        let [stored, wanted] = Encoding::resolve(from, to, Recipe::Swscale);
        // The middle half of the range, so that no filter saturates.
        let source = paint(from, |plane, x, y| (hash(seed, plane, x, y) / 2 + 0x4000) >> (16 - from.depth()));
        let shown = [0, 1, 2].map(|plane| Shown::new(&source, plane, stored.siting, area, turn));
        let target = planes(&convert(conversion, Isa::best(), &source));

        let depth = if stored.levels == wanted.levels { from.depth() } else { to.depth() };
        // Chroma that keeps its size is copied, even where that leaves it half a sample off.
        let may_be_off = (turn, area.x % 2, area.y % 2) != (Turn::None, 0, 0) && scale.contains(&1.0);
        let compared = if may_be_off && to.layout() != Layout::Yuv444 { 1 } else { 3 };
        for (plane, rows) in target.iter().enumerate().take(compared) {
            let (width, height) = to.plane_size(plane);
            for (x, y) in (0..width.min(height) * 4).map(|i| (hash(seed, 3, i, 0), hash(seed, 3, 0, i))) {
                let (x, y) = (usize::from(x) % width, usize::from(y) % height);
                let [here, next] = [0, 1].map(|i| place(to, wanted.siting, plane, [x + i, y + i]));
                let centre = [0, 1].map(|i| here[i] * scale[i]);
                let size = [0, 1].map(|i| (next[i] - here[i]) * scale[i]);
                let neutral = f64::from(1 << (from.depth() - 1));
                let values = shown.each_ref().map(|plane| plane.at(centre, size).unwrap_or(neutral));
                let exact = from_rgb(wanted, depth, to_rgb(stored, from.depth(), values))[plane];
                let exact = (exact * 2f64.powi(to.depth() as i32 - depth as i32)).clamp(0.0, to.peak().into());
                // The last rounding, and the weights' own at 16 bits.
                let tolerance = 0.5 + 24.0 / f64::from(1 << (16 - to.depth()));
                let found = f64::from(rows[y][x]);
                prop_assert!((found - exact).abs() <= tolerance, "{found}, not {exact}, at {x},{y} of {plane}");
            }
        }
    }
}
