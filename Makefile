PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
COMPILE := $(BIN)/python -m compileall -q src/foreseal $(patsubst %/__init__.py,%,$(wildcard */__init__.py))

.PHONY: demo docs tutorials test test-slow coverage mutants test-model test-mdf test-harnesses bench lint schemas

demo: .venv/installed
	$(BIN)/foreseal demo

# Many tests start the command, which is slow where Python may not write its own bytecode.
test: .venv/installed-dev
	$(COMPILE)
	$(BIN)/pytest -n auto --dist loadgroup -m "not slow"

# Real data at full size, browsers, simulations, and commands that are killed.
test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadgroup -m slow

coverage: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadgroup --cov --cov-report term-missing:skip-covered

# A mutant may have lost a guard, so they run where only loopback exists. That takes Linux.
mutants: .venv/installed-mutants
	unshare --net --map-root-user sh -c 'ip link set lo up && nice $(BIN)/python tests/mutants/run.py'

# A real model on loopback. It needs micromamba; SHORT=1 asks fewer questions.
test-model: .venv/installed-dev .models/smollm2-q8.gguf .models/hub
	SHORT=$(SHORT) $(BIN)/pytest -s tests/live/test_real_model.py

# Real training: a toy model under a scripted judge, then SmolLM2 on real papers.
test-mdf: .venv/installed-mdf .models/smollm2-q8.gguf .models/hub .models/base
	SHORT=$(SHORT) $(BIN)/pytest -s tests/live/test_training.py tests/live/test_real_mdf.py

# The real lm-evaluation-harness and Inspect each run SmolLM2, and their logs are scored.
test-harnesses: .venv/installed-dev .models/harnesses/model
	$(BIN)/pytest -s tests/live/test_harnesses.py

.models/harnesses/model:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet torch==2.13.0
	$(@D)/bin/pip install --quiet "lm_eval[hf]==0.4.13" inspect-ai==0.3.298
	$(@D)/bin/hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir $@.partial \
		--include "*.json" --include "*.safetensors" --include "*.txt"
	mv $@.partial $@

.models/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/.models/llama -c conda-forge "llama.cpp=9222=cpu*"

.models/smollm2-q8.gguf: | .venv/installed-dev .models/llama/bin/llama-server
	$(BIN)/python tests/live/to_gguf.py .models/smollm2.gguf
	.models/llama/bin/llama-quantize .models/smollm2.gguf $@.partial Q8_0 >/dev/null 2>&1
	mv $@.partial $@

# The tests themselves can reach no Hub, so the embedder is fetched ahead.
.models/hub: | .venv/installed-dev
	HF_HUB_CACHE=$@.partial $(BIN)/python -c "from foreseal.models.embedding import local_files; local_files()"
	mv $@.partial $@

.models/base: | .models/hub .venv/installed-mdf
	HF_HUB_CACHE=.models/hub $(BIN)/python -c "from foreseal.protocols.papers.ideas.mdf.base import fetch_base; fetch_base('HuggingFaceTB/SmolLM2-135M-Instruct', None)"
	touch $@

# PARTS picks among the benchmarks. Bytecode is written first, as any real install does.
bench: .venv/installed-bench
	$(COMPILE)
	$(BIN)/python -m benchmarks $(PARTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports

# The manual as a site. It needs no network, and a broken link fails it.
docs: .venv/installed-docs
	$(BIN)/mkdocs build

# Renew the output that the README and the tutorials show.
tutorials: .venv/installed-dev
	FORESEAL_REWRITE=1 $(BIN)/pytest tests/docs/test_tutorials.py

schemas: .venv/installed
	$(BIN)/python -m foreseal.schemas.published

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[dev,embed]"
	touch $@ .venv/installed

.venv/installed-docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[docs]"
	touch $@ .venv/installed

.venv/installed-bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[bench]"
	touch $@ .venv/installed

.venv/installed-mutants: .venv/installed-dev
	$(INSTALL) mutmut
	touch $@

.venv/installed-mdf: .venv/installed-dev
	$(INSTALL) torch==2.13.0
	$(INSTALL) -e ".[mdf]"
	touch $@
