package terminal

import "comstar/internal/protocol/tool"

// The routes of a question. The hub speaks it and listens by the routes of the voice.
var (
	// PoseRoute puts a question up, in place of any earlier one.
	PoseRoute = Route[Question, Posed]{Path: "/v1/question"}
	// ChoiceRoute answers once a choice is touched or the question is gone. Hanging up withdraws it.
	ChoiceRoute = Route[QuestionID, Chosen]{Path: "/v1/question/choice"}
	// TakeDownRoute takes a question down, and answers as ChoiceRoute would.
	TakeDownRoute = Route[QuestionID, Chosen]{Path: "/v1/question/withdraw"}
)

// The limits of a question. Lengths are in characters.
const (
	MaxQuestion     = 300
	MaxChoices      = 6
	MaxChoiceLength = 60
)

// A QuestionID is random.
type QuestionID struct {
	ID string `json:"id"`
}

// A Question stays up until it is answered or withdrawn, and for at most LimitMs.
type Question struct {
	QuestionID
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
	LimitMs int64    `json:"limit_ms"`
}

// Posed says how a question can be answered, or why it cannot.
type Posed struct {
	Shown     bool        `json:"shown,omitempty"`
	Touchable bool        `json:"touchable,omitempty"`
	Fault     *tool.Fault `json:"fault,omitempty"`
}

// Chosen is empty if the question left the screen untouched. A fault says that it may no longer be answered at all.
type Chosen struct {
	Index *int        `json:"index,omitempty"`
	Fault *tool.Fault `json:"fault,omitempty"`
}

// AskTool runs at the hub. It is not journalled, since that would store what was said.
var AskTool = tool.Spec{
	Name: "ask", Traits: tool.Traits{Lapses: true, Private: true, Lengthy: true},
	Input: tool.Fields{
		{Name: "question", Type: tool.String, Required: true, Description: "Plain words, up to 300 characters."},
		{Name: "choices", Type: tool.Texts, Description: "Up to 6 short answers, shown as buttons."},
		{
			Name: "timeout_ms", Type: tool.Int, Range: &[2]float64{100, 30000}, Default: int64(10000),
			Description: "How long to wait for an answer to begin, once the question has been said.",
		},
	},
	Output: tool.Fields{
		{Name: "outcome", Type: tool.Enum, Values: []string{"said", "touched", "no_answer", "interrupted"}, Required: true},
		{Name: "text", Type: tool.String}, {Name: "choice", Type: tool.String}, {Name: "note", Type: tool.String},
	},
	Description: "Ask the room a question, aloud and on the screen, and return the answer within 50 s. " +
		"choice is set only if one was touched or clearly said; otherwise read text. Anyone in the room may answer.",
}
