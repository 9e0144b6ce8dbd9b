/* Models, options and pooling, with the cases that libvmaf gets wrong. */
#include "harness.h"

#include <unistd.h>

enum { FRAMES = 4 };

/* One metric at frame 1, from a context with one extractor. */
static double metric_from(const char *extractor, const char *settings, Format format,
                          const char *name) {
    VmafContext *vmaf = open_context(0);
    OK(vmaf_use_feature(vmaf, extractor, settings ? options(settings) : NULL));
    submit_all(vmaf, format, 2);
    double score = metric_at(vmaf, name, 1);
    OK(vmaf_close(vmaf));
    return score;
}

TEST(each_method_pools_the_frames_that_subsampling_keeps) {
    VmafContext *vmaf;
    const double values[] = {0, 99, 7, 99, 1, 99, 3}, pooled[] = {NAN, 1, 7, 11. / 3, 3 / .875 - 1};
    double score;
    OK(vmaf_init(&vmaf, (VmafConfiguration){.log_level = VMAF_LOG_LEVEL_ERROR, .n_subsample = 2}));
    for (unsigned i = 0; i < COUNT(values); i++)
        OK(vmaf_import_feature_score(vmaf, "x", values[i], i));
    for (int method = VMAF_POOL_METHOD_MIN; method < VMAF_POOL_METHOD_NB; method++) {
        OK(vmaf_feature_score_pooled(vmaf, "x", method, &score, 1, 6));
        CHECK(score == pooled[method]);
    }
    REFUSED(vmaf_import_feature_score(vmaf, "x", 1, 0), "already");
    REFUSED(vmaf_feature_score_pooled(vmaf, "x", VMAF_POOL_METHOD_MIN, &score, 0, -1), "frame 8");
    REFUSED(vmaf_feature_score_pooled(vmaf, "x", VMAF_POOL_METHOD_MIN, &score, 2, 0), "index_low");
    REFUSED(vmaf_feature_score_pooled(vmaf, "x", VMAF_POOL_METHOD_MIN, &score, 1, 1), "no scores");
    OK(vmaf_close(vmaf));
}

TEST(a_model_scores_imported_features) {
    const char *inputs[] = {"adm2",       "motion2",    "vif_scale0",
                            "vif_scale1", "vif_scale2", "vif_scale3"};
    VmafContext *computing = open_context(0), *importing = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_use_features_from_model(computing, model));
    submit_all(computing, SMALL, 1);
    for (unsigned i = 0; i < COUNT(inputs); i++) {
        char name[64];
        snprintf(name, sizeof name, "VMAF_integer_feature_%s_score", inputs[i]);
        OK(vmaf_import_feature_score(importing, name, metric_at(computing, name, 0), 0));
    }
    CHECK(mean_of(importing, model, 1) == mean_of(computing, model, 1));
    vmaf_model_destroy(model);
    OK(vmaf_close(computing) || vmaf_close(importing));
}

TEST(two_models_of_one_name_each_give_their_own_score) {
    const char *versions[] = {"vmaf_v0.6.1", "vmaf_4k_v0.6.1"};
    VmafContext *vmaf = open_context(0);
    VmafModel *models[2];
    for (int i = 0; i < 2; i++) {
        OK(vmaf_use_features_from_model(vmaf, models[i] = load_model(versions[i], NULL)));
    }
    submit_all(vmaf, SMALL, FRAMES);
    for (int i = 0; i < 2; i++) {
        CHECK(mean_of(vmaf, models[i], FRAMES) == plain_mean(versions[i], SMALL, FRAMES));
        vmaf_model_destroy(models[i]);
    }
    CHECK(metric_at(vmaf, "vmaf", 0) != metric_at(vmaf, "vmaf_2", 0));
    OK(vmaf_close(vmaf));
}

