package caddymodule

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("caddy_canonical_"+name, help, labels, nil)
}

var (
	requestsMetric   = describe("requests_total", "Requests by what was done, or in shadow would have been done.", "action")
	ruleHitsMetric   = describe("rule_hits_total", "Requests on which a rule fired.", "rule", "action")
	conflictsMetric  = describe("conflicts_total", "Requests on which the origin contradicted the policy.", "kind")
	unverifiedMetric = describe("unverified_total", "Requests that kept their shape for want of proof.", "reason")
	cacheBytesMetric = describe("cache_bytes", "Cost of what the decision caches hold.")
	heldBytesMetric  = describe("held_bytes", "Memory of the responses that are being held.")
	eventMetrics     = map[stats.Event]*prometheus.Desc{
		stats.Probes:          describe("probes_total", "Probes sent."),
		stats.CacheHits:       describe("cache_hits_total", "Answers taken from the decision cache."),
		stats.CacheMisses:     describe("cache_misses_total", "Answers that the decision cache lacked."),
		stats.DroppedLogLines: describe("dropped_log_lines_total", "Log lines left out by the rate limit."),
	}
)

// registerMetrics is called by every handler, since each configuration has a new registry.
func registerMetrics(registry *prometheus.Registry) error {
	if registry == nil {
		return nil
	}
	err := registry.Register(collector{})
	if _, again := errors.AsType[prometheus.AlreadyRegisteredError](err); again {
		return nil
	}
	return err
}

// collector reads the counters when it is scraped, so a request touches no metric.
type collector struct{}

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{requestsMetric, ruleHitsMetric, conflictsMetric, unverifiedMetric, cacheBytesMetric, heldBytesMetric} {
		out <- d
	}
	for _, d := range eventMetrics {
		out <- d
	}
}

func (collector) Collect(out chan<- prometheus.Metric) {
	counters := func(d *prometheus.Desc, by map[string]int64, outer ...string) {
		for label, n := range by {
			out <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(n), append(outer, label)...)
		}
	}
	totals := process.Stats.Totals()
	counters(requestsMetric, totals.Requests)
	counters(conflictsMetric, totals.Conflicts)
	counters(unverifiedMetric, totals.Unverified)
	for rule, byAction := range totals.ByRule {
		counters(ruleHitsMetric, byAction, rule)
	}
	for event, d := range eventMetrics {
		out <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(process.Stats.Count(event)))
	}
	var bytes int64
	for _, engine := range running.all() {
		bytes += engine.CacheBytes()
	}
	out <- prometheus.MustNewConstMetric(cacheBytesMetric, prometheus.GaugeValue, float64(bytes))
	out <- prometheus.MustNewConstMetric(heldBytesMetric, prometheus.GaugeValue, float64(process.Held.Used()))
}
