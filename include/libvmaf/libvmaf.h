/* One of libvmaf's header names. The declarations are in vmaf.h. */
#include <stdio.h> /* Clients of libvmaf get it from here. */

#include "vmaf.h"
