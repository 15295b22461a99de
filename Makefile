PYTHON ?= python3
BIN := .venv/bin
# Two files at a time, in their own order, which starts the longest early.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
SPACY_MODELS := en_core_web_sm en_core_web_md

.PHONY: install demo test test-quick test-faults test-kills test-install lint peers bench bench-accuracy bench-papers weights constraints clean

install: .venv/.installed .venv/.spacy-models

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# pip cannot install these by name. They come from conda-forge where micromamba is at hand, else from their makers.
.venv/.spacy-models: | .venv/.installed
	if command -v micromamba >/dev/null; then \
		rm -rf .venv/conda && \
		micromamba create --quiet --yes --no-deps --channel conda-forge --prefix $(CURDIR)/.venv/conda \
			$(SPACY_MODELS:%=spacy-model-%=3.8) && \
		find .venv/conda -maxdepth 4 -name 'en_core_web_*' -prune -exec cp -R {} \
			"$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')" \; && \
		rm -rf .venv/conda; \
	else \
		for model in $(SPACY_MODELS); do $(BIN)/python -m spacy download $$model || exit 1; done; \
	fi
	touch $@

# The tests' object store. Without micromamba or a `weed` on the path, the tests that need it are skipped.
.venv/.seaweedfs: | .venv/.installed
	if command -v micromamba >/dev/null && ! command -v weed >/dev/null; then \
		micromamba create --quiet --yes --channel conda-forge --prefix $(CURDIR)/.venv/seaweedfs seaweedfs; \
	fi
	touch $@

# The tests' browser: the system's Chromium, else Debian's where this is root, else Playwright's own.
.venv/.chromium: | .venv/.installed
	command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -qq --yes chromium >/dev/null; } \
		|| $(BIN)/playwright install --only-shell chromium
	touch $@

# The tests' LLM server. Without micromamba or a `llama-server` on the path, the tests that need it are skipped.
.venv/.llama: | .venv/.installed
	if command -v micromamba >/dev/null && ! command -v llama-server >/dev/null; then \
		micromamba create --quiet --yes --channel conda-forge --prefix $(CURDIR)/.venv/llama 'llama.cpp=*=cpu*'; \
	fi
	touch $@

demo: .venv/.installed
	@echo "The cases and decisions in this demo are invented."
	$(BIN)/entail score examples/invented-cases.jsonl --out runs/demo --overwrite
	@$(BIN)/python examples/show_answers.py runs/demo
	$(BIN)/entail link examples/decisions/new --corpus examples/decisions/corpus --out runs/demo-links --overwrite
	@$(BIN)/python examples/show_links.py runs/demo-links
	$(BIN)/entail report runs/demo-links
	$(BIN)/entail check examples/drafts/factum.md --corpus examples/decisions/corpus \
		--corpus examples/drafts/authorities --out runs/demo-check

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: install .venv/.seaweedfs .venv/.chromium .venv/.llama lint
	$(PYTEST)

# For work between commits: no Ray, object store or browser, and none of the slow tests.
test-quick: install
	$(PYTEST) -m 'not long and not slow'

# The faults that `make test` tries on `score` alone, on `link` and `crossval`, and the slower tests on a cluster.
test-faults: install .venv/.seaweedfs
	$(PYTEST) -m long -k 'not twenty_kills' tests/faults

test-kills: install
	$(BIN)/pytest -s -m long -k twenty_kills tests/faults

test-install: .venv/.installed
	$(BIN)/pytest -m long tests/test_install.py

# These take DATA, the pinpoint benchmark's folder: see docs/benchmarks.md.
NEED_DATA = $(or $(DATA),$(error Give the benchmark's folder, as in: make $@ DATA=path/to/data))

# The peer's ONNX and OpenVINO back ends each pin a transformers of their own.
peers: runs/peers/onnx runs/peers/openvino
runs/peers/onnx: PEER = 'sentence-transformers[onnx]<6' 'transformers==4.57.*'
runs/peers/openvino: PEER = 'sentence-transformers[openvino]' datasets
runs/peers/onnx runs/peers/openvino:
	$(PYTHON) -m venv --upgrade-deps $@
	$@/bin/pip install --quiet $$(grep '^torch==' constraints.txt) $(PEER) bm25s PyStemmer click
	$@/bin/pip uninstall --quiet --yes torchvision

bench: install peers
	for name in score encoder reranker finetune campaign check scale; do $(BIN)/python -m benchmarks.$$name "$(NEED_DATA)" || exit; done
	$(BIN)/python -m benchmarks.parsing
	$(BIN)/python -m benchmarks.nights

bench-accuracy: .venv/.installed
	$(BIN)/python -m benchmarks.accuracy "$(NEED_DATA)" runs/accuracy
	$(BIN)/python -m benchmarks.ablation runs/accuracy
	$(BIN)/python -m benchmarks.mining "$(NEED_DATA)"
	$(BIN)/python -m benchmarks.verdicts "$(NEED_DATA)" runs/verdicts
	$(BIN)/python -m benchmarks.contradiction "$(NEED_DATA)"
	$(BIN)/python -m benchmarks.llm "$(NEED_DATA)"
	$(BIN)/python -m benchmarks.llm_links "$(NEED_DATA)" runs/verdicts

bench-papers: install
	$(BIN)/python -m benchmarks.papers "$(NEED_DATA)" runs/papers

weights: .venv/.installed
	$(BIN)/python -m benchmarks.refit_default "$(NEED_DATA)"

constraints: .venv/.installed
	{ echo "# The versions that the tests ran with. Written by: make constraints"; \
		$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools \
			$(SPACY_MODELS:%=--exclude %) | sed 's/+cpu$$//'; } > constraints.txt

clean:
	rm -rf .venv runs .mypy_cache .pytest_cache .ruff_cache .hypothesis
