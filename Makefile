.PHONY: bench build chaos demo dist test test-agents test-slow lint tools upgrade more-agents

# Build ./sluice.
build:
	go build -o sluice .

# Run Sluice against a local stand-in for GitHub. Options go in ARGS.
demo:
	@scripts/tools.sh demo
	@$(MAKE) --no-print-directory build
	./sluice demo $(ARGS)

# Archives and checksums for Linux and macOS, in dist/. VERSION names them.
dist:
	scripts/dist.sh

# Everything that CI runs. Compiling is half of its time, so there is no debug information, and most libraries are not inlined.
# Sluice has no unsafe pointers for -race to check, and the libraries that only parse text share nothing between goroutines.
# All builds get those flags, so that they share what they compile.
PARSERS := regexp/... github.com/yuin/goldmark/... golang.org/x/net/html/...
LEAN := -d=checkptr=0 -dwarf=false
test: export GOFLAGS := $(shell go env GOFLAGS) '-gcflags=all=$(LEAN) -l' '-gcflags=std=$(LEAN)' '-gcflags=sluice/...=$(LEAN)' \
	$(PARSERS:%='-gcflags=%=$(LEAN) -race=false')
test: export GOGC := 400
test: export GORACE := atexit_sleep_ms=0
test: tools lint
	scripts/test.sh -vet=off -race ./...

# The agent tests, with Gemini CLI and OpenCode as well.
test-agents: more-agents
	scripts/test.sh -tags moreagents ./runner/agent/... ./e2e/...

# All the tests, with those that take long or need a big download as well. RUN picks some: make test-slow RUN=Chart.
test-slow: more-agents
	@scripts/tools.sh slow
	scripts/test.sh -tags slow -run '$(RUN)' ./...

# The figures of docs/performance.md, on Linux. ROWS picks some: make bench ROWS='Intake|Chains'.
bench:
	@scripts/tools.sh bench
	@cd bench && CGO_ENABLED=0 go test -tags bench -count 1 -timeout 30m -run '$(ROWS)'

# 3 replicas and 100 workflows through kills, freezes and GitHub's faults, against a calm run.
# SEED chooses when each fault comes. `make test` runs a short form.
chaos: tools
	go test ./workflow/rules -run WorkAhead -count=1 -rapid.checks=1000 -rapid.seed=$(or $(SEED),1)
	go test ./e2e -run '^TestChaos' -v -count=1 -timeout=1h \
		-chaos.workflows=100 -chaos.kills=50 -chaos.freezes=3 -chaos.spells=10 -chaos.seed=$(or $(SEED),1)

# Run the last release, upgrade its store, and finish its runs. It needs the repository's history.
# RUN=WriteSample rewrites e2e/testdata/format1 instead.
upgrade: tools
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && git archive 253c207 | tar -x -C "$$dir" && \
		go build -C "$$dir" -o old . && \
		go test -tags upgrade ./e2e -run '^Test$(or $(RUN),UpgradeFrom)' -v -count=1 -timeout=20m -old="$$dir/old"

# go vet has -race so that the tests reuse what it compiles. The linter's cache names files by their
# full paths, so checkouts can't share one.
lint:
	@scripts/tools.sh lint
	@files=$$(gofmt -l *.go */) && test -z "$$files" || { echo "Run gofmt -w on:" $$files; exit 1; }
	go vet -race -tags moreagents,bench,upgrade,slow ./...
	GOLANGCI_LINT_CACHE='$(CURDIR)/.tools/lint-cache' .tools/bin/golangci-lint run --allow-serial-runners ./...

# Install what the tests need and this machine lacks.
tools:
	@scripts/tools.sh lint
	@scripts/tools.sh test

more-agents: tools
	@scripts/tools.sh more-agents
