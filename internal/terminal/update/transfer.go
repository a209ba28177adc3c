package update

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/terminal"
)

const (
	// IncomingPrefix and a SHA-256 name a file that is arriving. It outlasts a restart, so that it can be resumed.
	IncomingPrefix = "incoming-"
	// syncEvery bounds what a power cut loses of a transfer, and how long the card is busy at once.
	syncEvery = 4 << 20
	// spareRoom is left for the journal, however large an update is.
	spareRoom = 16 << 20
)

// A transfer is a file on its way.
type transfer struct {
	terminal.UpdateOffer
	id, path string
	received int64
}

// resume checks an offer, finds what has arrived of it, and deletes what has of any other.
func resume(f folder, id string, offer terminal.UpdateOffer) (*transfer, error) {
	if offer.Size < 1 || offer.Size > offer.Limit() {
		return nil, fmt.Errorf("the file is empty or over the limit of %d MiB", offer.Limit()>>20)
	}
	if !IsSHA256(offer.SHA256) || len(offer.Signature) > signature.MaxSize {
		return nil, errors.New("the offer has no SHA-256, or too long a signature")
	}
	if err := signature.Check(offer.Signature); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	t := &transfer{UpdateOffer: offer, id: id, path: f.path(IncomingPrefix + offer.SHA256)}
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		info, err := entry.Info()
		if path := f.path(entry.Name()); err == nil && path == t.path && info.Size() <= offer.Size {
			t.received = info.Size()
		} else if strings.HasPrefix(entry.Name(), IncomingPrefix) {
			_ = os.Remove(path)
		}
	}
	return t, t.checkRoom(f)
}

// IsSHA256 holds for text that is safe in a file's name and on the kernel's command line.
func IsSHA256(text string) bool { return regexp.MustCompile(`\A[0-9a-f]{64}\z`).MatchString(text) }

func (t *transfer) checkRoom(f folder) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(string(f), &disk); err != nil {
		return err
	}
	need := t.Size - t.received + spareRoom
	if t.System {
		need += t.Size // root makes a copy that the bridge cannot change
	}
	if free := int64(disk.Bavail) * int64(disk.Bsize); free < need { //nolint:unconvert // its type differs by system
		return hint.Add(fmt.Errorf("the update needs %d MiB free on the terminal, which has %d", need>>20, free>>20),
			"free some space, or move to a larger card")
	}
	return nil
}

func (t *transfer) append(piece []byte) error {
	if t.received == 0 && !t.System {
		if err := checkProgram(piece); err != nil {
			return err
		}
	}
	before := t.received
	t.received += int64(len(piece))
	if t.received > t.Size {
		return errors.New("the file is longer than was offered")
	}
	file, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o700)
	if err != nil {
		return err
	}
	_, err = file.Write(piece)
	if err == nil && (before/syncEvery != t.received/syncEvery || t.received == t.Size) {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (t *transfer) verify() error {
	file, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(Verify(file, t.UpdateOffer), file.Sync())
}

// Verify reads content to its end, and returns nil only if it is what was offered, and a trusted key has signed it.
func Verify(content io.Reader, offer terminal.UpdateOffer) error {
	if err := signature.Check(offer.Signature); err != nil {
		return err
	}
	hash := sha256.New()
	unsigned := signature.Verify(io.TeeReader(content, hash), offer.Signature)
	if _, failed := errors.AsType[*os.PathError](unsigned); failed {
		return unsigned
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != offer.SHA256 {
		return hint.Add(fmt.Errorf("the file arrived damaged: its SHA-256 is %.12s, not %.12s", got, offer.SHA256), "send it again")
	}
	return unsigned
}

func checkProgram(head []byte) error {
	if arch := architecture(head); arch == "" {
		return hint.New("the file is not a Linux executable", "send comstar-bridge itself or a .system, not a package, archive or card image")
	} else if arch != runtime.GOARCH {
		return fmt.Errorf("the file is for %s, and this terminal needs %s", arch, runtime.GOARCH)
	}
	return nil
}

// architecture reads an ELF header. It is empty for anything but an executable.
func architecture(head []byte) string {
	const fixed, movable = 2, 3
	if len(head) < 20 || string(head[:4]) != "\x7fELF" {
		return ""
	}
	if kind := binary.LittleEndian.Uint16(head[16:]); kind != fixed && kind != movable {
		return ""
	}
	names := map[uint16]string{3: "386", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
	return cmp.Or(names[binary.LittleEndian.Uint16(head[18:])], "another processor")
}
