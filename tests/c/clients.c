/* The calls that real clients make, in the order in which they make them. */
#include "harness.h"

#include <pthread.h>

enum { FRAMES = 6 };

/* Recorded from libvmaf. */
TEST(models_give_libvmafs_scores_by_name_and_from_the_installed_files) {
    const struct {
        const char *version;
        uint64_t flags;
        double mean;
    } cases[] = {
        {"vmaf_v0.6.1", VMAF_MODEL_FLAGS_DEFAULT, 97.882159443351},
        {"vmaf_v0.6.1", VMAF_MODEL_FLAG_ENABLE_TRANSFORM, 99.777999444006},
        {"vmaf_v0.6.1", VMAF_MODEL_FLAG_ENABLE_TRANSFORM | VMAF_MODEL_FLAG_DISABLE_CLIP,
         103.427556966310},
        {"vmaf_v0.6.1neg", VMAF_MODEL_FLAGS_DEFAULT, 97.283439318645},
    };
    for (unsigned i = 0; i < COUNT(cases); i++) {
        VmafContext *vmaf = open_context(0);
        VmafModel *models[2];
        VmafModelConfig config = {NULL, cases[i].flags};
        OK(vmaf_model_load(&models[0], &config, cases[i].version));
        OK(vmaf_model_load_from_path(&models[1], &config, model_path(cases[i].version)));
        OK(vmaf_use_features_from_model(vmaf, models[0]));
        submit_all(vmaf, SMALL, FRAMES);
        for (int m = 0; m < 2; m++) {
            CHECK(fabs(mean_of(vmaf, models[m], FRAMES) - cases[i].mean) < 1e-9);
            vmaf_model_destroy(models[m]);
        }
        OK(vmaf_close(vmaf));
    }
}

TEST(ffmpeg_frees_its_strings_and_models_before_the_context) {
    VmafContext *vmaf = open_context(2);
    char *name = strdup("mine"), *extractor = strdup("psnr");
    VmafModel *model = load_model("vmaf_v0.6.1", name);
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(vmaf_use_feature(vmaf, extractor, options("enable_mse=true")));
    free(memset(name, 'x', 4));
    free(memset(extractor, 'x', 4));
    vmaf_model_destroy(model);
    submit_all(vmaf, SMALL, FRAMES);
    CHECK(metric_at(vmaf, "mine", 0) > 0 && metric_at(vmaf, "mse_y", 0) > 0);
    REFUSED(flush(vmaf), "flushed");
    REFUSED(submit(vmaf, SMALL, FRAMES), "flushed");
    OK(vmaf_close(vmaf));
}

TEST(destroying_null_is_allowed) {
    VmafFeatureDictionary *dictionary = NULL;
    vmaf_model_destroy(NULL);
    vmaf_model_collection_destroy(NULL);
    OK(vmaf_feature_dictionary_free(&dictionary));
    CHECK(vmaf_close(NULL) == -EINVAL && take_log() == 0);
}

TEST(a_dictionary_is_taken_by_success_alone) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    VmafFeatureDictionary *dictionary = options("motion_force_zero=true:motion_max_val=-1");
    REFUSED(vmaf_use_feature(vmaf, "sharpness", dictionary),
            "could not initialize feature extractor");
    REFUSED(vmaf_use_feature(vmaf, "motion", dictionary), "motion_max_val");
    REFUSED(vmaf_model_feature_overload(model, "motion", dictionary), "motion_max_val");
    OK(vmaf_feature_dictionary_set(&dictionary, "motion_max_val", "3"));
    OK(vmaf_use_feature(vmaf, "motion", dictionary));

    OK(vmaf_use_features_from_model(vmaf, model));
    submit_all(vmaf, SMALL, FRAMES);
    CHECK(mean_of(vmaf, model, FRAMES) == plain_mean("vmaf_v0.6.1", SMALL, FRAMES));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(gstreamer_asks_for_the_frame_before_and_destroys_its_model_last) {
    for (unsigned threads = 0; threads <= 3; threads += 3) {
        VmafContext *vmaf = open_context(threads);
        VmafModel *model = load_model("vmaf_v0.6.1", NULL);
        double score, sum = 0;
        OK(vmaf_use_features_from_model(vmaf, model));
        for (unsigned frame = 0; frame < FRAMES; frame++) {
            OK(submit(vmaf, SMALL, frame));
            if (frame == 0) continue;
            REFUSED(vmaf_score_at_index(vmaf, model, &score, frame), "has no score at frame");
            CHECK(isnan(score));
            OK(vmaf_score_at_index(vmaf, model, &score, frame - 1));
            sum += score;
        }
        OK(flush(vmaf));
        OK(vmaf_score_at_index(vmaf, model, &score, FRAMES - 1));
        CHECK((sum + score) / FRAMES == plain_mean("vmaf_v0.6.1", SMALL, FRAMES));
        OK(vmaf_close(vmaf));
        vmaf_model_destroy(model);
    }
}

static void *submit_next(void *vmaf) {
    static unsigned frame;
    OK(submit(vmaf, SMALL, frame++));
    return NULL;
}

TEST(a_context_moves_between_threads) {
    VmafContext *vmaf = open_context(2);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_use_features_from_model(vmaf, model));
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        pthread_t thread;
        OK(pthread_create(&thread, NULL, submit_next, vmaf) || pthread_join(thread, NULL));
    }
    OK(flush(vmaf));
    CHECK(mean_of(vmaf, model, FRAMES) == plain_mean("vmaf_v0.6.1", SMALL, FRAMES));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

