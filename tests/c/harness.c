/* Runs each test in a process of its own, so that a crash or a setting stays with its test.
 *
 *   c-tests MODEL_FOLDER [PATTERN]     such as 'gpu_*', or '!gpu_*' for the others */
#include "harness.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 256, SKIPPED = 77 };

static struct {
    const char *name;
    void (*body)(void);
} tests[MOST_TESTS];
static unsigned test_count;
static char model_folder[PATH_MAX];
static off_t log_start;

void add_test(const char *name, void (*body)(void)) {
    CHECK(test_count < MOST_TESTS);
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void fail(const char *file, int line, const char *what) {
    printf("%s:%d: %s\n", file, line, what);
    exit(1);
}

void skip(const char *reason) {
    printf("skipped: %s: ", reason);
    exit(SKIPPED);
}

static const char *log_since(off_t start) {
    static char text[1 << 16];
    ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, start);
    text[length > 0 ? length : 0] = 0;
    return text;
}

bool logged(const char *text) {
    return strstr(log_since(log_start), text);
}

unsigned take_log(void) {
    unsigned lines = 0;
    for (const char *c = log_since(log_start); *c; c++) lines += *c == '\n';
    log_start = lseek(STDERR_FILENO, 0, SEEK_END);
    return lines;
}

const char *model_path(const char *version) {
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.json", model_folder, version);
    return path;
}

/* The test runs in an empty folder, with standard error in a file. Returns its exit status. */
static int run(void (*body)(void)) {
    char folder[] = "/tmp/vmaf-test-XXXXXX", removal[64];
    CHECK(mkdtemp(folder) && !chdir(folder));
    int log = open("stderr", O_RDWR | O_CREAT | O_APPEND, 0600), status;
    CHECK(dup2(log, STDERR_FILENO) >= 0 && !close(log) && !fflush(stdout));
    pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (status && status != SKIPPED) printf("%sexit status %d: ", log_since(0), status);
    snprintf(removal, sizeof removal, "rm -r %s", folder);
    CHECK(!chdir("/") && !system(removal));
    return status;
}

static bool is_chosen(const char *name, const char *pattern) {
    return *pattern == '!' ? !is_chosen(name, pattern + 1) : !fnmatch(pattern, name, 0);
}

int main(int argc, char **argv) {
    unsigned passed = 0, failed = 0, skipped = 0;
    CHECK(argc > 1 && realpath(argv[1], model_folder) && !unsetenv("VMAF_BACKEND"));
    CHECK(!unsetenv("VMAF_COLOR") && !unsetenv("VMAF_COLOR_REF") && !unsetenv("VMAF_COLOR_DIST"));
    for (unsigned i = 0; i < test_count; i++) {
        if (argc > 2 && !is_chosen(tests[i].name, argv[2])) continue;
        int status = run(tests[i].body);
        ++*(status == 0 ? &passed : status == SKIPPED ? &skipped : &failed);
        printf("%s%s\n", status == 0 ? "ok " : status == SKIPPED ? "" : "FAILED ", tests[i].name);
    }
    printf("%u passed, %u failed, %u skipped\n", passed, failed, skipped);
    return failed || !(passed + skipped);
}
