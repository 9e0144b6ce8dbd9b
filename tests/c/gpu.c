/* The CUDA functions and VMAF_BACKEND. The driver is loaded at run time, as FFmpeg loads it. */
#include "harness.h"

#include <dlfcn.h>
#include <pthread.h>

#include <libvmaf/libvmaf_cuda.h>

#define DEVICE VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE
#define HOST_PINNED VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED
#define V0 "vmaf_v0.6.1"
#define V1 "vmaf_v1.0.16_3d0h"
#define DRIVER(name, ...) ((int (*)())dlsym(driver, #name))(__VA_ARGS__)

enum { FRAMES = 5 };
static const Format FOR_V1 = {VMAF_PIX_FMT_YUV420P, 10, 256, 176};

/* CUDA_MEMCPY2D. */
typedef struct {
    struct {
        size_t x, y;
        enum { IN_HOST = 1, IN_DEVICE } memory;
        void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t row_bytes, rows;
} Copy;

static void *driver, *cuda;

static bool has_gpu(void) {
    return (driver = dlopen("libcuda.so.1", RTLD_NOW)) && !DRIVER(cuInit, 0);
}

static void enter(void) {
    OK(DRIVER(cuCtxPushCurrent_v2, cuda));
}

static void leave(void) {
    void *popped;
    OK(DRIVER(cuCtxPopCurrent_v2, &popped));
    CHECK(popped == cuda);
}

static void require_gpu(void) {
    if (has_gpu()) return;
    CHECK(!getenv("VMAF_REQUIRE_GPU"));
    skip("there is no GPU");
}

/* As FFmpeg's: the test's own, and not current while the library is called. */
static void create_cuda_context(void) {
    require_gpu();
    OK(DRIVER(cuCtxCreate_v2, &cuda, 0, 0));
    leave();
}

static void destroy_cuda_context(void) {
    void *current;
    OK(DRIVER(cuCtxGetCurrent, &current));
    CHECK(!current);
    OK(DRIVER(cuCtxDestroy_v2, cuda));
}

static size_t free_device_memory(void) {
    size_t free, total;
    enter();
    OK(DRIVER(cuMemGetInfo_v2, &free, &total));
    leave();
    return free;
}

typedef struct {
    const char *version;
    Format format;
    enum VmafCudaPicturePreallocationMethod method;
    unsigned threads, frames;
    uint64_t gpumask;
    double mean;
} Job;

static VmafContext *open_on_gpu(const Job *job) {
    VmafContext *vmaf;
    VmafCudaState *state;
    OK(vmaf_init(&vmaf,
                 (VmafConfiguration){VMAF_LOG_LEVEL_ERROR, job->threads, 0, 0, job->gpumask}));
    OK(vmaf_cuda_state_init(&state, (VmafCudaConfiguration){cuda}));
    OK(vmaf_cuda_import_state(vmaf, state));
    return vmaf;
}

static int preallocate(VmafContext *vmaf, const Job *job) {
    const Format *f = &job->format;
    VmafCudaPictureConfiguration pictures = {{f->w, f->h, f->bpc, f->pix_fmt}, job->method};
    return vmaf_cuda_preallocate_pictures(vmaf, pictures);
}

/* Device pictures get their first `planes` planes, on the default stream. */
static VmafPicture fetched(VmafContext *vmaf, const Job *job, int side, unsigned frame,
                           unsigned planes) {
    VmafPicture pic, source;
    if (!job->method) return drawn(job->format, side, frame);
    OK(vmaf_cuda_fetch_preallocated_picture(vmaf, &pic));
    if (job->method != DEVICE) return draw(&pic, side, frame), pic;
    source = drawn(job->format, side, frame);
    enter();
    for (unsigned p = 0; p < planes; p++) {
        Copy copy = {
            .from = {.memory = IN_HOST, .host = source.data[p], .pitch = source.stride[p]},
            .to = {.memory = IN_DEVICE, .device = pic.data[p], .pitch = pic.stride[p]},
            .row_bytes = pic.w[p] * (pic.bpc > 8 ? 2 : 1),
            .rows = pic.h[p],
        };
        OK(DRIVER(cuMemcpy2D_v2, &copy));
    }
    leave();
    OK(vmaf_picture_unref(&source));
    return pic;
}

static int submit_planes(VmafContext *vmaf, const Job *job, unsigned frame, unsigned planes) {
    VmafPicture ref = fetched(vmaf, job, REFERENCE, frame, planes);
    VmafPicture dist = fetched(vmaf, job, DISTORTED, frame, planes);
    int status = vmaf_read_pictures(vmaf, &ref, &dist, frame);
    if (status) OK(vmaf_picture_unref(&ref) | vmaf_picture_unref(&dist));
    return status;
}

/* A v0 model gets luma alone, as from FFmpeg. */
static void *run(void *argument) {
    Job *job = argument;
    VmafContext *vmaf = open_on_gpu(job);
    VmafModel *model = load_model(job->version, NULL);
    OK(preallocate(vmaf, job));
    OK(vmaf_use_features_from_model(vmaf, model));
    for (unsigned frame = 0; frame < job->frames; frame++) {
        OK(submit_planes(vmaf, job, frame, strcmp(job->version, V0) ? 3 : 1));
    }
    OK(flush(vmaf));
    job->mean = mean_of(vmaf, model, job->frames);
    vmaf_model_destroy(model);
    OK(vmaf_close(vmaf));
    return NULL;
}

static bool matches_cpu(Job job) {
    run(&job);
    return job.mean == plain_mean(job.version, job.format, job.frames);
}

TEST(gpu_scores_equal_the_cpus_by_each_method_with_threads_and_with_gpumask) {
    create_cuda_context();
    for (int method = 0; method <= HOST_PINNED; method++) {
        CHECK(matches_cpu((Job){V0, SMALL, method, .frames = FRAMES}));
        CHECK(matches_cpu((Job){V0, SMALL, method, .frames = FRAMES, .threads = 3}));
        CHECK(matches_cpu((Job){V0, SMALL, method, .frames = FRAMES, .gpumask = 1}));
    }
    CHECK(matches_cpu((Job){V1, FOR_V1, DEVICE, .frames = 3}));
    destroy_cuda_context();
}

TEST(gpu_pictures_are_not_handed_out_while_in_use) {
    create_cuda_context();
    /* Enough frames to go round the ring several times. */
    CHECK(matches_cpu((Job){V0, SMALL, DEVICE, .frames = 300}));
    CHECK(matches_cpu((Job){V0, SMALL, HOST_PINNED, .frames = 100}));
    destroy_cuda_context();
}

TEST(gpu_state_without_a_context_uses_the_primary_one) {
    require_gpu();
    CHECK(matches_cpu((Job){V0, SMALL, HOST_PINNED, .frames = FRAMES}));
}

TEST(gpu_chroma_that_was_never_written_is_refused_with_the_way_out) {
    create_cuda_context();
    const char *extractors[] = {"psnr", "psnr_hvs", "speed_chroma"};
    for (unsigned i = 0; i < COUNT(extractors); i++) {
        Job job = {.format = FOR_V1, .method = DEVICE};
        VmafContext *vmaf = open_on_gpu(&job);
        OK(preallocate(vmaf, &job) || vmaf_use_feature(vmaf, extractors[i], NULL));
        REFUSED(submit_planes(vmaf, &job, 0, 1), "VMAF_BACKEND=cuda");
        CHECK(logged("chroma"));
        OK(vmaf_close(vmaf));
    }
    destroy_cuda_context();
}

TEST(gpu_calls_out_of_order_are_refused) {
    create_cuda_context();
    Job job = {.format = SMALL, .method = DEVICE};
    VmafContext *on_gpu = open_on_gpu(&job), *on_cpu = open_context(0);
    VmafCudaState *state;
    VmafPicture pic;
    REFUSED(preallocate(on_cpu, &job), "vmaf_cuda_import_state");
    REFUSED(vmaf_cuda_fetch_preallocated_picture(on_gpu, &pic), "vmaf_cuda_preallocate_pictures");
    OK(preallocate(on_gpu, &job) || vmaf_cuda_fetch_preallocated_picture(on_gpu, &pic));
    REFUSED(vmaf_read_pictures(on_cpu, &pic, &pic, 0), "CUDA context");
    pic.h[0]--;
    REFUSED(vmaf_read_pictures(on_gpu, &pic, &pic, 0), "cannot be changed");
    OK(submit(on_cpu, SMALL, 0) || vmaf_cuda_state_init(&state, (VmafCudaConfiguration){cuda}));
    REFUSED(vmaf_cuda_import_state(on_cpu, state), "before the first frame");
    OK(vmaf_close(on_gpu) || vmaf_close(on_cpu) || vmaf_picture_unref(&pic));
    destroy_cuda_context();
}

TEST(gpu_eight_contexts_share_one_cuda_context) {
    create_cuda_context();
    Job jobs[8];
    pthread_t threads[COUNT(jobs)];
    for (unsigned i = 0; i < COUNT(jobs); i++) {
        jobs[i] = (Job){V0, SMALL, i % 2 ? DEVICE : i / 2, .frames = 40, .threads = i % 3};
        OK(pthread_create(&threads[i], NULL, run, &jobs[i]));
    }
    for (unsigned i = 0; i < COUNT(jobs); i++) {
        OK(pthread_join(threads[i], NULL));
        CHECK(jobs[i].mean == plain_mean(V0, SMALL, 40));
    }
    destroy_cuda_context();
}

TEST(gpu_out_of_memory_is_an_error_that_passes) {
    create_cuda_context();
    Job job = {V0, {VMAF_PIX_FMT_YUV420P, 10, 3840, 2160}, DEVICE, .frames = 1};
    VmafContext *vmaf = open_on_gpu(&job);
    size_t nearly_all = free_device_memory() - (32 << 20);
    void *ballast;
    enter();
    while (DRIVER(cuMemAlloc_v2, &ballast, nearly_all)) nearly_all -= 2 << 20;
    leave();

    CHECK(preallocate(vmaf, &job) == -ENOMEM && logged("out of device memory"));
    OK(vmaf_use_feature(vmaf, "vif", NULL) || vmaf_use_feature(vmaf, "adm", NULL));
    int status = submit(vmaf, job.format, 0);
    CHECK((status ? status : flush(vmaf)) == -ENOMEM);
    OK(vmaf_close(vmaf));

    enter();
    OK(DRIVER(cuMemFree_v2, ballast));
    leave();
    CHECK(matches_cpu((Job){V0, SMALL, DEVICE, .frames = FRAMES}));
    destroy_cuda_context();
}

TEST(gpu_a_thousand_cycles_leak_nothing) {
    create_cuda_context();
    Job job = {V0, SMALL, .frames = 1};
    double expected = plain_mean(V0, SMALL, 1);
    size_t heap = 0, device = 0;
    for (unsigned cycle = 0; cycle < 1040; cycle++) {
        if (cycle == 40) heap = heap_in_use(), device = free_device_memory();
        job.method = cycle % 4;
        run(&job);
        CHECK(job.mean == expected);
    }
    printf("heap %+zd bytes, device %+zd bytes: ", heap_in_use() - heap,
           device - free_device_memory());
    /* The driver keeps caches of its own on the heap. */
    CHECK(free_device_memory() >= device && heap_in_use() < heap + (256 << 10));
    destroy_cuda_context();
}

TEST(gpu_backend_variable_moves_a_plain_client_there) {
    require_gpu();
    const Format formats[] = {SMALL,
                              {VMAF_PIX_FMT_YUV422P, 10, 65, 33},
                              {VMAF_PIX_FMT_YUV444P, 12, 64, 64},
                              {VMAF_PIX_FMT_YUV400P, 16, 64, 64},
                              FOR_V1};
    for (unsigned i = 0; i < COUNT(formats); i++) {
        const char *version = i + 1 < COUNT(formats) ? V0 : V1;
        OK(unsetenv("VMAF_BACKEND"));
        double expected = plain_mean(version, formats[i], 3);
        CHECK(!logged("VMAF_BACKEND"));

        VmafContext *vmaf;
        VmafModel *model = load_model(version, NULL);
        OK(setenv("VMAF_BACKEND", "cuda", 1));
        OK(vmaf_init(&vmaf, (VmafConfiguration){VMAF_LOG_LEVEL_INFO, i, .gpumask = 0xdeadbeef}));
        OK(vmaf_use_features_from_model(vmaf, model));
        submit_all(vmaf, formats[i], 3);
        CHECK(mean_of(vmaf, model, 3) == expected && logged("VMAF_BACKEND=cuda: scoring on"));
        vmaf_model_destroy(model);
        OK(vmaf_close(vmaf));
        take_log();
    }
}

TEST(the_driver_is_not_loaded_unless_it_is_asked_for) {
    CHECK(plain_mean(V0, SMALL, 1) > 0 && !dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
}

TEST(vmaf_backend_takes_the_values_that_the_command_takes) {
    const char *values[] = {"", "auto", "cpu", "AUTO"};
    double expected = plain_mean(V0, SMALL, 1);
    for (unsigned i = 0; i < COUNT(values); i++) {
        OK(setenv("VMAF_BACKEND", values[i], 1));
        CHECK(plain_mean(V0, SMALL, 1) == expected);
    }
}

TEST(asking_for_a_back_end_that_is_not_there_is_an_error) {
    const VmafConfiguration config = {.log_level = VMAF_LOG_LEVEL_ERROR};
    VmafContext *vmaf;
    VmafCudaState *state;
    OK(setenv("VMAF_BACKEND", "vulkan", 1));
    REFUSED(vmaf_init(&vmaf, config), "VMAF_BACKEND must be auto, cpu or cuda");
    OK(setenv("VMAF_BACKEND", "cuda", 1) || setenv("CUDA_VISIBLE_DEVICES", "", 1));
    CHECK(vmaf_init(&vmaf, config) == -ENODEV && !vmaf && logged("no CUDA device"));
    CHECK(vmaf_cuda_state_init(&state, (VmafCudaConfiguration){0}) == -ENODEV && !state);
}
