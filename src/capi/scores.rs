//! Reading scores and writing logs.

use std::ffi::{c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;

use super::arguments::{enumerator, file_path, invalid, required, text};
use super::context::{VmafContext, with_session};
use super::model::{VmafModel, VmafModelCollection};
use crate::{Error, LogFormat, Pooling, Result, Series};

/// How the scores of many frames become one.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafPoolingMethod {
    /// No method. No call accepts it.
    VMAF_POOL_METHOD_UNKNOWN,
    /// The lowest score.
    VMAF_POOL_METHOD_MIN,
    /// The highest score.
    VMAF_POOL_METHOD_MAX,
    /// The arithmetic mean.
    VMAF_POOL_METHOD_MEAN,
    /// The harmonic mean of each score plus one, less one. It weighs bad frames more.
    VMAF_POOL_METHOD_HARMONIC_MEAN,
    /// The number of values before this one.
    VMAF_POOL_METHOD_NB,
}

/// The layout of a log.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafOutputFormat {
    /// No layout. `vmaf_write_output` refuses it.
    VMAF_OUTPUT_FORMAT_NONE,
    /// Per-frame, pooled and aggregate scores, as XML.
    VMAF_OUTPUT_FORMAT_XML,
    /// Per-frame, pooled and aggregate scores, as JSON.
    VMAF_OUTPUT_FORMAT_JSON,
    /// Per-frame scores, a row for each frame.
    VMAF_OUTPUT_FORMAT_CSV,
    /// Per-frame scores as MicroDVD subtitles.
    VMAF_OUTPUT_FORMAT_SUB,
}

/// What a `VmafModelCollectionScore` holds.
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafModelCollectionScoreType {
    /// Nothing.
    VMAF_MODEL_COLLECTION_SCORE_UNKNOWN,
    /// The field `bootstrap`.
    VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
}

/// A range of scores.
#[repr(C)]
pub struct VmafScoreInterval {
    /// The lower end.
    pub lo: f64,
    /// The upper end.
    pub hi: f64,
}

/// The confidence intervals of a collection.
#[repr(C)]
pub struct VmafConfidenceIntervals {
    /// The range that holds 95% of the members' scores.
    pub p95: VmafScoreInterval,
}

/// The statistics of a bootstrap collection's members.
#[repr(C)]
pub struct VmafBootstrapScore {
    /// The mean of their scores.
    pub bagging_score: f64,
    /// The standard deviation of their scores.
    pub stddev: f64,
    /// The confidence intervals.
    pub ci: VmafConfidenceIntervals,
}

/// The score of a collection.
#[repr(C)]
pub struct VmafModelCollectionScore {
    /// Always `VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP` after a successful call.
    pub r#type: VmafModelCollectionScoreType,
    /// The statistics of the members.
    pub bootstrap: VmafBootstrapScore,
}

/// FFmpeg prints the score even after a failure, and it must not pass for a real one.
fn unanswered(score: Option<&mut MaybeUninit<f64>>) -> Result<&mut f64> {
    Ok(required(score, "score")?.write(f64::NAN))
}

/// Which frames a call asks about.
enum Query {
    At(u32),
    Pooled(MaybeUninit<VmafPoolingMethod>, RangeInclusive<u32>),
}

impl Query {
    fn frames(&self) -> Result<RangeInclusive<u32>> {
        match self {
            Self::At(frame) => Ok(*frame..=*frame),
            Self::Pooled(_, frames) if frames.is_empty() => {
                Err(invalid("index_low is above index_high"))
            }
            Self::Pooled(_, frames) => Ok(frames.clone()),
        }
    }

    fn answer(&self, series: Series) -> Result<f64> {
        use VmafPoolingMethod::*;
        let pooling = match self {
            Self::At(frame) => return series.at(*frame),
            Self::Pooled(method, _) => match enumerator(*method) {
                Some(VMAF_POOL_METHOD_MIN) => Pooling::Min,
                Some(VMAF_POOL_METHOD_MAX) => Pooling::Max,
                Some(VMAF_POOL_METHOD_MEAN) => Pooling::Mean,
                Some(VMAF_POOL_METHOD_HARMONIC_MEAN) => Pooling::HarmonicMean,
                _ => return Err(invalid("pool_method is not a pooling method")),
            },
        };
        series.pool_range(pooling, self.frames()?)
    }

    fn of_model(
        self,
        vmaf: Option<&VmafContext>,
        model: Option<&VmafModel>,
        score: Option<&mut MaybeUninit<f64>>,
    ) -> c_int {
        with_session(vmaf, |_, session| {
            let score = unanswered(score)?;
            let columns = session.scorer.predict(&required(model, "model")?.0, self.frames()?)?;
            *score = self.answer(columns[0])?;
            Ok(())
        })
    }

    fn of_collection(
        self,
        vmaf: Option<&VmafContext>,
        collection: Option<&VmafModelCollection>,
        score: Option<&mut MaybeUninit<VmafModelCollectionScore>>,
    ) -> c_int {
        with_session(vmaf, |_, session| {
            let collection = &required(collection, "model_collection")?.0;
            let columns = session.scorer.predict(collection, self.frames()?)?;
            let no_statistics = || Error::Internal("a collection has statistics".to_owned());
            let statistics = columns.last_chunk().ok_or_else(no_statistics)?;
            let [mean, stddev, lo, hi] = statistics.map(|series| self.answer(series));
            let ci = VmafConfidenceIntervals { p95: VmafScoreInterval { lo: lo?, hi: hi? } };
            required(score, "score")?.write(VmafModelCollectionScore {
                r#type: VmafModelCollectionScoreType::VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
                bootstrap: VmafBootstrapScore { bagging_score: mean?, stddev: stddev?, ci },
            });
            Ok(())
        })
    }

