package alert

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/semaphore"

	"comstar/internal/platform/broker"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// retained keeps the whole board as one retained message.
type retained struct {
	alerts *alerts
	client *broker.Client
	topic  string
	turn   *semaphore.Weighted // held from reading the board to committing it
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
	return opener(cfg.At, service, func(a *alerts, env driver.Env) outlet {
		r := &retained{alerts: a, topic: cfg.Topic, turn: semaphore.NewWeighted(1)}
		r.client = broker.Connect(cfg.Config, broker.Options{Log: env.Log, OnConnect: r.restore})
		return r
	})
}

// restore fixes a broker that has forgotten the message, or holds a change that was never committed.
func (r *retained) restore(ctx context.Context, client *broker.Client) {
	if r.turn.Acquire(ctx, 1) == nil {
		defer r.turn.Release(1)
		_ = r.publish(ctx, client, r.alerts.standing()) // it fails only with the connection, and the next one tries again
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
	if r.turn.Acquire(ctx, 1) != nil {
		return report{}, tool.Faultf(tool.Unavailable, "the MQTT broker has not answered an earlier alert")
	}
	defer r.turn.Release(1)
	next, _ := c.applyTo(r.alerts.standing())
	if err := r.publish(ctx, r.client, next); err != nil {
		return report{}, err
	}
	return sent(commit)
}

func (r *retained) health(ctx context.Context) error { return r.client.Ping(ctx) }
func (r *retained) close() error                     { return r.client.Close() }
