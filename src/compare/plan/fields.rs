//! Tells an encode that keeps an interlaced master's fields from one that was deinterlaced.

use super::matching::Match;
use crate::compare::error::{Result, refuse};
use crate::compare::glance::Glance;
use crate::compare::notes::Note;
use crate::convert::{Thumbnail, View};
use crate::input::Facts;
use crate::{Area, Isa, PictureRef};

/// How many matches are looked at for one with enough motion.
pub const ATTEMPTS: usize = 60;

/// Whether the tags say that one video is interlaced and the other is not.
pub fn are_in_question([theirs, ours]: &[Facts; 2]) -> bool {
    theirs.is_interlaced && !ours.is_interlaced
}

/// Whether this match shows that the encode has both fields. If it shows one, that is an error.
pub fn are_woven(facts: &[Facts; 2], found: &Match, isa: Isa) -> Result<bool> {
    let ([reference, encode], [view, encode_view]) = (&found.pictures, found.framing.0);
    let Area { y, height, .. } = view.area;
    if height < 4 {
        return Ok(true);
    }
    let glance = |picture: PictureRef, y, height| {
        Glance::new(&Thumbnail::of(
            picture,
            View { area: Area { y, height, ..view.area }, ..view },
            isa,
        ))
    };
    let encode = Glance::new(&Thumbnail::of(encode.view(), encode_view, isa));
    let fields = [0, 1].map(|parity| glance(reference.view().field(parity), y / 2, height / 2));
    let to_frame = encode.against(&glance(reference.view(), y, height)).energy;
    let to_field = fields.iter().map(|field| encode.against(field).energy).fold(f32::MAX, f32::min);
    let between_fields = fields[0].against(&fields[1]);
    // Even in a still picture, the fields are one row apart.
    let [upper, lower] = [y, y + 1].map(|y| glance(reference.view(), y, height - 1));
    let moves =
        between_fields.is_visible() && between_fields.energy > 4.0 * upper.against(&lower).energy;
    if moves && to_field < 0.6 * to_frame {
        refuse!(
            "{} is interlaced and {} was deinterlaced; deinterlace the reference as the encoder did, \
             as with --filter_ref yadif, or with yadif=1 for a frame from each field",
            facts[0].name,
            facts[1].name
        );
    }
    Ok(moves && to_field > 2.0 * to_frame)
}

pub fn doubt([theirs, ours]: &[Facts; 2]) -> Note {
    Note::warning(format!(
        "{} is tagged as interlaced and {} is not, and too little moves to tell; if the encode was \
         deinterlaced, do the same with --filter_ref",
        theirs.name, ours.name
    ))
}
