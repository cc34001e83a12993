package project

import (
	"fmt"
	"strings"
	"testing"
)

func TestPreviousAndReplicas(t *testing.T) {
	for entry, want := range map[string]string{
		`{command: [shop], previous: shop-v1}`:               "entry shop-v1",
		`{go: ./cmd, previous: v1.2.2}`:                      "release &{ v1.2.2}",
		`{go: ./cmd, previous: example.com/shop/cmd@v1.2.2}`: "release &{example.com/shop/cmd v1.2.2}",
		`{go: ./cmd, previous: shop}`:                        "rehearse.yaml:4:21: previous names the release before this one, and not shop itself",
		`{go: ./cmd, previous: shop-v2}`:                     `unknown controller "shop-v2"`,
		`{go: ./cmd, previous: ./cmd@v1.2.2}`:                "one published main package",
		`{go: ./cmd, previous: "@v1.2.2"}`:                   "one published main package",
		`{go: ./cmd, previous: ""}`:                          "previous",
		`{command: [shop], previous: v1.2.2}`:                "only beside go",
		`{go: ./cmd, replicas: 2}`:                           "2 replicas",
		`{go: ./cmd, replicas: 3}`:                           "replicas takes 1, or 2",
		`{go: ./cmd, replicas: 0}`:                           "replicas takes 1, or 2",
	} {
		p, err := Parse("rehearse.yaml", []byte("apiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  shop: "+entry+"\n  shop-v1: {command: [old]}\n"))
		got := fmt.Sprint(err)
		if err == nil {
			shop := p.Controllers["shop"]
			if got = fmt.Sprint("release ", shop.PreviousRelease, ", ", shop.Replicas, " replicas"); shop.Previous != nil {
				got = "entry " + shop.Previous.Name
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %s", entry, got, want)
		}
	}
}
