GO ?= go
# Extra flags for go test, such as TESTFLAGS='-v -run Foo'.
TESTFLAGS ?=
TAGS := envtest,kind,acceptance

# The packages that have tests under a build tag. The scenario suite picks its backends by itself.
tagged = $(filter-out ./scenarios,$(sort $(patsubst %/,%,$(dir $(shell grep -rlE --include='*_test.go' '^//go:build (.* )?$(1)\b' .)))))
slow-test = $(GO) test -count=1 -timeout 30m $(TESTFLAGS)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build test test-unit test-race test-envtest test-kind test-acceptance lint generate manifests check-generated bench soak catalogue dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

build: ## Build bin/rehearse
	$(GO) build -o bin/rehearse ./cmd/rehearse

test: test-unit test-envtest ## Run test-unit and test-envtest; needs only Go

test-unit: ## Run the unit tests, and the scenarios on the in-memory backend
	$(GO) test $(TESTFLAGS) ./...

test-race: ## Run test-unit under the race detector
	$(GO) test -race -timeout 30m $(TESTFLAGS) ./...

test-envtest: ## Run the scenarios and the differential tests on a real API server
	$(GO) run ./hack/prefetch envtest
	$(slow-test) -tags envtest $(call tagged,envtest)
	REHEARSE_BACKEND=fake,envtest $(slow-test) -tags envtest ./scenarios

test-kind: ## Run the scenarios on all three backends, and the controllers as pods; needs Docker, or root on Debian
	REHEARSE_BACKEND=fake,envtest,kind hack/with-docker.sh $(slow-test) -tags kind ./scenarios
	hack/with-docker.sh $(slow-test) -p 1 -tags kind $(call tagged,kind)

test-acceptance: ## Try Rehearse as a new user would, on other people's controllers
	$(slow-test) -tags acceptance $(call tagged,acceptance)

lint: ## Run go vet and golangci-lint on all code, tests included
	$(GO) vet -tags $(TAGS) ./...
	$(GO) tool -modfile=tools/go.mod golangci-lint run --build-tags $(TAGS) ./...

generate: ## Regenerate deep copies, clientsets and other generated files
	hack/generate.sh

manifests: ## Regenerate CRDs, roles and webhook configurations
	hack/manifests.sh

check-generated: ## Fail if generated files or go.mod are stale
	$(GO) mod tidy -diff
	hack/unchanged-by.sh $(MAKE) generate manifests

soak: ## Explore the correct controllers for 10,000 runs, and allow no error
	$(GO) test -count=1 -timeout 2h $(TESTFLAGS) -v -run '^TestSoak$$' ./controllers/faulty -runs 10000

catalogue: ## Measure how each faulty controller is found, into docs/catalogue.md
	page=$$($(GO) run ./controllers/faulty/cmd/catalogue) && printf '%s\n' "$$page" >docs/catalogue.md

bench: ## Run the benchmarks
	$(GO) test -run '^$$' -bench . -benchmem -p 1 -timeout 60m -tags envtest $(TESTFLAGS) \
		$(sort $(dir $(shell grep -rl --include='*_test.go' '^func Benchmark' .)))

dist: ## Build the release archives in dist/
	hack/dist.sh
