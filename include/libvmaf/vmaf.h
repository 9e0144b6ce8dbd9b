/* The VMAF video quality metric, with libvmaf's C interface.
 *
 * Open a context, add models and features, submit pictures, end the video, read scores, close.
 *
 * A function that returns `int` gives 0, or a negative errno code after it has logged the cause. A
 * pointer that is NULL where that is not allowed gives `-EINVAL`. Strings are copied. No call ends
 * the process or depends on the locale. */

#ifndef LIBVMAF_VMAF_H
#define LIBVMAF_VMAF_H

/* Generated from src/capi by `make headers`. SPDX-License-Identifier: BSD-2-Clause-Patent */

#include <stddef.h>
#include <stdint.h>

#include "version.h"

/**
 * How much a context says on standard error. Each level includes those before it.
 *
 * A call that takes no context follows the most talkative context that is open. If none is, it
 * reports errors and warnings.
 */
typedef enum VmafLogLevel {
    /**
     * Nothing.
     */
    VMAF_LOG_LEVEL_NONE,
    /**
     * The cause of each failing call.
     */
    VMAF_LOG_LEVEL_ERROR,
    /**
     * Options that are ignored, and scores that need a caveat.
     */
    VMAF_LOG_LEVEL_WARNING,
    /**
     * The GPU that `VMAF_BACKEND=cuda` chose.
     */
    VMAF_LOG_LEVEL_INFO,
    /**
     * No more than `VMAF_LOG_LEVEL_INFO`.
     */
    VMAF_LOG_LEVEL_DEBUG,
} VmafLogLevel;

/**
 * How chroma is sampled. Every format is planar.
 */
typedef enum VmafPixelFormat {
    /**
     * The format of a zeroed picture. No call accepts it.
     */
    VMAF_PIX_FMT_UNKNOWN,
    /**
     * Chroma at half the width and half the height.
     */
    VMAF_PIX_FMT_YUV420P,
    /**
     * Chroma at half the width.
     */
    VMAF_PIX_FMT_YUV422P,
    /**
     * Chroma at full size.
     */
    VMAF_PIX_FMT_YUV444P,
    /**
     * Luma alone.
     */
    VMAF_PIX_FMT_YUV400P,
} VmafPixelFormat;

/**
 * The span of sample values between black and white.
 */
typedef enum VmafColorRange {
    /**
     * Not stated.
     */
    VMAF_COLOR_RANGE_UNKNOWN,
    /**
     * 16 to 235 at 8 bits.
     */
    VMAF_COLOR_RANGE_LIMITED,
    /**
     * 0 to 255 at 8 bits.
     */
    VMAF_COLOR_RANGE_FULL,
} VmafColorRange;

/**
 * The gamut.
 */
typedef enum VmafColorPrimaries {
    /**
     * Not stated.
     */
    VMAF_COLOR_PRIMARIES_UNKNOWN,
    /**
     * That of HDTV.
     */
    VMAF_COLOR_PRIMARIES_BT709,
    /**
     * That of HDR10 and HLG.
     */
    VMAF_COLOR_PRIMARIES_BT2020,
    /**
     * P3 with D65 white.
     */
    VMAF_COLOR_PRIMARIES_SMPTE432,
} VmafColorPrimaries;

/**
 * The curve between samples and light.
 */
typedef enum VmafColorTransferCharacteristic {
    /**
     * Not stated.
     */
    VMAF_COLOR_TRC_UNKNOWN,
    /**
     * SDR: a gamma of 2.4, with white at 100 cd/m2.
     */
    VMAF_COLOR_TRC_BT709,
    /**
     * PQ.
     */
    VMAF_COLOR_TRC_SMPTE2084,
    /**
     * HLG on a display of 1,000 cd/m2. libvmaf lacks it, so it has its number in ITU-T H.273.
     */
    VMAF_COLOR_TRC_HLG = 18,
} VmafColorTransferCharacteristic;

/**
 * How the planes derive from red, green and blue.
 */
