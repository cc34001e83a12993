package inprocess

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"

	"github.com/rehearse/rehearse/internal/history"
)

// sink writes log lines to a run's history. With no instance it serves the process-wide loggers, and
// finds the instance for each line.
type sink struct {
	instance *instance
	name     string
	values   []any
}

// maxVerbosity keeps controller-runtime's debug lines and drops client-go's traces.
const maxVerbosity = 1

func (s *sink) Init(logr.RuntimeInfo)  {}
func (s *sink) Enabled(level int) bool { return level <= maxVerbosity }

func (s *sink) Info(_ int, message string, keysAndValues ...any) {
	s.write(false, message, keysAndValues)
}

func (s *sink) Error(err error, message string, keysAndValues ...any) {
	if err != nil {
		keysAndValues = append([]any{"err", err}, keysAndValues...)
	}
	s.write(true, message, keysAndValues)
}

func (s *sink) WithValues(keysAndValues ...any) logr.LogSink {
	if s.instance != nil && len(keysAndValues) > 0 && keysAndValues[0] == reconcileKey {
		s.instance.reconciles.note()
	}
	return &sink{instance: s.instance, name: s.name, values: slices.Concat(s.values, keysAndValues)}
}

func (s *sink) WithName(name string) logr.LogSink {
	return &sink{instance: s.instance, name: strings.TrimPrefix(s.name+"."+name, "."), values: s.values}
}

// omittedKeys are in every line of controller-runtime, and are random or said by another key.
var omittedKeys = []string{reconcileKey, "controllerGroup", "controllerKind"}

func (s *sink) write(isError bool, message string, keysAndValues []any) {
	owner := s.instance
	if owner == nil {
		owner = liveInstances.ofCaller()
	}
	if owner == nil || owner.killed.Load() {
		return
	}
	var line strings.Builder
	if s.name != "" {
		line.WriteString(s.name + ": ")
	}
	line.WriteString(strings.TrimSuffix(message, "\n"))
	for pair := range slices.Chunk(slices.Concat(keysAndValues, s.values), 2) {
		key, _ := pair[0].(string)
		if len(pair) < 2 || slices.Contains(omittedKeys, key) {
			continue
		}
		value := fmt.Sprintf("%+v", pair[1])
		if strings.ContainsAny(value, " \n\"") {
			value = strconv.Quote(value)
		}
		line.WriteString(" " + key + "=" + value)
	}
	owner.wiring.Log(history.Log{Text: line.String(), Error: isError})
}
