PREFIX ?= /usr/local
PROGRAMS := comstar comstar-bridge

HOSTARCH := $(patsubst x86_64,amd64,$(patsubst aarch64,arm64,$(patsubst armv%,arm,$(shell uname -m))))
CROSS := $(filter-out $(HOSTARCH),$(GOARCH))
BIN := bin$(if $(CROSS)$(filter arm64,$(GOARCH)),/$(GOARCH))

# Debian packages, which scripts/need installs where they are lacking.
BUILD_PACKAGES := gcc libc6-dev
SPEECH_PACKAGES := flite pocketsphinx pocketsphinx-en-us
TEST_PACKAGES := $(BUILD_PACKAGES) $(SPEECH_PACKAGES) pulseaudio pulseaudio-utils libasound2-plugins libasound2-dev ffmpeg mosquitto zsh groff-base
TEST_PACKAGES += systemd iproute2 fonts-dejavu-core chromium chromium-headless-shell chromium-sandbox curl minisign
FONT_PACKAGES := fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji libharfbuzz0b
TEST_PACKAGES += $(FONT_PACKAGES)
NODE_PACKAGES := $(if $(shell command -v node),$(if $(shell command -v npm),,npm),nodejs npm)
TEST_PACKAGES += $(NODE_PACKAGES)
ifneq ($(HOSTARCH),arm64)
ARM64_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
TEST_PACKAGES += $(ARM64_PACKAGES) qemu-user
endif

ifeq ($(CROSS),arm64)
BUILD_PACKAGES := $(ARM64_PACKAGES)
ifeq ($(origin CC),default)
export CC := aarch64-linux-gnu-gcc
endif
endif

# Left to itself, Go turns cgo off when it cross-compiles or finds no compiler, and the bridge has no sound.
export CGO_ENABLED ?= 1

# Tests start brokers of their own, and Debian keeps mosquitto off a user's PATH.
export PATH := $(PATH):/usr/sbin

# Linker flags only: a compiler flag would give each target a build cache of its own.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GO_BUILD = go build -ldflags '-X comstar/internal/build.Version=$(VERSION)'
# What is built this way trusts updates that the builder's key has signed.
KEYED_BUILD = key=$$(scripts/sign) && go build -ldflags "-X comstar/internal/build.Version=$(VERSION) -X comstar/internal/build.UpdateKey=$$key"
COMMANDS := $(addprefix ./cmd/,$(PROGRAMS))

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
NODE_RIG := internal/dev/rig/node
SUITES := .tools/conformance

.PHONY: models build demo install dist dist-test fresh-test test test-deps crash fuzz conformance lint clean
.NOTPARALLEL:

# The wake words and the speech detector, which are built into the bridge.
models:
	@GOOS= GOARCH= CGO_ENABLED=0 go run ./internal/dev/fetchmodels internal/terminal/models/files

build: models
	@scripts/need $(BUILD_PACKAGES)
	@echo "Building $(BIN)/. The first build compiles the audio library, which takes about 90 s."
	$(KEYED_BUILD) -o $(BIN)/ $(COMMANDS)
	scripts/sign $(BIN)/comstar-bridge

demo: build
	@scripts/need $(SPEECH_PACKAGES) ffmpeg
	@go build -o .tools/demo ./internal/dev/demo
	@exec .tools/demo -bin $(BIN) $(if $(filter-out 0,$(ONCE)),-once)

# Under sudo, or with no Go, this installs what `make build` left.
install: $(if $(SUDO_USER),,$(if $(shell command -v go),build))
	@for program in $(PROGRAMS); do \
		test -x $(BIN)/$$program || { echo "$(BIN)/$$program is missing; run 'make build' first, without sudo" >&2; exit 1; }; \
	done
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(addprefix $(BIN)/,$(PROGRAMS)) "$(DESTDIR)$(PREFIX)/bin/"

DIST_TARGETS ?= linux/arm64 linux/amd64 darwin/arm64 darwin/amd64 windows/amd64
dist: models
	@scripts/need $(BUILD_PACKAGES) zip
	@scripts/dist dist "$(VERSION)" $(DIST_TARGETS)