typedef enum VmafColorMatrixCoefficients {
    /**
     * Not stated.
     */
    VMAF_COLOR_MATRIX_UNKNOWN,
    /**
     * That of HDTV.
     */
    VMAF_COLOR_MATRIX_BT709,
    /**
     * That of HDR10 and HLG.
     */
    VMAF_COLOR_MATRIX_BT2020_NCL,
    /**
     * BT.2100's ICtCp.
     */
    VMAF_COLOR_MATRIX_ICTCP,
} VmafColorMatrixCoefficients;

/**
 * How luma is resized. Chroma is always bilinear.
 */
typedef enum VmafResampleFilter {
    /**
     * The same as `VMAF_RESAMPLE_BICUBIC`.
     */
    VMAF_RESAMPLE_DEFAULT,
    /**
     * A triangle.
     */
    VMAF_RESAMPLE_BILINEAR,
    /**
     * Catmull-Rom, with which a model enlarges.
     */
    VMAF_RESAMPLE_BICUBIC,
    /**
     * Lanczos-3, with which a model shrinks.
     */
    VMAF_RESAMPLE_LANCZOS,
} VmafResampleFilter;

/**
 * What a `VmafModelCollectionScore` holds.
 */
typedef enum VmafModelCollectionScoreType {
    /**
     * Nothing.
     */
    VMAF_MODEL_COLLECTION_SCORE_UNKNOWN,
    /**
     * The field `bootstrap`.
     */
    VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
} VmafModelCollectionScoreType;

/**
 * How the scores of many frames become one.
 */
typedef enum VmafPoolingMethod {
    /**
     * No method. No call accepts it.
     */
    VMAF_POOL_METHOD_UNKNOWN,
    /**
     * The lowest score.
     */
    VMAF_POOL_METHOD_MIN,
    /**
     * The highest score.
     */
    VMAF_POOL_METHOD_MAX,
    /**
     * The arithmetic mean.
     */
    VMAF_POOL_METHOD_MEAN,
    /**
     * The harmonic mean of each score plus one, less one. It weighs bad frames more.
     */
    VMAF_POOL_METHOD_HARMONIC_MEAN,
    /**
     * The number of values before this one.
     */
    VMAF_POOL_METHOD_NB,
} VmafPoolingMethod;

/**
 * The layout of a log.
 */
typedef enum VmafOutputFormat {
    /**
     * No layout. `vmaf_write_output` refuses it.
     */
    VMAF_OUTPUT_FORMAT_NONE,
    /**
     * Per-frame, pooled and aggregate scores, as XML.
     */
    VMAF_OUTPUT_FORMAT_XML,
    /**
     * Per-frame, pooled and aggregate scores, as JSON.
     */
    VMAF_OUTPUT_FORMAT_JSON,
    /**
     * Per-frame scores, a row for each frame.
     */
    VMAF_OUTPUT_FORMAT_CSV,
    /**
     * Per-frame scores as MicroDVD subtitles.
     */
    VMAF_OUTPUT_FORMAT_SUB,
} VmafOutputFormat;

/**
 * The bits of `VmafModelConfig.flags`.
 */
typedef enum VmafModelFlags {
    /**
     * The model as its file describes it.
     */
    VMAF_MODEL_FLAGS_DEFAULT = 0,
    /**
     * Lets scores leave the model's range, which is usually 0 to 100.
     */
    VMAF_MODEL_FLAG_DISABLE_CLIP = 1,
    /**
     * Applies the model's optional transform. In `vmaf_v0.6.1` it is the one for phone screens.
     */
    VMAF_MODEL_FLAG_ENABLE_TRANSFORM = 2,
    /**
     * Has no effect, as in libvmaf: a transform that the file enables is part of the model.
     */
    VMAF_MODEL_FLAG_DISABLE_TRANSFORM = 4,
} VmafModelFlags;

/**
 * The job of scoring one distorted video against its reference.
 *
 * Any thread may use a context. Calls from several take turns, except for `vmaf_close`, which must
 * be the last.
 */
typedef struct VmafContext VmafContext;

/**
 * The options of an extractor, as keys and values. NULL is the empty dictionary.
 */
typedef struct VmafFeatureDictionary VmafFeatureDictionary;

/**
 * A trained model. A context keeps what it needs of one, so either may be destroyed first.
 */
typedef struct VmafModel VmafModel;

/**
 * A bootstrap collection: models trained on resampled data, which give a confidence interval.
 */
