//! The error of a plane, a block at a time.

use std::array::from_fn;

use super::block::{Block, Word, analyse, visible_error};
use super::sensitivity::Sensitivity;
use super::{STEP, blocks};
use crate::math::floor_power;
use crate::{Plane, Sample};

pub fn plane_error<T: Sample>(planes: [Plane<T>; 2], sensitivity: &Sensitivity) -> f32 {
    let mut total = 0.0;
    for row in 0..blocks(planes[0].height) {
        for column in 0..blocks(planes[0].width) {
            let mut pair: [Block<i16>; 2] = planes.map(|plane| {
                from_fn(|y| from_fn(|x| plane.at(column * STEP + x, row * STEP + y) as i16))
            });
            let [first, second] = pair.each_mut().map(|block| analyse(block, sensitivity));
            total += visible_error(&pair, first.max(second), sensitivity, floor_power(total));
        }
    }
    total
}

impl Word for i16 {
    type Real = f32;

    fn halved(self) -> i16 {
        self / 2
    }

    fn scaled(self, factor: i16) -> i16 {
        ((i32::from(self) * i32::from(factor) + (1 << 14)) >> 15) as i16
    }

    fn saturating_sub(self, other: i16) -> i16 {
        i16::saturating_sub(self, other)
    }

    fn squares(self, other: i16) -> f32 {
        (i32::from(self).pow(2) + i32::from(other).pow(2)) as f32
    }

    fn real(self) -> f32 {
        self.into()
    }
}
