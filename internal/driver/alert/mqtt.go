package alert

import (
	"context"
	"encoding/json"
	"fmt"

	"comstar/internal/broker"
	"comstar/internal/driver"
	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

// retained keeps the whole board as one retained message.
type retained struct {
	alerts *alerts
	client *broker.Client
	topic  string
	turn   chan struct{} // held from reading the board to committing it
}

// LoadMQTT is a driver.Loader.
func LoadMQTT(section yamlfile.Raw, service driver.Service) driver.Opener {
	cfg := struct {
		driver.Section
		broker.Config
		Topic string `yaml:"topic"`
	}{Topic: "comstar/alerts"}
	if !section.Decode(&cfg) {
		return nil
	}
	cfg.Check(cfg.At)
	if err := broker.CheckTopic(cfg.Topic); err != nil {
		cfg.At.Errorf("topic", "%s", err)
	}
	return opener(cfg.At, service, func(a *alerts, env driver.Env) (outlet, error) {
		r := &retained{alerts: a, topic: cfg.Topic, turn: make(chan struct{}, 1)}
		r.client = broker.Connect(cfg.Config, broker.Options{Log: env.Log, OnConnect: r.restore})
		return r, nil
	})
}

// restore mends a broker that has forgotten the message, or holds a change that was never committed.
func (r *retained) restore(ctx context.Context, client *broker.Client) {
	select {
	case r.turn <- struct{}{}:
		_ = r.publish(ctx, client, r.alerts.standing()) // it fails only with the connection, and the next one tries again
		<-r.turn
	case <-ctx.Done():
	}
}

func (r *retained) publish(ctx context.Context, client *broker.Client, b board) error {
	payload, _ := json.Marshal(struct {
		Active bool  `json:"active"`
		Alerts board `json:"alerts"`
	}{len(b) > 0, append(board{}, b...)})
	return client.Publish(ctx, r.topic, payload, true)
}

func (r *retained) carry(ctx context.Context, c change, commit func() error) (report, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return report{}, tool.Faultf(tool.Unavailable, "the MQTT broker has not answered an earlier alert")
	}
	next, _, err := c.applyTo(r.alerts.standing())
	if err == nil {
		err = r.publish(ctx, r.client, next)
	}
	if err != nil {
		return report{}, err
	}
	return sent(commit)
}

// sent commits a change that has gone out, so a failure is no longer a fault.
func sent(commit func() error) (report, error) {
	if err := commit(); err != nil {
		return report{}, fmt.Errorf("it was sent, but could not be stored: %s", err.Error())
	}
	return report{Success: true}, nil
}

func (r *retained) health(ctx context.Context) error { return r.client.Ping(ctx) }
func (r *retained) close() error                     { return r.client.Close() }
