# Each target installs what it needs and is missing (scripts/setup.sh). CMake does the building.

export PATH := $(PATH):$(CURDIR)/.tools/cuda/bin
# Without this, ccache passes over whatever uses a precompiled header.
export CCACHE_SLOPPINESS := pch_defines,time_macros

JOBS ?= $(shell nproc)
WERROR ?= OFF
PREFIX ?= /usr/local
CONFIGURATION := -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DWARPSAN_WERROR=$(WERROR)
PYTHON := .tools/python/bin/python
PYTEST := $(PYTHON) -m pytest -n $(JOBS)
files = git ls-files -z --cached --others --exclude-standard -- $(1) | xargs -0 -r
CXX_FILES := $(call files,'*.cpp' '*.h')

.PHONY: all setup configure demo test test-asan test-tsan fuzz packaging-tools install packages snapshots bench lint format clean
.NOTPARALLEL:

all: configure
	@cmake --build build -j $(JOBS)

setup:
	@scripts/setup.sh build

configure: setup
	@grep -qsx 'WARPSAN_WERROR:BOOL=$(WERROR)' build/CMakeCache.txt && test -f build/build.ninja || \
	  cmake -B build $(CONFIGURATION)

demo: all
	nvcc -g -lineinfo examples/brighten.cu -o build/brighten
	build/warpsan build/brighten; test $$? = 66

test: all
	@scripts/setup.sh test packaging
	@cmake -B build --log-level=WARNING
	cmake --build build -j $(JOBS) --target unit_tests coverage
	ctest --test-dir build/tests/unit -j $(JOBS) --output-on-failure --no-tests=error
	$(PYTEST) $(ARGS)

SANITIZE_asan := address,undefined
SANITIZE_tsan := thread
configure-%: setup
	@scripts/setup.sh test sanitize
	@CXX=clang++-19 cmake -B build/$* --log-level=WARNING $(CONFIGURATION) -DWARPSAN_SANITIZE=$(SANITIZE_$*)

test-asan test-tsan: test-%: configure-%
	cmake --build build/$* -j $(JOBS) --target all unit_tests coverage
	ctest --test-dir build/$*/tests/unit -j $(JOBS) --output-on-failure --no-tests=error
	WARPSAN_TEST_BUILD=build/$* $(PYTEST) $(ARGS)

FUZZ_SECONDS ?= 1800
fuzz: configure-asan
	cmake --build build/asan -j $(JOBS) --target $(if $(FUZZ),$(FUZZ:=_fuzzer),fuzzers)
	$(PYTHON) tests/fuzz/run_fuzzers.py build/asan $(FUZZ_SECONDS) $(FUZZ)

packaging-tools:
	@scripts/setup.sh packaging

install: all
	cmake --install build --prefix $(PREFIX)

packages: all packaging-tools
	cd build && cpack -B packages
	$(PYTHON) packaging/wheel_backend.py build/packages

snapshots: all
	@scripts/setup.sh test
	cmake --build build --target coverage
	$(PYTEST) tests/test_snapshots.py --update-snapshots

bench: all
	@scripts/setup.sh bench
	@cmake -B build --log-level=WARNING
	cmake --build build -j $(JOBS) --target bench_programs
	$(PYTHON) bench/run.py $(ARGS)

lint: all
	@scripts/setup.sh test lint
	$(CXX_FILES) clang-format-19 --dry-run --Werror
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	$(call files,'*.sh' .ci/run) shellcheck
	@# clang-tidy cannot read GCC's precompiled headers, so it gets a build folder with its own.
	@CXX=clang++-22 CXXFLAGS=-Wno-unknown-warning-option cmake -B build/lint --log-level=WARNING $(CONFIGURATION)
	@cmake --build build/lint --target warpsan_error_table
	@cd build/lint && ninja -t commands all unit_tests | grep -e -emit-pch | xargs -d '\n' -n 1 -P $(JOBS) sh -c
	run-clang-tidy-22 -p build/lint -j $(JOBS) -quiet $$(scripts/tidy_patterns.sh $(SINCE))

format:
	@scripts/setup.sh lint
	$(CXX_FILES) clang-format-19 -i
	$(PYTHON) -m ruff format

clean:
	rm -rf build
