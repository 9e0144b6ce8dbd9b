#!/bin/bash
# Checks the scores and logs of an FFmpeg that loads this library; `.ci/build-ffmpeg` makes one.
# The recorded scores are libvmaf's. The GPU checks are skipped if there is no GPU, unless
# VMAF_REQUIRE_GPU is set.
#
#   ffmpeg.sh FFMPEG VMAF
set -Eeuo pipefail
trap 'echo "FAILED $0:$LINENO: $BASH_COMMAND" >&2; cat messages >&2' ERR

ffmpeg=$(realpath "$1") vmaf=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
unset VMAF_BACKEND VMAF_COLOR

two_models='model=version=vmaf_v0.6.1\\:name=plain|version=vmaf_v0.6.1neg\\:name=neg'
v1='model=version=vmaf_v1.0.16_3d0h'

run() {
    "$ffmpeg" -hide_banner -nostdin -y "$@" >messages 2>&1
}

# make_clips NAME PIXEL_FORMAT MASK
make_clips() {
    local source="testsrc2=size=320x240:duration=0.4,format=$2"
    run -f lavfi -i "$source" -strict -1 "$1-reference.y4m"
    run -f lavfi -i "$source,lutyuv=y='bitand(val,$3)':u='bitand(val,$3)'" -strict -1 "$1-distorted.y4m"
}

# score CLIPS FILTER_OPTIONS, which leaves the log in `log`
score() {
    rm -f log
    run -i "$1-distorted.y4m" -i "$1-reference.y4m" -lavfi "libvmaf=log_path=log:$2" -f null -
}

score_uploaded() {
    rm -f log
    run -init_hw_device cuda=gpu -filter_hw_device gpu -i "$1-distorted.y4m" -i "$1-reference.y4m" \
        -lavfi "[0]hwupload[d];[1]hwupload[r];[d][r]libvmaf_cuda=log_path=log:$2" -f null -
}

printed() {
    [ "$(grep -oP 'VMAF score: \K.*' messages | xargs)" = "$1" ]
}

# same_log CLIPS FILTER_OPTIONS SCORING_COMMAND...
same_log() {
    score "$1" "log_fmt=csv:$2"
    mv log expected
    "${@:3}" "$1" "log_fmt=csv:$2"
    cmp log expected
    echo "   $1 $2: $(grep -oP 'VMAF score: .*' messages | xargs)"
}

both_filters_are_present() {
    run -filters
    [ "$(grep -cE ' libvmaf(_cuda)? ' messages)" = 2 ]
}

scores_are_libvmafs_at_8_and_10_bits_with_any_threads() {
    for threads in 0 4; do
        score 8bit "$two_models:n_threads=$threads"
        printed '97.852713 89.434166'
        score 10bit "$two_models:n_threads=$threads"
        printed '98.741064 88.252305'
    done
    score 10bit "$v1:pool=harmonic_mean:n_subsample=3"
    grep -q 'VMAF score: 91\.59[78]' messages
}

# The sums are those of libvmaf's logs, less the lines with its version and its speed.
logs_are_libvmafs() {
    for format in xml json csv sub; do
        score 8bit "$two_models:feature=name=psnr:n_threads=2:log_fmt=$format"
        grep -vE 'version|fps' log >$format
    done
    md5sum --check --quiet <<END
1d00d86162fcd2e003a16b153dca6ac2  xml
bd4379ae56602a93a2d0576460a428a1  json
8e8800fd815f67b041afb0d375f8d516  csv
3e36f1f599c681d4dc9c6996205824d3  sub
END
}

# as_the_command CLIPS FILTER_OPTIONS FLAG...
as_the_command() {
    score "$1" "log_fmt=csv:$2"
    "$vmaf" -q -r "$1-reference.y4m" -d "$1-distorted.y4m" -o expected.csv "${@:3}" 2>messages
    cmp log expected.csv
}

metrics_of_colour_give_the_commands_log() {
    as_the_command 8bit feature=name=ssimulacra2 --feature ssimulacra2
    cat >hdr.json <<'END'
{"model_dict": {"norm_type": "none", "feature_names": ["psnr_y", "psnr_cb"],
  "model": "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n1 1:1 2:1\n",
  "conversion_target": {"pixel_format": "420", "bit_depth": 16, "resolution": {"display": 360},
    "colorspace": {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"}}}}
END
    VMAF_COLOR=hdr10 as_the_command 10bit model=path=hdr.json -m hdr.json --color_range_ref limited \
        --color_primaries_ref bt2020 --color_trc_ref pq --color_matrix_ref bt2020nc
    score 10bit model=path=hdr.json || true
    grep -q 'set VMAF_COLOR' messages
}

an_unknown_feature_is_named() {
    score 8bit feature=name=sharpness && false
    grep -q 'could not initialize feature extractor "sharpness"' messages
}

uploaded_frames_give_the_cpus_log() {
    same_log 8bit "$two_models" score_uploaded
    same_log 16bit n_threads=0 score_uploaded
    same_log 8bit n_threads=4 score_uploaded
    same_log 8bit 'n_threads=2:feature=name=float_adm|name=psnr\\:enable_chroma=false' score_uploaded
}

chroma_that_the_filter_never_copies_is_refused() {
    for options in "$v1" feature=name=psnr; do
        score_uploaded 8bit "$options" && false
        grep -m 1 'reads chroma.*VMAF_BACKEND=cuda' messages | sed 's/^/   /'
        printed nan
    done
}

score_by_the_variable() {
    VMAF_BACKEND=cuda score "$@"
    grep -q 'VMAF_BACKEND=cuda: scoring on' messages
}

the_variable_moves_the_plain_filter_to_the_gpu() {
    same_log 8bit "$two_models:feature=name=psnr" score_by_the_variable
    same_log 10bit "$v1:n_threads=4" score_by_the_variable
    same_log 16bit "$v1" score_by_the_variable
    VMAF_COLOR=hdr10 same_log 10bit model=path=hdr.json score_by_the_variable
    same_log 8bit feature=name=ssimulacra2 score_by_the_variable
}

make_clips 8bit yuv420p 240
make_clips 10bit yuv420p10le 960
checks=(both_filters_are_present scores_are_libvmafs_at_8_and_10_bits_with_any_threads
    logs_are_libvmafs metrics_of_colour_give_the_commands_log an_unknown_feature_is_named)
if run -init_hw_device cuda -f lavfi -i testsrc2=duration=0.04 -f null -; then
    make_clips 16bit yuv444p16le 61440
    checks+=(uploaded_frames_give_the_cpus_log chroma_that_the_filter_never_copies_is_refused
        the_variable_moves_the_plain_filter_to_the_gpu)
else
    [ -z "${VMAF_REQUIRE_GPU:-}" ]
    echo "skipped on the GPU: FFmpeg found no CUDA device"
fi
for check in "${checks[@]}"; do
    $check
    echo "ok $check"
done
