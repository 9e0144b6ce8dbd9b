/* One of libvmaf's header names. The declarations are in vmaf.h. */
#include "vmaf.h"
