// Command program is every faulty controller of the catalogue as one program. Its argument names the one
// to run, and a second asks for its previous release. It finds the API server through KUBECONFIG,
// and the mock NAME through MOCK_NAME.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func main() {
	for _, entry := range must(faulty.Catalogue()) {
		if entry.Faulty == nil {
			continue
		}
		for _, controller := range append(entry.Others, *entry.Faulty) {
			if controller.Name == os.Args[1] && len(os.Args) > 2 {
				log.Fatal(run(*controller.Previous))
			} else if controller.Name == os.Args[1] {
				log.Fatal(run(controller))
			}
		}
	}
	log.Fatalf("the catalogue has no controller %q", os.Args[1])
}

func run(controller inprocess.Controller) error {
	server := config.GetConfigOrDie()
	wiring := operator.Wiring{
		API: redirect{must(url.Parse(server.Host)), must(rest.TransportFor(server))}, Mocks: map[string]operator.MockEndpoint{},
		Namespace: os.Getenv("POD_NAMESPACE"), Env: controller.Env, Replica: min(controller.Replicas, 1),
		Log: func(line history.Log) { fmt.Println(line.Text) },
		Mark: func(mark history.Mark) {
			if mark.Kind == history.Panicked {
				fmt.Fprintln(os.Stderr, mark.Text)
				os.Exit(2)
			}
		},
	}
	for name := range controller.Mocks {
		wiring.Mocks[name] = operator.MockEndpoint{
			Hosts: []string{mock.Host(name)}, Transport: redirect{must(url.Parse(os.Getenv("MOCK_" + name))), http.DefaultTransport},
		}
	}
	// Rehearse has read the controller's files, so only its function is needed here.
	loaded := must(inprocess.Load(inprocess.Controller{Name: controller.Name, Start: controller.Start}))
	instance := must(loaded.Launcher.Launch(context.Background(), wiring))
	<-instance.Done()
	return instance.Err()
}

// redirect sends every request to one server.
type redirect struct {
	server *url.URL
	next   http.RoundTripper
}

func (r redirect) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host = r.server.Scheme, r.server.Host, ""
	return r.next.RoundTrip(request)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
