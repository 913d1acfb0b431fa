// Package metrics counts what an operator watches, for Prometheus. Nothing in it names a
// repository or a person.
package metrics

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/board"
	"sluice/runner/store"
	"sluice/workflow"
)

// Metrics holds one replica's counters. It is safe for concurrent use.
type Metrics struct {
	http.Handler

	webhooks, holds *prometheus.CounterVec
	recovered       prometheus.Counter
}

// New returns counters at zero, and gauges that are read at each scrape. workers is how many
// agents and commands this replica runs at once.
func New(q *queue.Queue, app *gh.App, workers int) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{q, app}, spent{q})
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help, label string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	add.NewGauge(prometheus.GaugeOpts{Name: "sluice_workers", Help: "Agents and commands that this replica can run at once."}).Set(float64(workers))
	return &Metrics{
		Handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),
		webhooks:  counters("sluice_webhooks_total", "Webhooks answered, by HTTP status.", "status"),
		holds:     counters("sluice_holds_total", "Tasks and workflows put on hold, by reason.", "reason"),
		recovered: counter("sluice_webhooks_recovered_total", "Events read from the App's delivery log."),
	}
}

// Answered counts a webhook.
func (m *Metrics) Answered(status int) { m.webhooks.WithLabelValues(strconv.Itoa(status)).Inc() }

// Recovered counts events that the redelivery found.
func (m *Metrics) Recovered(events int) { m.recovered.Add(float64(events)) }

// Held counts a hold.
func (m *Metrics) Held(reason workflow.HoldReason) { m.holds.WithLabelValues(string(reason)).Inc() }

var (
	waiting = prometheus.NewDesc("sluice_queue_waiting", "Work that waits for a free worker, over all replicas.", []string{"lane"}, nil)
	oldest  = prometheus.NewDesc("sluice_queue_oldest_seconds", "How long the first of that has waited.", []string{"lane"}, nil)
	working = prometheus.NewDesc("sluice_workers_busy", "Work in progress, over all replicas.", []string{"lane"}, nil)
	retries = prometheus.NewDesc("sluice_queue_retrying", "Work that failed and waits to be tried again.", nil, nil)
	aside   = prometheus.NewDesc("sluice_events_unhandled", "Events that are set aside until an operator replays or drops them.", nil, nil)
	reached = prometheus.NewDesc("sluice_github_reachable", "1 if GitHub answered this replica's latest request, and else 0.", nil, nil)
	live    = prometheus.NewDesc("sluice_runs_live", "Runs that have not ended, by phase.", []string{"phase"}, nil)
	awaited = prometheus.NewDesc("sluice_people_awaited", "People and teams for whom at least one run waits.", nil, nil)
	budget  = prometheus.NewDesc("sluice_github_requests_remaining", "REST requests left this hour.", []string{"installation"}, nil)
)

// patience is for each of GitHub and Redis, so that a scrape ends within Prometheus's 10 seconds.
const patience = 3 * time.Second

type gauges struct {
	queue *queue.Queue
	app   *gh.App
}

// Describe names nothing, which the registry allows: it then takes whatever Collect gives.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for installation, left := range g.app.Budgets() {
		gauge(budget, float64(left), fmt.Sprint(installation))
	}
	gauge(reached, g.reachable())
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	stats, err := g.queue.Stats(ctx)
	if err != nil {
		to <- prometheus.NewInvalidMetric(waiting, err)
		return
	}
	gaugesOf := func(lane string, load queue.Load) {
		gauge(waiting, float64(load.Waiting), lane)
		gauge(oldest, load.Oldest.Seconds(), lane)
		gauge(working, float64(load.Working), lane)
	}
	gaugesOf("events", stats.Mailboxes)
	for lane, load := range stats.Lanes {
		gaugesOf(string(lane), load)
	}
	gauge(retries, float64(stats.Retries))
	if counts, err := board.Count(ctx, g.queue); err != nil {
		to <- prometheus.NewInvalidMetric(live, err)
	} else {
		gauge(awaited, float64(counts.Awaited))
		for phase, runs := range counts.Live {
			gauge(live, float64(runs), string(phase))
		}
	}
	if unhandled, err := g.queue.Mailboxes(ctx, store.Unhandleds); err != nil {
		to <- prometheus.NewInvalidMetric(aside, err)
	} else {
		gauge(aside, float64(len(unhandled)))
	}
}

func (g gauges) reachable() float64 {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if g.app.Reachable(ctx) {
		return 1
	}
	return 0
}
