/* Prints the mean VMAF of two raw videos, scored on the GPU from page-locked pictures.
 *
 *   cc score_cuda.c $(pkg-config --cflags --libs libvmaf) -o score_cuda
 *
 * A program whose frames are already on the GPU passes its CUcontext as `cu_ctx`, asks for
 * VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE, and fills each plane with cuMemcpy2D. */
#include "raw_video.h"

#include <libvmaf/libvmaf_cuda.h>

int main(int argc, char **argv) {
    Videos videos = open_videos(argc, argv);
    VmafCudaPictureConfiguration pictures = {
        .pic_params = {videos.width, videos.height, 8, VMAF_PIX_FMT_YUV420P},
        .pic_prealloc_method = VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
    };
    VmafContext *vmaf;
    VmafCudaState *cuda;
    VmafModel *model;
    check(vmaf_init(&vmaf, (VmafConfiguration){.log_level = VMAF_LOG_LEVEL_WARNING}));
    check(vmaf_cuda_state_init(&cuda, (VmafCudaConfiguration){.cu_ctx = NULL}));
    check(vmaf_cuda_import_state(vmaf, cuda));
    check(vmaf_cuda_preallocate_pictures(vmaf, pictures));
    check(vmaf_model_load(&model, &(VmafModelConfig){0}, "vmaf_v0.6.1"));
    check(vmaf_use_features_from_model(vmaf, model));

    unsigned frames = 0;
    for (;; frames++) {
        VmafPicture ref, dist;
        check(vmaf_cuda_fetch_preallocated_picture(vmaf, &ref));
        check(vmaf_cuda_fetch_preallocated_picture(vmaf, &dist));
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
