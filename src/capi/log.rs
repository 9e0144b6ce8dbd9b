//! Messages on standard error, and the status codes that go with them.

use std::ffi::c_int;
use std::fmt::Display;
use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::arguments::integer;
use crate::error::contain;
use crate::{Error, Result};

pub(super) const EINVAL: c_int = 22;
const EIO: c_int = 5;
const ENOMEM: c_int = 12;
const ENODEV: c_int = 19;

/// How much a context says on standard error. Each level includes those before it.
///
/// A call that takes no context follows the most talkative context that is open. If none is, it
/// reports errors and warnings.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafLogLevel {
    /// Nothing.
    VMAF_LOG_LEVEL_NONE,
    /// The cause of each failing call.
    VMAF_LOG_LEVEL_ERROR,
    /// Options that are ignored, and scores that need a caveat.
    VMAF_LOG_LEVEL_WARNING,
    /// The GPU that `VMAF_BACKEND=cuda` chose.
    VMAF_LOG_LEVEL_INFO,
    /// No more than `VMAF_LOG_LEVEL_INFO`.
    VMAF_LOG_LEVEL_DEBUG,
}

const LEVELS: usize = VmafLogLevel::VMAF_LOG_LEVEL_DEBUG as usize + 1;

/// How many contexts are open at each level.
static OPEN: [AtomicUsize; LEVELS] = [const { AtomicUsize::new(0) }; LEVELS];

#[derive(Clone, Copy)]
pub(super) struct Logger(usize);

impl Logger {
    pub fn new(level: &MaybeUninit<VmafLogLevel>) -> Self {
        Self((integer(level).max(0) as usize).min(LEVELS - 1))
    }

    /// For the calls that have no context.
    pub fn shared() -> Self {
        let loudest = OPEN.iter().rposition(|count| count.load(Ordering::Relaxed) > 0);
        Self(loudest.unwrap_or(VmafLogLevel::VMAF_LOG_LEVEL_WARNING as usize))
    }

    pub fn context_opened(self) {
        OPEN[self.0].fetch_add(1, Ordering::Relaxed);
    }

    pub fn context_closed(self) {
        OPEN[self.0].fetch_sub(1, Ordering::Relaxed);
    }

    pub fn info(self, message: impl Display) {
        self.say(VmafLogLevel::VMAF_LOG_LEVEL_INFO, "INFO", message);
    }

    pub fn warn(self, message: impl Display) {
        self.say(VmafLogLevel::VMAF_LOG_LEVEL_WARNING, "WARNING", message);
    }

    fn say(self, level: VmafLogLevel, word: &str, message: impl Display) {
        if level as usize <= self.0 {
            // One write keeps the lines of several threads apart. A closed stream is no failure.
            let _ = std::io::stderr().write_all(format!("libvmaf {word} {message}\n").as_bytes());
        }
    }

    /// Runs the body of a C function. A failure or a panic is logged, and becomes the status.
    pub fn status(self, body: impl FnOnce() -> Result<()>) -> c_int {
        let Err(error) = contain(body) else { return 0 };
        self.say(VmafLogLevel::VMAF_LOG_LEVEL_ERROR, "ERROR", &error);
        -match error {
            Error::OutOfMemory { .. } | Error::NoThread { .. } => ENOMEM,
            Error::NoGpu(_) => ENODEV,
            Error::Cuda { .. } | Error::Internal(_) => EIO,
            _ => EINVAL,
        }
    }
}

/// Runs the body of a C function that has no context.
pub(super) fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    Logger::shared().status(body)
}
