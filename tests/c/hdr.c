/* Models that convert, the colour that they need, and pictures on the caller's planes. */
#include "harness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAMES = 3 };
static const Format STORED = {VMAF_PIX_FMT_YUV420P, 10, 48, 32};
static const VmafColor HDR10 = {VMAF_COLOR_RANGE_LIMITED, VMAF_COLOR_PRIMARIES_BT2020,
                                VMAF_COLOR_TRC_SMPTE2084, VMAF_COLOR_MATRIX_BT2020_NCL};
static const VmafPictureConvertTarget TARGET = {
    VMAF_PIX_FMT_YUV420P, 16, 96, 64,
    {VMAF_COLOR_RANGE_LIMITED, VMAF_COLOR_PRIMARIES_BT2020, VMAF_COLOR_TRC_SMPTE2084,
     VMAF_COLOR_MATRIX_ICTCP},
    VMAF_RESAMPLE_BICUBIC};

/* A model that converts to TARGET, and adds up the PSNR of luma and of Cb. */
static VmafModel *converting_model(void) {
    FILE *file = fopen("model.json", "w");
    fputs("{\"model_dict\": {\"norm_type\": \"none\", \"feature_names\": [\"psnr_y\", \"psnr_cb\"],"
          "\"model\": \"svm_type nu_svr\\nkernel_type linear\\ntotal_sv 1\\nrho 0\\nSV\\n1 1:1 2:1\\n\","
          "\"conversion_target\": {\"colorspace\": {\"range\": \"limited\", \"primaries\": \"bt2020\","
          "\"trc\": \"smpte2084\", \"matrix\": \"ictcp\"}, \"pixel_format\": \"420\", \"bit_depth\": 16,"
          "\"resolution\": {\"display\": 64}}}}", file);
    CHECK(!fclose(file));
    VmafModel *model;
    OK(vmaf_model_load_from_path(&model, &(VmafModelConfig){0}, "model.json"));
    return model;
}

static VmafPicture in_hdr10(int side, unsigned frame) {
    VmafPicture pic = drawn(STORED, side, frame);
    pic.color = HDR10;
    return pic;
}

static VmafPicture converted(int side, unsigned frame) {
    VmafPicture src = in_hdr10(side, frame), dst;
    VmafPictureConvertContext *conversion;
    OK(vmaf_picture_convert_context_init(&conversion, &src, &TARGET));
    OK(vmaf_picture_convert(conversion, &dst, &src));
    CHECK(dst.w[0] == 96 && dst.bpc == 16 && dst.color.matrix == VMAF_COLOR_MATRIX_ICTCP);
    OK(vmaf_picture_convert_context_close(conversion));
    OK(vmaf_picture_unref(&src));
    return dst;
}

static double converting_mean(VmafPicture (*picture)(int side, unsigned frame)) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = converting_model();
    OK(vmaf_use_features_from_model(vmaf, model));
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        VmafPicture ref = picture(REFERENCE, frame), dist = picture(DISTORTED, frame);
        OK(vmaf_read_pictures(vmaf, &ref, &dist, frame));
    }
    OK(flush(vmaf));
    double mean = mean_of(vmaf, model, FRAMES);
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return mean;
}

TEST(a_model_converts_as_the_caller_would) {
    CHECK(converting_mean(in_hdr10) == converting_mean(converted));
}

TEST(unstated_colour_is_refused) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = converting_model();
    OK(vmaf_use_features_from_model(vmaf, model));
    VmafPicture ref = in_hdr10(REFERENCE, 0), dist = in_hdr10(DISTORTED, 0), out;
    VmafPictureConvertContext *conversion;
    dist.color.trc = VMAF_COLOR_TRC_UNKNOWN;
    REFUSED(vmaf_read_pictures(vmaf, &ref, &dist, 0), "VMAF_COLOR");
    REFUSED(vmaf_picture_convert_context_init(&conversion, &dist, &TARGET), "trc");
    OK(vmaf_picture_convert_context_init(&conversion, &ref, &TARGET));
    dist.color.trc = VMAF_COLOR_TRC_HLG;
    REFUSED(vmaf_picture_convert(conversion, &out, &dist), "color");
    OK(vmaf_picture_convert_context_close(conversion));
    OK(vmaf_read_pictures(vmaf, &ref, &dist, 0));
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    CHECK(!setenv("VMAF_COLOR", "hdr11", 1));
    REFUSED(vmaf_init(&vmaf, (VmafConfiguration){.log_level = VMAF_LOG_LEVEL_ERROR}), "hdr10");
}