typedef struct VmafModelCollection VmafModelCollection;

/**
 * A conversion from pictures of one format and colour. Threads may share it.
 */
typedef struct VmafPictureConvertContext VmafPictureConvertContext;

/**
 * The owner of a picture's memory.
 */
typedef struct VmafRef VmafRef;

/**
 * The settings of a context. All zeros is valid.
 */
typedef struct VmafConfiguration {
    /**
     * How much the context says on standard error.
     */
    enum VmafLogLevel log_level;
    /**
     * The number of worker threads, at most 1024. At 0, the caller's thread does the work.
     */
    unsigned int n_threads;
    /**
     * Only frames whose index is a multiple of this are scored. 0 is the same as 1.
     */
    unsigned int n_subsample;
    /**
     * Instruction sets that this context must not use: 1 is SSE2 and NEON, 8 is AVX2, 16 is
     * AVX-512, 32 is Ice Lake's AVX-512 and all VNNI, and 64 is vectors of 512 bits. All give the
     * same scores.
     */
    uint64_t cpumask;
    /**
     * If not 0, the CPU does the work even after `vmaf_cuda_import_state`.
     */
    uint64_t gpumask;
} VmafConfiguration;

/**
 * What a picture's samples mean.
 */
typedef struct VmafColor {
    /**
     * The span between black and white.
     */
    enum VmafColorRange range;
    /**
     * The gamut.
     */
    enum VmafColorPrimaries primaries;
    /**
     * The curve between samples and light.
     */
    enum VmafColorTransferCharacteristic trc;
    /**
     * How the planes derive from red, green and blue.
     */
    enum VmafColorMatrixCoefficients matrix;
} VmafColor;

/**
 * One picture. The caller provides the struct, and the library its planes.
 *
 * Planes 0, 1 and 2 are Y, Cb and Cr. Before submitting a picture in host memory, the caller may
 * crop it, or point it at other memory, by changing the fields from `pix_fmt` to `data`. What they
 * then describe is scored, and other memory is not read after the call.
 *
 * Programs from before `color` have a struct that ends at `priv`, and both kinds run on this library.
 * So calls that hand out a picture leave `color` as it is, and only work that converts reads it.
 */
typedef struct VmafPicture {
    /**
     * How chroma is sampled.
     */
    enum VmafPixelFormat pix_fmt;
    /**
     * Bits in a sample. A sample is a `uint8_t` at 8 bits, and otherwise a `uint16_t`.
     */
    unsigned int bpc;
    /**
     * Each plane's width in samples. Chroma is rounded down, and is 0 in 4:0:0.
     */
    unsigned int w[3];
    /**
     * Each plane's height in rows. Chroma is rounded down, and is 0 in 4:0:0.
     */
    unsigned int h[3];
    /**
     * The distance between each plane's rows, in bytes.
     */
    ptrdiff_t stride[3];
    /**
     * Each plane's first row, or NULL if there is no such plane. In a device picture, a
     * `CUdeviceptr`.
     */
    void *data[3];
    /**
     * The library's own. It is NULL when the struct holds no picture.
     */
    struct VmafRef *ref;
    /**
     * The library's own.
     */
    void *priv;
    /**
     * Set it before a call that converts the picture. Nothing else reads or initialises it.
     */
    struct VmafColor color;
} VmafPicture;

/**
 * The size, depth and layout of preallocated pictures.
 */
typedef struct VmafPictureParameters {
    /**
     * The width of luma, from 1 to 32768.
     */
    unsigned int w;
    /**
     * The height of luma, from 1 to 32768. The area is at most 16384x16384.
     */
    unsigned int h;
    /**
     * Bits in a sample, from 8 to 16.
     */
    unsigned int bpc;
    /**
     * How chroma is sampled.
     */
    enum VmafPixelFormat pix_fmt;
} VmafPictureParameters;

/**
 * The settings of a context's pool of pictures.
 */
typedef struct VmafPictureConfiguration {
    /**
     * The format of the pictures.
     */
    struct VmafPictureParameters pic_params;
    /**
     * How many to allocate at once, at least 1. The pool grows if more are needed.
     */
    unsigned int pic_cnt;
} VmafPictureConfiguration;

