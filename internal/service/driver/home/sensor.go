package home

import (
	"math"
	"strconv"
	"time"
)

// A Sensor is one line of the list.
type Sensor struct {
	Sensor      string `json:"sensor"`
	Description string `json:"description,omitempty"`
	Unit        string `json:"unit,omitempty"`
}

// A Reading has a Value or a Text.
type Reading struct {
	Sensor string   `json:"sensor"`
	Value  *float64 `json:"value,omitempty"`
	Text   string   `json:"text,omitempty"`
	Unit   string   `json:"unit,omitempty"`
	AgeMS  *int64   `json:"age_ms,omitempty"`
}

// Reading gives no age if taken is zero, or is ahead of this machine's clock.
func (s Sensor) Reading(text string, taken time.Time) Reading {
	reading := Reading{Sensor: s.Sensor, Unit: s.Unit, Text: text}
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		reading.Value, reading.Text = &n, ""
	}
	if age := time.Since(taken).Milliseconds(); !taken.IsZero() && age >= 0 {
		reading.AgeMS = &age
	}
	return reading
}
