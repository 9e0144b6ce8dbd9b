# Builds, tests and installs the command and the C library on Linux. Rust programs need only Cargo.
#
#   make            the command and the libraries, in target/dist
#   make install    those, with headers, models, completions and the man page; takes PREFIX, DESTDIR
#   make package    the crate, with the models inside it
#   make wheel      the Python package's wheel and sdist, with the models inside, in target/wheels
#   make demo       scores a generated pair of videos
#   make test       the Rust, C and Python tests         (test-package checks the installation,
#                                                        test-browser the report, test-ray a cluster)
#   make headers    include/libvmaf, from src/capi       (check-headers compares instead)
#   make ptx        kernels/*.ptx, from kernels/*.cu     (check-ptx compares instead)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

CARGO ?= cargo
RUSTC ?= rustc
NM ?= nm
OBJCOPY ?= objcopy
PYTHON ?= python3
# Cargo's profile for what is installed and for the demo. Tests always use `dev`.
PROFILE ?= release

SONAME := libvmaf.so.3
VERSION := 3.2.0
NVRTC := nvidia-cuda-nvrtc-cu11==11.8.89

TARGET := $(or $(CARGO_TARGET_DIR),target)
BUILT := $(TARGET)/$(patsubst dev,debug,$(PROFILE))
DIST := $(TARGET)/dist
SOURCES := Cargo.toml Cargo.lock Makefile $(shell find build c kernels src -type f)
# Prints the folder of the models.
FETCH := models/fetch.sh
MODELS = models=$$($(FETCH)) && export VMAF_MODEL_DIR=$$models
# The command, the libraries and the tests share one build of the crate, with the same features.
PACKAGES := --locked -p vmaf -p libvmaf
BUILD = $(MODELS) && $(CARGO) build $(PACKAGES) --profile $(PROFILE)
VENV := $(abspath $(TARGET)/venv)
PIP := $(VENV)/bin/pip install --quiet --disable-pip-version-check
TOOL := $(CARGO) run --quiet --locked --manifest-path tools/Cargo.toml --target-dir $(TARGET)/tools

.PHONY: all install package wheel demo ffmpeg test test-rust test-install test-c test-package
.PHONY: test-browser test-wheel test-python test-ray headers check-headers ptx check-ptx
.DELETE_ON_ERROR:

all: $(DIST)/vmaf $(DIST)/$(SONAME) $(DIST)/libvmaf.a

# These are real files, so that `sudo make install` after `make` does not need Cargo.
$(DIST)/vmaf $(DIST)/$(SONAME) &: $(SOURCES)
	$(BUILD)
	install -D $(BUILT)/vmaf $(DIST)/vmaf
	install -D $(BUILT)/libvmaf_c.so $(DIST)/$(SONAME)

# One object in which only vmaf_* is global, so that its copy of Rust's runtime cannot clash with
# that of another archive.
$(DIST)/libvmaf.a: $(DIST)/$(SONAME)
	$(NM) --dynamic --defined-only --just-symbols $< >$(DIST)/exports
	$(LD) -r --gc-sections --force-group-allocation $$(sed 's/^/-u /' $(DIST)/exports) \
	    $(BUILT)/libvmaf_c.a -o $(DIST)/vmaf.o
	$(OBJCOPY) --keep-global-symbols=$(DIST)/exports --strip-unneeded \
	    --remove-section=.llvmbc --remove-section=.llvmcmd $(DIST)/vmaf.o
	$(AR) rcsD $@ $(DIST)/vmaf.o

