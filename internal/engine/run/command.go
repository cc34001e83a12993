package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// ServeCommand lets a user's command act in the place of steps, as verdict.Job's CommandDir describes.
func (l *Live) ServeCommand(dir string) {
	_ = l.try(func() error { return l.run.serveCommand(dir) }) // The run keeps the error.
}

func (r *Run) serveCommand(dir string) error {
	deletes := newHeldDeletes(r)
	api := r.tap.ConnectUser(deletes.hold)
	if simulator := r.Scheduler.Simulator; simulator != nil {
		if err := simulator.ObserveNamespaces(r.Context); err != nil {
			return err
		}
	}
	if err := r.start(); err != nil {
		return err
	}
	// As on a cluster, a controller that exits is started again, so that the other tests get their verdicts.
	r.checkpointDue, r.Supervisor.ExitsWaived = nil, true
	r.enter(history.DuringCommand)
	r.mark(history.StepBegan, "the command runs")

	server, err := loopback.Serve(operator.Wiring{API: api, Namespace: r.World.Namespace()}, loopback.Options{OnlyAPI: true})
	if err != nil {
		return err
	}
	defer server.Close()
	serving := filepath.Join(dir, verdict.ServingFile)
	if err := os.WriteFile(filepath.Join(dir, verdict.KubeconfigFile), server.Kubeconfig(), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(serving, nil, 0o600); err != nil {
		return err
	}
	// It goes before the server does, so that a command which then fails is not blamed.
	defer os.Remove(serving)
	if err := r.Scheduler.Follow(func() (bool, error) {
		_, err := os.Stat(serving)
		return errors.Is(err, fs.ErrNotExist), deletes.review()
	}); err != nil {
		return err
	}
	r.adoptCommandWrites()
	return errors.Join(r.Scheduler.Settle(), r.World.Sync(r.Context))
}

// adoptCommandWrites has the clean-up treat the command's objects and finalizers as a scenario's.
func (r *Run) adoptCommandWrites() {
	for _, entry := range record.Query(r.Recorder, func(h *history.History) []history.Entry { return slices.Clone(h.Entries) }) {
		if entry.Input == nil || entry.Input.Body == nil {
			continue
		}
		for _, write := range entry.Input.Writes {
			if write.After == nil {
				continue
			}
			if write.Before == nil {
				r.Objects.created = append(r.Objects.created, kube.KeyOf(write.After))
			}
			r.Objects.NoteWritten(write.Before, write.After, entry.Input.Subresource, entry.Input.Body.JSON)
		}
	}
}
