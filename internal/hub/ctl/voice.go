package ctl

import (
	"fmt"
	"os"
	"runtime"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
)

// SetUpVoice installs the speech engines, whether or not a hub runs.
func (h Hub) SetUpVoice(choice neural.Choice) error {
	if runtime.GOOS == "windows" {
		return hint.New("the speech engines do not run on Windows", "name servers under voice in agent.yaml")
	}
	if err := datadir.MkdirAll(h.Data); err != nil {
		return fmt.Errorf("make the data folder: %w; choose another with --data", err)
	}
	if err := datadir.BecomeOwner(h.Data); err != nil {
		return fmt.Errorf("become the owner of %s: %w; run this as that user", h.Data, err)
	}
	setup := neural.Setup{Data: h.Data, Python: "python3", Source: neural.Makers(os.Getenv("HF_ENDPOINT")), Report: h.Hintf}
	installed, err := setup.Run(h.Ctx, choice)
	if err != nil && h.Ctx.Err() != nil {
		return hint.New("the set-up was stopped", "run it again to carry on")
	} else if err != nil {
		return err
	}
	h.Hintf("The hub uses them from now on, unless agent.yaml names other servers. `comstar doctor` shows how they are.")
	_, err = fmt.Fprintf(h.Out, "ok: %s hears, and %s speaks\n", installed.Recogniser.Name, installed.Voice.Name)
	return err
}
