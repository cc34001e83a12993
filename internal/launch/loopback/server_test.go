package loopback_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func reply(body io.Reader) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(body)}, nil
}

// echo answers with its name and what it was asked.
func echo(name string) transport {
	return func(request *http.Request) (*http.Response, error) {
		return reply(strings.NewReader(name + " " + request.URL.String() + request.Header.Get("Authorization")))
	}
}

func serve(t *testing.T, site *loopback.Site, wiring operator.Wiring) *loopback.Server {
	t.Helper()
	server, err := loopback.Serve(wiring, loopback.Options{Site: site})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func newSite(t *testing.T) *loopback.Site {
	t.Helper()
	site, err := loopback.NewSite()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	return site
}

func clientOf(t *testing.T, server *loopback.Server, token string) *http.Client {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(server.Kubeconfig())
	if err != nil || config.BearerToken != server.Token || config.Host != "https://"+server.APIAddress {
		t.Fatal(config, err)
	}
	config.BearerToken = token
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func get(client *http.Client, address string) (string, error) {
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Status[:4] + string(body), err
}

func TestOnlyTheRunsTokenIsTaken(t *testing.T) {
	server, other := serve(t, nil, operator.Wiring{API: echo("api")}), serve(t, nil, operator.Wiring{})
	address := "https://" + server.APIAddress + "/api?labelSelector=a%3Db"
	for token, want := range map[string]string{"": `401 {"kind":"Status"`, other.Token: "401 ", server.Token: "200 api " + address} {
		if got, err := get(clientOf(t, server, token), address); err != nil || !strings.HasPrefix(got, want) || strings.Contains(got, "Bearer") {
			t.Errorf("token %q: got %q, %v", token, got, err)
		}
	}
}

func TestAWatchStreamsAndEndsWithTheServer(t *testing.T) {
	events, sender := io.Pipe()
	ended := make(chan struct{})
	server := serve(t, nil, operator.Wiring{API: transport(func(request *http.Request) (*http.Response, error) {
		go func() { <-request.Context().Done(); _ = sender.Close(); close(ended) }()
		return reply(events)
	})})
	response, err := clientOf(t, server, server.Token).Get("https://" + server.APIAddress)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.WriteString(sender, "event\n") }()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "event\n" {
		t.Fatal(line, err)
	}
	server.Close()
	<-ended
}

func TestTransportErrorsBreakTheConnection(t *testing.T) {
	lost := errors.New("lost")
	for name, api := range map[string]transport{
		"no reply": func(*http.Request) (*http.Response, error) { return nil, lost },
		"a cut body": func(*http.Request) (*http.Response, error) {
			return reply(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(lost)))
		},
	} {
		server := serve(t, nil, operator.Wiring{API: api})
		if got, err := get(clientOf(t, server, server.Token), "https://"+server.APIAddress); err == nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTheProxyFindsMocksAndSendsTheRestAstray(t *testing.T) {
	site, strays, logs := newSite(t), make(chan string, 9), make(chan string, 1)
	server := serve(t, site, operator.Wiring{
		Mocks: map[string]operator.MockEndpoint{"billing": {Hosts: []string{"billing.test"}, Transport: echo("billing")}},
		Stray: transport(func(request *http.Request) (*http.Response, error) {
			strays <- request.Method + " " + request.URL.String()
			return reply(http.NoBody)
		}),
		Log: func(line history.Log) { logs <- line.Text },
	})
	proxy, err := url.Parse(server.ProxyEnv("")["HTTPS_PROXY"])
	if err != nil {
		t.Fatal(err)
	}
	trusting := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: site.Trusting()}}
	for _, address := range []string{"http://billing.test/a?b=c", "https://Billing.test/a", "https://billing.test:8443/a", "http://" + server.MockAddresses["billing"] + "/a"} {
		if got, err := get(trusting, address); got != "200 billing "+address {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
	if _, err := get(trusting, "https://other.test/a"); err != nil || <-strays != "GET https://other.test/a" {
		t.Errorf("the stray call was not passed on: %v", err)
	}

	wary := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	if _, err := get(wary, "https://other.test/a"); err == nil || <-strays != "CONNECT https://other.test:443" {
		t.Errorf("the stray attempt was not passed on: %v", err)
	}
	if _, err := get(wary, "https://billing.test/a"); err == nil || !strings.Contains(<-logs, "SSL_CERT_FILE") {
		t.Errorf("the failed handshake was not explained: %v", err)
	}
}

func TestASiteKeepsItsPortsFromOthersAndOverRestarts(t *testing.T) {
	site, wiring := newSite(t), operator.Wiring{Mocks: map[string]operator.MockEndpoint{"m": {}}}
	first := serve(t, site, wiring)
	first.Close()
	port, err := site.Port("mock m")
	if _, taken := loopback.Reserve(port); err != nil || !errors.Is(taken, loopback.ErrReserved) {
		t.Errorf("between instances: %v, %v", err, taken)
	}
	if second := serve(t, site, wiring); second.MockAddresses["m"] != first.MockAddresses["m"] || second.Token == first.Token {
		t.Errorf("first %+v, second %+v", first, second)
	}
}

func TestARefusalWaitsUntilTheClientHasSentAll(t *testing.T) {
	refuse := transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusRequestEntityTooLarge, Header: http.Header{}, Body: http.NoBody}, nil
	})
	server, body := serve(t, nil, operator.Wiring{API: refuse}), strings.NewReader(strings.Repeat(" ", 32<<20))
	response, err := clientOf(t, server, server.Token).Post("https://"+server.APIAddress+"/api", "application/json", body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge || response.Close {
		t.Errorf("got %d; the connection was closed on the rest of the body: %t", response.StatusCode, response.Close)
	}
}