dist-test:
	@scripts/need $(BUILD_PACKAGES) mmdebstrap iproute2
	@scripts/dist-test

fresh-test:
	@scripts/need debootstrap debian-archive-keyring
	@scripts/fresh-test

# -race also turns on checks of unsafe pointers, which double the cost of SQLite, as it is C translated to Go.
RACE := -race '-gcflags=modernc.org/...=-d=checkptr=0'
# These are arithmetic, with no goroutine or lock, and would take half of a listening terminal's time.
ARITHMETIC := terminal/wake/tflite terminal/wake/features terminal/vad platform/fft dev/acoustic
RACE += $(ARITHMETIC:%=-gcflags=comstar/internal/%=-race=false)
GO_TEST = GORACE=atexit_sleep_ms=0 COMSTAR_TEST_BIN="$(CURDIR)/.tools/race" \
	scripts/go-test .tools/tests $(RACE) '-ldflags=-s -w' -vet=off -count=1
# Many packages mostly wait, so one more runs than there are cores.
TEST_JOBS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
# A spoken turn has limits in real time, which it misses if other tests take the processor. So it runs alone.
ALONE := comstar/internal/dev/e2e/turn
# The longest start first, so that no core is idle at the end.
LONGEST := $(addprefix ./internal/dev/e2e/,console terminal update ...) ./audio ./bridge

test: test-deps lint
	$(GO_BUILD) $(RACE) -o .tools/race/ $(COMMANDS)
	$(GO_TEST) -- $(ALONE)
	$(GO_TEST) -p $(TEST_JOBS) -- $$(go list $(LONGEST) ./... | grep -vx $(ALONE))

test-deps: models
	@scripts/need $(TEST_PACKAGES)
	@test $(NODE_RIG)/node_modules/.package-lock.json -nt $(NODE_RIG)/package-lock.json || \
		(cd $(NODE_RIG) && npm ci --no-audit --no-fund)

# SEED chooses the callers' habits, the device's delays and the moments of the kills.
SEED ?= 1
crash: models
	@scripts/need $(BUILD_PACKAGES)
	go test -count=1 -timeout 2h -v ./internal/dev/e2e/crash -calls 10000 -kills 500 -seed $(SEED)

FUZZ_TIME ?= 5s
fuzz: models
	@scripts/need $(BUILD_PACKAGES)
	@scripts/fuzz $(FUZZ_TIME)

conformance: $(SUITES)/node_modules/.package-lock.json
	@scripts/need chromium iproute2
	go build -o $(SUITES)/server github.com/mark3labs/mcp-go/examples/conformance
	go test -tags conformance -count=1 -v ./internal/dev/e2e/conformance

# The suites need Node 22, which comes with them as an npm package.
$(SUITES)/node_modules/.package-lock.json: $(wildcard internal/dev/e2e/conformance/node/package*.json)
	@scripts/need $(BUILD_PACKAGES) $(NODE_PACKAGES)
	mkdir -p $(SUITES) && cp $^ $(SUITES)
	cd $(SUITES) && npm ci --no-audit --no-fund --loglevel=error

lint: $(LINT)
	@scripts/need $(BUILD_PACKAGES)
	@echo "Linting. The first run compiles the audio library, which takes about 90 s."
	go vet -tags chaos,conformance,image,interop,release,memory,pictures,voicebench,year ./...
	$(LINT) run --allow-parallel-runners --build-tags chaos,interop,release,memory,pictures,voicebench,year ./...

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

include internal/dev/e2e/release/release.mk
include image/image.mk
include internal/dev/e2e/chaos/chaos.mk
include internal/dev/e2e/year/year.mk
include internal/dev/e2e/limits/memory.mk
include internal/dev/e2e/pictures/pictures.mk
include internal/dev/bench/bench.mk
include internal/dev/e2e/interop/interop.mk
include internal/dev/e2e/voicebench/voicebench.mk

clean:
	rm -rf bin dist .tools $(NODE_RIG)/node_modules
