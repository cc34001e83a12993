// Command plain is a controller of the standard library alone. After an hour it makes a ConfigMap.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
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
	cluster, roots := config.Clusters[0].Cluster, x509.NewCertPool()
	roots.AppendCertsFromPEM(cluster.CA)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	call := func(method, query, body string) {
		request := must(http.NewRequest(method, cluster.Server+"/api/v1/namespaces/"+os.Getenv("POD_NAMESPACE")+"/configmaps"+query, strings.NewReader(body)))
		request.Header = http.Header{"Authorization": {"Bearer " + config.Users[0].User.Token}, "Content-Type": {"application/json"}}
		if response, err := client.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
		}
	}
	go func() {
		for ; ; time.Sleep(time.Second) {
			call("GET", "?watch=true", "")
		}
	}()
	switch os.Getenv("HABIT") {
	case "child":
		_ = exec.Command("/bin/sh", "-c", ":").Run()
	case "panic":
		time.AfterFunc(time.Minute, func() { panic("as asked") })
	}
	time.Sleep(time.Hour)
	call("POST", "", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "late"}}`)
	select {}
}