/**
 * How a model is loaded. A NULL pointer to one stands for all zeros.
 */
typedef struct VmafModelConfig {
    /**
     * The name of the model's scores, which is copied. NULL stands for "vmaf". If two different
     * models have one name, each still returns its own scores, and logs call the second `NAME_2`.
     */
    const char *name;
    /**
     * `VmafModelFlags`, joined by `|`.
     */
    uint64_t flags;
} VmafModelConfig;

/**
 * Planes in host memory that the caller keeps, and the way to tell it when they are free.
 */
typedef struct VmafPictureWrapped {
    /**
     * How chroma is sampled.
     */
    enum VmafPixelFormat pix_fmt;
    /**
     * Bits in a sample, from 8 to 16.
     */
    unsigned int bpc;
    /**
     * The width of luma.
     */
    unsigned int w;
    /**
     * The height of luma.
     */
    unsigned int h;
    /**
     * Each plane's first row, aligned to its samples.
     */
    void *data[3];
    /**
     * The distance between each plane's rows, in bytes. It is not negative.
     */
    ptrdiff_t stride[3];
    /**
     * Passed to `release_picture`.
     */
    void *cookie;
    /**
     * Called once, on any thread, when the planes are no longer read. It must not call the context
     * that scores them. Its result is ignored, and it may be NULL.
     */
    int (*release_picture)(struct VmafPicture *pic, void *cookie);
} VmafPictureWrapped;

/**
 * What pictures are converted to.
 */
typedef struct VmafPictureConvertTarget {
    /**
     * How chroma is sampled.
     */
    enum VmafPixelFormat pix_fmt;
    /**
     * Bits in a sample, from 8 to 16.
     */
    unsigned int bpc;
    /**
     * The width of luma, or 0 for that of the source.
     */
    unsigned int w;
    /**
     * The height of luma, or 0 for that of the source.
     */
    unsigned int h;
    /**
     * All of it must be stated.
     */
    struct VmafColor color;
    /**
     * How luma is resized.
     */
    enum VmafResampleFilter resample_filter;
} VmafPictureConvertTarget;

/**
 * A range of scores.
 */
typedef struct VmafScoreInterval {
    /**
     * The lower end.
     */
    double lo;
    /**
     * The upper end.
     */
    double hi;
} VmafScoreInterval;

/**
 * The confidence intervals of a collection.
 */
typedef struct VmafConfidenceIntervals {
    /**
     * The range that holds 95% of the members' scores.
     */
    struct VmafScoreInterval p95;
} VmafConfidenceIntervals;

/**
 * The statistics of a bootstrap collection's members.
 */
typedef struct VmafBootstrapScore {
    /**
     * The mean of their scores.
     */
    double bagging_score;
    /**
     * The standard deviation of their scores.
     */
    double stddev;
    /**
     * The confidence intervals.
     */
    struct VmafConfidenceIntervals ci;
} VmafBootstrapScore;

/**
 * The score of a collection.
 */
typedef struct VmafModelCollectionScore {
    /**
     * Always `VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP` after a successful call.
     */
    enum VmafModelCollectionScoreType type;
    /**
     * The statistics of the members.
     */
    struct VmafBootstrapScore bootstrap;
} VmafModelCollectionScore;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Opens a context into `*vmaf`. The caller frees it with `vmaf_close`.
 *
 * The context works on the CPU unless it is given a CUDA state, or `VMAF_BACKEND=cuda` is in the
 * environment. That overrides `gpumask`, and so does `VMAF_BACKEND=cpu`.
 *
 * Returns 0, `-EINVAL` for a bad setting, or `-ENODEV` if `VMAF_BACKEND` asks for a GPU and there
 * is none. After a failure, `*vmaf` is NULL.
 */
int vmaf_init(struct VmafContext **vmaf, struct VmafConfiguration cfg);

/**
 * Waits for the work in flight, and frees the context with its threads and its GPU memory.
 *
 * Models, and pictures that the caller still holds, stay valid.
 *
 * Returns 0, or `-EINVAL` if `vmaf` is NULL. That does no harm, and is not logged.
 */
int vmaf_close(struct VmafContext *vmaf);

