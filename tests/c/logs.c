/* Log files, and messages on standard error. */
#include "harness.h"

#include <locale.h>

TEST(each_context_has_its_own_log_level) {
    VmafContext *contexts[3];
    for (int level = VMAF_LOG_LEVEL_WARNING; level >= VMAF_LOG_LEVEL_NONE; level--) {
        OK(vmaf_init(&contexts[level], (VmafConfiguration){.log_level = level}));
    }
    for (unsigned level = VMAF_LOG_LEVEL_NONE; level <= VMAF_LOG_LEVEL_WARNING; level++) {
        OK(vmaf_use_feature(contexts[level], "psnr", options("colour=blue")));
        CHECK(vmaf_use_feature(contexts[level], "sharpness", NULL) == -EINVAL);
        CHECK(take_log() == level);
    }
    for (unsigned level = 0; level < COUNT(contexts); level++) OK(vmaf_close(contexts[level]));
}

TEST(a_call_with_no_context_is_quiet_only_if_every_context_is) {
    VmafContext *quiet;
    VmafModel *model;
    OK(vmaf_init(&quiet, (VmafConfiguration){0}));
    CHECK(vmaf_model_load(&model, NULL, "vmaf_v9") == -EINVAL && take_log() == 0);
    OK(vmaf_close(quiet));
    REFUSED(vmaf_model_load(&model, NULL, "vmaf_v9"), "vmaf_v9");
}

TEST(an_extractors_warning_is_logged_once) {
    VmafContext *vmaf = open_context(2);
    OK(vmaf_use_feature(vmaf, "speed_temporal", NULL));
    for (unsigned frame = 0; frame < 5; frame++) {
        VmafPicture black;
        OK(vmaf_picture_alloc(&black, VMAF_PIX_FMT_YUV420P, 8, 160, 160));
        OK(vmaf_read_pictures(vmaf, &black, &black, frame));
    }
    OK(flush(vmaf));
    CHECK(logged("libvmaf WARNING") && logged("covariance") && take_log() == 1);
    OK(vmaf_close(vmaf));
}

TEST(logs_name_and_order_the_metrics_as_libvmaf_does) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1neg", "neg");
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    submit_all(vmaf, SMALL, 1);
    CHECK(mean_of(vmaf, model, 1) > 0);
    const char *recorded =
        "Frame,integer_adm2_egl_1,integer_aim_egl_1,integer_adm3_egl_1,integer_adm_scale0_egl_1,"
        "integer_adm_scale1_egl_1,integer_adm_scale2_egl_1,integer_adm_scale3_egl_1,"
        "VMAF_integer_feature_motion_sad_score,integer_vif_scale0_egl_1,integer_vif_scale1_egl_1,"
        "integer_vif_scale2_egl_1,integer_vif_scale3_egl_1,psnr_y,psnr_cb,psnr_cr,integer_motion2,"
        "integer_motion3,neg,\n"
        "0,0.970792,0.065880,0.952456,0.885895,0.952457,0.983594,0.992087,0.000000,0.432536,"
        "0.926965,0.952980,0.949513,23.040676,23.118673,23.109641,0.000000,0.000000,85.426894,\n";
    CHECK(!strcmp(log_text(vmaf, VMAF_OUTPUT_FORMAT_CSV), recorded));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(an_option_that_another_overrides_may_be_anything) {
    VmafContext *vmaf = open_context(0);
    VmafFeatureDictionary *alone = options("eotf=xxx"), *overridden = options("eotf=xxx");
    REFUSED(vmaf_use_feature(vmaf, "cambi", alone), "one of bt1886, pq");
    OK(vmaf_feature_dictionary_free(&alone));
    OK(vmaf_feature_dictionary_set(&overridden, "cambi_eotf", "pq"));
    OK(vmaf_use_feature(vmaf, "cambi", overridden));
    submit_all(vmaf, (Format){VMAF_PIX_FMT_YUV420P, 8, 320, 240}, 1);
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_CSV), "Frame,cambi_ceot_pq_eotf_xxx,"));
    OK(vmaf_close(vmaf));
}

TEST(a_models_name_is_escaped_for_each_format) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", "a\",<|");
    OK(vmaf_use_features_from_model(vmaf, model));
    submit_all(vmaf, SMALL, 1);
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_XML), " a_x0022__x002C__x003C__x007C_=\""));
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_XML), " name=\"a&quot;,&lt;|\" "));
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_JSON), " \"a\\\",<|\": "));
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_CSV), ",\"a\"\",<|\",\n"));
    CHECK(strstr(log_text(vmaf, VMAF_OUTPUT_FORMAT_SUB), "|a\",<_x007C_: "));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
}

TEST(a_log_that_cannot_be_written_is_an_error) {
    VmafContext *vmaf = open_context(0);
    REFUSED(vmaf_write_output(vmaf, "absent/log", VMAF_OUTPUT_FORMAT_XML), "absent/log");
    REFUSED(vmaf_write_output(vmaf, "/dev/full", VMAF_OUTPUT_FORMAT_XML), "No space left");
    OK(vmaf_write_output(vmaf, "Latin-1 \xe9", VMAF_OUTPUT_FORMAT_XML));
    OK(remove("Latin-1 \xe9"));
    OK(vmaf_close(vmaf));
}

static char *log_with_fractional_options(void) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model;
    OK(vmaf_model_load_from_path(&model, NULL, model_path("vmaf_v0.6.1")));
    OK(vmaf_model_feature_overload(model, "vif", options("vif_enhn_gain_limit=1.25")));
    OK(vmaf_use_features_from_model(vmaf, model));
    submit_all(vmaf, SMALL, 2);
    char *text = strdup(log_text(vmaf, VMAF_OUTPUT_FORMAT_CSV));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return text;
}

TEST(a_decimal_comma_locale_changes_nothing) {
    char *plain = log_with_fractional_options();
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        CHECK(!getenv("VMAF_REQUIRE_LOCALE"));
        free(plain);
        skip("the locale de_DE.UTF-8 is not installed");
    }
    CHECK(*localeconv()->decimal_point == ',');
    char *localised = log_with_fractional_options();
    CHECK(strstr(plain, "_egl_1.25,") && !strcmp(plain, localised));
    free(plain);
    free(localised);
}