# Installs what the command prints for the flags $1, as $2.
install_printed = text=$$($(DIST)/vmaf $1) && \
    printf '%s\n' "$$text" | install -D -m 644 /dev/stdin "$(DESTDIR)$(DATADIR)/$2"

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(DIST)/vmaf
	install -D $(DIST)/$(SONAME) "$(DESTDIR)$(LIBDIR)/libvmaf.so.$(VERSION)"
	ln -sf libvmaf.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libvmaf.so"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(DIST)/libvmaf.a
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/libvmaf" include/libvmaf/*.h
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/vmaf" LICENSE NOTICE
	$(call install_printed,--manual,man/man1/vmaf.1)
	$(call install_printed,--completions bash,bash-completion/completions/vmaf)
	$(call install_printed,--completions zsh,zsh/site-functions/_vmaf)
	$(call install_printed,--completions fish,fish/vendor_completions.d/vmaf.fish)
	for name in libvmaf vmaf; do \
	    sed -e "s|@NAME@|$$name|" -e 's|@VERSION@|$(VERSION)|' \
	        -e "s|@PREFIX@|$$(realpath -ms "$(PREFIX)")|" \
	        -e "s|@LIBDIR@|$$(realpath -ms "$(LIBDIR)")|" \
	        -e "s|@INCLUDEDIR@|$$(realpath -ms "$(INCLUDEDIR)")|" \
	        -e '/^[a-z]*=/s/ /\\ /g' vmaf.pc.in | \
	    install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/$$name.pc" || exit; \
	done
	$(MODELS) && install -D -m 644 -t "$(DESTDIR)$(DATADIR)/model" \
	    "$$models"/*.json models/manifest.tsv

# Git ignores the models, so Cargo counts them as uncommitted.
package:
	$(MODELS) && $(CARGO) package --locked --allow-dirty

$(VENV)/ready: python/tests/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) -r $<
	touch $@

# Zig links against the oldest C library that manylinux has.
wheel: $(VENV)/ready
	$(PIP) 'maturin[zig]'
	$(MODELS) && export PATH="$(VENV)/bin:$$PATH" && maturin sdist && \
	    maturin build --locked --profile $(PROFILE) --zig --compatibility manylinux_2_17

# Tests and the demo may use a copy of the models that installs never use.
demo test-rust test-wheel: FETCH += --for-tests

# Cargo would build every dependency of the tests for an example.
demo:
	$(BUILD)
	$(RUSTC) --edition 2024 -O --out-dir $(TARGET)/demo examples/sample_pair.rs
	$(TARGET)/demo/sample_pair $(TARGET)/demo
	$(BUILT)/vmaf -r $(TARGET)/demo/reference.y4m -d $(TARGET)/demo/distorted.y4m

test: test-rust test-c test-python

# The tests encode their clips.
ffmpeg:
	@command -v ffmpeg >/dev/null || { \
	    echo 'The tests need FFmpeg. Installing it with apt.' >&2; \
	    [ "$$(id -u)" = 0 ] || sudo=sudo; \
	    $$sudo apt-get update && $$sudo apt-get install -y --no-install-recommends ffmpeg; }

test-rust: ffmpeg
	$(MODELS) && $(CARGO) test $(PACKAGES)

# The C tests see what a user would: an installed library.
TEST_PREFIX := $(abspath $(TARGET)/test-prefix)
install_for_tests = $(MAKE) install PROFILE=dev DIST=$(TARGET)/test-dist FETCH="$(FETCH) --for-tests" \
    DESTDIR=$1 PREFIX=$2 BINDIR=$2/bin LIBDIR=$2/lib INCLUDEDIR=$2/include DATADIR=$2/share

test-install:
	+$(call install_for_tests,,$(TEST_PREFIX))

test-c: test-install
	$(CC) -std=gnu11 -O1 -g -Wall -Wextra $(CFLAGS) -pthread -I$(TEST_PREFIX)/include tests/c/*.c \
	    -L$(TEST_PREFIX)/lib -Wl,-rpath,$(TEST_PREFIX)/lib -lvmaf -ldl -lm -o $(TARGET)/c-tests
	$(TARGET)/c-tests $(TEST_PREFIX)/share/model

# The Python tests too see an installed package.
test-wheel: $(VENV)/ready
	rm -rf $(TARGET)/test-wheel
	$(MODELS) && $(VENV)/bin/maturin build --locked --features vmaf/capi --compatibility linux \
	    --out $(TARGET)/test-wheel
	$(PIP) --force-reinstall --no-deps $(TARGET)/test-wheel/*.whl

test-python: test-wheel ffmpeg
	$(VENV)/bin/pytest -q --ignore python/tests/test_ray.py

test-ray: test-wheel ffmpeg
	$(PIP) "$$(echo $(TARGET)/test-wheel/*.whl)[ray]"
	$(VENV)/bin/pytest -q python/tests/test_ray.py

# Needs npm and Chromium.
test-browser: test-install ffmpeg
	cd tests/browser && npm ci --no-audit --no-fund && VMAF=$(TEST_PREFIX)/bin/vmaf node --test report.test.js

# Needs pkg-config, a C++ compiler and a static C library.
test-package: test-install
	+$(call install_for_tests,$(TEST_PREFIX)-staged,/usr)
	tests/package.sh $(TEST_PREFIX) $(TEST_PREFIX)-staged

headers:
	$(TOOL) -p headers -- include/libvmaf

check-headers:
	rm -rf $(TARGET)/headers && mkdir -p $(TARGET) && cp -r include/libvmaf $(TARGET)/headers
	$(TOOL) -p headers -- $(TARGET)/headers
	diff -ru include/libvmaf $(TARGET)/headers || { echo 'Run `make headers`.' >&2; exit 1; }

# This version's output is reproducible, and loads on every driver from 520 on.
NVRTC_LIB := $(abspath $(TARGET)/nvrtc/nvidia/cuda_nvrtc/lib)

$(NVRTC_LIB)/libnvrtc.so:
	$(PYTHON) -m pip install --quiet --no-deps --target $(TARGET)/nvrtc $(NVRTC)
	ln -sf libnvrtc.so.11.2 $@

ptx: $(NVRTC_LIB)/libnvrtc.so
	LD_LIBRARY_PATH=$(NVRTC_LIB) $(TOOL) -p ptx -- kernels/*.cu

check-ptx: $(NVRTC_LIB)/libnvrtc.so
	rm -rf $(TARGET)/kernels && cp -r kernels $(TARGET)/kernels && rm $(TARGET)/kernels/*.ptx
	LD_LIBRARY_PATH=$(NVRTC_LIB) $(TOOL) -p ptx -- $(TARGET)/kernels/*.cu
	diff -rq kernels $(TARGET)/kernels || { echo 'Run `make ptx`.' >&2; exit 1; }
