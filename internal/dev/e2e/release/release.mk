# The last release, which is built from this repository's history.
RELEASE := 3e9f886
RELEASED := .tools/release-$(RELEASE)

.PHONY: release-test
release-test: models $(RELEASED)/bin/comstar
	go test -tags release -count=1 -v ./internal/dev/e2e/release -released "$(CURDIR)/$(RELEASED)/bin"

$(RELEASED)/go.mod:
	@git cat-file -e $(RELEASE) || { echo "commit $(RELEASE) is not in this clone; run 'git fetch --unshallow'" >&2; exit 1; }
	mkdir -p $(RELEASED) && git archive $(RELEASE) | tar -x -C $(RELEASED)

$(RELEASED)/bin/comstar: | $(RELEASED)/go.mod
	@scripts/need $(BUILD_PACKAGES)
	cd $(RELEASED) && go build -buildvcs=false -ldflags '-X comstar/internal/build.Version=$(RELEASE)' -o bin/ $(COMMANDS)
