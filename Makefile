PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,docs,data,cluster,rl,study,llm,memory,mcp,textworld

.PHONY: install install-torch demo docs test lint

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]'
	$(BIN)/python -m compileall -q src
	touch $@

# For local models and Stable-Baselines3, whose tests skip without it. The pin picks the CPU build where pip is offered one.
install-torch: install
	$(BIN)/pip install --quiet --editable '.[local,sb3]' 'torch==2.13.0'

demo: install
	$(BIN)/counterplay compile paper 0
	$(BIN)/counterplay compile paper 0 -o out/paper.svg
	$(BIN)/counterplay run heist 0 --policy random --seed 1 -o out/episode.json -o out/episode.gif
	$(BIN)/counterplay why out/episode.json
	$(BIN)/counterplay whatif out/episode.json --do 'pacer.speed=0.1@0..' -o out/whatif.gif
	$(BIN)/counterplay explore out/episode.json -o out/explorer.html
	$(BIN)/counterplay bench heist 0
	$(BIN)/counterplay learn heist 0 -o out/theory.txt --plot out/learning.svg
	@echo "The graph, the animations, the explorer and the theory that won heist are in out/."

docs: install
	$(BIN)/mkdocs build --strict
	@echo "Open out/site/index.html. To search it too, serve it: $(BIN)/mkdocs serve"

test: install
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/check_structure.py
