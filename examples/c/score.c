/* Prints the mean VMAF of two raw videos.
 *
 *   cc score.c $(pkg-config --cflags --libs libvmaf) -o score */
#include "raw_video.h"

int main(int argc, char **argv) {
    Videos videos = open_videos(argc, argv);
    VmafContext *vmaf;
    VmafModel *model;
    check(
        vmaf_init(&vmaf, (VmafConfiguration){.log_level = VMAF_LOG_LEVEL_WARNING, .n_threads = 4}));
    check(vmaf_model_load(&model, &(VmafModelConfig){0}, "vmaf_v0.6.1"));
    check(vmaf_use_features_from_model(vmaf, model));

    unsigned frames = 0;
    for (;; frames++) {
        VmafPicture ref, dist;
        check(vmaf_picture_alloc(&ref, VMAF_PIX_FMT_YUV420P, 8, videos.width, videos.height));
        check(vmaf_picture_alloc(&dist, VMAF_PIX_FMT_YUV420P, 8, videos.width, videos.height));
        if (!read_frames(videos, &ref, &dist)) break;
        check(vmaf_read_pictures(vmaf, &ref, &dist, frames));
    }
    check(vmaf_read_pictures(vmaf, NULL, NULL, 0));

    double mean;
    check(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, &mean, 0, frames - 1));
    printf("%.6f\n", mean);
    vmaf_model_destroy(model);
    check(vmaf_close(vmaf));
    return 0;
}