TEST(overloading_the_gain_limits_gives_the_neg_model) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_model_feature_overload(model, "vif", options("vif_enhn_gain_limit=1.0")));
    OK(vmaf_model_feature_overload(model, "adm", options("adm_enhn_gain_limit=1.0")));
    OK(vmaf_use_features_from_model(vmaf, model));
    submit_all(vmaf, SMALL, FRAMES);
    CHECK(mean_of(vmaf, model, FRAMES) == plain_mean("vmaf_v0.6.1neg", SMALL, FRAMES));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(a_collection_can_be_pooled_again) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model;
    VmafModelCollection *collection;
    VmafModelCollectionScore pooled[2], frame;
    OK(vmaf_model_collection_load_from_path(&model, &collection, NULL,
                                            model_path("vmaf_b_v0.6.3")));
    OK(vmaf_model_collection_feature_overload(model, &collection, "motion",
                                              options("motion_force_zero=true")));
    OK(vmaf_use_features_from_model_collection(vmaf, collection));
    submit_all(vmaf, SMALL, FRAMES);
    for (int i = 0; i < 2; i++) {
        OK(vmaf_score_pooled_model_collection(vmaf, collection, VMAF_POOL_METHOD_MEAN, &pooled[i],
                                              0, FRAMES - 1));
    }
    CHECK(!memcmp(&pooled[0].bootstrap, &pooled[1].bootstrap, sizeof frame.bootstrap));

    OK(vmaf_score_at_index_model_collection(vmaf, collection, &frame, 1));
    CHECK(frame.type == VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP);
    CHECK(frame.bootstrap.bagging_score == metric_at(vmaf, "vmaf_bagging", 1));
    CHECK(frame.bootstrap.stddev == metric_at(vmaf, "vmaf_stddev", 1));
    CHECK(frame.bootstrap.ci.p95.lo == metric_at(vmaf, "vmaf_ci_p95_lo", 1));
    CHECK(frame.bootstrap.ci.p95.hi == metric_at(vmaf, "vmaf_ci_p95_hi", 1));
    CHECK(mean_of(vmaf, model, 1) == metric_at(vmaf, "vmaf", 0));
    CHECK(metric_at(vmaf, "integer_motion2_force_0", 1) == 0);
    vmaf_model_destroy(model);
    vmaf_model_collection_destroy(collection);
    OK(vmaf_close(vmaf));
}

TEST(one_extractor_serves_two_sets_of_options) {
    VmafContext *vmaf = open_context(0);
    OK(vmaf_use_feature(vmaf, "motion", NULL));
    OK(vmaf_use_feature(vmaf, "motion", options("motion_max_val=0.5")));
    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    OK(vmaf_use_feature(vmaf, "psnr", options("enable_mse=true")));
    submit_all(vmaf, SMALL, FRAMES);
    CHECK(metric_at(vmaf, "integer_motion2", 1) > 0.5);
    CHECK(metric_at(vmaf, "integer_motion2_mmxv_0.5", 1) == 0.5);
    CHECK(metric_at(vmaf, "mse_y", 1) > 0);
    OK(vmaf_close(vmaf));
}

TEST(an_unknown_key_is_a_warning) {
    CHECK(metric_from("psnr", "colour=blue", SMALL, "psnr_y") ==
          metric_from("psnr", NULL, SMALL, "psnr_y"));
    CHECK(logged("libvmaf WARNING psnr has no option \"colour\"") && take_log() == 1);

    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_model_feature_overload(model, "vif", options("colour=blue")));
    OK(vmaf_model_feature_overload(model, "sharpness", options("colour=blue")));
    CHECK(logged("\"colour\"") && logged("\"sharpness\"") && take_log() == 2);
    vmaf_model_destroy(model);
}

TEST(pictures_below_an_extractors_minimum_are_refused_at_once) {
    VmafContext *vmaf = open_context(2);
    OK(vmaf_use_feature(vmaf, "adm", NULL));
    REFUSED(submit(vmaf, (Format){SMALL.pix_fmt, 8, 16, 16}, 0),
            "could not initialize feature extractor");
    CHECK(logged("17x17"));
    OK(vmaf_close(vmaf));
}

TEST(adm_weights_that_overflow_are_refused) {
    VmafContext *vmaf = open_context(0);
    OK(vmaf_use_feature(vmaf, "adm", options("adm_csf_mode=1")));
    REFUSED(submit(vmaf, SMALL, 0), "could not initialize feature extractor \"adm\"");
    OK(vmaf_close(vmaf));
}

