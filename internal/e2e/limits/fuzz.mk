# Each is PACKAGE:TARGET. An input that fails is saved in the package's testdata/fuzz.
FUZZ_TARGETS ?= internal/voice/wyoming:Read internal/voice/speech:WAV tunnel:ParseTicket tunnel:Handshake tunnel:Wire internal/rpc:Parse internal/yamlfile:Decode \
	internal/service:Parse internal/config:Agent internal/config:Provider internal/config:Skill bridge:Config
FUZZ_TIME ?= 5s

.PHONY: fuzz
fuzz:
	@scripts/need $(BUILD_PACKAGES)
	@for target in $(FUZZ_TARGETS); do \
		echo "$$target"; \
		go test -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s ./$${target%:*} || exit; \
	done
