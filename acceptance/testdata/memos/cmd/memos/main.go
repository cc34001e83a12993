// This controller gives each Memo a ConfigMap with the greeting from its configuration file. It needs
// only the standard library, so that it builds at once.
package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	file := flag.String("config", "/etc/memos/config.json", "the configuration file")
	flag.Parse()
	var config struct{ Greeting, Listen string }
	must(0, json.Unmarshal(must(os.ReadFile(*file)), &config))

	// httptest brings a certificate that Rehearse has not issued.
	webhook := httptest.NewUnstartedServer(http.HandlerFunc(admit))
	webhook.Listener = must(net.Listen("tcp", config.Listen))
	webhook.StartTLS()

	call := connect()
	events := json.NewDecoder(call("GET", "/apis/memos.example.com/v1/memos?watch=true", nil).Body)
	for {
		var event struct {
			Type   string
			Object struct {
				Metadata struct{ Name, Namespace, UID string }
			}
		}
		must(0, events.Decode(&event))
		if memo := event.Object.Metadata; event.Type == "ADDED" {
			path, name := "/api/v1/namespaces/"+memo.Namespace+"/configmaps", memo.Name+"-"+config.Greeting
			if call("GET", path+"/"+name, nil).StatusCode == http.StatusNotFound {
				owner := object{"apiVersion": "memos.example.com/v1", "kind": "Memo", "name": memo.Name, "uid": memo.UID, "controller": true}
				call("POST", path, object{"metadata": object{"name": name, "ownerReferences": []object{owner}}})
			}
		}
	}
}

// admit refuses a Memo called draft.
func admit(w http.ResponseWriter, request *http.Request) {
	var review struct{ Request struct{ UID, Name string } }
	_ = json.NewDecoder(request.Body).Decode(&review)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"response": object{"uid": review.Request.UID, "allowed": review.Request.Name != "draft"}})
}

func connect() func(method, path string, body object) *http.Response {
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
	return func(method, path string, body object) *http.Response {
		var text []byte
		if body != nil {
			text = must(json.Marshal(body))
		}
		request := must(http.NewRequest(method, config.Clusters[0].Cluster.Server+path, bytes.NewReader(text)))
		request.Header = http.Header{"Authorization": {"Bearer " + config.Users[0].User.Token}, "Content-Type": {"application/json"}}
		return must(client.Do(request))
	}
}
