package hub

import (
	"context"
	"fmt"
	"net/http"

	"comstar/internal/hub/backup"
	"comstar/internal/hub/operator"
)

// maxLiveBackup bounds the archive, which passes through memory.
const maxLiveBackup = 128 << 20

func (h *hub) backupRoutes(mux *http.ServeMux) {
	operator.Backup.Handle(mux, func(ctx context.Context, _ operator.None) ([]byte, error) {
		var archive liveBackup
		if err := backup.Write(ctx, &archive, h.Data); err != nil {
			return nil, err
		}
		h.Log.Info("backup taken", "bytes", len(archive))
		return archive, nil
	})
}

type liveBackup []byte

func (b *liveBackup) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxLiveBackup {
		return 0, fmt.Errorf("a running hub's backup is at most %d MiB compressed; stop the hub and try again", maxLiveBackup>>20)
	}
	*b = append(*b, p...)
	return len(p), nil
}
