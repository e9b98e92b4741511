# OpenSearch and PostgreSQL refuse root, and the user that they then run as cannot enter root's home.
SERVERS ?= $(if $(filter 0,$(shell id -u)),/var/cache/kbtui-servers,$(CURDIR)/.venv/servers)
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
OPENSEARCH_PLUGINS := $(SERVERS)/libexec/opensearch/plugins

.PHONY: servers test-servers

servers: | $(OPENSEARCH_PLUGINS)
	@echo "export KBTUI_SERVERS=$(SERVERS)"

test-servers: .venv/.dev | $(OPENSEARCH_PLUGINS)
	KBTUI_SERVERS="$(SERVERS)" $(BIN)/pytest tests/servers -n 2 --dist worksteal $(ARGS)

# OpenSearch wants this folder, which its package lacks. Made last, it marks a whole installation.
$(OPENSEARCH_PLUGINS):
	@test -n "$(CONDA)" || { echo "The test servers come from conda-forge. Install micromamba," \
		"mamba or conda, put it on PATH, and run this again." >&2; exit 1; }
	@echo "Installing OpenSearch and PostgreSQL into $(SERVERS); that is 370 MB to download."
	umask 022 && "$(CONDA)" create --yes --quiet --prefix "$(SERVERS)" \
		--override-channels --channel conda-forge opensearch=3.5 postgresql=18
	umask 022 && mkdir -p "$@"
