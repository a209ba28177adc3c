# ROWS=wakes, or ROWS='ends|turns', chooses rows. TODAY_ONLY=1 leaves the release out, which takes half the time.
RECORDINGS ?= .tools/recordings
VOICE_DATA ?= .tools/voice
VOICEBENCH := internal/dev/e2e/voicebench

.PHONY: voice-bench
voice-bench: build $(RELEASED)/bin/comstar $(RELEASED)/bin/probe $(RECORDINGS)/label.json
	@scripts/need $(SPEECH_PACKAGES) pulseaudio pulseaudio-utils libasound2-plugins python3-venv
	$(BIN)/comstar voice setup --data "$(VOICE_DATA)"
	$(if $(ROWS),,go test -C internal/hub/voice/earshot -tags voicebench -count=1 -v -run HumanVoices -recordings "$(abspath $(RECORDINGS))")
	COMSTAR_TEST_BIN="$(CURDIR)/$(BIN)" go test -C $(VOICEBENCH) -tags voicebench -count=1 -timeout 1h -run 'TestVoice/($(ROWS))' \
		-recordings "$(abspath $(RECORDINGS))" -engines "$(abspath $(VOICE_DATA))" $(if $(TODAY_ONLY),,-released "$(CURDIR)/$(RELEASED)/bin")

$(RELEASED)/bin/probe: $(VOICEBENCH)/testdata/probe/main.go | $(RELEASED)/go.mod
	mkdir -p $(RELEASED)/cmd/probe && cp $< $(RELEASED)/cmd/probe/
	cd $(RELEASED) && go build -buildvcs=false -o bin/ ./cmd/probe

$(RECORDINGS)/label.json:
	@scripts/need ffmpeg
	scripts/recordings "$(RECORDINGS)"
