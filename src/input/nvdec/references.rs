//! Notices lost pictures. NVIDIA's parser puts another in the place of a missing reference, and
//! the engine then decodes without an error.

use super::Failure;
use super::decoder::MAX_SURFACES;
use super::sys::{CUVIDH264DPBENTRY, CUVIDH264PICPARAMS, CUVIDHEVCPICPARAMS};

/// The references of one range of a stream.
#[derive(Default)]
pub struct References {
    /// How many of H.264's were never decoded.
    missing: usize,
    /// HEVC's picture order count on each surface.
    orders: [Option<i32>; MAX_SURFACES],
    /// That of the last frame shown, and the step that led to it.
    shown: Option<(i32, Option<i32>)>,
}

/// A rare stream looks like this without being damaged, which FFmpeg can tell.
fn require(holds: bool) -> Result<(), Failure> {
    if holds {
        Ok(())
    } else {
        Err(Failure::unsupported("a reference picture seems to be missing"))
    }
}

impl References {
    /// Only the pictures that lead an open start may add to the missing ones.
    pub fn decode_h264(
        &mut self,
        picture: &CUVIDH264PICPARAMS,
        is_leading: bool,
    ) -> Result<(), Failure> {
        let is_missing =
            |entry: &&CUVIDH264DPBENTRY| entry.not_existing != 0 && entry.used_for_reference != 0;
        let before =
            std::mem::replace(&mut self.missing, picture.dpb.iter().filter(is_missing).count());
        require(self.missing <= before || is_leading)
    }

    /// Each list of references leads away from the picture. A stand-in mostly breaks that order.
    pub fn decode_hevc(
        &mut self,
        picture: &CUVIDHEVCPICPARAMS,
        surface: usize,
    ) -> Result<(), Failure> {
        let own = picture.CurrPicOrderCntVal;
        self.orders[surface % MAX_SURFACES] = Some(own);
        let orders = |list: [u8; 8], len: i32| {
            let others = list.into_iter().take(len as usize);
            [own]
                .into_iter()
                .chain(others.map(|entry| picture.PicOrderCntVal[usize::from(entry) % 16]))
        };
        let before = orders(picture.RefPicSetStCurrBefore, picture.NumPocStCurrBefore);
        let after = orders(picture.RefPicSetStCurrAfter, picture.NumPocStCurrAfter);
        require(before.is_sorted_by(|a, b| a > b) && after.is_sorted_by(|a, b| a < b))
    }

    /// Encoders count HEVC's frames in equal steps, from each IDR picture. The last frames of a
    /// range may skip, as it can end before their neighbours' packets.
    pub fn display(&mut self, surface: usize, is_ending: bool) -> Result<(), Failure> {
        let Some(order) = self.orders[surface % MAX_SURFACES] else { return Ok(()) };
        let earlier = self.shown.filter(|&(last, _)| last < order);
        let step = earlier.map(|(last, _)| order.wrapping_sub(last));
        self.shown = Some((order, step));
        require(is_ending || earlier.is_none_or(|(_, usual)| usual.is_none() || usual == step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(order: i32, before: [i32; 2]) -> CUVIDHEVCPICPARAMS {
        let mut picture = CUVIDHEVCPICPARAMS {
            CurrPicOrderCntVal: order,
            NumPocStCurrBefore: 2,
            ..Default::default()
        };
        picture.PicOrderCntVal[..2].copy_from_slice(&before);
        picture.RefPicSetStCurrBefore[1] = 1;
        picture
    }

    #[test]
    fn a_stand_in_or_a_gap_is_noticed() {
        let mut references = References::default();
        assert!(references.decode_hevc(&picture(4, [2, 2]), 0).is_err());
        let sound = [4, 6, 8, 0, 2, 4, 8].map(|order| {
            references.decode_hevc(&picture(order, [order - 2, order - 4]), 1).unwrap();
            references.display(1, false).is_ok()
        });
        assert_eq!(sound, [true, true, true, true, true, true, false]);
    }
}
