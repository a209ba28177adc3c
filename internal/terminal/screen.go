package terminal

import "comstar/internal/tool"

func screenSpecs() []tool.Spec { return nil }
