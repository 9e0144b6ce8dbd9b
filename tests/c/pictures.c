/* Allocating pictures, owning them, and changing their fields. */
#include "harness.h"

static const VmafPicture NONE;

static bool is_zeroed(const VmafPicture *pic) {
    return !memcmp(pic, &NONE, offsetof(VmafPicture, color));
}

static VmafContext *psnr_context(unsigned threads) {
    VmafContext *vmaf = open_context(threads);
    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    return vmaf;
}

TEST(a_new_picture_is_zero_even_in_reused_memory) {
    for (unsigned round = 0; round < 3; round++) {
        VmafPicture pic;
        OK(vmaf_picture_alloc(&pic, VMAF_PIX_FMT_YUV420P, 10, 65, 33));
        for (unsigned plane = 0; plane < 3; plane++) {
            size_t bytes = pic.h[plane] * pic.stride[plane];
            for (size_t i = 0; i < bytes; i++) CHECK(((uint8_t *)pic.data[plane])[i] == 0);
            memset(pic.data[plane], 0xff, bytes);
        }
        OK(vmaf_picture_unref(&pic));
    }
}

TEST(chroma_is_rounded_down) {
    const unsigned sizes[][3] = {
        {VMAF_PIX_FMT_YUV420P, 32, 16},
        {VMAF_PIX_FMT_YUV422P, 32, 33},
        {VMAF_PIX_FMT_YUV444P, 65, 33},
        {VMAF_PIX_FMT_YUV400P, 0, 0},
    };
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        VmafPicture pic = drawn((Format){sizes[i][0], 8, 65, 33}, REFERENCE, 0);
        CHECK(pic.pix_fmt == sizes[i][0] && pic.bpc == 8 && pic.w[0] == 65 && pic.h[0] == 33);
        for (unsigned plane = 1; plane < 3; plane++) {
            CHECK(pic.w[plane] == sizes[i][1] && pic.h[plane] == sizes[i][2]);
            CHECK(!pic.data[plane] == !pic.w[plane] && pic.stride[plane] % 64 == 0);
        }
        OK(vmaf_picture_unref(&pic));
    }
}

TEST(nothing_past_the_struct_is_touched) {
    struct {
        VmafPicture pic;
        uint64_t later_fields;
    } wide[2];
    memset(wide, 0xa5, sizeof wide);
    VmafContext *vmaf = psnr_context(0);
    OK(vmaf_preallocate_pictures(vmaf, (VmafPictureConfiguration){{8, 8, 8, SMALL.pix_fmt}, 1}));
    OK(vmaf_picture_alloc(&wide[0].pic, SMALL.pix_fmt, 8, 8, 8));
    OK(vmaf_picture_unref(&wide[0].pic));
    for (int side = 0; side < 2; side++) OK(vmaf_fetch_preallocated_picture(vmaf, &wide[side].pic));
    OK(vmaf_read_pictures(vmaf, &wide[0].pic, &wide[1].pic, 0));
    for (int side = 0; side < 2; side++) CHECK(wide[side].later_fields == 0xa5a5a5a5a5a5a5a5);
    OK(vmaf_close(vmaf));
}

TEST(success_takes_the_pictures_and_a_later_unref_is_harmless) {
    VmafContext *vmaf = psnr_context(2);
    VmafPicture ref = drawn(SMALL, REFERENCE, 0), dist = drawn(SMALL, DISTORTED, 0);
    OK(vmaf_read_pictures(vmaf, &ref, &dist, 0));
    CHECK(is_zeroed(&ref) && is_zeroed(&dist));
    CHECK(vmaf_picture_unref(&ref) == -EINVAL && vmaf_picture_unref(NULL) == -EINVAL);
    CHECK(take_log() == 0);
    REFUSED(vmaf_read_pictures(vmaf, &ref, &dist, 1), "has been released");
    OK(vmaf_close(vmaf));
}

TEST(unequal_depths_are_refused_and_the_caller_keeps_the_pictures) {
    VmafContext *vmaf = psnr_context(0);
    VmafPicture ref = drawn(SMALL, REFERENCE, 0), before = ref;
    VmafPicture deep = drawn((Format){SMALL.pix_fmt, 10, SMALL.w, SMALL.h}, DISTORTED, 0);
    REFUSED(vmaf_read_pictures(vmaf, &ref, &deep, 0), "10-bit");
    CHECK(!memcmp(&ref, &before, offsetof(VmafPicture, color)));
    OK(vmaf_picture_unref(&deep));

    VmafPicture dist = drawn(SMALL, DISTORTED, 0);
    OK(vmaf_read_pictures(vmaf, &ref, &dist, 0));
    REFUSED(submit(vmaf, (Format){SMALL.pix_fmt, 8, 64, 48}, 1), "64x48");
    OK(vmaf_close(vmaf));
}

