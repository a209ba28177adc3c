# `make bench` prints the table in docs/performance.md. ROWS=calls,fleet chooses rows. It fails if a target is missed.
BENCH := .tools/bench

.PHONY: bench
bench: build $(BENCH)/node_modules/.package-lock.json $(BENCH)/openssh
	@scripts/need pulseaudio pulseaudio-utils libasound2-plugins
	go build -o $(BENCH)/bench ./internal/dev/bench
	go test -c -o $(BENCH)/ ./display ./internal/service
	@$(BENCH)/bench -bin $(BIN) $(if $(ROWS),-rows $(ROWS))

# Installing it would start a server for the whole machine.
$(BENCH)/openssh:
	@scripts/unpack $@ openssh-server openssh-client

$(BENCH)/node_modules/.package-lock.json: $(wildcard internal/dev/bench/node/package*.json)
	@scripts/need $(BUILD_PACKAGES) $(NODE_PACKAGES)
	mkdir -p $(BENCH) && cp $^ $(BENCH)
	cd $(BENCH) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
