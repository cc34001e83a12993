// This program waits for an item of a work queue, and says whether the queue's gauges were refreshed on time meanwhile.
package main

import (
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"
)

func main() {
	began, refreshed := time.Now(), new(metric)
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{Name: "q", MetricsProvider: refreshed})
	queue.AddAfter("item", time.Minute+time.Millisecond)
	item, _ := queue.Get()
	fmt.Println(time.Since(began), item, *refreshed >= 120)
	select {}
}

// metric counts how often it is set.
type metric int

func (*metric) Inc()            {}
func (*metric) Dec()            {}
func (*metric) Observe(float64) {}
func (m *metric) Set(float64)   { *m++ }

func (m *metric) NewDepthMetric(string) workqueue.GaugeMetric            { return m }
func (m *metric) NewAddsMetric(string) workqueue.CounterMetric           { return m }
func (m *metric) NewRetriesMetric(string) workqueue.CounterMetric        { return m }
func (m *metric) NewLatencyMetric(string) workqueue.HistogramMetric      { return m }
func (m *metric) NewWorkDurationMetric(string) workqueue.HistogramMetric { return m }

func (m *metric) NewUnfinishedWorkSecondsMetric(string) workqueue.SettableGaugeMetric { return m }
func (m *metric) NewLongestRunningProcessorSecondsMetric(string) workqueue.SettableGaugeMetric {
	return m
}
