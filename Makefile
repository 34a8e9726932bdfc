# The linter stays out of go.mod, to which it would add some 200 modules.
LINT_VERSION := 2.15.0
LINT := $(if $(filter $(LINT_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,\
	go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION))

# -count=1: the test cache cannot see into the programs that tests build and run.
GO_TEST := FABSCOPE_LAB=required go test -count=1

.PHONY: build test packages lint unit lab bench screenshots

# The lab's figures mean little while other tests take the CPUs.
.NOTPARALLEL:

build:
	go build -o fabscope .

test: packages lint unit lab

packages:
	@lab/install-packages

lint: packages
	$(LINT) run --allow-parallel-runners
	go vet ./...

unit: packages
	$(GO_TEST) -race $$(go list ./... | grep -vx fabscope/lab)

lab: packages
	$(GO_TEST) -timeout 30m ./lab

bench: packages
	go run ./lab/cmd/bench

screenshots: packages
	go run ./screenshots
