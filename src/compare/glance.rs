//! How alike two frames are, judged by their thumbnails.
//!
//! Brightness and contrast are left out, so that a change of range or tone is no sign of a shift.

use crate::convert::Thumbnail;
use crate::fingerprint::Fingerprint;

const TILES: usize = 16;
const TILE_WIDTH: usize = Thumbnail::WIDTH / 4;
const TILE_HEIGHT: usize = Thumbnail::HEIGHT / 4;
const CELLS: usize = TILE_WIDTH * TILE_HEIGHT;

/// A tile's squared differences mean nothing below this: 0.15 of an 8-bit level in each cell.
const NOISE: f32 = 6.0 * CELLS as f32;
/// A picture whose cells vary by less than two levels is blank.
const BLANK: f32 = 32.0 * 32.0 * (TILES * CELLS) as f32;

/// A thumbnail in tiles, each less its mean. Tiles are weighed apart, so that a small thing that
/// moves counts beside a logo that does not.
pub(super) struct Glance {
    tiles: [[i16; CELLS]; TILES],
    /// The sum of each tile's squares.
    detail: [f32; TILES],
    /// Each tile's mean, less the picture's.
    shades: [f32; TILES],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    /// The sum over the tiles of the logarithm of the share of their detail that differs. It is
    /// zero where they have nothing in common, and falls as the log-likelihood of a match rises.
    pub cost: f32,
    /// The squared difference in detail.
    pub energy: f32,
    /// That as a share of the detail that both have: 0 if they are equal, and 1 if unrelated.
    pub detail: f32,
    /// The same with the tiles' shades counted too.
    pub overall: f32,
    /// Each tile's share of `energy`.
    tiles: [f32; TILES],
}

impl Mismatch {
    /// Whether the frames are of one scene, as even a very poor encode is.
    pub fn is_related(self) -> bool {
        self.detail < 0.35
    }

    /// Whether more than noise tells the frames apart.
    pub fn is_visible(self) -> bool {
        self.energy > NOISE
    }
}

impl Glance {
    pub fn new(thumbnail: &Thumbnail) -> Self {
        let (mut tiles, mut shades) = ([[0; CELLS]; TILES], [0.0; TILES]);
        for (index, (tile, shade)) in tiles.iter_mut().zip(&mut shades).enumerate() {
            let rows = &thumbnail.0[index / 4 * TILE_HEIGHT..];
            for (cells, row) in tile.chunks_exact_mut(TILE_WIDTH).zip(rows) {
                cells.copy_from_slice(bytemuck::cast_slice(
                    &row[index % 4 * TILE_WIDTH..][..TILE_WIDTH],
                ));
            }
            let mean = (dot(tile, &[1; CELLS]) + CELLS as i32 / 2) / CELLS as i32;
            tile.iter_mut().for_each(|cell| *cell = cell.wrapping_sub(mean as i16));
            *shade = mean as f32;
        }
        let mean = shades.iter().sum::<f32>() / TILES as f32;
        let detail = tiles.each_ref().map(|tile| dot(tile, tile) as f32);
        Self { tiles, detail, shades: shades.map(|shade| shade - mean) }
    }

    pub fn is_blank(&self) -> bool {
        self.detail.iter().sum::<f32>() + shading(&self.shades, &self.shades) < BLANK
    }

    /// Adds it to `hash`. Even close encodes of one picture differ in some of their cells.
    pub fn fingerprint(&self, hash: Fingerprint) -> Fingerprint {
        self.tiles
            .as_flattened()
            .iter()
            .fold(hash, |hash, &cell| hash.word(cell.cast_unsigned().into()))
    }

    pub fn against(&self, reference: &Self) -> Mismatch {
        let gain =
            |ours: f32, theirs: f32| ((theirs + NOISE) / (ours + NOISE)).sqrt().clamp(0.7, 1.4);
        let (mut likelihood, mut tiles, mut detail) = (1.0f64, [0.0; TILES], NOISE);
        for (tile, differing) in tiles.iter_mut().enumerate() {
            let gain = gain(self.detail[tile], reference.detail[tile]);
            let both = gain * gain * self.detail[tile] + reference.detail[tile];
            let shared = gain * dot(&self.tiles[tile], &reference.tiles[tile]) as f32;
            *differing = (both - 2.0 * shared).max(0.0);
            likelihood *= f64::from((2.0 * (*differing + NOISE) / (both + NOISE)).min(1.0));
            detail += both;
        }
        let energy = tiles.iter().sum::<f32>();
        let [ours, theirs] =
            [self, reference].map(|glance| shading(&glance.shades, &glance.shades));
        let gain = gain(ours, theirs);
        let shaded = gain * gain * ours + theirs;
        let unshaded = shaded - 2.0 * gain * shading(&self.shades, &reference.shades);
        Mismatch {
            cost: likelihood.ln() as f32,
            energy,
            detail: (energy + NOISE) / detail,
            overall: (energy + unshaded + NOISE) / (detail + shaded),
            tiles,
        }
    }

    /// How much better it matches a weighted mean of `references` than the first of them, as a
    /// difference in cost. The weights add up to 1.
    pub fn gain_from_blend<const N: usize>(&self, references: [(&Self, f32); N]) -> f32 {
        // The distance to a mean is the mean of the distances, less the spread of what is averaged.
        let distances = references.map(|(reference, _)| self.against(reference).tiles);
        let mut blend = [0.0; TILES];
        let mut add = |tiles: [f32; TILES], weight: f32| {
            blend.iter_mut().zip(tiles).for_each(|(sum, tile)| *sum += weight * tile);
        };
        for (place, &(reference, weight)) in references.iter().enumerate() {
            add(distances[place], weight);
            for &(other, its_weight) in &references[..place] {
                add(reference.against(other).tiles, -weight * its_weight);
            }
        }
        let ratios = distances[0]
            .iter()
            .zip(blend)
            .map(|(one, blend)| (one + NOISE) / (blend.max(0.0) + NOISE));
        ratios.map(f64::from).product::<f64>().ln() as f32
    }
}

/// Cells have twelve bits and a tile's have no mean, so the sum fits.
#[inline]
fn dot(a: &[i16; CELLS], b: &[i16; CELLS]) -> i32 {
    a.iter().zip(b).fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
}

fn shading(a: &[f32; TILES], b: &[f32; TILES]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() * CELLS as f32
}