TEST(one_picture_may_be_both_sides) {
    VmafContext *vmaf = psnr_context(0);
    VmafPicture pic = drawn(SMALL, REFERENCE, 0), second = drawn(SMALL, REFERENCE, 1),
                copy = second;
    OK(vmaf_read_pictures(vmaf, &pic, &pic, 0));
    OK(vmaf_read_pictures(vmaf, &second, &copy, 1));
    CHECK(is_zeroed(&pic) && is_zeroed(&second) && is_zeroed(&copy));
    CHECK(metric_at(vmaf, "psnr_y", 0) == 60 && metric_at(vmaf, "psnr_y", 1) == 60);
    OK(vmaf_close(vmaf));
}

TEST(pooled_pictures_score_the_same_and_outlive_the_context) {
    VmafContext *vmaf = open_context(2);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    VmafPicture pics[2];
    OK(vmaf_use_features_from_model(vmaf, model));
    REFUSED(vmaf_fetch_preallocated_picture(vmaf, &pics[0]), "vmaf_preallocate_pictures");
    /* libvmaf would wait for ever on a pool this small. */
    VmafPictureConfiguration pool = {{SMALL.w, SMALL.h, SMALL.bpc, SMALL.pix_fmt}, 1};
    OK(vmaf_preallocate_pictures(vmaf, pool));
    for (unsigned frame = 0; frame < 20; frame++) {
        for (int side = 0; side < 2; side++) {
            OK(vmaf_fetch_preallocated_picture(vmaf, &pics[side]));
            draw(&pics[side], side, frame);
        }
        OK(vmaf_read_pictures(vmaf, &pics[0], &pics[1], frame));
    }
    OK(flush(vmaf));
    CHECK(mean_of(vmaf, model, 20) == plain_mean("vmaf_v0.6.1", SMALL, 20));

    OK(vmaf_fetch_preallocated_picture(vmaf, &pics[0]));
    OK(vmaf_close(vmaf));
    draw(&pics[0], REFERENCE, 0);
    OK(vmaf_picture_unref(&pics[0]));
    vmaf_model_destroy(model);
}

/* Makes a larger picture describe SMALL: a window of itself, or memory that the caller owns. */
static void *redirect(VmafPicture *pic, bool to_own_memory) {
    enum { ODD_STRIDE = 67 };
    char *memory = to_own_memory ? malloc(3 * ODD_STRIDE * SMALL.h) : NULL;
    for (unsigned plane = 0; plane < 3; plane++) {
        pic->w[plane] = SMALL.w >> (plane > 0);
        pic->h[plane] = SMALL.h >> (plane > 0);
        pic->data[plane] = (char *)pic->data[plane] + 2 * pic->stride[plane] + 3;
        if (memory) pic->data[plane] = memory + plane * ODD_STRIDE * SMALL.h;
        if (memory) pic->stride[plane] = ODD_STRIDE;
    }
    return memory;
}

TEST(changed_fields_are_scored_as_they_stand) {
    for (unsigned variant = 0; variant < 4; variant++) {
        VmafContext *vmaf = open_context(variant & 2);
        VmafModel *model = load_model("vmaf_v0.6.1", NULL);
        OK(vmaf_use_features_from_model(vmaf, model));
        for (unsigned frame = 0; frame < 3; frame++) {
            VmafPicture pics[2];
            void *memory[2];
            for (int side = 0; side < 2; side++) {
                pics[side] = drawn((Format){SMALL.pix_fmt, 8, 100, 80}, side, 5);
                memory[side] = redirect(&pics[side], variant & 1);
                draw(&pics[side], side, frame);
            }
            OK(vmaf_read_pictures(vmaf, &pics[0], &pics[1], frame));
            for (int side = 0; side < 2; side++) free(memory[side]);
        }
        OK(flush(vmaf));
        CHECK(mean_of(vmaf, model, 3) == plain_mean("vmaf_v0.6.1", SMALL, 3));
        vmaf_model_destroy(model);
        OK(vmaf_close(vmaf));
    }
}

TEST(fields_that_describe_no_picture_are_refused) {
    VmafContext *vmaf = psnr_context(0);
    VmafPicture pic = drawn((Format){VMAF_PIX_FMT_YUV444P, 10, 64, 64}, REFERENCE, 0), bad;
#define SPOILED(change, cause) \
    (bad = pic, change, REFUSED(vmaf_read_pictures(vmaf, &bad, &bad, 0), cause))
    SPOILED(bad.h[0] = bad.h[1] = bad.h[2] = 65, "runs past");
    SPOILED(bad.w[0] = 32, "must be 32x64");
    SPOILED(bad.stride[0] = -128, "stride");
    SPOILED(bad.stride[0] = 64, "stride");
    SPOILED(bad.stride[1] = 129, "aligned");
    SPOILED(bad.data[2] = NULL, "NULL");
    SPOILED(bad.bpc = 7, "8 to 16 bits");
    SPOILED(bad.ref = NULL, "not allocated by this library");
    OK(vmaf_picture_unref(&pic));
    OK(vmaf_close(vmaf));
}
