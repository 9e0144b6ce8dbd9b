//! The planes that are compared, their weights, and the score.

use std::array::from_fn;

use super::sums::Totals;
use crate::Format;

/// The published weights, for each channel at each of six scales. A row has those of the three
/// errors' means, and then those of their 4-norms.
const WEIGHTS: [[f64; 6]; 18] = [
    // X
    [0.0, 0.00073766067, 0.0, 0.0, 0.00077934817, 0.0],
    [0.0, 0.00043711557, 0.0, 1.1041726, 0.00066284834, 0.00015231633],
    [0.0, 0.0016406437, 0.0, 1.8422456, 11.441173, 0.0],
    [0.00079891094, 0.00017681644, 0.0, 1.8787595, 10.94907, 0.0],
    [0.0007289347, 0.96779371, 0.0, 0.00014003424, 0.9981767, 0.00031949756],
    [0.00045509921, 0.0, 0.0, 0.0013648766, 0.0, 0.0],
    // Y
    [0.0, 0.0, 0.0, 7.4668903, 0.0, 17.445834],
    [0.00062356016, 0.0, 0.0, 6.6836781, 0.00037724408, 1.0278899],
    [225.20515, 0.0, 0.0, 19.213238, 0.0011401525, 0.0012377556],
    [176.39318, 0.0, 0.0, 24.43301, 0.28520803, 0.00044854369],
    [0.0, 0.0, 0.0, 34.779063, 44.835625, 0.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    // B - Y
    [0.0, 0.00086805566, 0.0, 0.0, 0.0, 0.0],
    [0.0, 0.00053131919, 0.0, 0.00016533814, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.00041791718, 0.0017290828, 0.0],
    [0.0020827006, 0.0, 0.0, 8.8269828, 23.192433, 0.0],
    [95.10805, 0.9863978, 0.98343828, 0.0012286405, 171.26673, 0.98078589],
    [0.0, 0.0, 0.0, 0.00051300646, 0.0, 0.00010854058],
];

/// The tuning left many weights near zero, and the next largest above this is 0.29. A layer that
/// has no others is not measured. That halves the work, and moves a score by thousandths.
const NEGLIGIBLE: f64 = 0.0025;

/// The sixth scale has only negligible weights.
pub const MAX_SCALES: usize = 5;

/// A picture is halved again as long as both its sides are at least this.
pub const LEAST_SIDE: usize = 8;

/// One channel of XYB at one scale.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub scale: usize,
    /// 0 for X, 1 for Y and 2 for B - Y.
    pub channel: usize,
    pub width: usize,
    pub height: usize,
    weights: [f64; 6],
}

/// The width and height of a picture that has been halved `scale` times.
pub fn size_at(format: Format, scale: usize) -> [usize; 2] {
    [format.width(), format.height()].map(|side| side.div_ceil(1 << scale))
}

impl Layer {
    /// The layers that count in a picture, the finest first.
    pub fn all(format: Format) -> Vec<Self> {
        let is_halved = |&scale: &usize| size_at(format, scale).iter().all(|&n| n >= LEAST_SIDE);
        let scales = 1 + (0..MAX_SCALES).take_while(is_halved).count();
        let layers = (0..scales).flat_map(|scale| {
            let [width, height] = size_at(format, scale);
            // With fewer than six scales the reference still takes the rows in turn, so that one
            // channel gets those of another.
            [0, 1, 2].map(|channel| Self {
                scale,
                channel,
                width,
                height,
                weights: WEIGHTS[channel * scales + scale],
            })
        });
        layers.filter(|layer| layer.weights.iter().any(|&weight| weight > NEGLIGIBLE)).collect()
    }

    /// What each of its sums adds to the picture's loss.
    pub fn losses(&self, totals: &Totals) -> [f64; 6] {
        from_fn(|index| {
            let mean = totals[index].value() / (self.width * self.height) as f64;
            self.weights[index] * if index < 3 { mean } else { mean.sqrt().sqrt() }
        })
    }
}

/// The published fit of a picture's loss to viewers' opinions.
pub fn score(loss: f64) -> f64 {
    let x = loss * 0.956_238_261_683_484_4;
    let fit = x
        * (2.326_765_642_916_932 + x * (x * 6.248_496_625_763_138e-5 - 0.020_884_521_182_843_837));
    if fit > 0.0 { 100.0 - 10.0 * fit.powf(0.627_633_646_783_138_7) } else { 100.0 }
}
