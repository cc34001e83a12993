// Rehearse runs scenarios against Kubernetes controllers. See "rehearse --help".
package main

import (
	"github.com/rehearse/rehearse/cli"
	"github.com/rehearse/rehearse/controllers/builtin"
)

func main() { cli.Main(builtin.Controllers()...) }
