# SEED chooses the troubles and the household's day. STRETCH=1 POLL=0 keeps every period as it is, and takes far longer.
DAYS ?= 365
STRETCH ?= 20
POLL ?= 1h
SPELLS ?= 2
.PHONY: year
year: models
	@scripts/need $(BUILD_PACKAGES)
	go test -tags year -ldflags -checklinkname=0 -count=1 -cpu 1 -timeout 0 -v ./internal/dev/e2e/year \
		-days $(DAYS) -seed $(SEED) -stretch $(STRETCH) -poll $(POLL) -spells $(SPELLS) $(if $(LOG),-log $(abspath $(LOG)))