/**
 * Computes what `model` needs, from the next frame on. Models share their common features.
 *
 * Returns 0, or `-EINVAL` if no extractor computes one of the model's inputs.
 */
int vmaf_use_features_from_model(struct VmafContext *vmaf, struct VmafModel *model);

/**
 * As `vmaf_use_features_from_model`, for a collection and its main model.
 */
int vmaf_use_features_from_model_collection(struct VmafContext *vmaf,
                                            struct VmafModelCollection *model_collection);

/**
 * Runs the extractor `feature_name`, such as "psnr", from the next frame on. It may be asked for
 * again with other options.
 *
 * `opts_dict` may be NULL, and an unknown key in it gets a warning. Success frees it; after a
 * failure the caller still owns it.
 *
 * Returns 0, or `-EINVAL` if there is no such extractor or a value is invalid.
 */
int vmaf_use_feature(struct VmafContext *vmaf,
                     const char *feature_name,
                     struct VmafFeatureDictionary *opts_dict);

/**
 * Stores `value` as the score of the metric `feature_name` at frame `index`. It appears in logs,
 * and models can read it. The name is copied.
 *
 * Returns 0, or `-EINVAL` if the metric already has a score there.
 */
int vmaf_import_feature_score(struct VmafContext *vmaf,
                              const char *feature_name,
                              double value,
                              unsigned int index);

/**
 * Submits frame `index` of the reference and the distorted video. With both pictures NULL, it ends
 * the video and waits for all its scores.
 *
 * Success takes both pictures and zeroes their structs. After a failure the caller still owns them.
 *
 * A model that converts its pictures, as the HDR models do, needs their `color`. `VMAF_COLOR` in the
 * environment takes its place, and must if the program's struct has no such field. It is `hdr10`,
 * `hlg` or `RANGE:PRIMARIES:TRC:MATRIX`; `VMAF_COLOR_REF` and `VMAF_COLOR_DIST` state one side. If only
 * such models are in use, the pictures need only have one shape.
 *
 * Otherwise all pictures must have the size, depth and layout of the first. The first index may be any. If
 * a metric compares frames, as motion does, each later index must follow the one before. With
 * threads or a GPU the call may return before its frame is scored; a failure in that work comes
 * from a later call, and from every call after it. One such failure is a picture with more than a
 * few samples above its depth's peak, which gives `-EINVAL`.
 *
 * Returns 0; `-EINVAL` for a picture or an index that breaks these rules or that an extractor
 * cannot score, or after the end of the video; `-ENOMEM`; or `-EIO` if CUDA fails.
 */
int vmaf_read_pictures(struct VmafContext *vmaf,
                       struct VmafPicture *ref,
                       struct VmafPicture *dist,
                       unsigned int index);

/**
 * Makes the pool that `vmaf_fetch_preallocated_picture` draws from, in place of any earlier one.
 * If the context has a GPU, the pictures are in page-locked memory.
 *
 * Returns 0, `-EINVAL` for a bad setting, or `-ENOMEM`.
 */
int vmaf_preallocate_pictures(struct VmafContext *vmaf, struct VmafPictureConfiguration cfg);

/**
 * Fills `*pic` with a picture from the pool, without waiting. It holds zeros or earlier samples.
 *
 * The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called.
 *
 * Returns 0, `-EINVAL` before `vmaf_preallocate_pictures`, or `-ENOMEM`.
 */
int vmaf_fetch_preallocated_picture(struct VmafContext *vmaf, struct VmafPicture *pic);

/**
 * Loads the built-in model that `version` names, such as "vmaf_v0.6.1", into `*model`.
 *
 * The caller frees it with `vmaf_model_destroy`. After a failure, `*model` is NULL.
 *
 * Returns 0, or `-EINVAL` if there is no such model or it is a collection.
 */
int vmaf_model_load(struct VmafModel **model, struct VmafModelConfig *cfg, const char *version);

/**
 * As `vmaf_model_load`, from a JSON file.
 *
 * Returns 0, or `-EINVAL` if the file cannot be read, is no model, or holds a collection.
 */
int vmaf_model_load_from_path(struct VmafModel **model,
                              struct VmafModelConfig *cfg,
                              const char *path);

