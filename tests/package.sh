#!/bin/bash
# Checks an installation as the builds of other programs see it. `make test-package` runs this.
#
#   package.sh PREFIX STAGED     STAGED is a DESTDIR that got the same install with PREFIX=/usr.
# shellcheck disable=SC2046 # pkg-config's output is a list of arguments.
set -euo pipefail
trap 'echo "FAILED $0:$LINENO: $BASH_COMMAND" >&2' ERR

prefix=$1 staged=$2 examples=$PWD/examples/c
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
strict=(-Wall -Wextra -Wundef -pedantic -Werror)

the_layout_is_libvmafs() {
    diff <(cd "$prefix" && find . | sort) <(cd "$staged/usr" && find . | sort)
    [ "$(pkg-config --variable=libdir "$staged/usr/lib/pkgconfig/libvmaf.pc")" = /usr/lib ]
    [ "$(find "$prefix/share/model" -name 'vmaf_*.json' | wc -l)" = 17 ]
    grep -q Netflix "$prefix/share/doc/vmaf/NOTICE"
    for file in man/man1/vmaf.1 bash-completion/completions/vmaf zsh/site-functions/_vmaf \
        fish/vendor_completions.d/vmaf.fish; do
        grep -q fail_under "$prefix/share/$file"
    done
    objdump -p "$prefix/lib/libvmaf.so" | grep -E 'SONAME +libvmaf\.so\.3$' >/dev/null
    pkg-config --exists 'libvmaf >= 3.2.0' 'vmaf >= 3.2.0'
}

both_libraries_export_what_the_headers_declare_and_no_more() {
    grep -hoP '^\w.*\b\Kvmaf_\w+(?=\()' "$prefix"/include/libvmaf/*.h | sort >declared
    [ "$(wc -l <declared)" = 37 ]
    nm --defined-only --just-symbols --dynamic "$prefix/lib/libvmaf.so" | sort | diff declared -
    nm --defined-only --just-symbols --extern-only "$prefix/lib/libvmaf.a" | sort | diff declared -
}

# The AVX-512 kernels also run on processors that hide these.
the_library_holds_no_instruction_that_it_does_not_check_for() {
    objdump -d --no-show-raw-insn "$prefix/lib/libvmaf.so" | cut -s -f 2 >instructions
    [ "$(grep -cE '^(rdrand|rdseed|v?aes|sha(1|256)|v?pclmul|xsave|xrstor)' instructions || true)" = 0 ]
}

each_header_compiles_alone_as_c99_and_cxx() {
    for header in {,libvmaf/}{libvmaf,libvmaf_cuda,picture,model,feature,version,vmaf,vmaf_cuda}.h; do
        echo "#include <$header>
              int main(void) { return VMAF_API_VERSION_MAJOR; }" >header.c
        cc -std=c99 "${strict[@]}" $(pkg-config --cflags libvmaf) -fsyntax-only header.c
        c++ -std=c++11 "${strict[@]}" $(pkg-config --cflags vmaf) -fsyntax-only -x c++ header.c
    done
    echo '#include <libvmaf.h>
          int main() { return *vmaf_version() != 51; }' >version.cpp
    c++ version.cpp $(pkg-config --cflags --libs libvmaf) -o version
    ./version
}

# Any bytes are a video. Scores it with an example, and compares with the installed command.
scores_rightly() {
    seq 10000 12047 >reference.yuv
    tr 13 24 <reference.yuv >distorted.yuv
    "$prefix/bin/vmaf" -r reference.yuv -d distorted.yuv -w 64 -h 64 -p 420 -b 8 -q -o log.xml >/dev/null
    grep -q "name=\"vmaf\" .* mean=\"$("$1" reference.yuv distorted.yuv 64x64)\"" log.xml
}

the_examples_link_to_the_shared_library() {
    for example in score score_cuda; do
        cc -std=c99 "${strict[@]}" "$examples/$example.c" -I"$prefix/include" -L"$prefix/lib" -lvmaf -o $example
    done
    scores_rightly ./score
    if ./score_cuda reference.yuv distorted.yuv 64x64 >/dev/null 2>errors; then
        scores_rightly ./score_cuda
    else
        grep 'no CUDA device' errors | sed 's/^/skipped on the GPU: /'
        [ -z "${VMAF_REQUIRE_GPU:-}" ]
    fi
}

# The toolkit's stub is named libcuda.so, and the driver libcuda.so.1.
the_toolkits_stub_is_never_loaded() {
    mkdir stubs
    echo '#include <stdlib.h>
          __attribute__((constructor)) static void loaded(void) { _Exit(99); }' >stub.c
    cc -shared -fPIC stub.c -o stubs/libcuda.so
    LD_LIBRARY_PATH=stubs:$LD_LIBRARY_PATH ./score_cuda reference.yuv distorted.yuv 64x64 >/dev/null 2>&1 ||
        [ $? != 99 ]
}

# Each archive has its own copy of Rust's runtime, and the other one unwinds with it.
a_static_program_links_beside_another_rust_archive() {
    echo '#[no_mangle] pub extern "C" fn other() -> bool {
              std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err() }' >other.rs
    echo '#include <stdlib.h>
          _Bool other(void);
          __attribute__((constructor)) static void use(void) { if (!other()) abort(); }' >use.c
    rustc --edition 2021 --crate-type staticlib other.rs
    local ours
    ours=$(pkg-config --static --cflags --libs libvmaf)
    for archives in "$ours libother.a" "libother.a $ours"; do
        # shellcheck disable=SC2086
        cc -static "$examples/score.c" use.c $archives -o static 2>warnings || { cat warnings; false; }
        scores_rightly ./static
    done
}

set -E
for check in the_layout_is_libvmafs both_libraries_export_what_the_headers_declare_and_no_more \
    the_library_holds_no_instruction_that_it_does_not_check_for \
    each_header_compiles_alone_as_c99_and_cxx the_examples_link_to_the_shared_library \
    the_toolkits_stub_is_never_loaded a_static_program_links_beside_another_rust_archive; do
    $check
    echo "ok $check"
done
