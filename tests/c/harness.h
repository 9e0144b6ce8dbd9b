/* A small test runner, and the steps that most tests share. */
#ifndef HARNESS_H
#define HARNESS_H

#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <libvmaf/libvmaf.h>

#define TEST(name) \
    static void name(void); \
    __attribute__((constructor)) static void register_##name(void) { \
        add_test(#name, name); \
    } \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == 0)
/* The call gives -EINVAL, and logs an error that holds `cause`. */
#define REFUSED(call, cause) \
    (take_log(), CHECK((call) == -EINVAL), CHECK(logged("libvmaf ERROR")), CHECK(logged(cause)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

void add_test(const char *name, void (*body)(void));
_Noreturn void fail(const char *file, int line, const char *what);
/* Ends a test that cannot run here. */
_Noreturn void skip(const char *reason);

/* Whether standard error has got `text` since the last `take_log`. */
bool logged(const char *text);
/* Forgets what standard error has got, and returns how many lines that was. */
unsigned take_log(void);
/* The installed file of a model. The next call overwrites the result. */
const char *model_path(const char *version);

typedef struct {
    enum VmafPixelFormat pix_fmt;
    unsigned bpc, w, h;
} Format;

extern const Format SMALL;
enum { REFERENCE, DISTORTED };

/* Draws a frame of a moving pattern, or of a coarser copy of it. */
void draw(VmafPicture *pic, int side, unsigned frame);
VmafPicture drawn(Format format, int side, unsigned frame);

VmafContext *open_context(unsigned threads);
VmafModel *load_model(const char *version, const char *name);
/* From "key=value:key=value". */
VmafFeatureDictionary *options(const char *text);

/* Submits one frame under its own index. After a failure, it releases the pictures. */
int submit(VmafContext *vmaf, Format format, unsigned frame);
int flush(VmafContext *vmaf);
/* Submits frames from 0, and ends the video. */
void submit_all(VmafContext *vmaf, Format format, unsigned frames);

double metric_at(VmafContext *vmaf, const char *name, unsigned frame);
double mean_of(VmafContext *vmaf, VmafModel *model, unsigned frames);
/* The mean score that a fresh context gives on the caller's thread. */
double plain_mean(const char *version, Format format, unsigned frames);

/* The text of a log. The next call overwrites the result. */
const char *log_text(VmafContext *vmaf, enum VmafOutputFormat format);
/* Bytes that malloc has handed out and not got back. */
size_t heap_in_use(void);

#endif
