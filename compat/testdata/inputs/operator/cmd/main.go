// This controller gives each Note a ConfigMap that tells what the process was given. It needs only
// the standard library, so that it builds at once.
package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.String("health-probe-bind-address", "", "ignored")
	flag.Parse()
	var config struct {
		Clusters []struct {
			Cluster struct {
				Server string
				CA     []byte `json:"certificate-authority-data"`
			}
		}
		Users []struct{ User struct{ Token string } }
	}
	must(0, json.Unmarshal(must(os.ReadFile(os.Getenv("KUBECONFIG"))), &config))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.Clusters[0].Cluster.CA)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	call := func(method, path string, body []byte) io.ReadCloser {
		request := must(http.NewRequest(method, config.Clusters[0].Cluster.Server+path, bytes.NewReader(body)))
		request.Header = http.Header{"Authorization": {"Bearer " + config.Users[0].User.Token}, "Content-Type": {"application/json"}}
		return must(client.Do(request)).Body
	}

	data := surroundings()
	events := json.NewDecoder(call("GET", "/apis/notes.example.com/v1/notes?watch=true", nil))
	for {
		var event struct {
			Type   string
			Object struct {
				Metadata struct{ Name, Namespace, UID string }
			}
		}
		must(0, events.Decode(&event))
		if note := event.Object.Metadata; event.Type == "ADDED" {
			owner := object{"apiVersion": "notes.example.com/v1", "kind": "Note", "name": note.Name, "uid": note.UID, "controller": true}
			child := object{"metadata": object{"name": note.Name, "ownerReferences": []object{owner}}, "data": data}
			call("POST", "/api/v1/namespaces/"+note.Namespace+"/configmaps", must(json.Marshal(child))).Close()
		}
	}
}

// surroundings describes what each argument names: a variable, a file below a variable, or with
// NAME=URL the reply to a call.
func surroundings() map[string]string {
	data := map[string]string{}
	for _, arg := range flag.Args() {
		name, url, isCall := strings.Cut(arg, "=")
		variable, below, isFile := strings.Cut(arg, "/")
		switch value, isSet := os.LookupEnv(variable); {
		case isCall:
			data[name] = string(must(io.ReadAll(must(http.Get(url)).Body)))
		case isFile && isSet:
			if _, err := os.Stat(filepath.Join(value, below)); err == nil {
				data[strings.ReplaceAll(strings.TrimSuffix(arg, "/"), "/", "-")] = "exists"
			}
		case isSet:
			data[arg] = value
		}
	}
	return data
}