typedef struct {
    VmafModel *model;
    unsigned frame;
    double score;
} OneFrame;

static void *score_one_frame(void *argument) {
    OneFrame *job = argument;
    VmafContext *vmaf = open_context(0);
    OK(vmaf_use_features_from_model(vmaf, job->model));
    OK(submit(vmaf, SMALL, job->frame) || flush(vmaf));
    CHECK(metric_at(vmaf, "VMAF_integer_feature_motion2_score", job->frame) == 0);
    OK(vmaf_score_at_index(vmaf, job->model, &job->score, job->frame));
    OK(vmaf_close(vmaf));
    return NULL;
}

TEST(vapoursynth_opens_contexts_of_one_frame_in_parallel_at_any_index) {
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    /* The pattern repeats after seven frames. */
    OneFrame jobs[] = {{model, 7, 0}, {model, 700, 0}, {model, 7000000, 0}, {model, -4, 0}};
    pthread_t threads[COUNT(jobs)];
    for (unsigned i = 0; i < COUNT(jobs); i++) {
        OK(pthread_create(&threads[i], NULL, score_one_frame, &jobs[i]));
    }
    for (unsigned i = 0; i < COUNT(jobs); i++) {
        OK(pthread_join(threads[i], NULL));
        CHECK(jobs[i].score == plain_mean("vmaf_v0.6.1", SMALL, 1));
    }
    vmaf_model_destroy(model);
}

TEST(vapoursynth_tells_a_collection_by_the_failure_to_load_it) {
    VmafModel *model;
    VmafModelCollection *collection;
    VmafModelConfig config = {0};
    REFUSED(vmaf_model_load(&model, &config, "vmaf_b_v0.6.3"), "collection");
    REFUSED(vmaf_model_load_from_path(&model, &config, model_path("vmaf_b_v0.6.3")), "collection");
    REFUSED(vmaf_model_collection_load(&model, &collection, &config, "vmaf_v0.6.1"), "collection");
    REFUSED(vmaf_model_load(&model, &config, "vmaf_v9"), "vmaf_v9");
    REFUSED(vmaf_model_load_from_path(&model, &config, "absent.json"), "absent.json");
    OK(vmaf_model_collection_load(&model, &collection, &config, "vmaf_b_v0.6.3"));
    vmaf_model_collection_destroy(collection);
    vmaf_model_destroy(model);
}

TEST(motion_refuses_a_gap_or_a_step_back_and_goes_on) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(submit(vmaf, SMALL, 0) || submit(vmaf, SMALL, 1));
    REFUSED(submit(vmaf, SMALL, 3), "consecutive");
    REFUSED(submit(vmaf, SMALL, 0), "already");
    OK(submit(vmaf, SMALL, 2) || flush(vmaf));
    CHECK(mean_of(vmaf, model, 3) == plain_mean("vmaf_v0.6.1", SMALL, 3));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(without_motion_frames_come_in_any_order) {
    VmafContext *vmaf = open_context(2);
    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    OK(submit(vmaf, SMALL, 9) || submit(vmaf, SMALL, 2) || submit(vmaf, SMALL, 3) || flush(vmaf));
    CHECK(metric_at(vmaf, "psnr_y", 9) == metric_at(vmaf, "psnr_y", 2));
    CHECK(metric_at(vmaf, "psnr_y", 3) != metric_at(vmaf, "psnr_y", 2));
    OK(vmaf_close(vmaf));
}

static double score_as_libaom_does(VmafModel *model, unsigned threads) {
    VmafContext *vmaf;
    VmafPicture pics[2];
    double score;
    OK(vmaf_init(&vmaf, (VmafConfiguration){.n_threads = threads, .gpumask = 0x7ffd5a3c9e10}));
    OK(vmaf_model_feature_overload(model, "float_vif", options("vif_enhn_gain_limit=1.0")));
    OK(vmaf_model_feature_overload(model, "adm", options("adm_enhn_gain_limit=1.0")));
    OK(vmaf_model_feature_overload(model, "float_motion", options("motion_force_zero=1")));
    OK(vmaf_use_features_from_model(vmaf, model));
    for (int side = 0; side < 2; side++) {
        OK(vmaf_picture_alloc(&pics[side], SMALL.pix_fmt, SMALL.bpc, SMALL.w, SMALL.h));
        VmafPicture luma = pics[side];
        luma.h[1] = luma.h[2] = 0;
        draw(&luma, side, 0);
    }
    OK(vmaf_read_pictures(vmaf, &pics[0], &pics[1], 0) || flush(vmaf));
    for (int side = 0; side < 2; side++) vmaf_picture_unref(&pics[side]);
    OK(vmaf_score_at_index(vmaf, model, &score, 0));
    OK(vmaf_close(vmaf));
    return score;
}

TEST(libaom_opens_a_thousand_contexts_and_nothing_leaks) {
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    double expected = score_as_libaom_does(model, 0);
    size_t settled = 0;
    for (unsigned cycle = 0; cycle < 1020; cycle++) {
        if (cycle == 20) settled = heap_in_use();
        CHECK(score_as_libaom_does(model, cycle % 3) == expected);
    }
    /* The smallest allocation takes 32 bytes. */
    CHECK(expected > 0 && heap_in_use() < settled + 1000 * 10);
    vmaf_model_destroy(model);
}
