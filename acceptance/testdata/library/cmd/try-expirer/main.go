// Try-expirer is the rehearse command with the expirer built in.
package main

import (
	"github.com/rehearse/rehearse/cli"

	"example.com/expirer"
)

func main() { cli.Main(expirer.Controller) }
