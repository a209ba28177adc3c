package vision

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg" // the formats of a photo
	_ "image/png"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
)

// MaxPhotos is the most that one enrolment takes.
const MaxPhotos = 10

const maxPhotoBytes = 10 << 20

// Enrolling from a camera takes a few frames, so that one blink does not spoil it.
const (
	cameraPhotos = 3
	photoGap     = 300 * time.Millisecond
)

// An Enrolment has either Photos or a Room, whose camera takes them.
type Enrolment struct {
	User   string
	Photos [][]byte
	Room   string
}

// ReadPhoto reads a file, if it is a photo that a server takes.
func ReadPhoto(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read a photo: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPhotoBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read a photo: %w", err)
	}
	if len(data) > maxPhotoBytes {
		return nil, fmt.Errorf("the photo %q is over %d MiB; scale it down", path, maxPhotoBytes>>20)
	}
	if _, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("the photo %q is not a JPEG or a PNG; convert it to one", path)
	}
	return data, nil
}

func checkUnreserved(user string) error {
	if caller.Anonymous(user) {
		return fmt.Errorf("the user id %q is reserved for people who are not enrolled; choose another", user)
	}
	return nil
}

// Enrol replaces a user's face on the server, and returns the id that it has there.
func (s *Service) Enrol(ctx context.Context, in Enrolment) (string, error) {
	if s.server == nil {
		return "", errNotConfigured
	}
	user, err := caller.UserID(in.User)
	if err != nil {
		return "", err
	}
	if err := checkUnreserved(user); err != nil {
		return "", err
	}
	if len(in.Photos) == 0 {
		in.Photos, err = s.takePhotos(ctx, caller.RoomKey(in.Room))
	}
	if err == nil {
		err = s.server.Register(ctx, user, in.Photos...)
	}
	if err != nil {
		return "", fmt.Errorf("enrol %s: %w", user, err)
	}
	return user, nil
}

func (s *Service) takePhotos(ctx context.Context, room string) (pictures [][]byte, _ error) {
	if !s.rooms.Has(room) {
		return nil, fmt.Errorf("the room %.64q has no camera; those that have one are %v", room, s.rooms.Keys())
	}
	for {
		frame, err := s.rooms.frame(ctx, room)
		if err != nil {
			return nil, err
		}
		pictures = append(pictures, frame.JPEG)
		if len(pictures) == cameraPhotos {
			return pictures, nil
		}
		if !wakeup.Sleep(ctx, photoGap) {
			return nil, ctx.Err()
		}
	}
}

// Enrolled lists the ids that the server has a face for.
func (s *Service) Enrolled(ctx context.Context) ([]string, error) {
	if s.server == nil {
		return nil, errNotConfigured
	}
	return s.server.List(ctx)
}

// Forget deletes a user's face, under each spelling that the server has: other programs enrol there too.
func (s *Service) Forget(ctx context.Context, user string) error {
	user = strings.ToLower(strings.TrimSpace(user))
	if err := checkUnreserved(user); err != nil {
		return err
	}
	ids, err := s.Enrolled(ctx)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.EqualFold(strings.TrimSpace(id), user) })
	if len(ids) == 0 {
		return fmt.Errorf("no face is enrolled as %.64q; `comstar face list` shows those that are", user)
	}
	for _, id := range ids {
		if err := s.server.Delete(ctx, id); err != nil {
			return fmt.Errorf("delete the face of %s: %w", user, err)
		}
	}
	return nil
}