/**
 * Loads the built-in collection that `version` names, such as "vmaf_b_v0.6.3": its main model into
 * `*model`, and the rest into `*model_collection`.
 *
 * The caller frees them with `vmaf_model_destroy` and `vmaf_model_collection_destroy`. After a
 * failure, both are NULL.
 *
 * Returns 0, or `-EINVAL` if there is no such collection.
 */
int vmaf_model_collection_load(struct VmafModel **model,
                               struct VmafModelCollection **model_collection,
                               struct VmafModelConfig *cfg,
                               const char *version);

/**
 * As `vmaf_model_collection_load`, from a JSON file.
 *
 * Returns 0, or `-EINVAL` if the file cannot be read or holds no collection.
 */
int vmaf_model_collection_load_from_path(struct VmafModel **model,
                                         struct VmafModelCollection **model_collection,
                                         struct VmafModelConfig *cfg,
                                         const char *path);

/**
 * Sets options of the extractor `feature_name`, such as "vif", wherever the model uses it. Call
 * it before `vmaf_use_features_from_model`.
 *
 * The options of an extractor that the model lacks are not read, and an unknown key gets a
 * warning. Success frees `opts_dict`; after a failure the caller still owns it, and the model is
 * unchanged.
 *
 * Returns 0, or `-EINVAL` if an argument is NULL or a value is invalid.
 */
int vmaf_model_feature_overload(struct VmafModel *model,
                                const char *feature_name,
                                struct VmafFeatureDictionary *opts_dict);

/**
 * As `vmaf_model_feature_overload`, for a collection and its main model.
 */
int vmaf_model_collection_feature_overload(struct VmafModel *model,
                                           struct VmafModelCollection **model_collection,
                                           const char *feature_name,
                                           struct VmafFeatureDictionary *opts_dict);

/**
 * Frees a model. NULL is allowed.
 */
void vmaf_model_destroy(struct VmafModel *model);

/**
 * Frees a collection, but not its main model. NULL is allowed.
 */
void vmaf_model_collection_destroy(struct VmafModelCollection *model_collection);

/**
 * Sets `key` to `val`, in place of any earlier value. Both strings are copied.
 *
 * If `*dict` is NULL, a dictionary is made. The caller owns it until a call that takes it succeeds.
 *
 * Returns 0, or `-EINVAL` if an argument is NULL.
 */
int vmaf_feature_dictionary_set(struct VmafFeatureDictionary **dict,
                                const char *key,
                                const char *val);

/**
 * Frees `*dict`, which may be NULL, and sets it to NULL.
 *
 * Returns 0, or `-EINVAL` if `dict` is NULL.
 */
int vmaf_feature_dictionary_free(struct VmafFeatureDictionary **dict);

/**
 * Fills `*pic` with a new picture of `w` by `h` samples, all zero. Rows are aligned to 64 bytes.
 *
 * The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called. The
 * memory of earlier pictures is reused, so a call for each frame is cheap.
 *
 * Returns 0, `-EINVAL` outside the limits of `VmafPictureParameters`, or `-ENOMEM`.
 */
int vmaf_picture_alloc(struct VmafPicture *pic,
                       enum VmafPixelFormat pix_fmt,
                       unsigned int bpc,
                       unsigned int w,
                       unsigned int h);

/**
 * Releases a picture from any source, and zeroes `*pic`. Its context may have been closed.
 *
 * Returns 0, or `-EINVAL` if `pic` is NULL or zeroed. That does no harm, and is not logged.
 */
int vmaf_picture_unref(struct VmafPicture *pic);

/**
 * Fills `*pic` with a picture on the caller's planes, which are scored with no copy on the host.
 *
 * They must stay valid and unchanged until `release_picture` is called. That may be some frames
 * after `vmaf_read_pictures`, and is in `vmaf_close` at the latest. The caller owns the picture
 * until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called.
 *
 * Returns 0, or `-EINVAL` for a bad format or plane. Then `release_picture` is not called.
 */
int vmaf_picture_wrap(struct VmafPicture *pic, struct VmafPictureWrapped pic_wrapped);

