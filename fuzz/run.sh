#!/bin/sh
# Usage: fuzz/run.sh y4m|options|model [SECONDS]
#
# Runs a target under libFuzzer, with stable Rust and a C++ compiler. The code under test is safe
# Rust, so overflow checks and assertions stand in for a sanitizer.
set -eu
cd "$(dirname "$0")"
host=$(rustc --print host-tuple)
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
-Cllvm-args=-sanitizer-coverage-trace-compares" cargo build --release --target "$host" --bin "$1"
mkdir -p "corpus/$1" artifacts
exec "${CARGO_TARGET_DIR:-target}/$host/release/$1" -max_total_time="${2:-600}" -timeout=10 \
    -artifact_prefix=artifacts/ -dict=words.dict "corpus/$1" "seeds/$1"
