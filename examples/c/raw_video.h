/* What both examples need: their arguments, raw 8-bit 4:2:0 frames, and a way to give up. */
#include <stdio.h>
#include <stdlib.h>

#include <libvmaf/libvmaf.h>

/* The library has logged the cause. */
static void check(int status) {
    if (status < 0) exit(EXIT_FAILURE);
}

typedef struct {
    FILE *reference, *distorted;
    unsigned width, height;
} Videos;

static Videos open_videos(int argc, char **argv) {
    Videos videos;
    if (argc != 4 || sscanf(argv[3], "%ux%u", &videos.width, &videos.height) != 2 ||
        (videos.width | videos.height) % 2 || !(videos.reference = fopen(argv[1], "rb")) ||
        !(videos.distorted = fopen(argv[2], "rb"))) {
        fprintf(stderr, "usage: %s REFERENCE.yuv DISTORTED.yuv EVEN_WIDTHxEVEN_HEIGHT\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    return videos;
}

static int read_frame(FILE *file, VmafPicture *pic) {
    for (int plane = 0; plane < 3; plane++) {
        for (unsigned y = 0; y < pic->h[plane]; y++) {
            char *row = (char *)pic->data[plane] + y * pic->stride[plane];
            if (fread(row, pic->w[plane], 1, file) != 1) return 0;
        }
    }
    return 1;
}

/* Fills both pictures. At the end of either video, it releases them and returns 0. */
static int read_frames(Videos videos, VmafPicture *ref, VmafPicture *dist) {
    if (read_frame(videos.reference, ref) && read_frame(videos.distorted, dist)) return 1;
    vmaf_picture_unref(ref);
    vmaf_picture_unref(dist);
    return 0;
}
