//! Which steps in luma a viewer sees, and how strongly.

use std::ops::RangeInclusive;

use super::{Cambi, Eotf};

/// Black and white in 10-bit limited range.
const BLACK: u16 = 64;
const WHITE: u16 = 940;
const PEAK: u16 = 1023;

/// The response to a step of 1, 2, 3... levels.
const WEIGHTS: [u8; Step::MOST] = [
    1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9,
];

/// One size of step between neighbouring bands.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Step {
    pub weight: f32,
    /// The levels from which it is visible. There may be none.
    pub darkest: u16,
    pub brightest: u16,
}
#[cfg(feature = "cuda")]
crate::cuda::mirror!(Step, "cambi_banding.cu", "Step": weight, darkest, brightest);

impl Step {
    pub const MOST: usize = 32;
    /// The vector and CUDA kernels take steps in groups of this many.
    pub const GROUP: usize = 4;
    const INVISIBLE: Self = Self { weight: 0.0, darkest: 1, brightest: 0 };

    pub fn levels(&self) -> RangeInclusive<u16> {
        self.darkest..=self.brightest
    }
}

pub(super) struct Visibility {
    /// The steps of 1, 2, 3... levels, and invisible ones to fill the last group.
    pub steps: Vec<Step>,
    /// The largest step that counts. It has the most weight, and is visible wherever another is.
    pub largest: Step,
}

impl Visibility {
    pub fn new(options: &Cambi) -> Self {
        let (eotf, count) = (options.display(), 1 << options.max_log_contrast);
        let lit = eotf.first_level_from(options.cambi_vis_lum_threshold);
        let step = |size: u16| Step {
            weight: WEIGHTS[usize::from(size) - 1].into(),
            // libvmaf's test adds the number of steps to the level.
            darkest: (lit + 1).saturating_sub(size + count),
            brightest: eotf.last_level_showing(size, options.tvi_threshold),
        };
        let mut steps: Vec<_> = (1..=count).map(step).collect();
        let largest = steps[steps.len() - 1];
        steps.resize(steps.len().next_multiple_of(Step::GROUP), Step::INVISIBLE);
        Self { steps, largest }
    }
}

impl Eotf {
    /// In cd/m².
    fn luminance(self, level: u16) -> f64 {
        let signal = f64::from(level - BLACK) / f64::from(WHITE - BLACK);
        match self {
            Self::Bt1886 => {
                const GAMMA: f64 = 2.4;
                let [black, white] = [0.01, 300.0].map(|light: f64| light.powf(1.0 / GAMMA));
                (white - black).powf(GAMMA) * (signal + black / (white - black)).powf(GAMMA)
            }
            Self::Pq => {
                let power = signal.powf(1.0 / 78.84375);
                let ratio = (power - 0.835_937_5).max(0.0) / (18.851_562_5 - 18.6875 * power);
                10000.0 * ratio.powf(1.0 / 0.159_301_757_812_5)
            }
        }
    }

    /// The darkest level that gives this much light, or 0 if black does.
    fn first_level_from(self, luminance: f64) -> u16 {
        match first_failing(BLACK, WHITE, |level| self.luminance(level) < luminance) {
            BLACK => 0,
            level => level,
        }
    }

    /// The brightest level from which a step of `size` adds more than `threshold` of the light.
    fn last_level_showing(self, size: u16, threshold: f64) -> u16 {
        let shows = |level| {
            let light = self.luminance(level);
            self.luminance(level + size) - light > threshold * light
        };
        let last = WHITE - size;
        if !shows(BLACK) {
            0
        } else if shows(last - 1) {
            if shows(last) { PEAK } else { last - 1 }
        } else {
            first_failing(BLACK, last - 1, shows) - 1
        }
    }
}

/// The level at which a test that holds for the darker levels stops holding, or else `high`.
fn first_failing(mut low: u16, mut high: u16, holds: impl Fn(u16) -> bool) -> u16 {
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// `1 / n` for `n` up to `last`, and 0 for 0.
///
/// libvmaf's table is written with nine digits, which moves one entry in a hundred by a bit.
pub(super) fn reciprocals(last: usize) -> Vec<f32> {
    let reciprocal = |n: usize| {
        let scale = 10u64.pow(9 + n.ilog10()) as f64;
        ((scale / n as f64).round() / scale) as f32
    };
    std::iter::once(0.0).chain((1..=last).map(reciprocal)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_are_those_of_nine_digits() {
        for (n, found) in reciprocals(255 * 255).into_iter().enumerate().skip(1) {
            assert_eq!(Ok(found), format!("{:.8e}", 1.0 / n as f64).parse(), "1/{n}");
        }
    }

    #[test]
    fn the_largest_step_is_visible_wherever_another_is() {
        let thresholds = (0..400).map(|i| 0.0001 * 1.0233f64.powi(i));
        for (tvi_threshold, eotf) in thresholds.flat_map(|t| [(t, Eotf::Bt1886), (t, Eotf::Pq)]) {
            let options = Cambi { tvi_threshold, eotf, max_log_contrast: 5, ..Cambi::default() };
            let steps = Visibility::new(&options).steps;
            assert!(steps.is_sorted_by_key(|step| step.brightest), "{options:?}");
        }
    }
}
