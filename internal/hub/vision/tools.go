package vision

import (
	"context"
	"time"

	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

var looking = tool.Traits{ReadOnly: true, Idempotent: true}

// Specs lists the tools, whose names no other provider may take.
func Specs() (specs []tool.Spec) {
	for _, t := range new(Service).tools() {
		specs = append(specs, t.Spec)
	}
	return specs
}

func (s *Service) tools() tool.Set {
	confidence := tool.Field{Name: "confidence", Type: tool.Float, Required: true, Description: "From 0 to 1."}
	return tool.Set{
		tool.Typed(tool.Spec{
			Name: "who_is_present", Traits: looking,
			Description: "Say whose faces the room's camera sees now. Someone facing away is not counted.",
			Output: tool.Fields{
				{Name: "people", Type: tool.List, Required: true, Items: tool.Fields{
					{Name: "userid", Type: tool.String, Required: true, Description: `"unknown" for a stranger.`}, confidence,
				}},
				{Name: "count", Type: tool.Int, Required: true},
			},
		}, s.whoIsPresent),
		tool.Typed(tool.Spec{
			Name: "describe_view", Traits: looking,
			Description: "List the objects that the room's camera sees now.",
			Output: tool.Fields{{Name: "objects", Type: tool.List, Required: true, Items: tool.Fields{
				{Name: "label", Type: tool.String, Required: true}, confidence,
			}}},
		}, s.describeView),
		tool.Typed(tool.Spec{
			Name: "check_camera", Traits: looking,
			Description: "Say whether the room's camera is giving live pictures.",
			Output: tool.Fields{
				{Name: "ok", Type: tool.Bool, Required: true},
				{Name: "lastFrameAgeMs", Type: tool.Int, Required: true, Nullable: true,
					Description: "Of the last good frame; null if there has been none."},
				{Name: "problem", Type: tool.String, Description: "Why ok is false."},
			},
		}, s.checkCamera),
	}
}

type presence struct {
	People []recognizer.Face `json:"people"`
	Count  int               `json:"count"`
}

func (s *Service) whoIsPresent(ctx context.Context, call tool.Call, _ struct{}) (presence, error) {
	frame, err := s.rooms.frame(ctx, call.Room)
	if err != nil {
		return presence{}, err
	}
	people, err := s.server.Faces(ctx, frame.JPEG)
	return presence{people, len(people)}, err
}

type view struct {
	Objects []recognizer.Object `json:"objects"`
}

func (s *Service) describeView(ctx context.Context, call tool.Call, _ struct{}) (view, error) {
	frame, err := s.rooms.frame(ctx, call.Room)
	if err != nil {
		return view{}, err
	}
	objects, err := s.server.Objects(ctx, frame.JPEG)
	return view{objects}, err
}

type cameraHealth struct {
	OK             bool   `json:"ok"`
	LastFrameAgeMs *int64 `json:"lastFrameAgeMs"`
	Problem        string `json:"problem,omitempty"`
}

func (s *Service) checkCamera(ctx context.Context, call tool.Call, _ struct{}) (cameraHealth, error) {
	frame, err := s.rooms.frame(ctx, call.Room)
	h := cameraHealth{OK: err == nil}
	if err != nil {
		h.Problem = err.Error()
	}
	if !frame.Taken.IsZero() {
		h.LastFrameAgeMs = new(time.Since(frame.Taken).Milliseconds())
	}
	return h, ctx.Err()
}