TEST(a_failure_on_a_worker_reaches_the_caller) {
    const Format format = {SMALL.pix_fmt, 8, 320, 240};
    VmafContext *vmaf = open_context(2);
    double score;
    /* The heat map opens, and then its disk is full. */
    OK(symlink("/dev/full", "cambi_heatmap_scale_0_320x240_16b.gray"));
    OK(vmaf_use_feature(vmaf, "cambi", options("heatmaps_path=.")));
    OK(submit(vmaf, format, 0));
    REFUSED(flush(vmaf), "No space left");
    REFUSED(vmaf_feature_score_at_index(vmaf, "cambi", &score, 0), "No space left");
    REFUSED(vmaf_write_output(vmaf, "log", VMAF_OUTPUT_FORMAT_XML), "No space left");
    OK(vmaf_close(vmaf));
}

static double cambi_of_a_ramp(const char *settings) {
    VmafContext *vmaf = open_context(0);
    VmafPicture pic;
    OK(vmaf_use_feature(vmaf, "cambi", options(settings)));
    OK(vmaf_picture_alloc(&pic, VMAF_PIX_FMT_YUV400P, 10, 320, 240));
    for (unsigned y = 0; y < pic.h[0]; y++) {
        uint16_t *row = (uint16_t *)((char *)pic.data[0] + y * pic.stride[0]);
        for (unsigned x = 0; x < pic.w[0]; x++) row[x] = 100 + (x + y) / 24 * 2;
    }
    OK(vmaf_read_pictures(vmaf, &pic, &pic, 0) || flush(vmaf));
    double score = strtod(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_CSV), "\n0,") + 3, NULL);
    OK(vmaf_close(vmaf));
    return score;
}

TEST(cambi_of_the_distorted_picture_does_not_depend_on_a_larger_source) {
    double alone = cambi_of_a_ramp("full_ref=false");
    CHECK(alone > 0 && alone == cambi_of_a_ramp("full_ref=true:src_width=480:src_height=360"));
}

TEST(speed_temporal_can_enlarge_its_pictures) {
    const Format format = {SMALL.pix_fmt, 8, 96, 80};
    CHECK(
        isfinite(metric_from("speed_temporal", "speed_prescale=2", format, "speed_temporal_ps_2")));
}

static double score_with_highlights(uint16_t highlight, uint64_t cpumask) {
    VmafContext *vmaf;
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    VmafPicture pics[2];
    OK(vmaf_init(&vmaf, (VmafConfiguration){.cpumask = cpumask}));
    OK(vmaf_use_features_from_model(vmaf, model));
    for (int side = 0; side < 2; side++) {
        pics[side] = drawn((Format){SMALL.pix_fmt, 10, 64, 64}, side, 0);
        for (unsigned i = 0; i < 64 * 64; i += 257) ((uint16_t *)pics[side].data[0])[i] = highlight;
    }
    OK(vmaf_read_pictures(vmaf, &pics[0], &pics[1], 0) || flush(vmaf));
    double score = mean_of(vmaf, model, 1);
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return score;
}

TEST(a_few_samples_above_the_peak_count_as_the_peak_under_each_cpumask) {
    const uint64_t masks[] = {0, 48, -1};
    for (unsigned i = 0; i < COUNT(masks); i++) {
        CHECK(score_with_highlights(0xffff, masks[i]) == score_with_highlights(1023, 0));
    }
}

TEST(a_picture_with_many_samples_above_the_peak_is_refused) {
    for (unsigned threads = 0; threads < 3; threads += 2) {
        VmafContext *vmaf = open_context(threads);
        Format format = {SMALL.pix_fmt, 10, 64, 64};
        VmafPicture pics[2] = {drawn(format, REFERENCE, 0), drawn(format, DISTORTED, 0)};
        OK(vmaf_use_feature(vmaf, "psnr", NULL));
        memset(pics[1].data[0], 128, 64 * pics[1].stride[0]);
        take_log();
        int status = vmaf_read_pictures(vmaf, &pics[0], &pics[1], 0);
        if (status == 0) status = flush(vmaf);
        else OK(vmaf_picture_unref(&pics[0]) || vmaf_picture_unref(&pics[1]));
        CHECK(status == -EINVAL && logged("above 1023"));
        OK(vmaf_close(vmaf));
    }
}
