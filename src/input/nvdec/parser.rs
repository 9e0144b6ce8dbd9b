//! NVIDIA's bitstream parser, which calls back as it finds sequences and pictures.

use std::cell::Cell;
use std::ffi::{c_int, c_ulong, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use super::library::{Handle, library};
use super::sys::*;
use super::{Codec, Failure};
use crate::error::contain;

/// The pictures that the engine may decode ahead of the one that is being fetched.
pub const DISPLAY_DELAY: u32 = 4;

pub enum Event<'a> {
    /// The first sequence header, or a changed one. The answer is the number of surfaces.
    Sequence(&'a CUVIDEOFORMAT),
    /// A picture, in decoding order.
    Decode(&'a mut CUVIDPICPARAMS),
    /// The index of a surface, in display order.
    Display(c_int),
}

/// Answers an event with a positive number.
type Listener<'a> = dyn FnMut(Event) -> Result<c_int, Failure> + 'a;

/// What the callbacks reach during one call of [`Parser::parse`].
struct Call<'a> {
    listener: &'a mut Listener<'a>,
    failure: Option<Failure>,
}

/// The current [`Call`], or null.
type Slot = Cell<*mut c_void>;

pub struct Parser {
    handle: Handle,
    /// The parser keeps its address, which a `Box` would claim for itself.
    slot: Arc<Slot>,
}

// SAFETY: the parser is not tied to a thread, and `slot` is shared only with its callbacks, which
// run on the thread that calls it.
unsafe impl Send for Parser {}

impl Parser {
    pub fn new(codec: Codec) -> Result<Self, Failure> {
        #[allow(clippy::arc_with_non_send_sync, reason = "it moves only with the parser")]
        let slot = Arc::new(Slot::new(null_mut()));
        let mut parameters = CUVIDPARSERPARAMS {
            CodecType: codec.id(),
            ulMaxNumDecodeSurfaces: 1,
            // Damaged pictures are passed on, so that the engine reports them.
            ulErrorThreshold: 100,
            ulMaxDisplayDelay: DISPLAY_DELAY,
            pUserData: Arc::as_ptr(&slot).cast_mut().cast(),
            pfnSequenceCallback: Some(on_sequence),
            pfnDecodePicture: Some(on_decode),
            pfnDisplayPicture: Some(on_display),
            ..Default::default()
        };
        let mut handle = null_mut();
        // SAFETY: the callbacks take `slot`, which outlives the parser.
        unsafe { library()?.cuvidCreateVideoParser(&mut handle, &mut parameters)? };
        Ok(Self { handle, slot })
    }

    /// Passes `listener` the events that `bytes` complete, until it fails.
    pub fn parse(
        &mut self,
        bytes: &[u8],
        flags: u32,
        listener: &mut Listener,
    ) -> Result<(), Failure> {
        let library = library()?;
        let mut packet = CUVIDSOURCEDATAPACKET {
            flags: flags.into(),
            payload_size: bytes.len() as c_ulong,
            payload: if bytes.is_empty() { std::ptr::null() } else { bytes.as_ptr() },
            timestamp: 0,
        };
        let mut call = Call { listener: &mut |event| listener(event), failure: None };
        self.slot.set((&raw mut call).cast());
        // SAFETY: the parser is ours, and reads the packet and calls back only during this call.
        let parsed = unsafe { library.cuvidParseVideoData(self.handle, &mut packet) };
        self.slot.set(null_mut());
        call.failure.map_or(parsed, Err)
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: the parser is ours.
        let _ =
            library().and_then(|library| unsafe { library.cuvidDestroyVideoParser(self.handle) });
    }
}

/// Returns zero for a failure, which the call keeps.
///
/// # Safety
/// `slot` must be a live parser's.
unsafe fn notify(slot: *mut c_void, event: Option<Event>) -> c_int {
    // SAFETY: the slot is null, or holds a call that `parse` leaves alone while callbacks run.
    let call = unsafe { (*slot.cast::<Slot>()).get().cast::<Call>().as_mut() };
    let (Some(call @ Call { failure: None, .. }), Some(event)) = (call, event) else { return 0 };
    let answer = contain(|| Ok((call.listener)(event))).unwrap_or_else(|panic| Err(panic.into()));
    answer.unwrap_or_else(|failure| {
        call.failure = Some(failure);
        0
    })
}

unsafe extern "system" fn on_sequence(slot: *mut c_void, format: *mut CUVIDEOFORMAT) -> c_int {
    // SAFETY: the parser passes its user data, and a struct that is valid during the callback.
    unsafe { notify(slot, format.as_ref().map(Event::Sequence)) }
}

unsafe extern "system" fn on_decode(slot: *mut c_void, picture: *mut CUVIDPICPARAMS) -> c_int {
    // SAFETY: as in `on_sequence`.
    unsafe { notify(slot, picture.as_mut().map(Event::Decode)) }
}

unsafe extern "system" fn on_display(slot: *mut c_void, info: *mut CUVIDPARSERDISPINFO) -> c_int {
    // SAFETY: as in `on_sequence`.
    unsafe { notify(slot, info.as_ref().map(|info| Event::Display(info.picture_index))) }
}
