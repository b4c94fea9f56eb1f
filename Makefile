.PHONY: build dist installed notices test race race-build lint generate verify bench soak soak-fleet soak-burst

# The packages in which goroutines share state. The tests of agent and jobs run the pipeline, the prober and the executor too.
CONCURRENT = ./agent ./scanner ./config ./internal/ledger ./internal/database ./internal/fleet ./internal/llm ./internal/triage \
	./internal/runner ./internal/chain ./internal/market/promptmarket ./internal/market/erc8183 ./internal/market/taskmarket \
	./internal/status ./internal/view/... ./internal/notify ./internal/metrics \
	./internal/jobs ./internal/monitor

# Every target compiles as a release does, so that all share one build cache and the tests run what is shipped.
export CGO_ENABLED = 0
export GOFLAGS = -trimpath -gcflags=all=-dwarf=false

BINARY = bin/autoagent
TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

build: ## bin/autoagent: static, stripped, and with its version from git
	go build -buildvcs=auto -ldflags='-s -w' -o $(BINARY) ./cmd/autoagent

dist: build notices ## dist/: archives, .debs and checksums; make dist TARGETS=linux/amd64
	deploy/dist.sh $(TARGETS)

installed: ## installs from the .deb and with go install, and runs each to a PASS
	$(MAKE) --no-print-directory dist TARGETS=linux/$$(go env GOHOSTARCH)
	.ci/installed

notices: ## bin/NOTICES.txt, to hand on with the binary
	mkdir -p bin
	{ printf '===== Go\n\n'; cat "$$(go env GOROOT)/LICENSE"; \
	for target in $(TARGETS); do \
		GOOS=$${target%/*} GOARCH=$${target#*/} go list -deps -f '{{with .Module}}{{.Dir}}{{end}}' ./cmd/autoagent; \
	done | sort -u | while read -r dir; do \
		find "$$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do \
			printf '\n===== %s\n\n' "$${file##*/pkg/mod/}"; cat "$$file"; \
		done; \
	done; } | sed "s|$(CURDIR)/||" > bin/NOTICES.txt

test: ## go vet is part of lint
	go test -vet=off ./...

race race-build: CGO_ENABLED = 1
race:
	go test -race -short -vet=off $(CONCURRENT)

race-build: ## only compiles what race needs
	go list -race -export -test $(CONCURRENT) >/dev/null

lint: ## needs golangci-lint v2
	golangci-lint run

generate: ## needs npm, for the Solidity compiler
	go generate ./...

verify: generate ## fails if a generated file, or go.mod, is out of date
	go mod tidy -diff
	git diff --exit-code
	test -z "$$(git status --porcelain)"

bench: ## about 11 minutes; one package at a time, so that none slows another
	go test -run '^$$' -bench . -benchmem -p 1 -vet=off -timeout 60m ./...

soak: SOAK = TestSoak
soak-fleet: SOAK = TestFleetSoak
soak-burst: SOAK = TestBurstSoak
soak soak-fleet soak-burst: ## about 6 minutes each; make soak NODE=anvil SEED=2
	go test ./internal/e2e -run '^$(SOAK)$$' -count 1 -v -timeout 60m -soak -soak.node $(or $(NODE),geth) -soak.seed $(or $(SEED),1)
