package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"sluice/queue"
	"sluice/runner/spend"
)

var (
	tokensUsed = prometheus.NewDesc("sluice_tokens_total", "Tokens that agents have used, over all replicas.", nil, nil)
	moneyUsed  = prometheus.NewDesc("sluice_cost_usd_total", "Money that agents have reported, in US dollars, over all replicas.", nil, nil)
	timeUsed   = prometheus.NewDesc("sluice_work_seconds_total", "Time that agents and commands have run, over all replicas.", nil, nil)
)

// spent gives counters that are stored, so that no restart sets them back.
type spent struct{ queue *queue.Queue }

func (spent) Describe(to chan<- *prometheus.Desc) { to <- tokensUsed; to <- moneyUsed; to <- timeUsed }

func (s spent) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	cost, err := spend.Ever(ctx, s.queue)
	if err != nil {
		to <- prometheus.NewInvalidMetric(moneyUsed, err)
		return
	}
	to <- prometheus.MustNewConstMetric(tokensUsed, prometheus.CounterValue, float64(cost.Tokens))
	to <- prometheus.MustNewConstMetric(moneyUsed, prometheus.CounterValue, cost.USD)
	to <- prometheus.MustNewConstMetric(timeUsed, prometheus.CounterValue, cost.Time.Seconds())
}
