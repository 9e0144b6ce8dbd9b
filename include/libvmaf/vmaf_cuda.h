/* Scoring on an NVIDIA GPU. No CUDA header or library is needed to build with this. */

#ifndef LIBVMAF_VMAF_CUDA_H
#define LIBVMAF_VMAF_CUDA_H

/* Generated from src/capi by `make headers`. SPDX-License-Identifier: BSD-2-Clause-Patent */

#include "vmaf.h"

/**
 * Where the pictures of `vmaf_cuda_fetch_preallocated_picture` are.
 */
typedef enum VmafCudaPicturePreallocationMethod {
    /**
     * There are none. The caller uses `vmaf_picture_alloc`.
     */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE,
    /**
     * In device memory.
     */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE,
    /**
     * In ordinary host memory.
     */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST,
    /**
     * In page-locked host memory, which the GPU reads directly.
     */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
} VmafCudaPicturePreallocationMethod;

/**
 * The choice of a CUDA context. It holds no resources, is never freed, and may be imported into
 * any number of contexts.
 */
typedef struct VmafCudaState VmafCudaState;

/**
 * The settings of a CUDA state.
 */
typedef struct VmafCudaConfiguration {
    /**
     * A `CUcontext`, or NULL for the primary context of the first device. It need not be current
     * and stays the caller's. It must outlive the contexts that import it, and their pictures.
     */
    void *cu_ctx;
} VmafCudaConfiguration;

/**
 * The settings of a context's pictures for CUDA.
 */
typedef struct VmafCudaPictureConfiguration {
    /**
     * The format of the pictures.
     */
    VmafPictureParameters pic_params;
    /**
     * Where they are.
     */
    enum VmafCudaPicturePreallocationMethod pic_prealloc_method;
} VmafCudaPictureConfiguration;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Loads NVIDIA's driver, and sets `*cu_state` to a state for `vmaf_cuda_import_state`.
 *
 * Returns 0; `-ENODEV` with no driver, no device, or one older than compute capability 7.5; or
 * `-EIO` if CUDA fails. After a failure, `*cu_state` is NULL.
 */
int vmaf_cuda_state_init(struct VmafCudaState **cu_state, struct VmafCudaConfiguration cfg);

/**
 * Gives the context a GPU, before its first frame. Extractors that have CUDA kernels run there,
 * and the others on the CPU beside it. Pictures may be in host or device memory.
 *
 * Returns 0, `-EINVAL` after the first frame, `-ENODEV` if the device cannot be used, or `-EIO` if
 * CUDA fails.
 */
int vmaf_cuda_import_state(VmafContext *vmaf, struct VmafCudaState *cu_state);

/**
 * Allocates the pictures that `vmaf_cuda_fetch_preallocated_picture` hands out.
 *
 * Returns 0; `-EINVAL` for a bad setting, or before `vmaf_cuda_import_state`; `-ENOMEM`; or `-EIO`
 * if CUDA fails.
 */
int vmaf_cuda_preallocate_pictures(VmafContext *vmaf,
                                   struct VmafCudaPictureConfiguration cfg);

/**
 * Fills `*pic` with a picture that no work uses any more. Its samples are unspecified.
 *
 * The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called. Fill a
 * device picture on the CUDA context's default stream, or on a stream that is synchronised before
 * the picture is submitted. If the job reads chroma and that was left unwritten, scoring fails.
 *
 * Returns 0, `-EINVAL` if no pictures were preallocated, `-ENOMEM`, or `-EIO` if CUDA fails.
 */
int vmaf_cuda_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LIBVMAF_VMAF_CUDA_H */
