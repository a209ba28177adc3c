# The card image. MIRROR, SECURITY_MIRROR, XZ_LEVEL and IMAGE_URL reach image/build.
IMAGE_PACKAGES := mmdebstrap debian-archive-keyring systemd kmod cpio xz-utils fdisk dosfstools mtools e2fsprogs jq zip device-tree-compiler
IMAGE_TEST_PACKAGES := qemu-system-arm mmdebstrap debian-archive-keyring uidmap iproute2 ffmpeg $(SPEECH_PACKAGES)
IMAGE_TEST_PACKAGES += socat openssh-client device-tree-compiler kmod cpio xz-utils fdisk mtools e2fsprogs
IMAGE ?= dist/comstar-$(VERSION)-arm64.img.xz
RELEASED_IMAGE := $(RELEASED)/dist/comstar-$(RELEASE)-arm64.img.xz
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=MIRROR,SECURITY_MIRROR,XZ_LEVEL,IMAGE_URL,http_proxy,https_proxy)

# What is given to others names no folder of the machine that built it.
TRIMMED = GOFLAGS="$$(go env GOFLAGS) -trimpath"

.PHONY: image image-test bin/arm64/comstar-appliance

bin/arm64/comstar-appliance:
	export $(TRIMMED) CGO_ENABLED=0 GOARCH=arm64 && $(KEYED_BUILD) -o bin/arm64/ ./cmd/comstar-appliance

image: bin/arm64/comstar-appliance
	@scripts/need $(IMAGE_PACKAGES)
	$(TRIMMED) $(MAKE) build GOARCH=arm64 VERSION=$(VERSION)
	@mkdir -p dist
	$(AS_ROOT) image/build bin/arm64 dist $(VERSION)
	scripts/sign dist/comstar-$(VERSION)-arm64.system

# It builds the image only if this version has none. SEED chooses the moments of the power cuts, and ONLY=PATTERN the tests.
image-test: $(RELEASED_IMAGE)
	@test -f $(IMAGE) || $(MAKE) image VERSION=$(VERSION)
	@scripts/need $(IMAGE_TEST_PACKAGES)
	$(TRIMMED) $(MAKE) build GOARCH=arm64 BIN=.tools/image-update VERSION=$(VERSION)-next
	go test -tags image -count=1 -v -timeout 4h ./internal/dev/e2e/image -image "$(abspath $(IMAGE))" -seed $(SEED) \
		-released "$(abspath $(RELEASED_IMAGE))" -update "$(CURDIR)/.tools/image-update/comstar-bridge" \
		-keep "$(CURDIR)/dist/image-test" $(if $(ONLY),-run "$(ONLY)")

$(RELEASED_IMAGE): | $(RELEASED)/go.mod
	env -u MAKEFLAGS GOFLAGS=-buildvcs=false $(MAKE) -C $(RELEASED) image VERSION=$(RELEASE) XZ_LEVEL=0