    /// # Safety
    /// `metric` is NULL or a string.
    unsafe fn of_metric(
        self,
        vmaf: Option<&VmafContext>,
        metric: *const c_char,
        score: Option<&mut MaybeUninit<f64>>,
    ) -> c_int {
        with_session(vmaf, |_, session| {
            let score = unanswered(score)?;
            // SAFETY: the caller vouches for the string.
            let metric = unsafe { text(metric, "feature_name") }?;
            let series = session.scorer.scores_through(*self.frames()?.end())?.metric(&metric)?;
            *score = self.answer(series)?;
            Ok(())
        })
    }
}

/// Sets `*score` to the model's score at frame `index`, or to NaN after a failure.
///
/// A score exists once the frames that it needs have been submitted: for motion, that is the next
/// frame (the next two in some models) or the end of the video. The call waits for work in flight.
///
/// Returns 0, `-EINVAL` if there is no such score yet, or the failure of earlier work.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_score_at_index(
    vmaf: Option<&VmafContext>,
    model: Option<&VmafModel>,
    score: Option<&mut MaybeUninit<f64>>,
    index: c_uint,
) -> c_int {
    Query::At(index).of_model(vmaf, model, score)
}

/// As `vmaf_score_at_index`, for a collection. A failure leaves `*score` as it was.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_score_at_index_model_collection(
    vmaf: Option<&VmafContext>,
    model_collection: Option<&VmafModelCollection>,
    score: Option<&mut MaybeUninit<VmafModelCollectionScore>>,
    index: c_uint,
) -> c_int {
    Query::At(index).of_collection(vmaf, model_collection, score)
}

/// As `vmaf_score_at_index`, for the metric `feature_name`. That is its name in models, such as
/// "VMAF_integer_feature_adm2_score", or its label in logs, such as "integer_adm2".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_feature_score_at_index(
    vmaf: Option<&VmafContext>,
    feature_name: *const c_char,
    score: Option<&mut MaybeUninit<f64>>,
    index: c_uint,
) -> c_int {
    // SAFETY: the name is NULL or a string.
    unsafe { Query::At(index).of_metric(vmaf, feature_name, score) }
}

/// Sets `*score` to the model's pooled score over the frames from `index_low` to `index_high`, both
/// included, less those that subsampling skips, or to NaN after a failure. It may be called again.
///
/// Returns 0, `-EINVAL` if one of the frames has no score or none is left, or the failure of earlier
/// work.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_score_pooled(
    vmaf: Option<&VmafContext>,
    model: Option<&VmafModel>,
    pool_method: MaybeUninit<VmafPoolingMethod>,
    score: Option<&mut MaybeUninit<f64>>,
    index_low: c_uint,
    index_high: c_uint,
) -> c_int {
    Query::Pooled(pool_method, index_low..=index_high).of_model(vmaf, model, score)
}

/// As `vmaf_score_pooled`, for a collection. Each statistic is pooled on its own. A failure leaves
/// `*score` as it was.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_score_pooled_model_collection(
    vmaf: Option<&VmafContext>,
    model_collection: Option<&VmafModelCollection>,
    pool_method: MaybeUninit<VmafPoolingMethod>,
    score: Option<&mut MaybeUninit<VmafModelCollectionScore>>,
    index_low: c_uint,
    index_high: c_uint,
) -> c_int {
    Query::Pooled(pool_method, index_low..=index_high).of_collection(vmaf, model_collection, score)
}

/// As `vmaf_score_pooled`, for a metric named as in `vmaf_feature_score_at_index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_feature_score_pooled(
    vmaf: Option<&VmafContext>,
    feature_name: *const c_char,
    pool_method: MaybeUninit<VmafPoolingMethod>,
    score: Option<&mut MaybeUninit<f64>>,
    index_low: c_uint,
    index_high: c_uint,
) -> c_int {
    let query = Query::Pooled(pool_method, index_low..=index_high);
    // SAFETY: the name is NULL or a string.
    unsafe { query.of_metric(vmaf, feature_name, score) }
}

/// Waits for the work in flight, and writes every score so far to the file `output_path`. The text
/// does not depend on the locale, and a failure leaves an earlier file as it was.
///
/// Returns 0, `-EINVAL` if the file cannot be written or `fmt` is no layout, or the failure of
/// earlier work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_write_output(
    vmaf: Option<&VmafContext>,
    output_path: *const c_char,
    fmt: MaybeUninit<VmafOutputFormat>,
) -> c_int {
    use VmafOutputFormat::*;
    with_session(vmaf, |_, session| {
        let format = match enumerator(fmt) {
            Some(VMAF_OUTPUT_FORMAT_XML) => LogFormat::Xml,
            Some(VMAF_OUTPUT_FORMAT_JSON) => LogFormat::Json,
            Some(VMAF_OUTPUT_FORMAT_CSV) => LogFormat::Csv,
            Some(VMAF_OUTPUT_FORMAT_SUB) => LogFormat::Subtitle,
            _ => return Err(invalid("fmt is not the layout of a log")),
        };
        // SAFETY: the path is NULL or a string.
        let path = unsafe { file_path(output_path, "output_path") }?;
        session.scorer.scores()?.save_log(path, format)
    })
}