/**
 * Prepares, in `*ctx`, the conversion of pictures like `src` to `target`. The caller frees it with
 * `vmaf_picture_convert_context_close`.
 *
 * A context that scores converts by itself where its model asks, so it needs none of this.
 *
 * Returns 0, or `-EINVAL` for a bad format or a colour that is not wholly stated. After a failure,
 * `*ctx` is NULL.
 */
int vmaf_picture_convert_context_init(struct VmafPictureConvertContext **ctx,
                                      const struct VmafPicture *src,
                                      const struct VmafPictureConvertTarget *target);

/**
 * Fills `*dst` with a new picture, which is `src` converted, and sets its `color`. The caller owns
 * both.
 *
 * Returns 0; `-EINVAL` if `src` has another format or colour than the context was made for, or is
 * `dst`; or `-ENOMEM`. After a failure, `*dst` is unchanged.
 */
int vmaf_picture_convert(struct VmafPictureConvertContext *ctx,
                         struct VmafPicture *dst,
                         const struct VmafPicture *src);

/**
 * Frees a conversion. The pictures that it made stay valid.
 *
 * Returns 0, or `-EINVAL` if `ctx` is NULL. That does no harm, and is not logged.
 */
int vmaf_picture_convert_context_close(struct VmafPictureConvertContext *ctx);

/**
 * Sets `*score` to the model's score at frame `index`, or to NaN after a failure.
 *
 * A score exists once the frames that it needs have been submitted: for motion, that is the next
 * frame (the next two in some models) or the end of the video. The call waits for work in flight.
 *
 * Returns 0, `-EINVAL` if there is no such score yet, or the failure of earlier work.
 */
int vmaf_score_at_index(struct VmafContext *vmaf,
                        struct VmafModel *model,
                        double *score,
                        unsigned int index);

/**
 * As `vmaf_score_at_index`, for a collection. A failure leaves `*score` as it was.
 */
int vmaf_score_at_index_model_collection(struct VmafContext *vmaf,
                                         struct VmafModelCollection *model_collection,
                                         struct VmafModelCollectionScore *score,
                                         unsigned int index);

/**
 * As `vmaf_score_at_index`, for the metric `feature_name`. That is its name in models, such as
 * "VMAF_integer_feature_adm2_score", or its label in logs, such as "integer_adm2".
 */
int vmaf_feature_score_at_index(struct VmafContext *vmaf,
                                const char *feature_name,
                                double *score,
                                unsigned int index);

/**
 * Sets `*score` to the model's pooled score over the frames from `index_low` to `index_high`, both
 * included, less those that subsampling skips, or to NaN after a failure. It may be called again.
 *
 * Returns 0, `-EINVAL` if one of the frames has no score or none is left, or the failure of earlier
 * work.
 */
int vmaf_score_pooled(struct VmafContext *vmaf,
                      struct VmafModel *model,
                      enum VmafPoolingMethod pool_method,
                      double *score,
                      unsigned int index_low,
                      unsigned int index_high);

/**
 * As `vmaf_score_pooled`, for a collection. Each statistic is pooled on its own. A failure leaves
 * `*score` as it was.
 */
int vmaf_score_pooled_model_collection(struct VmafContext *vmaf,
                                       struct VmafModelCollection *model_collection,
                                       enum VmafPoolingMethod pool_method,
                                       struct VmafModelCollectionScore *score,
                                       unsigned int index_low,
                                       unsigned int index_high);

/**
 * As `vmaf_score_pooled`, for a metric named as in `vmaf_feature_score_at_index`.
 */
int vmaf_feature_score_pooled(struct VmafContext *vmaf,
                              const char *feature_name,
                              enum VmafPoolingMethod pool_method,
                              double *score,
                              unsigned int index_low,
                              unsigned int index_high);

/**
 * Waits for the work in flight, and writes every score so far to the file `output_path`. The text
 * does not depend on the locale, and a failure leaves an earlier file as it was.
 *
 * Returns 0, `-EINVAL` if the file cannot be written or `fmt` is no layout, or the failure of
 * earlier work.
 */
int vmaf_write_output(struct VmafContext *vmaf,
                      const char *output_path,
                      enum VmafOutputFormat fmt);

/**
 * The version of libvmaf's interface, such as "3.2.0". The string is static.
 */
const char *vmaf_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LIBVMAF_VMAF_H */
