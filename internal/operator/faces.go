package operator

import "comstar/internal/vision"

// The commands on faces. EnrolFace answers the user id, and Faces lists them.
const (
	EnrolFace  Command[vision.Enrolment, string] = "face/enroll"
	Faces      Command[None, []string]           = "face/list"
	DeleteFace Command[string, None]             = "face/delete"
)
