# `make pictures` draws every page and screen into PICTURES/index.html, and refreshes the manual's pictures.
# It also checks the fit and accessibility of every state of the console, where `make test` checks one state a page.
PICTURES ?= .tools/pictures
.PHONY: pictures
pictures: test-deps
	go test -count=1 ./display -run TestEveryStateLooksDifferent -gallery "$(abspath $(PICTURES))"
	go test -count=1 -tags pictures ./internal/dev/e2e/pictures -v -into "$(abspath $(PICTURES))"
	go test -count=1 ./internal/dev/e2e/console -every-state
	cp "$(PICTURES)"/manual/*.png docs/images/
