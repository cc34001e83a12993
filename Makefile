# Extra flags for go test, such as TESTFLAGS='-v -run Foo'.
TESTFLAGS ?=
TAGS := envtest,kind,acceptance,record,operators,toolchains,suites
# How many control planes or kind clusters run at once. Their tests mostly wait.
SIDE_BY_SIDE ?= 3
# The newest Go that the virtual clock supports. Go downloads it.
NEXT_GO := go1.27.3

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build test test-unit test-race test-envtest test-kind test-acceptance test-compat test-toolchains test-operators test-suites bench-suites record-release lint generate manifests check-generated bench soak catalogue dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

build: ## Build bin/rehearse
	go build -o bin/rehearse ./cmd/rehearse

test: test-unit test-envtest ## Run test-unit and test-envtest; needs only Go

# With COVERAGE=1 it also prints how much of each layer the tests cover.
test-unit: ## Run the unit tests, and the scenarios on the in-memory backend
	go test -timeout 30m $(if $(COVERAGE),-coverprofile=coverage.prof -coverpkg=./...) $(TESTFLAGS) ./...
	$(if $(COVERAGE),hack/coverage.sh coverage.prof)

# The tests left out repeat the same code thousands of times, and test-unit runs them.
test-race: ## Run the unit tests under the race detector
	go test -race -timeout 30m -skip '^Test(OneSeedGives.*|Soak|TwinsAreClean|EachFaultIsFoundByItsCheck|ShortcutsChangeNoFinding)$$' $(TESTFLAGS) ./...

test-envtest: ## Compare the fake with a real API server, on the scenarios and the differential tests
	go run ./hack/prefetch envtest
	REHEARSE_BACKEND=fake,envtest hack/test-tagged.sh envtest -p $(SIDE_BY_SIDE) $(TESTFLAGS)

test-kind: ## Compare the scenarios on all three backends, and run the controllers as pods; needs Docker, or root on Debian
	REHEARSE_BACKEND=fake,envtest,kind hack/with-docker.sh hack/test-tagged.sh kind -p $(SIDE_BY_SIDE) $(TESTFLAGS)

test-acceptance: ## Try Rehearse as a new user would, on other people's controllers
	hack/test-tagged.sh acceptance $(TESTFLAGS)

# Only the programs that the tests build need the other Go, so -exec saves compiling the tests with it.
test-toolchains: ## Try the virtual clock with the newest Go, and check that it and the command compile for macOS
	GOTOOLCHAIN=$(NEXT_GO) go version
	go test -count=1 -timeout 20m -tags toolchains -exec 'env GOTOOLCHAIN=$(NEXT_GO)' $(TESTFLAGS) ./internal/launch/bridge ./internal/launch/gobuild
	go test -count=1 -timeout 20m -tags toolchains -run MacOS $(TESTFLAGS) ./internal/launch/gobuild
	go run ./hack/typecheck darwin arm64 ./cmd/rehearse

test-compat: ## Check that what was released still works; test-unit includes it
	go test $(TESTFLAGS) ./compat

record-release: ## Record this source for test-compat, as in RELEASE=v1.2.0
	go test -count=1 -tags record -run '^TestRecord$$' ./compat -release '$(RELEASE)' $(TESTFLAGS)

lint: ## Run go vet and golangci-lint on all code, tests included
	go vet -tags $(TAGS) ./...
	go tool -modfile=tools/go.mod golangci-lint run --build-tags $(TAGS) ./...

generate: ## Regenerate deep copies, clientsets and other generated files
	hack/generate.sh

manifests: ## Regenerate CRDs, roles and webhook configurations
	hack/manifests.sh

check-generated: ## Fail if generated files or go.mod are stale
	go mod tidy -diff
	hack/unchanged-by.sh $(MAKE) generate manifests

soak: ## Explore the correct controllers for 10,000 runs, and allow no error
	go test -count=1 -timeout 2h $(TESTFLAGS) -v -run '^TestSoak$$' ./controllers/faulty -runs 10000

catalogue: ## Measure how each faulty controller is found, into docs/catalogue.md
	page=$$(go run ./controllers/faulty/cmd/catalogue) && printf '%s\n' "$$page" >docs/catalogue.md

bench: ## Run the benchmarks; needs helm, kubectl and the git history
	go test -run '^$$' -bench . -benchmem -p 1 -timeout 2h -tags envtest,acceptance,operators $(TESTFLAGS) \
		$(sort $(dir $(shell grep -rl --include='*_test.go' '^func Benchmark' .)))

dist: ## Build the release archives in dist/
	hack/dist.sh

test-operators: ## Run init and explore on public operators, into docs/operators.md; needs helm and kubectl
	go test -count=1 -timeout 2h -tags acceptance,operators -run '^TestPublicOperators$$' -v $(TESTFLAGS) ./acceptance -page $(CURDIR)/docs/operators.md

bin/suites/chainsaw: hack/suite-runners.sh
	hack/suite-runners.sh bin/suites

test-suites: bin/suites/chainsaw ## Drive suites with the real Chainsaw and KUTTL; needs kubectl
	PATH="$(CURDIR)/bin/suites:$$PATH" go test -count=1 -timeout 30m -tags acceptance,suites -run '^TestSuite' $(TESTFLAGS) ./acceptance

bench-suites: bin/suites/chainsaw ## Time the Chainsaw suite on the fake and on a new kind cluster; needs what test-kind does
	PATH="$(CURDIR)/bin/suites:$$PATH" hack/with-docker.sh go test -count=1 -timeout 30m -tags acceptance,suites \
		-run '^TestOnKind' -bench '^BenchmarkSuite' -benchtime 1x $(TESTFLAGS) ./acceptance
