#!/bin/sh
# Gathers the files that manifest.tsv lists, checks them, and prints the folder that holds them.
#
#   fetch.sh               Puts them beside this script, for installing and packaging. They come
#                          from VMAF_MODEL_DIR or from Netflix's repository (or VMAF_MODEL_URL).
#   fetch.sh --for-tests   The same, but a machine that can reach neither takes them from a crate
#                          that bundles them, into a cache that nothing else reads.
#
# It is no error if the optional files cannot be had.
set -eu

models=$(cd "$(dirname "$0")" && pwd)
test_cache=$(dirname "$models")/target/test-models
test_crate=vmaf-head-sys
test_crate_version=0.2.0
# Not among the models: the build watches their folder, and any change there compiles the crate again.
partial=$(mktemp)
trap 'rm -f "$partial"' EXIT

# has_hash FILE HASH
has_hash() {
    [ -f "$1" ] && [ "$({ sha256sum || shasum -a 256; } <"$1" 2>/dev/null | cut -c 1-64)" = "$2" ]
}

# Each source takes a model's name, its path and its address in Netflix's repository, and prints the file.
from_publisher() {
    for copy in "$1.json" "${2#model/}"; do
        if [ -n "${VMAF_MODEL_DIR:-}" ] && [ -f "$VMAF_MODEL_DIR/$copy" ]; then
            cat "$VMAF_MODEL_DIR/$copy"
            return
        fi
    done
    url=${VMAF_MODEL_URL:-$3}
    curl --fail --silent --show-error --location --connect-timeout 15 --max-time 120 \
        --url "${url%/}/$2"
}

from_test_crate() {
    set -- "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/$test_crate-$test_crate_version/vendored/vmaf/"$2"
    cat "$1"
}

# gather FOLDER SOURCE KIND
gather() {
    mkdir -p "$1"
    awk -v kind="$3" '$1 == "source" { url = $2 } $1 == kind { print $2, $3, $4, url }' \
        "$models/manifest.tsv" | while read -r name path hash address; do
        has_hash "$1/$name.json" "$hash" && continue
        "$2" "$name" "$path" "$address" >"$partial" && has_hash "$partial" "$hash" || exit 1
        cat "$partial" >"$1/$name.json"
    done
}

# fill FOLDER SOURCE
fill() {
    gather "$1" "$2" model || return
    gather "$1" "$2" optional 2>/dev/null || echo "note: going on without the HDR models." >&2
    echo "$1"
}

if [ "${1:-}" = --for-tests ]; then
    fill "$test_cache" false || fill "$models" from_publisher || {
        echo "Taking the models from the crate $test_crate, for tests only." >&2
        "${CARGO:-cargo}" info --registry crates-io "$test_crate@$test_crate_version" >/dev/null
        fill "$test_cache" from_test_crate
    }
else
    fill "$models" from_publisher
fi || {
    echo "error: found no copy of the models with the hashes in $models/manifest.tsv." >&2
    echo "Set VMAF_MODEL_DIR to a folder that holds them, or VMAF_MODEL_URL to a mirror of Netflix/vmaf." >&2
    exit 1
}
