//! Motion2 and motion3, which take the smaller of the differences on either side of a frame.

use super::{MOTION, MOTION2, MOTION3, Metric, Motion, SAD, blend};

/// Takes a frame's index, a metric and its value.
type Put<'a> = &'a mut dyn FnMut(u32, Metric, f64);

/// What one request remembers of the frames so far.
#[derive(Default)]
pub(in crate::feature) struct Timeline {
    first_frame: u32,
    frames: usize,
    /// The latest frame's difference, then that of the frame before.
    recent: [f64; 2],
    /// The last motion3, before any averaging.
    last_blended: f64,
}

impl Timeline {
    pub fn push(&mut self, options: &Motion, frame: u32, mean_difference: f64, put: Put) {
        let (position, distance) = (self.frames, options.distance());
        let difference = match position < distance || options.motion_force_zero {
            true => 0.0,
            false => (mean_difference * options.motion_fps_weight).min(options.motion_max_val),
        };
        put(frame, SAD, difference);
        if options.debug {
            put(frame, MOTION, difference);
        }
        if position == 0 {
            self.first_frame = frame;
        }
        if position < distance {
            put(frame, MOTION2, 0.0);
        } else if position == distance {
            self.open(options, difference, put);
        } else if position < 2 * distance {
            self.settle(options, difference, put);
        } else {
            self.settle(options, difference.min(self.recent[distance - 1]), put);
        }
        self.recent = [difference, self.recent[0]];
        self.frames += 1;
    }

    pub fn finish(&mut self, options: &Motion, put: Put) {
        if self.frames > options.distance() {
            self.settle(options, self.recent[0], put);
        } else {
            self.open(options, 0.0, put);
        }
    }

    /// The frames that have no earlier one to compare with take motion3 from the first that has.
    fn open(&mut self, options: &Motion, difference: f64, put: Put) {
        self.last_blended = blended(options, difference);
        for position in 0..self.frames {
            put(self.first_frame + position as u32, MOTION3, self.last_blended);
        }
    }

    /// Writes the scores of the latest frame so far.
    fn settle(&mut self, options: &Motion, motion2: f64, put: Put) {
        let frame = self.first_frame + (self.frames - 1) as u32;
        let latest = blended(options, motion2);
        let before = std::mem::replace(&mut self.last_blended, latest);
        let motion3 = if options.motion_moving_average { (latest + before) / 2.0 } else { latest };
        put(frame, MOTION2, motion2);
        put(frame, MOTION3, motion3);
    }
}

fn blended(options: &Motion, motion: f64) -> f64 {
    blend(motion, options.motion_blend_factor, options.motion_blend_offset)
        .min(options.motion_max_val)
}
