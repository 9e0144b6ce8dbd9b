//! The pictures as a model wants them. Extractors measure those in place of the ones that are given.

use super::Input;
use super::recent::Recent;
use crate::convert::Recipe;
use crate::{Conversion, ConversionTarget, Converter, Error, Format, Isa, Result};

/// The format that an extractor measures, given that of the reference.
pub(super) fn measured(target: Option<ConversionTarget>, given: Format) -> Result<Format> {
    target.map_or(Ok(given), |target| target.format(given)).map(Format::without_colour)
}

/// Makes renditions, and keeps their converters.
pub(crate) struct Renditions {
    isa: Isa,
    converters: Recent<Conversion, Converter>,
}

impl Renditions {
    pub fn new(isa: Isa) -> Self {
        Self { isa, converters: Recent::default() }
    }

    /// `input` as `target` wants it, in a video whose reference has the format `given`.
    ///
    /// A model is made for one conversion from the stored samples. So its own takes the place of
    /// the caller's, of which it keeps the crop and the turn.
    pub fn of<'a>(
        &mut self,
        input: &Input<'a>,
        side: &'static str,
        target: ConversionTarget,
        given: Format,
    ) -> Result<Input<'a>> {
        let to = target.format(given)?;
        if !target.fits(input.format(), given)? {
            return Err(Error::FormatMismatch { side, expected: given, found: input.format() });
        }
        let (source, conversion) = match input {
            Input::Converted { source, converter } => (&**source, converter.conversion()),
            stored => (stored, Conversion::new(stored.format(), to)),
        };
        let colour = conversion.from.colour().or(source.tagged_format().colour());
        let missing = colour.unstated();
        if !missing.is_empty() {
            return Err(Error::UnstatedColour { side, missing });
        }
        let conversion = Conversion { from: conversion.from.with_colour(colour), to, ..conversion };
        let recipe = Recipe::for_model(conversion);
        if conversion.is_identity_under(recipe) {
            return Ok(source.clone());
        }
        let make = || Converter::following(recipe, conversion, self.isa);
        let converter = self.converters.get(conversion, make)?.clone();
        Ok(Input::Converted { source: Box::new(source.clone()), converter })
    }
}
