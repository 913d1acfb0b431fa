.PHONY: build demo dist test test-agents lint tools more-agents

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

# Everything that CI runs.
test: tools lint
	scripts/test.sh -race ./...

# The agent tests, with Gemini CLI and OpenCode as well.
test-agents: more-agents
	scripts/test.sh -tags moreagents ./runner/agent/... ./app/e2e/...

# go vet has -race so that the tests reuse what it compiles.
lint:
	@scripts/tools.sh lint
	@files=$$(gofmt -l *.go */) && test -z "$$files" || { echo "Run gofmt -w on:" $$files; exit 1; }
	go vet -race -tags moreagents ./...
	.tools/bin/golangci-lint run --allow-serial-runners ./...

# Install what the tests need and this machine lacks.
tools:
	@scripts/tools.sh lint
	@scripts/tools.sh test

more-agents: tools
	@scripts/tools.sh more-agents
