package ctl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
)

const (
	// stepLimit is long, since a step may wait for a slow card to sync.
	stepLimit = 2 * time.Minute
	// stallLimit is how long a transfer may make no headway, which covers a restart of the terminal.
	stallLimit = 5 * time.Minute
	// installLimit is how long a slow card may take to install a system, and to start twice.
	installLimit = 15 * time.Minute
	askPause     = 200 * time.Millisecond
)

// A delivery is a rollout's part for one room.
type delivery struct {
	*rollout
	room, id string
	furthest int64
	moved    time.Time // when furthest last grew
	news     string
}

func (r *rollout) update(room fleet.Status) terminal.UpdateStatus {
	if !room.Online {
		return terminal.UpdateStatus{Outcome: offline, Why: "check its power and network"}
	}
	d := &delivery{rollout: r, room: room.Room, id: rand.Text(), moved: time.Now()}
	for {
		status, err := d.transfer()
		switch {
		case err == nil && status.Outcome == terminal.Refused:
			return status
		case err == nil:
			return d.try()
		case time.Since(d.moved) > stallLimit || !wakeup.Sleep(r.hub.Ctx, askPause):
			return terminal.UpdateStatus{Outcome: unsent, Why: err.Error() + "; the same command goes on from where this stopped"}
		}
		d.tell("interrupted; waiting to go on")
	}
}

func (d *delivery) send(step terminal.UpdateStep) (terminal.UpdateStatus, error) {
	ctx, cancel := context.WithTimeout(d.hub.Ctx, stepLimit)
	defer cancel()
	step.ID = d.id
	return operator.Update.Send(ctx, d.hub.Data, admin.RoomUpdate{Room: d.room, Step: step})
}

// transfer sends what the terminal lacks of the file. After an error it may be called again; after a refusal, not.
func (d *delivery) transfer() (terminal.UpdateStatus, error) {
	status, err := d.send(terminal.UpdateStep{Offer: &d.file.UpdateOffer})
	if err != nil || status.Outcome == terminal.Refused {
		return status, err
	}
	var sent int64
	resumes := status.Received != nil
	if resumes {
		sent = min(max(*status.Received, 0), d.file.Size)
	} else if d.file.System {
		status.Outcome, status.Why = terminal.Refused, "its bridge is too old to take a system; send it today's comstar-bridge first"
		return status, nil
	}
	if sent > 0 {
		d.tell(fmt.Sprintf("%d%% is there already", 100*sent/d.file.Size))
	}
	buffer := make([]byte, terminal.UpdatePiece)
	for shown := time.Now(); sent < d.file.Size; {
		piece := buffer[:min(terminal.UpdatePiece, d.file.Size-sent)]
		if _, err := d.file.ReadAt(piece, sent); err != nil {
			return terminal.UpdateStatus{Outcome: terminal.Refused, Why: "read " + d.File + ": " + err.Error()}, nil //nolint:nilerr // it is final
		}
		status, err = d.send(terminal.UpdateStep{Offset: sent, Piece: piece})
		if resumes && status.OfferAgain {
			err = errors.New(status.Why)
		}
		if err != nil || status.Outcome == terminal.Refused {
			return status, err
		}
		sent += int64(len(piece))
		if sent > d.furthest {
			d.furthest, d.moved = sent, time.Now()
		}
		if time.Since(shown) > 2*time.Second {
			d.tell(fmt.Sprintf("sent %d%%", 100*sent/d.file.Size))
			shown = time.Now()
		}
	}
	return status, nil
}

// try starts the trial, and waits for its outcome.
func (d *delivery) try() terminal.UpdateStatus {
	d.tell(fmt.Sprintf("sent 100%%, SHA-256 %.12s; once started, it has %s to reconnect", d.file.SHA256, d.Within))
	status, err := d.send(terminal.UpdateStep{Offset: d.file.Size, Try: &terminal.UpdateTrial{SHA256: d.file.SHA256, Within: d.Within}})
	// The new bridge may take Within to connect and Within again to stop, and then the old one needs time to reconnect.
	deadline := time.Now().Add(3*d.Within + time.Minute)
	if d.file.System {
		deadline = deadline.Add(installLimit)
	}
	for err != nil || status.Outcome == terminal.OnTrial {
		if err == nil && status.Why != "" {
			d.tell(status.Why)
		}
		if time.Now().After(deadline) || !wakeup.Sleep(d.hub.Ctx, askPause) {
			return terminal.UpdateStatus{Outcome: unknown, Why: "it has reported no outcome, and decides by itself; see `comstar doctor`"}
		}
		status, err = d.send(terminal.UpdateStep{})
	}
	if status.Outcome == "" {
		status.Outcome, status.Why = unsent, "a restart or another update interrupted this one; send it again"
	}
	return status
}

// tell prints news, unless it is the same as the last.
func (d *delivery) tell(news string) {
	if news == d.news {
		return
	}
	d.news = news
	d.printing.Lock()
	defer d.printing.Unlock()
	d.hub.Hintf("%s: %s", cli.Printable(d.room), cli.Printable(news))
}
