/* What a program that was compiled against libvmaf's own headers has built in. */
#include "harness.h"

#include <libvmaf/libvmaf_cuda.h>
#include <libvmaf/version.h>

#define LAYOUT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)
#define SIZE(type, size) _Static_assert(sizeof(type) == size, #type)
#define VALUE(name, value) _Static_assert(name == value, #name)

SIZE(VmafConfiguration, 32);
LAYOUT(VmafConfiguration, n_threads, 4);
LAYOUT(VmafConfiguration, n_subsample, 8);
LAYOUT(VmafConfiguration, cpumask, 16);
LAYOUT(VmafConfiguration, gpumask, 24);
SIZE(VmafPicture, 112);
LAYOUT(VmafPicture, bpc, 4);
LAYOUT(VmafPicture, w, 8);
LAYOUT(VmafPicture, h, 20);
LAYOUT(VmafPicture, stride, 32);
LAYOUT(VmafPicture, data, 56);
LAYOUT(VmafPicture, ref, 80);
LAYOUT(VmafPicture, priv, 88);
LAYOUT(VmafPicture, color, 96);
LAYOUT(VmafColor, primaries, 4);
LAYOUT(VmafColor, trc, 8);
LAYOUT(VmafColor, matrix, 12);
SIZE(VmafPictureConvertTarget, 36);
LAYOUT(VmafPictureConvertTarget, color, 16);
SIZE(VmafPictureWrapped, 80);
LAYOUT(VmafPictureWrapped, data, 16);
LAYOUT(VmafPictureWrapped, stride, 40);
LAYOUT(VmafPictureWrapped, cookie, 64);
SIZE(VmafPictureConfiguration, 20);
LAYOUT(VmafPictureConfiguration, pic_params.h, 4);
LAYOUT(VmafPictureConfiguration, pic_params.bpc, 8);
LAYOUT(VmafPictureConfiguration, pic_params.pix_fmt, 12);
LAYOUT(VmafPictureConfiguration, pic_cnt, 16);
SIZE(VmafModelConfig, 16);
LAYOUT(VmafModelConfig, flags, 8);
SIZE(VmafModelCollectionScore, 40);
LAYOUT(VmafModelCollectionScore, bootstrap.bagging_score, 8);
LAYOUT(VmafModelCollectionScore, bootstrap.stddev, 16);
LAYOUT(VmafModelCollectionScore, bootstrap.ci.p95.lo, 24);
LAYOUT(VmafModelCollectionScore, bootstrap.ci.p95.hi, 32);
SIZE(VmafCudaConfiguration, 8);
SIZE(VmafCudaPictureConfiguration, 20);
LAYOUT(VmafCudaPictureConfiguration, pic_prealloc_method, 16);

VALUE(VMAF_LOG_LEVEL_ERROR, 1);
VALUE(VMAF_LOG_LEVEL_WARNING, 2);
VALUE(VMAF_LOG_LEVEL_DEBUG, 4);
VALUE(VMAF_OUTPUT_FORMAT_XML, 1);
VALUE(VMAF_OUTPUT_FORMAT_JSON, 2);
VALUE(VMAF_OUTPUT_FORMAT_CSV, 3);
VALUE(VMAF_OUTPUT_FORMAT_SUB, 4);
VALUE(VMAF_POOL_METHOD_MIN, 1);
VALUE(VMAF_POOL_METHOD_MAX, 2);
VALUE(VMAF_POOL_METHOD_MEAN, 3);
VALUE(VMAF_POOL_METHOD_HARMONIC_MEAN, 4);
VALUE(VMAF_POOL_METHOD_NB, 5);
VALUE(VMAF_PIX_FMT_YUV420P, 1);
VALUE(VMAF_PIX_FMT_YUV422P, 2);
VALUE(VMAF_PIX_FMT_YUV444P, 3);
VALUE(VMAF_PIX_FMT_YUV400P, 4);
VALUE(VMAF_COLOR_RANGE_FULL, 2);
VALUE(VMAF_COLOR_PRIMARIES_SMPTE432, 3);
VALUE(VMAF_COLOR_TRC_SMPTE2084, 2);
VALUE(VMAF_COLOR_MATRIX_ICTCP, 3);
VALUE(VMAF_RESAMPLE_LANCZOS, 3);
VALUE(VMAF_MODEL_FLAG_DISABLE_CLIP, 1);
VALUE(VMAF_MODEL_FLAG_ENABLE_TRANSFORM, 2);
VALUE(VMAF_MODEL_FLAG_DISABLE_TRANSFORM, 4);
VALUE(VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP, 1);
VALUE(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE, 1);
VALUE(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST, 2);
VALUE(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED, 3);

TEST(the_version_is_that_of_the_headers) {
    int major, minor, patch;
    CHECK(sscanf(vmaf_version(), "%d.%d.%d", &major, &minor, &patch) == 3 && major == 3);
    CHECK(major == VMAF_API_VERSION_MAJOR && minor == VMAF_API_VERSION_MINOR);
    CHECK(patch == VMAF_API_VERSION_PATCH);
}

