/* The steps that most tests share. */
#include "harness.h"

#include <malloc.h>

const Format SMALL = {VMAF_PIX_FMT_YUV420P, 8, 64, 64};

static unsigned sample(int side, unsigned plane, unsigned x, unsigned y) {
    unsigned value = 9000 + (x * x * 37 + y * y * 23 + x * y * (5 + plane)) % 40000;
    return side == REFERENCE ? value : value & 0xe000;
}

void draw(VmafPicture *pic, int side, unsigned frame) {
    for (unsigned plane = 0; plane < 3; plane++) {
        for (unsigned y = 0; y < pic->h[plane]; y++) {
            void *row = (char *)pic->data[plane] + y * pic->stride[plane];
            for (unsigned x = 0; x < pic->w[plane]; x++) {
                unsigned value = sample(side, plane, x + frame % 7, y) >> (16 - pic->bpc);
                if (pic->bpc == 8) ((uint8_t *)row)[x] = value;
                else ((uint16_t *)row)[x] = value;
            }
        }
    }
}

VmafPicture drawn(Format format, int side, unsigned frame) {
    VmafPicture pic;
    OK(vmaf_picture_alloc(&pic, format.pix_fmt, format.bpc, format.w, format.h));
    draw(&pic, side, frame);
    return pic;
}

VmafContext *open_context(unsigned threads) {
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, (VmafConfiguration){VMAF_LOG_LEVEL_INFO, threads, 0, 0, 0}));
    return vmaf;
}

VmafModel *load_model(const char *version, const char *name) {
    VmafModel *model;
    OK(vmaf_model_load(&model, &(VmafModelConfig){name, 0}, version));
    return model;
}

VmafFeatureDictionary *options(const char *text) {
    VmafFeatureDictionary *dictionary = NULL;
    char *copy = strdup(text), *rest = copy;
    while (rest) {
        char *value = strsep(&rest, ":"), *key = strsep(&value, "=");
        OK(vmaf_feature_dictionary_set(&dictionary, key, value));
    }
    free(copy);
    return dictionary;
}

int submit(VmafContext *vmaf, Format format, unsigned frame) {
    VmafPicture ref = drawn(format, REFERENCE, frame), dist = drawn(format, DISTORTED, frame);
    int status = vmaf_read_pictures(vmaf, &ref, &dist, frame);
    if (status) OK(vmaf_picture_unref(&ref) | vmaf_picture_unref(&dist));
    return status;
}

int flush(VmafContext *vmaf) {
    return vmaf_read_pictures(vmaf, NULL, NULL, 0);
}

void submit_all(VmafContext *vmaf, Format format, unsigned frames) {
    for (unsigned frame = 0; frame < frames; frame++) OK(submit(vmaf, format, frame));
    OK(flush(vmaf));
}

double metric_at(VmafContext *vmaf, const char *name, unsigned frame) {
    double score;
    OK(vmaf_feature_score_at_index(vmaf, name, &score, frame));
    return score;
}

double mean_of(VmafContext *vmaf, VmafModel *model, unsigned frames) {
    double score;
    OK(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, &score, 0, frames - 1));
    return score;
}

double plain_mean(const char *version, Format format, unsigned frames) {
    VmafContext *vmaf = open_context(0);
    VmafModel *model = load_model(version, NULL);
    OK(vmaf_use_features_from_model(vmaf, model));
    submit_all(vmaf, format, frames);
    double mean = mean_of(vmaf, model, frames);
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return mean;
}

const char *log_text(VmafContext *vmaf, enum VmafOutputFormat format) {
    static char text[1 << 16];
    OK(vmaf_write_output(vmaf, "log", format));
    FILE *file = fopen("log", "r");
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

size_t heap_in_use(void) {
    /* Blocks in the thread's cache count as in use, so each measurement starts with it full. */
    for (size_t size = 24; size <= 1032; size += 16) {
        void *volatile blocks[8];
        for (unsigned i = 0; i < COUNT(blocks); i++) blocks[i] = malloc(size);
        for (unsigned i = 0; i < COUNT(blocks); i++) free(blocks[i]);
    }
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
