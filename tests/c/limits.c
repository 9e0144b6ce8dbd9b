/* The library under caps on memory and threads, after vmaf_close, and across a fork. */
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, MAPPED = 0, RESIDENT = 1 };

static void skip_under_valgrind(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload")) skip("valgrind has memory of its own");
}

static size_t memory(int kind) {
    size_t pages[2];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%zu %zu", &pages[MAPPED], &pages[RESIDENT]) == 2 && !fclose(file));
    return pages[kind] * sysconf(_SC_PAGESIZE);
}

static int exit_status(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Scores black frames, and returns the first status that is not 0. */
static int score_black(VmafContext *vmaf, VmafModel *model, Format format, unsigned frames) {
    double score;
    int status = 0;
    for (unsigned frame = 0; frame < frames && !status; frame++) {
        VmafPicture pics[2] = {0};
        for (int i = 0; i < 2 && !status; i++)
            status = vmaf_picture_alloc(&pics[i], format.pix_fmt, format.bpc, format.w, format.h);
        if (!status) status = vmaf_read_pictures(vmaf, &pics[0], &pics[1], frame);
        vmaf_picture_unref(&pics[0]), vmaf_picture_unref(&pics[1]);
    }
    if (!status) status = flush(vmaf);
    if (!status) status = vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, &score, 0, frames - 1);
    return status;
}

/* The errno of a job in a process that may map `spare` more bytes, or 128 plus its signal. */
static int under_cap(size_t spare, unsigned threads, Format format, unsigned frames) {
    pid_t child = fork();
    if (child) return exit_status(child);
    VmafContext *vmaf = open_context(threads);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    OK(vmaf_use_features_from_model(vmaf, model));
    size_t cap = memory(MAPPED) + spare;
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}));
    int status = score_black(vmaf, model, format, frames);
    OK(vmaf_close(vmaf));
    _exit(-status);
}

TEST(any_cap_on_memory_gives_a_score_or_enomem) {
    skip_under_valgrind();
    unsigned scored = 0, refused = 0;
    for (unsigned step = 0; step < 240; step++) {
        Format format = {SMALL.pix_fmt, 8, 1280, 720};
        int status = under_cap(MEBIBYTE + step * 140000, step % 3, format, 2);
        CHECK(status == 0 || status == ENOMEM);
        ++*(status ? &refused : &scored);
    }
    CHECK(scored && refused);
}

TEST(scores_that_outgrow_a_cap_on_memory_give_enomem) {
    skip_under_valgrind();
    CHECK(under_cap(6 * MEBIBYTE, 0, (Format){SMALL.pix_fmt, 8, 18, 18}, 100000) == ENOMEM);
}

TEST(a_cap_on_threads_is_named) {
    skip_under_valgrind();
    VmafContext *vmaf = open_context(4);
    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    /* The cap does not bind root. */
    if (getuid() == 0 && setuid(65534)) skip("there is no other user to be");
    OK(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}));
    CHECK(submit(vmaf, SMALL, 0) == -ENOMEM && logged("ask for fewer threads"));
    OK(vmaf_close(vmaf));
}

TEST(pictures_that_are_released_after_the_close_are_freed) {
    skip_under_valgrind();
    size_t before = memory(RESIDENT);
    VmafContext *vmaf = open_context(0);
    VmafPicture pics[2][24];
    OK(vmaf_preallocate_pictures(vmaf, (VmafPictureConfiguration){{2560, 1440, 8, SMALL.pix_fmt}, 1}));
    for (unsigned i = 0; i < COUNT(*pics); i++) {
        OK(vmaf_picture_alloc(&pics[0][i], SMALL.pix_fmt, 8, 2560, 1440));
        OK(vmaf_fetch_preallocated_picture(vmaf, &pics[1][i]));
        for (int kind = 0; kind < 2; kind++) memset(pics[kind][i].data[0], 1, 2560 * 1440);
    }
    OK(vmaf_close(vmaf));
    /* The pool's first picture stays, and must not keep the others. */
    for (unsigned i = 1; i < COUNT(*pics); i++)
        OK(vmaf_picture_unref(&pics[0][i]) || vmaf_picture_unref(&pics[1][i]));
    CHECK(memory(RESIDENT) < before + 64 * MEBIBYTE);
}

static atomic_bool is_done;

static void *keep_scoring(void *model) {
    while (!is_done) {
        VmafContext *vmaf = open_context(0);
        OK(vmaf_use_features_from_model(vmaf, model));
        OK(score_black(vmaf, model, (Format){SMALL.pix_fmt, 8, 18, 18}, 5) || vmaf_close(vmaf));
        for (unsigned side = 20; side < 200; side++) {
            VmafPicture pic;
            OK(vmaf_picture_alloc(&pic, SMALL.pix_fmt, 8, side, 2) || vmaf_picture_unref(&pic));
        }
    }
    return NULL;
}

TEST(a_thousand_children_that_fork_while_a_thread_scores_can_score) {
    VmafModel *model = load_model("vmaf_v0.6.1", NULL);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, keep_scoring, model));
    for (int i = 0; i < 1000; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            VmafContext *vmaf = open_context(i % 2);
            OK(vmaf_use_features_from_model(vmaf, model));
            _exit(-score_black(vmaf, model, (Format){SMALL.pix_fmt, 8, 18, 18}, 1));
        }
        OK(exit_status(child));
    }
    is_done = true;
    OK(pthread_join(thread, NULL));
}