/* Each struct ends at `priv`, and the page after it cannot be touched. */
static double mean_with_old_structs(VmafModel *model) {
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    VmafContext *vmaf = open_context(0);
    OK(vmaf_use_features_from_model(vmaf, model));
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        VmafPicture *pics[2];
        for (int side = 0; side < 2; side++) {
            char *end = pages + (2 * side + 1) * page;
            CHECK(!mprotect(end, page, PROT_NONE));
            pics[side] = (VmafPicture *)(end - offsetof(VmafPicture, color));
            OK(vmaf_picture_alloc(pics[side], STORED.pix_fmt, STORED.bpc, STORED.w, STORED.h));
            draw(pics[side], side, frame);
        }
        OK(vmaf_read_pictures(vmaf, pics[0], pics[1], frame));
    }
    OK(flush(vmaf));
    double mean = mean_of(vmaf, model, FRAMES);
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return mean;
}

TEST(programs_from_before_colour_run_and_can_score_hdr) {
    CHECK(mean_with_old_structs(load_model("vmaf_v0.6.1", NULL)) == plain_mean("vmaf_v0.6.1", STORED, FRAMES));
    double stated = converting_mean(in_hdr10);
    CHECK(!setenv("VMAF_COLOR", "hdr10", 1));
    CHECK(mean_with_old_structs(converting_model()) == stated);
    CHECK(!setenv("VMAF_COLOR_DIST", "full:bt2020:pq:bt2020nc", 1));
    CHECK(mean_with_old_structs(converting_model()) < stated);
}

static atomic_uint released;

static int release_planes(VmafPicture *pic, void *cookie) {
    VmafPicture *lender = cookie;
    CHECK(pic->data[0] == lender->data[0]);
    released++;
    return vmaf_picture_unref(lender);
}

static VmafPictureWrapped lent(VmafPicture *lender) {
    VmafPictureWrapped wrapped = {.pix_fmt = lender->pix_fmt, .bpc = lender->bpc, .w = lender->w[0],
                                  .h = lender->h[0], .cookie = lender, .release_picture = release_planes};
    memcpy(wrapped.data, lender->data, sizeof wrapped.data);
    memcpy(wrapped.stride, lender->stride, sizeof wrapped.stride);
    return wrapped;
}

TEST(wrapped_planes_are_scored_and_released_once) {
    for (unsigned threads = 0; threads <= 2; threads += 2) {
        VmafContext *vmaf = open_context(threads);
        VmafModel *model = load_model("vmaf_v0.6.1", NULL);
        VmafPicture lenders[FRAMES][2], pics[2];
        released = 0;
        OK(vmaf_use_features_from_model(vmaf, model));
        for (unsigned frame = 0; frame < FRAMES; frame++) {
            for (int side = 0; side < 2; side++) {
                lenders[frame][side] = drawn(STORED, side, frame);
                OK(vmaf_picture_wrap(&pics[side], lent(&lenders[frame][side])));
            }
            OK(vmaf_read_pictures(vmaf, &pics[0], &pics[1], frame));
        }
        OK(flush(vmaf));
        CHECK(mean_of(vmaf, model, FRAMES) == plain_mean("vmaf_v0.6.1", STORED, FRAMES));
        vmaf_model_destroy(model);
        OK(vmaf_close(vmaf));
        CHECK(released == 2 * FRAMES);
    }
    VmafPicture lender = drawn(STORED, REFERENCE, 0), pic;
    VmafPictureWrapped wrapped = lent(&lender);
    wrapped.data[2] = NULL;
    REFUSED(vmaf_picture_wrap(&pic, wrapped), "plane 2");
    OK(vmaf_picture_wrap(&pic, lent(&lender)));
    CHECK(released == 2 * FRAMES && vmaf_picture_unref(&pic) == 0 && released == 2 * FRAMES + 1);
}
