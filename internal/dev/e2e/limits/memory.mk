# `make memory` measures what one token can make the programs hold. LOADS=results, or LOADS=results/unread, chooses rows.
.PHONY: memory
memory: models
	@scripts/need $(BUILD_PACKAGES)
	go test -C internal/dev/e2e/limits -tags memory -count=1 -timeout 20m -run 'TestMemory/$(LOADS)'
