PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SOURCES = setup.py pyproject.toml $(shell find src -name '*.pyx' -o -name '*.pxd' -o -name '*.h') \
	$(addprefix src/fastinv/_generator/,base.py methods.py)
NUMPY_TESTS = $(addprefix numpy.random.tests.test_,generator_mt19937 generator_mt19937_regressions smoke)
NUMPY_LEGACY_TESTS = $(addprefix numpy.random.tests.test_,random randomstate regression randomstate_regression)

.PHONY: demo test test-numpy test-targets check-compilers windows-wheel test-windows lint bench sanitize clean

demo: $(VENV)/built
	$(BIN)/python examples/demo.py

test: $(VENV)/built $(VENV)/with-test $(VENV)/with-dev
	$(BIN)/pytest

test-numpy: $(VENV)/built $(VENV)/with-test
	$(BIN)/python -m pytest -q -p tests.numpy_suite --pyargs $(NUMPY_TESTS)
	$(BIN)/python -m pytest -q -p tests.numpy_legacy_suite --pyargs $(NUMPY_LEGACY_TESTS)

# The kernel tests, on each built target that this CPU runs besides the default.
test-targets: $(VENV)/built $(VENV)/with-test
	set -e; for target in $$($(BIN)/python -c "from fastinv._kernels import TARGETS; print(*TARGETS[1:])"); \
	do echo "Target $$target"; FASTINV_ISA=$$target $(BIN)/pytest -q -m kernels; done

lint: $(VENV)/built $(VENV)/with-dev $(VENV)/with-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(SOURCES))
	$(BIN)/mypy
	$(BIN)/mypy src/fastinv/_generator/methods.py  # which its stub hides from the line above

# The vector modules must also compile with Clang, for 64-bit Arm, and for POWER.
check-compilers: $(VENV)/built
	$(BIN)/python tools/check_compilers.py

windows-wheel:
	tools/windows.sh wheel

test-windows:
	tools/windows.sh test $(ARGS)

bench: $(VENV)/built $(VENV)/with-bench
	$(BIN)/pytest bench -q --benchmark-max-time=0.2 --benchmark-columns=median,iqr $(ARGS)

# A build of its own under build/, so that the usual one stays as it is.
sanitize: $(VENV)/built $(VENV)/with-test
	CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" \
		$(BIN)/python setup.py -q build --build-lib build/sanitized --build-temp build/sanitized-objects
	PYTHONPATH=build/sanitized LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 $(BIN)/pytest -q --capture=sys $(ARGS)

clean:
	rm -rf build $(VENV)/built $(addprefix src/fastinv/_kernels/*/,scalar baseline avx2 avx512)
	find src -name '*.so' -delete

$(VENV)/created: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python tools/requirements.py build run > $@.txt
	$(BIN)/pip install -q -r $@.txt
	touch $@

$(VENV)/built: $(VENV)/created $(SOURCES)
	$(BIN)/pip install -q --no-build-isolation -e .
	touch $@

# An extra's requirements, without building the package again.
$(VENV)/with-%: $(VENV)/created
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(BIN)/pip install -q -r $@.txt
	touch $@
