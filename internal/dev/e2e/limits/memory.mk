# `make memory` measures what one token can make the programs hold. LOADS=results, or LOADS=results/unread, chooses rows.
.PHONY: memory
memory: models
	@scripts/need $(BUILD_PACKAGES)
	go test -C internal/dev/e2e/limits -tags memory -count=1 -timeout 20m -run 'TestMemory/$(LOADS)'

# `make soak` watches a bridge that plays, shows and listens, for an hour or for SOAK=10m.
SOAK ?= 1h
.PHONY: soak
soak: models
	@scripts/need $(BUILD_PACKAGES) $(SPEECH_PACKAGES) ffmpeg pulseaudio pulseaudio-utils libasound2-plugins
	go test -C internal/dev/e2e/media -tags memory -count=1 -timeout 0 -run TestSoak -duration $(SOAK)
