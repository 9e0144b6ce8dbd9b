/* One of libvmaf's header names. The declarations are in vmaf_cuda.h. */
#include "libvmaf.h"
#include "vmaf_cuda.h"
