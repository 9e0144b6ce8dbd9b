//! Pictures on their way to a lane, and the conversions that a lane does for a model.
//!
//! Such a conversion takes the GPU less time than a wait for it takes the host, so it is queued with
//! the batch that reads it. A picture that two batches read is converted in both.

#![allow(unsafe_code)]

use std::sync::Arc;

use crate::convert::{ConverterKey, DeviceConverter};
use crate::cuda::Stream;
use crate::engine::recent::Recent;
use crate::engine::workers::Promise;
use crate::picture::{Channels, DevicePool};
use crate::{Converter, DevicePicture, Format, Gpu, Result};

#[derive(Clone)]
pub(super) struct Staged {
    pub stored: Promise<DevicePicture>,
    /// What the lane has yet to do to it, for all of its planes.
    pub converter: Option<Converter>,
}

/// One lane's converters, and the pictures that they fill.
#[derive(Default)]
pub(super) struct Converters {
    tables: Recent<ConverterKey, Arc<DeviceConverter>>,
    pools: Recent<Format, DevicePool>,
}

/// The conversions of one batch.
#[derive(Default)]
pub(super) struct Conversions(Vec<(Arc<DeviceConverter>, DevicePicture, DevicePicture)>);

impl Conversions {
    /// The picture to measure, once [`Self::queue`] has run. The context must be current.
    pub fn add(
        &mut self,
        staged: &Staged,
        converters: &mut Converters,
        gpu: &Gpu,
    ) -> Result<DevicePicture> {
        let source = staged.stored.wait()?;
        let Some(converter) = &staged.converter else { return Ok(source.clone()) };
        let make = || DeviceConverter::new(converter, gpu, Channels::ALL).map(Arc::new);
        let tables = converters.tables.get(converter.key(), make)?;
        let known =
            self.0.iter().find(|(known, from, _)| Arc::ptr_eq(known, tables) && from.is(source));
        if let Some((_, _, target)) = known {
            return Ok(target.clone());
        }
        let format = converter.conversion().to;
        let target = converters.pools.get(format, || Ok(DevicePool::new(gpu, format)))?.get()?;
        self.0.push((Arc::clone(tables), source.clone(), target.clone()));
        Ok(target)
    }

    /// # Safety
    /// `self` must be kept until the stream has run, and the converters be used on no other stream.
    pub unsafe fn queue(&self, stream: &Stream) -> Result<()> {
        self.0.iter().try_for_each(|(tables, source, target)| {
            source.await_fill(stream)?;
            // SAFETY: `self` holds the tables and both pictures, and the caller keeps it.
            unsafe { tables.queue(stream, source, target) }
        })
    }
}
