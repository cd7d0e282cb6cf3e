PLATFORMS := linux-amd64 linux-arm64 darwin-arm64
MODULES := $(wildcard cmd/esxi_* cmd/vsphere_*)
GO_TEST_FLAGS ?=

WITH_ANSIBLE := scripts/with-tools.sh ansible
WITH_LINTERS := scripts/with-tools.sh lint

# The linter's cache keeps the paths of the checkout that filled it, which then miss the rules' exclusions in another.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: help demo test test-go test-playbooks test-recordings dist modules generate lint bench sweep conformance clean
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' 'NF == 2 { printf "%-16s %s\n", $$1, $$2 }' Makefile

demo: ## Run the examples on simulated servers: dry, for real, and again. ONLY=free or ONLY=clone runs a part
	@$(WITH_ANSIBLE) scripts/demo.sh $(ONLY)

test: test-go test-playbooks ## Run the Go tests, then the playbook tests

test-go: ## Run the Go tests
	go test $(GO_TEST_FLAGS) -timeout 45m ./...

test-playbooks: ## Run playbooks through the ansible-playbook on PATH
	$(WITH_ANSIBLE) go test $(GO_TEST_FLAGS) -tags playbooks -count=1 -timeout 30m ./tests/playbooks

test-recordings: ## Check the modules on the recordings that PLUMB_RECORDINGS lists
	@test -n "$(PLUMB_RECORDINGS)" || { echo "Set PLUMB_RECORDINGS to folders or archives, with : between them" >&2; exit 2; }
	go test ./tests/recording -run Recordings -count=1 -v -timeout 0

dist: ## Build dist/plumb-vmware-VERSION.tar.gz, and beside it plumb-lab, for all platforms
	$(WITH_ANSIBLE) scripts/pack.sh dist $(PLATFORMS)
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags='-s -w' -o dist/plumb-lab-$$platform ./cmd/plumb-lab || exit; \
	done

modules: ## Build the stand-alone modules into build/modules/
	CGO_ENABLED=0 go build -ldflags='-s -w' -o build/modules/ $(addprefix ./,$(MODULES))

generate: ## Write plugins/modules/, docs/modules/ and meta/runtime.yml from the Go declarations
	go run ./cmd/plumb-docs

lint: ## Run the linters, and check that generated files are current
	scripts/check-generated.sh
	$(WITH_LINTERS) golangci-lint run
	$(WITH_LINTERS) ruff check
	$(WITH_LINTERS) ruff format --check
	$(WITH_LINTERS) mypy
	$(WITH_LINTERS) scripts/lint-playbooks.sh

bench: ## Measure requests, memory and time
	$(WITH_ANSIBLE) go run ./tests/bench

sweep: ## Interrupt every operation at every request
	PLUMB_SWEEP=all go test ./tests/sweep -parallel 8 -timeout 0

conformance: ## Run the scenarios on the real server that VMWARE_HOST names
	PLUMB_CONFORMANCE=1 go test ./tests/scenario -run Conformance -count=1 -v -timeout 0

clean: ## Remove what the other targets built
	rm -rf build dist
