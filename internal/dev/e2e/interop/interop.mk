# Real peers, each in a network namespace with only loopback. ONLY=PATTERN chooses the tests.
INTEROP_TABLE := $(CURDIR)/.tools/interop.txt

.PHONY: interop
interop: models
	@scripts/need $(BUILD_PACKAGES) $(SPEECH_PACKAGES) g++ mosquitto iproute2 curl libheif-examples pulseaudio pulseaudio-utils ffmpeg chromium
	@mkdir -p .tools && : >"$(INTEROP_TABLE)"
	@COMSTAR_INTEROP_TABLE="$(INTEROP_TABLE)" go test -tags interop -count=1 -timeout 1h -p 1 -v $(if $(ONLY),-run "$(ONLY)") \
		./internal/dev/e2e/interop/...; status=$$?; \
		printf '\n%-34s %-8s %s\n' PEER RESULT VERSION; sort -f "$(INTEROP_TABLE)"; exit $$status
