// Package doctor has the checks and the report that the hub's doctor and the bridge's share.
package doctor

import (
	"context"
	"strings"

	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/health"
)

const maxMistakes = 20

// Config reports on one reading of a configuration file, which may be unnamed.
func Config(file string, warnings []string, mistakes error) (found []health.Finding) {
	if file == "" {
		return []health.Finding{health.Unused("config", "no file is named, so the defaults apply")}
	}
	if mistakes != nil {
		for mistake := range strings.SplitSeq(mistakes.Error(), "\n") {
			fix := "fix that, or the next start will fail"
			if i := strings.LastIndex(mistake, "; "); i > 0 { // a line of a yamlfile.Report may end with its own advice
				mistake, fix = mistake[:i], mistake[i+2:]
			}
			found = append(found, health.Fail("config", mistake, fix))
		}
	}
	for _, warning := range warnings {
		found = append(found, health.Warn("config", warning, "fix that line, unless it is meant"))
	}
	if len(found) == 0 {
		return []health.Finding{health.Good("config", "%s", file)}
	}
	return found[:min(len(found), maxMistakes)]
}

// VisionPart names the finding of VisionServer.
const VisionPart = "vision server"

// VisionServer asks the face module itself, since a server's ping stays green with that stopped.
func VisionServer(server *recognizer.Client) health.Check {
	const part = VisionPart
	return health.One(part, func(ctx context.Context) health.Finding {
		faces, err := server.List(ctx)
		if err != nil {
			return health.Blame(part, err, "check that the server at vision.url is running, with its face module started")
		}
		return health.Good(part, "its face module answered; faces enrolled: %d", len(faces))
	})
}
