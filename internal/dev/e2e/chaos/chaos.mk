# SEED chooses the faults, their order and their lengths. The test bounds each of its own waits.
DURATION ?= 1m
.PHONY: chaos
chaos: models
	@scripts/need $(BUILD_PACKAGES) pulseaudio pulseaudio-utils libasound2-plugins
	go test -tags chaos -count=1 -timeout 0 -v ./internal/dev/e2e/chaos -duration $(DURATION) -seed $(SEED)
