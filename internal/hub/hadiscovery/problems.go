package hadiscovery

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"comstar/internal/build"
	"comstar/internal/hub/status"
	"comstar/internal/protocol/health"
)

// maxProblems keeps a sensor's attributes within the 16 KiB that Home Assistant records.
const maxProblems = 10

// Health is what a Discovery needs of the status board.
type Health interface {
	Hub() status.Report
	Room(key string) status.Room
}

// A verdict is the state and the attributes of a "Problem" sensor.
type verdict struct {
	failed     bool
	attributes string
}

// A problem is a finding without its log, which is for the operator alone.
type problem struct {
	Part  string       `json:"part"`
	State health.State `json:"state"`
	Cause string       `json:"cause"`
	Since time.Time    `json:"since"`
	Fix   string       `json:"fix"`
}

// verdictOf fails where the doctor would. Warnings are only listed.
func verdictOf(found status.Report) verdict {
	attributes := struct {
		Problems []problem `json:"problems"`
	}{[]problem{}}
	problems := found.Problems()
	for _, f := range problems[:min(len(problems), maxProblems)] {
		attributes.Problems = append(attributes.Problems, problem{f.Part, f.State, fmt.Sprintf("%.300s", f.Detail), f.Since, f.Fix})
	}
	encoded, _ := json.Marshal(attributes)
	return verdict{found.State() == health.Failed, string(encoded)}
}

func (t topics) problemSensor(unique, stateTopic, attributesTopic string) component {
	return component{
		Platform: "binary_sensor", Name: "Problem", DeviceClass: "problem", UniqueID: unique + "_" + problemLeaf,
		StateTopic: stateTopic, AttributesTopic: attributesTopic, Availability: []availability{{t.status()}}, AvailabilityMode: "all",
	}
}

// hubMessages show the hub as a device with one sensor.
func (t topics) hubMessages(v verdict) []retained {
	unique := "comstar_" + t.hub
	sensor := t.problemSensor(unique, t.own(problemLeaf), t.own(problemsLeaf))
	sensor.Platform = "" // the topic names it
	config, _ := json.Marshal(struct {
		component
		Device device `json:"device"`
	}{sensor, device{Identifiers: []string{unique}, Name: "comstar hub", Manufacturer: "comstar", Model: "Hub", Version: build.Version}})
	return []retained{
		{sensor.AttributesTopic, v.attributes},
		{sensor.StateTopic, either(v.failed, on, off)},
		{t.prefix + "/binary_sensor/" + unique + "/" + problemLeaf + "/config", string(config)},
	}
}

// publishHub sends the hub's own sensor, if the broker lacks it.
func (l *link) publishHub(ctx context.Context) error {
	v := verdictOf(l.Health.Hub())
	if v == l.hubSent {
		return nil
	}
	l.hubSent = verdict{}
	for _, message := range l.topics.hubMessages(v) {
		if err := l.retain(ctx, message); err != nil {
			return err
		}
	}
	l.hubSent = v
	return nil
}

func (l *link) removeHub(ctx context.Context) error {
	for _, message := range slices.Backward(l.topics.hubMessages(verdict{})) {
		if err := l.retain(ctx, retained{topic: message.topic}); err != nil {
			return err
		}
	}
	return nil
}