TEST(null_arguments_are_refused_by_name) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL), *other;
    VmafFeatureDictionary *dictionary = NULL;
    VmafPicture pic = drawn(SMALL, REFERENCE, 0);
    VmafModelCollectionScore statistics;
    double score;

    REFUSED(vmaf_init(NULL, (VmafConfiguration){.log_level = VMAF_LOG_LEVEL_ERROR}),
            "vmaf is NULL");
    REFUSED(vmaf_use_features_from_model(NULL, model), "vmaf is NULL");
    REFUSED(vmaf_use_features_from_model(vmaf, NULL), "model is NULL");
    REFUSED(vmaf_use_features_from_model_collection(vmaf, NULL), "model_collection is NULL");
    REFUSED(vmaf_use_feature(vmaf, NULL, NULL), "feature_name is NULL");
    REFUSED(vmaf_import_feature_score(vmaf, NULL, 1, 0), "feature_name is NULL");
    REFUSED(vmaf_read_pictures(vmaf, &pic, NULL, 0), "dist is NULL");
    REFUSED(vmaf_read_pictures(vmaf, NULL, &pic, 0), "ref is NULL");
    REFUSED(vmaf_score_at_index(vmaf, NULL, &score, 0), "model is NULL");
    REFUSED(vmaf_score_at_index_model_collection(vmaf, NULL, &statistics, 0), "is NULL");
    REFUSED(vmaf_feature_score_at_index(vmaf, NULL, &score, 0), "feature_name is NULL");
    OK(vmaf_import_feature_score(vmaf, "bitrate", 1, 0));
    REFUSED(vmaf_feature_score_at_index(vmaf, "bitrate", NULL, 0), "score is NULL");
    REFUSED(vmaf_fetch_preallocated_picture(vmaf, NULL), "pic is NULL");
    REFUSED(vmaf_write_output(vmaf, NULL, VMAF_OUTPUT_FORMAT_XML), "output_path is NULL");
    REFUSED(vmaf_model_load(NULL, NULL, "vmaf_v0.6.1"), "model is NULL");
    REFUSED(vmaf_model_load(&other, NULL, NULL), "version is NULL");
    REFUSED(vmaf_model_load_from_path(&other, NULL, NULL), "path is NULL");
    REFUSED(vmaf_model_collection_load(&other, NULL, NULL, "vmaf_b_v0.6.3"), "is NULL");
    REFUSED(vmaf_model_feature_overload(model, "vif", NULL), "opts_dict is NULL");
    REFUSED(vmaf_model_collection_feature_overload(model, NULL, "vif", NULL), "is NULL");
    REFUSED(vmaf_feature_dictionary_set(&dictionary, "key", NULL), "val is NULL");
    REFUSED(vmaf_feature_dictionary_free(NULL), "dict is NULL");
    REFUSED(vmaf_picture_alloc(NULL, VMAF_PIX_FMT_YUV420P, 8, 2, 2), "pic is NULL");
    REFUSED(vmaf_cuda_state_init(NULL, (VmafCudaConfiguration){0}), "cu_state is NULL");
    REFUSED(vmaf_cuda_import_state(vmaf, NULL), "cu_state is NULL");
    REFUSED(vmaf_cuda_fetch_preallocated_picture(vmaf, NULL), "pic is NULL");

    CHECK(!dictionary && !other);
    OK(vmaf_picture_unref(&pic));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(values_outside_an_enum_or_a_limit_are_refused) {
    VmafContext *vmaf = open_context(0), *other;
    VmafPicture pic;
    double score;
    OK(vmaf_import_feature_score(vmaf, "bitrate", 1, 0));
    const int strays[] = {0, 5, -1, 1 << 30};
    for (unsigned i = 0; i < COUNT(strays); i++) {
        REFUSED(vmaf_picture_alloc(&pic, strays[i], 8, 2, 2), "pix_fmt");
        REFUSED(vmaf_feature_score_pooled(vmaf, "bitrate", strays[i], &score, 0, 0), "pool_method");
        REFUSED(vmaf_write_output(vmaf, "log", strays[i]), "fmt");
    }
    VmafCudaPictureConfiguration pictures = {{64, 64, 8, VMAF_PIX_FMT_YUV420P}, 4};
    REFUSED(vmaf_cuda_preallocate_pictures(vmaf, pictures), "pic_prealloc_method");
    REFUSED(vmaf_picture_alloc(&pic, VMAF_PIX_FMT_YUV420P, 17, 2, 2), "8 to 16 bits");
    REFUSED(vmaf_picture_alloc(&pic, VMAF_PIX_FMT_YUV420P, 8, 0, 2), "limits");
    REFUSED(vmaf_picture_alloc(&pic, VMAF_PIX_FMT_YUV420P, 8, -1, -1), "limits");
    REFUSED(vmaf_init(&other, (VmafConfiguration){.log_level = 99, .n_threads = -1}), "limit");
    CHECK(!other && !pic.ref);
    OK(vmaf_close(vmaf));
}
