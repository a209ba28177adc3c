package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAnswersAreBounded(f *testing.F) {
	f.Add(`{"parts":[` + strings.Repeat(`{"room":"x"},`, maxFindings) + `{}]}`)
	f.Add(`{"lines":[` + strings.Repeat(`"",`, MaxLogLines) + `"` + strings.Repeat("x", 2*MaxLogLine) + `"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var exam DoctorReport
		var log Log
		if json.Unmarshal([]byte(text), &exam) != nil || json.Unmarshal([]byte(text), &log) != nil {
			return
		}
		if len(exam.Parts) > maxFindings || len(log.Lines) > MaxLogLines {
			t.Errorf("%d findings and %d lines", len(exam.Parts), len(log.Lines))
		}
		for _, part := range exam.Parts {
			if part.Room != "" || part.State == "" {
				t.Errorf("kept %+v", part)
			}
		}
		for _, line := range log.Lines {
			if len([]rune(line)) > MaxLogLine {
				t.Errorf("a line of %d bytes", len(line))
			}
		}
	})
}
