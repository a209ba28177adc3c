// Package admin is everything that an operator can ask of a running hub. The operator's
// socket and the web console both call a [Service], so a request means the same through either.
package admin

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"net"

	"comstar/internal/hub/access"
	"comstar/internal/hub/backup"
	"comstar/internal/hub/config"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/google"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/oauth"
	"comstar/internal/hub/routine"
	"comstar/internal/hub/status"
	"comstar/internal/hub/vision"
	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/origin"
	"comstar/internal/service"
)

// Hub holds the parts that a Service operates. All are required.
type Hub struct {
	Data     string // the data folder
	Key      ed25519.PublicKey
	Site     connect.Site
	Origin   origin.Policy
	Tunnel   *net.TCPAddr // where terminals connect
	Router   *router.Router
	Fleet    *fleet.Fleet
	Tokens   *access.Tokens
	OAuth    *oauth.Server
	Services *service.Runtime
	Hosted   *hosted.Group
	Accounts *google.Accounts
	Routines *routine.Runner
	Status   *status.Board
	Log      *slog.Logger
	// A reload replaces these two, so they are fetched at each use.
	Config func() *config.Hub
	Vision func() *vision.Service
}

// A Service operates a hub for one front end.
type Service struct {
	hub    Hub
	source hubdb.Source
}

// New returns a Service whose changes to access are audited as coming from source.
func New(hub Hub, source hubdb.Source) *Service { return &Service{hub, source} }

// maxBackup bounds the archive, which passes through memory.
const maxBackup = 128 << 20

// Backup returns an archive of the hub's data, which the members of its group could not read themselves.
func (s *Service) Backup(ctx context.Context) ([]byte, error) {
	var archive backupBuffer
	if err := backup.Write(ctx, &archive, s.hub.Data); err != nil {
		return nil, err
	}
	s.hub.Log.Info("backup taken", "bytes", len(archive))
	return archive, nil
}

type backupBuffer []byte

func (b *backupBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxBackup {
		return 0, fmt.Errorf("a running hub's backup is at most %d MiB compressed; stop the hub and try again", maxBackup>>20)
	}
	*b = append(*b, p...)
	return len(p), nil
}
