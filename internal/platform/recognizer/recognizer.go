// Package recognizer is the client of a vision server: CodeProject.AI, or one
// that speaks DeepStack's dialect. Start at New.
//
// Every error is a *tool.Fault: TIMEOUT for a hung server, UNAVAILABLE for one
// out of reach, and DEVICE_ERROR for one that refused or made no sense.
package recognizer

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"comstar/internal/protocol/tool"
)

// Stranger is the user id of a face that nobody enrolled.
const Stranger = "unknown"

const (
	// A stopped module leaves a request queued for 30 s, so the client must give up first.
	lookLimit     = 3 * time.Second
	registerLimit = 25 * time.Second
)

// A Face is one person in a picture. A Stranger's confidence is 0.
type Face struct {
	UserID     string  `json:"userid"`
	Confidence float64 `json:"confidence"`
}

// An Object is one thing in a picture.
type Object struct {
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
}

// Faces says who is in a picture, within 3 s. User ids are lower-cased. An empty room is no error.
func (c *Client) Faces(ctx context.Context, jpeg []byte) ([]Face, error) {
	return c.faces(ctx, lookLimit, jpeg)
}

func (c *Client) faces(ctx context.Context, limit time.Duration, picture []byte) ([]Face, error) {
	form := url.Values{"min_confidence": {strconv.FormatFloat(c.threshold, 'f', -1, 64)}}
	answer, err := c.post(ctx, limit, "face/recognize", form, picture)
	if err != nil && !errors.Is(err, errNoFace) {
		return nil, err
	}
	faces := []Face{}
	for _, p := range answer.Predictions {
		face := Face{strings.ToLower(strings.TrimSpace(p.UserID)), p.Confidence}
		if face.UserID == "" || face.UserID == Stranger || face.Confidence < c.threshold || face.Confidence > 1 {
			face = Face{UserID: Stranger}
		}
		faces = append(faces, face)
	}
	return faces, nil
}

// Objects says what is in a picture, within 3 s.
func (c *Client) Objects(ctx context.Context, jpeg []byte) ([]Object, error) {
	answer, err := c.post(ctx, lookLimit, "detection", url.Values{"min_confidence": {"0.4"}}, jpeg)
	if err != nil {
		return nil, err
	}
	objects := []Object{}
	for _, p := range answer.Predictions {
		objects = append(objects, Object{p.Label, p.Confidence})
	}
	return objects, nil
}

// List returns the enrolled ids, sorted and as the server spells them, within 3 s.
func (c *Client) List(ctx context.Context) ([]string, error) {
	answer, err := c.post(ctx, lookLimit, "face/list", url.Values{})
	slices.Sort(answer.Faces)
	return answer.Faces, err
}

// Register replaces the user's face with the mean of these photos, and reads
// the list back. It refuses a photo of several people, of whom the server
// would take any one.
func (c *Client) Register(ctx context.Context, user string, photos ...[]byte) error {
	for i, photo := range photos {
		faces, err := c.faces(ctx, registerLimit, photo)
		if err != nil {
			return err
		}
		if len(faces) > 1 {
			return tool.Faultf(tool.DeviceError, "photo %d shows %d faces", i+1, len(faces)).WithHint("use photos of %s alone", user)
		}
	}
	_, err := c.post(ctx, registerLimit, "face/register", url.Values{"userid": {user}}, photos...)
	if errors.Is(err, errNoFace) {
		return tool.Faultf(tool.DeviceError, "%s", errNoFace.Message).WithHint("use a well-lit photo, facing the camera")
	} else if err != nil {
		return err
	}
	return c.readBack(ctx, user, true)
}

// Delete forgets a face, and reads the list back. An id that was never enrolled is no error.
func (c *Client) Delete(ctx context.Context, user string) error {
	if _, err := c.post(ctx, lookLimit, "face/delete", url.Values{"userid": {user}}); err != nil {
		return err
	}
	return c.readBack(ctx, user, false)
}

func (c *Client) readBack(ctx context.Context, user string, enrolled bool) error {
	users, err := c.List(ctx)
	if err == nil && slices.Contains(users, user) != enrolled {
		return c.faultf(tool.DeviceError, "accepted the change to %q, but its list does not show it", user).WithHint(seeItsLog)
	}
	return err
}
